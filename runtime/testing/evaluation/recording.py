"""A model's answers in a file, so that none is paid for twice and CI needs no model."""

import difflib
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs

from turnchart.machines.core.codec import read_object
from turnchart.runtime.agent.models import Messages, ModelFailed, OpenAIModel
from turnchart.runtime.conversation.schema import Schema
from turnchart.runtime.testing.traces.format import located, parse_objects, read_lines, write_trace


@attrs.frozen
class Recorded:
    place: str
    """The conversation's name and the user's message."""
    model: str
    answer: str
    usage: dict[str, int]
    messages: Messages
    schema: Schema | None = None

    def text(self) -> list[str]:
        schema = json.dumps(self.schema, indent=1, ensure_ascii=False)
        return "\n".join([*(each["content"] for each in self.messages), schema]).splitlines()


class Recording:
    """A model that answers from the file where it can, and otherwise asks `live` and adds to the file."""

    def __init__(self, path: Path | None, live: OpenAIModel | None, *, replies: bool) -> None:
        self.path, self.live, self.replies = path, live, replies
        self._known = list(_read(path)) if path and (path.exists() or not live) else []
        self._used: list[Recorded] = []
        self.begin("")

    def begin(self, place: str) -> None:
        """Count afresh, for one message."""
        self.place, self.usage, self.problem = place, Counter[str](), ""

    def read(self, messages: Messages, schema: Schema) -> str:
        return self._answer(Recorded(self.place, "", "", {}, messages, schema))

    def write(self, messages: Messages) -> str:
        return self._answer(Recorded(self.place, "", "", {}, messages)) if self.replies else ""

    def tidy(self) -> None:
        """Drop the answers that this run has replaced."""
        if self.path and self.live:
            asked = {_slot(each) for each in self._used}
            kept = [each for each in self._known if each in self._used or _slot(each) not in asked]
            if kept != self._known:
                write_trace(self.path.with_suffix(".new"), map(attrs.asdict, kept))
                self.path.with_suffix(".new").replace(self.path)

    def _answer(self, request: Recorded) -> str:
        usable = [each for each in self._known if self.live is None or each.model == self.live.name]
        same = (each for each in usable if (each.messages, each.schema) == (request.messages, request.schema))
        try:
            found = next(same, None) or self._ask(request)
        except ModelFailed as error:
            self.problem = self.problem or str(error)
            return ""
        self._used.append(found)
        self.usage.update(found.usage, requests=1)
        return found.answer

    def _ask(self, request: Recorded) -> Recorded:
        if self.live is None:
            raise ModelFailed(self._why_missing(request))
        before, schema = self.live.usage.copy(), request.schema
        answer = self.live.read(request.messages, schema) if schema else self.live.write(request.messages)
        made = attrs.evolve(request, model=self.live.name, answer=answer, usage=dict(self.live.usage - before))
        self._known.append(made)
        if self.path:
            with self.path.open("a", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
                file.write(json.dumps(attrs.asdict(made), ensure_ascii=False) + "\n")
        return made

    def _why_missing(self, request: Recorded) -> str:
        older = [each for each in self._known if _slot(each)[:2] == _slot(request)[:2]]
        if not older:
            return "no answer is recorded"
        changes = difflib.unified_diff(older[-1].text(), request.text(), n=0, lineterm="")
        lines = [each for each in list(changes)[2:] if not each.startswith("@@")]
        return "\n".join(["the prompt has changed since its answer was recorded:", *lines[:6]])


def _slot(recorded: Recorded) -> tuple[Any, ...]:
    return recorded.place, recorded.schema is None, recorded.model


def _read(path: Path) -> Iterator[Recorded]:
    for number, fields in parse_objects(read_lines(path), path):
        with located(path, number):
            yield read_object(Recorded, fields, label="recorded answer")
