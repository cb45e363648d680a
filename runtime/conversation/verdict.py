"""From a model's answer to the events that it stands for. Whatever is in doubt is left unread."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs

from turnchart.machines.core.consent import READ_WHOLE
from turnchart.machines.errors import ChartError, InvalidEvent, unknown
from turnchart.runtime.conversation.model_output import json_object_in
from turnchart.runtime.conversation.plain_reader import Call
from turnchart.runtime.conversation.questions import NO, PICKED, UNCLEAR, YES, Choice, ClosedQuestion
from turnchart.runtime.conversation.record import update_lines
from turnchart.runtime.conversation.tool_results import BadCall
from turnchart.runtime.conversation.tools import tools_of
from turnchart.runtime.conversation.view import TurnView
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import gist, log

Answer = Mapping[str, Any] | str | bytes | None

_CAUSES = {
    "no_text": (logging.INFO, "it has no text"),
    "not_understood": (logging.INFO, "there is no model, and the built-in reader does not know its words"),
    "no_answer": (logging.WARNING, "the model gave no answer"),
    "malformed": (logging.WARNING, "the model's answer does not have the shape that was asked for"),
    "unclear": (logging.WARNING, "the reading is unclear, or does not apply"),
}
"""Why a message may stay unread. A `BadCall` says more, but may quote the user, so only these words are logged."""


@attrs.frozen
class Verdict:
    """What a message was found to mean."""

    urgent: Sequence[Choice]
    others: Sequence[Choice]
    doubts: Sequence[str] = ()
    """Why anything else is left unread."""
    cause: str = "unclear"
    """One of `_CAUSES`. Any other than this leaves it unknown even how the user is."""


def of_plain_words(view: TurnView, call: Call) -> Verdict:
    return Verdict([], [] if view.results else [Choice("", tool=call[0].name, given=call[1])])


def judge(view: TurnView, questions: Sequence[ClosedQuestion], answer: Answer) -> Verdict:
    """Decide what to apply of a model's answer to these questions."""
    again, whole = bool(view.results), len(view.text or "") <= READ_WHOLE
    fields, picks, faults = json_object_in(answer), dict[str, Choice](), list[str]()
    for question in questions:
        try:
            picks[question.name] = _pick(question, fields or {})
        except InvalidEvent as error:
            faults.append(f"the answer is malformed: {error}")
        if question.presumed and not (whole and question.name in picks):
            picks[question.name] = question.answers[question.presumed]
    acting = [(each, picks[each.name]) for each in questions if each.name in picks and picks[each.name].tool]
    urgent = [choice for question, choice in acting if question.urgent]
    if fields is None:
        fault = "the answer is not a JSON object" if answer else "no model has read it, and its words are not plain"
        return Verdict(urgent, [], [fault], "malformed" if answer else "no_answer")
    if faults and not again:
        return Verdict(urgent, [], faults, "malformed" if answer else "no_answer")
    doubts = [f"{name} is unclear" for name, choice in picks.items() if choice.name == UNCLEAR]
    # One yes cannot be for two things, and none counts beside an alarm.
    wary = doubts or urgent or again or not whole or sum(choice.commits for _, choice in acting) > 1
    sound = []
    for question, choice in (each for each in acting if not each[0].urgent):
        borne_out = all(name in picks and picks[name].name == needed for name, needed in choice.needs.items())
        if borne_out and not (wary and choice.commits):
            sound.append(choice)
        else:
            doubts.append(f"{question.name} is unclear: the other answers do not bear out {choice.name!r}")
    return Verdict(urgent, sound, doubts)


def apply(view: TurnView, verdict: Verdict, call: Callable[[str, Mapping[str, Any]], Result]) -> list[Result]:
    """Send a verdict's events with `call`, and return their results. Anything left unread ends the list as a `BadCall`.

    What an earlier attempt stored stands, and comes first.
    """
    results = view.results
    done = {each.machine for each in results}
    settled = {name for name, tool in tools_of(view.runtime.registry).items() if tool.machine in done}
    for choice in (*verdict.urgent, *(each for each in verdict.others if each.tool not in settled)):
        try:
            result = call(choice.tool or "", choice.given)
        except ChartError as error:
            log.error("%s failed: %s", choice.tool, gist(error))
            result = BadCall.because(str(error), view.subject, choice.tool)
        if not (result.duplicate and result.machine in done):
            results.append(result)
    if verdict.doubts and not done:
        name = "unclear" if verdict.cause == "unclear" else "unread"
        results.append(BadCall.because("; ".join(verdict.doubts), view.subject, name))
    cause = verdict.cause if (view.text or "").strip() else "no_text"
    level, why = _CAUSES[cause]
    if unread := any(isinstance(each, BadCall) for each in results):
        log.log(level, "a message of %r stays unread: %s", view.subject.name, why)
        view.runtime.monitor.measure("unread_messages", cause=cause)
    # The row keeps why a model left it unread, so that `attention` can find a run of them.
    mark = cause if unread and level == logging.WARNING else ""
    if mark != view.stored.intent:
        update_lines(view.runtime, view.unread, intent=mark)
    return results


def reading_failed(results: Sequence[Result]) -> bool:
    """Whether a report leaves it unknown even how the user is."""
    return any(isinstance(each, BadCall) and each.event == "unread" for each in results)


def _pick(question: ClosedQuestion, answer: Mapping[str, Any]) -> Choice:
    """Return the choice that the model made, with the arguments that it gave. Raises `InvalidEvent`."""
    if question.name not in answer:
        raise InvalidEvent(f"{question.name!r} is not answered")
    given = answer[question.name]
    if question.is_boolean and isinstance(given, bool):
        given = {PICKED: YES if given else NO} | {name: answer.get(name) for name in question.extras}
    fields = dict(given) if isinstance(given, Mapping) else {PICKED: given}
    name = fields.pop(PICKED, None)
    if not isinstance(name, str) or not (choice := question.answers.get(name)):
        raise InvalidEvent(f"{question.name}: {unknown('choice', name, question.answers)}")
    return attrs.evolve(choice, given={**fields, **choice.given}) if fields else choice
