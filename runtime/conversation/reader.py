"""A turn's reading, and what is made of its answer."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import attrs

from turnchart.machines.core.codec import to_json
from turnchart.machines.errors import ChartError, InvalidEvent, TurnchartError
from turnchart.runtime.conversation.answers import BadCall
from turnchart.runtime.conversation.choices import ClosedQuestion
from turnchart.runtime.conversation.journal import Journal
from turnchart.runtime.conversation.model_output import json_object_in
from turnchart.runtime.conversation.model_part import model_parts
from turnchart.runtime.conversation.offer import Offer
from turnchart.runtime.conversation.part import Message
from turnchart.runtime.conversation.plain_reader import Call, read_plainly
from turnchart.runtime.conversation.reading import LONGEST_MESSAGE, REJECTED, Reading, questions_of, write_reading
from turnchart.runtime.conversation.reporting import Answer, Pick, judge
from turnchart.runtime.conversation.tools import tools_of
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import gist, log
from turnchart.store.records import Line

_FAILED = "unread"
_CAUSES = {
    "no_text": (logging.INFO, "it has no text"),
    "not_understood": (logging.INFO, "there is no model, and the built-in reader does not know its words"),
    "no_answer": (logging.WARNING, "the model gave no answer"),
    "malformed": (logging.WARNING, "the model's answer does not have the shape that was asked for"),
    "unclear": (logging.WARNING, "the reading is unclear, or does not apply"),
}
"""Why a message may stay unread. A `BadCall` says more, but may quote the user, so only these words are logged."""


class Reader:
    def __init__(
        self,
        runtime: BaseRuntime,
        message: Message,
        view: Callable[[], AbstractContextManager[Offer]],
        call: Callable[[str, Mapping[str, Any]], Result],
    ) -> None:
        self.runtime, self.message, self._view, self._call = runtime, message, view, call
        self.parts = model_parts(runtime, message)
        self._asked: list[ClosedQuestion] | None = None

    @cached_property
    def settled(self) -> Call | None:
        """The call that the message's own words settle, so that no model need read it."""
        return self._read_plainly(guess=False)

    def reading(self, *, store: bool = True) -> Reading:
        """Make the request. Its questions are stored, so that any process can judge the answer against them."""
        for part in self.parts:
            part.prepare()
        with self._view() as offer:
            self._asked = questions_of(offer, self.parts)
            reading, line = write_reading(offer, self._asked), offer.journal.stored
        if store:
            self._note([line], {"questions": [each.to_dict() for each in self._asked]})
        return attrs.evolve(reading, settled=self.settled is not None)

    def keep_from_models(self) -> None:
        """Leave the message out of later prompts. A provider that has refused it would refuse each of them too."""
        with self._view() as offer:
            lines = offer.journal.unread
        self._note(lines, {REJECTED: True})

    def report(self, answer: Answer, *, guess: bool = False) -> list[Result]:
        """Apply a model's answer, or without one the built-in reader's, which may `guess` if there is no model at all.

        What an earlier attempt stored stands, and comes first. Anything left unread ends the list as a `BadCall`.
        """
        with self._view() as offer:
            results, lines = reported(offer.journal), [*offer.journal.unread[:-1], offer.journal.stored]
        cause: str | None = None
        mark = ""
        if answer is None and (call := self._read_plainly(guess=True) if guess else self.settled):
            results = results or [self._send(call[0].name, call[1])]
        else:
            cause = self._judge(answer, results)
        if any(isinstance(each, BadCall) for each in results):
            cause = "not_understood" if guess else cause or "unclear"
            cause = cause if self.message.text.strip() else "no_text"
            log.log(_CAUSES[cause][0], "a message of %r stays unread: %s", self.message.subject, _CAUSES[cause][1])
            self.runtime.measure("unread_messages", cause=cause)
            mark = cause if _CAUSES[cause][0] == logging.WARNING else ""
        # The row keeps why a model left it unread, so that `attention` can find a run of them.
        if mark != lines[-1].intent:
            with self.runtime.store.writing() as transaction:
                for each in lines:
                    transaction.update_line(attrs.evolve(each, intent=mark), "intent")
        return results

    def _read_plainly(self, *, guess: bool) -> Call | None:
        with self._view() as offer:
            call = read_plainly(offer, self.message.text, guess=guess)
            # The first pack has the last word, since the others depend on it.
            for part in reversed(self.parts):
                call = part.read_plainly(offer, call, guess)
        return call

    def _judge(self, answer: Answer, results: list[Result]) -> str | None:
        """Add the results of an answer to the list, and return what was wrong with its form."""
        try:
            fields, fault = json_object_in(answer), None
        except InvalidEvent as error:
            fields, fault = (
                {},
                "no model has read the message, and its words are not plain" if answer is None else str(error),
            )
        done, whole = {each.machine for each in results}, len(self.message.text) <= LONGEST_MESSAGE
        verdict = judge(self._questions(), fields, again=bool(done), whole=whole)
        for pick in verdict.picks:
            if pick.question.urgent or self._machine(pick) not in done:
                result = self._apply(pick)
                results += [result] if result and not (result.duplicate and result.machine in done) else []
        if not done and (reason := fault or "; ".join(verdict.doubts)):
            results.append(self._unread(reason, _FAILED if fault or verdict.blind else "unclear"))
        return "no_answer" if not answer else "malformed" if fault or verdict.malformed else None

    def _questions(self) -> list[ClosedQuestion]:
        """Return the questions that were asked, or else those that would be asked now."""
        if self._asked is not None:
            return self._asked
        with self._view() as offer:
            current, stored = questions_of(offer, self.parts), offer.journal.stored.details.get("questions")
        return current if stored is None else [ClosedQuestion.from_dict(each, current) for each in stored]

    def _note(self, lines: Sequence[Line], details: Mapping[str, Any]) -> None:
        with self.runtime.store.writing() as transaction:
            for each in lines:
                transaction.update_line(attrs.evolve(each, detail=to_json({**each.details, **details})), "detail")

    def _machine(self, pick: Pick) -> str | None:
        tool = tools_of(self.runtime.registry).get(pick.choice.tool or "")
        return tool.machine if tool else pick.question.machine

    def _apply(self, pick: Pick) -> Result | None:
        if pick.choice.tool:
            return self._send(pick.choice.tool, pick.arguments)
        assert pick.choice.run is not None
        try:
            return pick.choice.run(pick.arguments)
        except TurnchartError as error:
            return self._unread(str(error), pick.choice.name)

    def _send(self, tool: str, arguments: Mapping[str, Any]) -> Result:
        try:
            return self._call(tool, arguments)
        except ChartError as error:
            log.error("%s failed: %s", tool, gist(error))
            return self._unread(str(error), tool)

    def _unread(self, reason: str, name: str) -> BadCall:
        return BadCall.because(reason, self.message.subject, name, self.message.at or self.runtime.now())


def reading_failed(results: Sequence[Result]) -> bool:
    """Whether a report leaves it unknown even how the user is."""
    return any(isinstance(each, BadCall) and each.event == _FAILED for each in results)


def reported(journal: Journal) -> list[Result]:
    """Return what the user has been found to have done in this message, and any handoff that it led to."""
    return [
        Result.of(each, duplicate=True)
        for each in journal.reported
        if each.accepted and (each.source == "user" or any(effect["type"] == "handoff" for effect in each.effects))
    ]
