"""A turn's dealings with a model that has no tools: the reading, and what is made of its answer."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import attrs

from turnchart.machines.core.codec import to_json
from turnchart.machines.errors import ChartError, InvalidEvent, TurnchartError
from turnchart.runtime.conversation.answers import BadCall
from turnchart.runtime.conversation.choices import ClosedQuestion
from turnchart.runtime.conversation.journal import Journal
from turnchart.runtime.conversation.model_part import model_parts
from turnchart.runtime.conversation.offer import Offer
from turnchart.runtime.conversation.part import Message
from turnchart.runtime.conversation.reading import ASIDE, LONGEST_MESSAGE, Reading, questions_of, write_reading
from turnchart.runtime.conversation.reporting import Answer, Pick, fields_of, judge
from turnchart.runtime.conversation.tools import tools_of
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import gist, log

_FAILED = "unread"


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
        self._asked: dict[bool, list[ClosedQuestion]] = {}

    def reading(self, *, full: bool, store: bool = True) -> Reading:
        """Make the request. Its questions are stored, so that any process can judge the answer against them."""
        self._prepare(full)
        with self._view() as offer:
            questions = self._asked[full] = questions_of(offer, self.parts, self.message.text, full=full)
            reading, line = write_reading(offer, questions), offer.journal.stored
        if store:
            detail = to_json(line.details | {str(full): [each.to_dict() for each in questions]})
            with self.runtime.store.writing() as transaction:
                transaction.update_line(attrs.evolve(line, detail=detail), "detail")
        return reading

    def report(self, answer: Answer) -> list[Result]:
        """What an earlier attempt stored stands, and comes first. Anything left unread ends the list as a `BadCall`."""
        try:
            fields, fault = fields_of(answer), None
        except InvalidEvent as error:
            fields, fault = {}, str(error)
        self._prepare(ASIDE in fields)
        with self._view() as offer:
            results, questions = reported(offer.journal), self._questions(offer, full=ASIDE in fields)
        done = {each.machine for each in results}
        verdict = judge(questions, fields, again=bool(done), whole=len(self.message.text) <= LONGEST_MESSAGE)
        for pick in verdict.picks:
            if pick.question.urgent or self._machine(pick) not in done:
                result = self._apply(pick)
                results += [result] if result and not (result.duplicate and result.machine in done) else []
        if not done and (reason := fault or "; ".join(verdict.doubts)):
            results.append(self._unread(reason, _FAILED if fault or verdict.blind else "unclear"))
        return results

    def _questions(self, offer: Offer, *, full: bool) -> list[ClosedQuestion]:
        """Return the questions that were asked, or else those that would be asked now."""
        if asked := self._asked.get(full, self._asked.get(not full)):
            return asked
        current = questions_of(offer, self.parts, self.message.text, full=full)
        stored = offer.journal.stored.details
        plain = stored.get(str(full), stored.get(str(not full)))
        return current if plain is None else [ClosedQuestion.from_dict(each, current) for each in plain]

    def _prepare(self, full: bool) -> None:
        for part in self.parts if full else ():
            part.prepare()

    def _machine(self, pick: Pick) -> str | None:
        tool = tools_of(self.runtime.registry).get(pick.choice.tool or "")
        return tool.machine if tool else pick.question.machine

    def _apply(self, pick: Pick) -> Result | None:
        try:
            if pick.choice.tool:
                return self._call(pick.choice.tool, pick.arguments)
        except ChartError as error:
            log.error("%s failed: %s", pick.choice.tool, gist(error))
            return self._unread(str(error), pick.choice.name)
        assert pick.choice.run is not None
        try:
            return pick.choice.run(pick.arguments)
        except TurnchartError as error:
            return self._unread(str(error), pick.choice.name)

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
