"""From a model's answer to the events that it stands for. Whatever is in doubt is left unread."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from turnchart.machines.errors import InvalidEvent, unknown
from turnchart.runtime.conversation.choices import NO, PICKED, UNCLEAR, YES, Choice, ClosedQuestion

Answer = Mapping[str, Any] | str | bytes | None


@attrs.frozen
class Pick:
    question: ClosedQuestion
    choice: Choice
    fields: Mapping[str, Any]

    @property
    def acts(self) -> bool:
        return bool(self.choice.tool or self.choice.run)

    @property
    def arguments(self) -> dict[str, Any]:
        return {**self.fields, **self.choice.given}


@attrs.frozen
class Verdict:
    picks: list[Pick]
    """What to apply, in order."""
    doubts: list[str]
    """Why anything else was left unread."""
    blind: bool
    """Whether even the urgent questions are left open."""
    malformed: bool = False


def judge(
    questions: Sequence[ClosedQuestion], answer: Mapping[str, Any], *, again: bool = False, whole: bool = True
) -> Verdict:
    """Decide what to apply. `again` says that there has been a report before, and `whole` that the model saw it all."""
    picks, faults = list[Pick](), list[str]()
    for question in questions:
        try:
            picks.append(_pick(question if whole else _by_words(question), answer))
        except InvalidEvent as error:
            faults.append(f"the answer is malformed: {error}")
            if name := question.settled or question.presumed:
                picks.append(Pick(question, question.answers[name], {}))
    urgent = [each for each in picks if each.question.urgent and each.acts]
    if faults and not again:
        return Verdict(urgent, faults, blind=not urgent, malformed=True)
    picked = {each.question.name: each.choice.name for each in picks}
    doubts = [f"{name} is unclear" for name, choice in picked.items() if choice == UNCLEAR]
    ordinary = [each for each in picks if each.acts and not each.question.urgent]
    # One yes cannot be for two things, and none counts beside an alarm.
    wary = bool(doubts or urgent or again or not whole) or sum(each.choice.commits for each in ordinary) > 1
    sound = []
    for each in ordinary:
        borne_out = all(picked.get(name) in answers for name, answers in each.choice.needs.items())
        if borne_out and not (wary and each.choice.commits):
            sound.append(each)
        else:
            doubts.append(f"{each.question.name} is unclear: the other answers do not bear out {each.choice.name!r}")
    blind = not urgent and any(each.question.urgent and each.choice.name == UNCLEAR for each in picks)
    return Verdict([*urgent, *sound], doubts, blind)


def _by_words(question: ClosedQuestion) -> ClosedQuestion:
    """The model may not have been shown the words that give an answer."""
    return attrs.evolve(question, settled=question.settled or question.presumed)


def _pick(question: ClosedQuestion, answer: Mapping[str, Any]) -> Pick:
    if question.name not in answer:
        raise InvalidEvent(f"{question.name!r} is not answered")
    given = answer[question.name]
    if question.is_boolean and isinstance(given, bool):
        extras = () if question.settled else question.extras or ()
        given = {PICKED: YES if given else NO} | {name: answer.get(name) for name in extras}
    fields = dict(given) if isinstance(given, Mapping) else {PICKED: given}
    name = fields.pop(PICKED, None)
    if not isinstance(name, str) or name not in question.answers:
        raise InvalidEvent(f"{question.name}: {unknown('choice', name, question.answers)}")
    return Pick(question, question.answers[question.settled or name], fields)
