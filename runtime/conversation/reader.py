"""A turn's dealings with a model that has no tools: the reading, and what is made of its answer."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import attrs

from turnchart.machines.errors import InvalidEvent, TurnchartError
from turnchart.runtime.conversation.answers import BadCall
from turnchart.runtime.conversation.journal import MESSAGE, Journal
from turnchart.runtime.conversation.model_part import model_parts
from turnchart.runtime.conversation.offer import Offer
from turnchart.runtime.conversation.part import Message
from turnchart.runtime.conversation.reading import ASIDE, Reading, questions_of, write_reading
from turnchart.runtime.conversation.reporting import Answer, Pick, fields_of, judge
from turnchart.runtime.conversation.tools import tools_of
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.result import Result
from turnchart.store.records import Entry

_BLIND = "unread"


class Reader:
    def __init__(
        self,
        runtime: BaseRuntime,
        message: Message,
        offer: Callable[[], AbstractContextManager[Offer]],
        call: Callable[[str, Mapping[str, Any]], Result],
    ) -> None:
        self.runtime, self.message, self._offer, self._call = runtime, message, offer, call
        self.parts = model_parts(runtime, message)

    def reading(self, text: str | None, *, full: bool) -> Reading:
        self._prepare(full)
        with self._offer() as offer:
            return write_reading(offer, questions_of(offer, self.parts, self.message.text, full=full), text)

    def report(self, answer: Answer) -> list[Result]:
        """What an earlier attempt stored stands, and comes first. Anything left unread ends the list as a `BadCall`."""
        try:
            fields, fault = fields_of(answer), None
        except InvalidEvent as error:
            fields, fault = {}, str(error)
        self._prepare(ASIDE in fields)
        with self._offer() as offer:
            earlier = _reported(offer.journal)
            questions = questions_of(offer, self.parts, self.message.text, full=ASIDE in fields)
        verdict = judge(questions, fields, again=bool(earlier))
        done = {each.machine for each in earlier}
        results = [attrs.evolve(Result.of(each), duplicate=True) for each in earlier]
        for pick in verdict.picks:
            if pick.question.urgent or self._machine(pick) not in done:
                result = self._apply(pick)
                results += [result] if result and not (result.duplicate and result.machine in done) else []
        if not earlier and (reason := fault or "; ".join(verdict.doubts)):
            results.append(self._unread(reason, _BLIND if fault or verdict.blind else "unclear"))
        return results

    def _prepare(self, full: bool) -> None:
        for part in self.parts if full else ():
            part.prepare()

    def _machine(self, pick: Pick) -> str | None:
        tool = tools_of(self.runtime.registry).get(pick.choice.tool or "")
        return tool.machine if tool else pick.question.machine

    def _apply(self, pick: Pick) -> Result | None:
        if pick.choice.tool:
            return self._call(pick.choice.tool, pick.arguments)
        assert pick.choice.run is not None
        try:
            return pick.choice.run(pick.arguments)
        except TurnchartError as error:
            return self._unread(str(error), pick.choice.name)

    def _unread(self, reason: str, name: str) -> BadCall:
        return BadCall.because(reason, self.message.subject, name, self.message.at or self.runtime.now())


def is_blind(results: Sequence[Result]) -> bool:
    """Whether a report leaves it unknown even how the user is."""
    return any(isinstance(each, BadCall) and each.event == _BLIND for each in results)


def _reported(journal: Journal) -> list[Entry]:
    """What the user has been found to have done in this message, and any handoff that it led to."""
    taken = (each for each in journal.own if each.accepted and each.id != journal.prefix + MESSAGE)
    return [e for e in taken if e.source == "user" or any(effect["type"] == "handoff" for effect in e.effects)]
