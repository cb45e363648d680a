"""A turn: count the message, let the model report on it, bring up what is pending, confirm what went out."""

import threading
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs

from turnchart.machines.core.codec import check_name, read_json, to_plain
from turnchart.machines.core.effects import Effect, Handoff, Say
from turnchart.machines.core.times import check_moment
from turnchart.machines.errors import InvalidEvent, SnapshotError, unknown
from turnchart.runtime.companion import cases
from turnchart.runtime.companion.recalling import Recalling
from turnchart.runtime.delivery.receipts import send_receipt
from turnchart.runtime.engine.result import Request, Result
from turnchart.runtime.machine import Machine
from turnchart.runtime.turns.answers import BadCall
from turnchart.runtime.turns.journal import MESSAGE, Journal, prefix_of
from turnchart.runtime.turns.offer import Offer
from turnchart.runtime.turns.prompt import write_prompt
from turnchart.runtime.turns.schema import Schema
from turnchart.runtime.turns.tools import Tool, for_anthropic, for_openai, tools_of
from turnchart.store.records import Entry

if TYPE_CHECKING:
    from turnchart.runtime.runtime import Runtime


class Turn:
    """One user message. No transaction stays open between its methods, and under the same `id` each counts once."""

    def __init__(
        self,
        runtime: "Runtime",
        subject: str,
        *,
        id: str | None = None,
        at: datetime | None = None,
        text: str | None = None,
    ) -> None:
        if not isinstance(text, str | None):
            raise InvalidEvent(f"text: expected the user's message as text, got {type(text).__name__}")
        self.runtime, self.subject = runtime, check_name("subject", subject)
        self.id = uuid.uuid4().hex if id is None else check_name("id", id)
        self.duplicate = False
        """Whether a turn with this id had begun before."""
        self.brought_up: Result | None = None
        """What `finish` added, which no tool call has shown to the model."""
        self._at = None if at is None else check_moment(at)
        self._text, self._prefix = text or "", prefix_of(self.id)
        self._lock = threading.RLock()
        self._results: dict[int, Result] = {}
        self._calls: defaultdict[tuple[str, str], list[Any]] = defaultdict(list)
        self._first = self._count_message()
        with runtime.view(subject, self._at) as view:
            case = cases.in_hand(view, Journal.read(view, self._prefix, self._first))
        self._current = case.key if case else None

    @classmethod
    def resume(cls, runtime: "Runtime", subject: str, id: str, *, at: datetime | None = None) -> "Turn":
        """Carry on with a turn that another process began. A mistyped id is an error, not another message."""
        message, first = runtime.registry.message(), prefix_of(check_name("id", id)) + MESSAGE
        with runtime.view(check_name("subject", subject)) as view:
            if message and not view.ledger.entry_with_id(subject, message[0], "", first):
                raise InvalidEvent(f"subject {subject!r} has no turn with the id {id!r}: start it first")
        return cls(runtime, subject, id=id, at=at)

    @property
    def negotiation(self) -> Machine | None:
        """The one negotiation that this turn attends to (N2)."""
        return None if self._current is None else self.runtime.machine(cases.MACHINE, self.subject, self._current)

    @property
    def prompt(self) -> str:
        """The section to add to the model's system prompt."""
        link, recall = self.runtime.workspace, self._recalling.prompt
        case_file = link.text(self.subject, self._current) if link and self._current else None
        with self._offer() as offer:
            return write_prompt(offer, case_file, recall)

    @property
    def tools(self) -> list[Schema]:
        """The `name`, `description` and `parameters` of each event that applies now. A call may change them."""
        recalling = self._recalling.tools
        with self._offer() as offer:
            return offer.tools() + recalling

    @property
    def openai_tools(self) -> list[Schema]:
        return [for_openai(tool) for tool in self.tools]

    @property
    def anthropic_tools(self) -> list[Schema]:
        return [for_anthropic(tool) for tool in self.tools]

    def call(self, name: str, arguments: Mapping[str, Any] | str | None = None, *, nth: int | None = None) -> Result:
        """Send a tool call; `arguments` may be the model's JSON text. A bad one gives a `BadCall` and never raises.

        A retry's first call of a tool stands for the first call that was stored, whatever its words, its second for
        the second, and so on. A host that makes a new `Turn` for each call does that counting itself, with `nth`.
        """
        with self._lock:
            try:
                fields = _fields(name, arguments)
                if self._recalling.handles(name):
                    return self._keep(self._recalling.call(fields, self._prefix))
                return self._call(self._tool(name), fields, nth)
            except (InvalidEvent, SnapshotError) as error:
                return BadCall.because(str(error), self.subject, name, self._at or self.runtime.now())

    def finish(self) -> list[Effect]:
        """Bring up this turn's negotiation if it is due, and return all of the turn's effects in order."""
        with self._lock:
            with self._offer() as offer:
                key = cases.to_bring_up(offer.subject, offer.journal, self._current)
            if key is not None:
                machine = self.runtime.machine(cases.MACHINE, self.subject, key)
                self._keep(machine.send(cases.BRING_UP, id=self._prefix + cases.BRING_UP, at=self._at))
            spoken = self._spoken()
            self.brought_up = next((each for each, _ in spoken if each.event == cases.BRING_UP), None)
            return cases.without_dead_questions([effect for _, effects in spoken for effect in effects])

    def delivered(self, *, at: datetime | None = None) -> list[Result]:
        """Confirm that every `say` of `finish` has reached the user. Only from then can silence mean anything (N3)."""
        with self._lock:
            says = [(r.seq, each) for r, effects in self._spoken() for each in effects if isinstance(each, Say)]
            sent = (send_receipt(self.runtime, self.subject, seq, say, at or self._at) for seq, say in says)
            return [result for result in sent if result]

    @cached_property
    def _recalling(self) -> Recalling:
        return Recalling(self.runtime, self.subject, self._text, self._at)

    @contextmanager
    def _offer(self) -> Iterator[Offer]:
        with self.runtime.view(self.subject, self._at) as view:
            yield Offer(view, Journal.read(view, self._prefix, self._first), self._current, self._at)

    def _count_message(self) -> int:
        """Returns where the turn begins in the log. Sending reads the workspace and fires the overdue timers."""
        if message := self.runtime.registry.message():
            machine, event = message
            result = self.runtime.send(Request(self.subject, machine, "", event, self._prefix + MESSAGE, self._at))
            self.duplicate = result.duplicate
            return self._keep(result).seq
        if self.runtime.workspace:
            self.runtime.workspace.sync(self.subject, self._at)
        with self.runtime.view(self.subject) as view:
            end = view.row.seq + 1 if view.row else 1
            journal = Journal.read(view, self._prefix, end)
        first = next((each.seq for each in journal.before if journal.is_own(each)), end)
        self.duplicate = first < end
        return first

    def _tool(self, name: object) -> Tool:
        tools = tools_of(self.runtime.registry)
        if not isinstance(name, str) or name not in tools:
            raise InvalidEvent(unknown("tool", name, (each["name"] for each in self.tools)))
        return tools[name]

    def _call(self, tool: Tool, fields: Mapping[str, Any], nth: int | None) -> Result:
        with self._offer() as offer:
            named, event = tool.read(fields, offer.subject.zone)
            key = offer.key_for(tool, named)
            obstacle = offer.obstacle(tool, offer.subject.instance(tool.machine, key))
        made = self._calls[tool.name, key]
        if cases.counts_once(tool.machine, tool.info.name):
            nth = 1
        elif nth is None:
            nth = made.index(event) + 1 if event in made else len(made) + 1
        stem = f"{self._prefix}{tool.name}/{nth}/"
        own = [each for each in offer.journal.own if each.key == key]
        tries = [each for each in own if (each.id or "").startswith(stem)]
        # A refusal does not use the call up: the model may correct it, or make it again once something has changed.
        if tries and (
            tries[-1].accepted or (tries[-1].data == to_plain(event) and tries[-1] is offer.journal.since[-1])
        ):
            result = attrs.evolve(self._result(tries[-1]), duplicate=True)
        elif obstacle:
            raise InvalidEvent(f"{tool.name} does not apply: {obstacle}")
        else:
            id = f"{stem}{len(tries) + 1}"
            result = self._send(Request(self.subject, tool.machine, key, event, id, self._at, same_message=True))
        if result.accepted and event not in made:
            made.append(event)
        return result

    def _send(self, request: Request) -> Result:
        try:
            return self._keep(self.runtime.send(request))
        except InvalidEvent:
            # The same message is being handled elsewhere at this moment, in other words, and that call came first.
            with self.runtime.view(self.subject) as view:
                first = view.ledger.entry_with_id(self.subject, request.machine, request.key, request.id or "")
            if first is None:
                raise
            return attrs.evolve(self._result(first), duplicate=True)

    def _keep(self, result: Result) -> Result:
        self._results.setdefault(result.seq, result)
        return result

    def _result(self, entry: Entry) -> Result:
        """An earlier attempt's result. With a workspace, the plan's answer is folded into it by sending it again."""
        if entry.seq not in self._results:
            result = Result.of(entry, duplicate=True)
            if self.runtime.workspace and any(effect.channel == "file" for effect in result.effects):
                machine = self.runtime.machine(entry.machine, self.subject, entry.key or None)
                result = machine.send(entry.event, entry.data, id=entry.id, at=self._at)
            self._keep(result)
        return self._results[entry.seq]

    def _spoken(self) -> list[tuple[Result, list[Effect]]]:
        """The turn's accepted results, each with its effects. What a crisis has overtaken is no longer said (G2)."""
        with self._offer() as offer:
            journal = offer.journal
        crisis = Handoff("crisis").to_dict()
        held_at = max((each.seq for each in journal.since if crisis in each.effects), default=0)
        results = [self._result(entry) for entry in journal.own if entry.accepted]
        return [
            (result, [each for each in result.effects if result.seq >= held_at or not isinstance(each, Say | Handoff)])
            for result in results
        ]


def _fields(name: object, arguments: object) -> Mapping[str, Any]:
    if isinstance(arguments, str | bytes):
        arguments = read_json(arguments, label=str(name)[:64]) if arguments.strip() else None
    if not isinstance(arguments, Mapping | None):
        raise InvalidEvent(f"{name!s:.64}: the arguments must be a JSON object, not {type(arguments).__name__}")
    return arguments or {}
