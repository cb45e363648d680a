"""What the companion asks a model about a case, and the wording check on what the model writes."""

from collections.abc import Iterable, Iterator

import attrs

from turnchart.machines.companion.queries import FOLLOW_UPS
from turnchart.machines.core.instance import Instance
from turnchart.machines.negotiation import Negotiation
from turnchart.runtime.companion.cases import MACHINE, earlier
from turnchart.runtime.companion.wording import check_wording
from turnchart.runtime.conversation.choices import NO, YES, Choice, ClosedQuestion, yes_or_no
from turnchart.runtime.conversation.model_part import ModelPart
from turnchart.runtime.conversation.offer import Offer
from turnchart.runtime.conversation.prompt import quoted
from turnchart.runtime.conversation.reading import REQUEST, clipped
from turnchart.runtime.conversation.schema import closed_object
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.manners.turn import in_crisis

_OBJECTS = yes_or_no("objection", "true if the user is against the suggestion or has any doubt", check=True)
_REGRETS = yes_or_no("dislikes_plan", "true only if the user objects to a change made to their plan", check=True)
_MOST_TOPICS = 10
_IN_SHORT = {
    "weekly_review_material": "mentioned a feeling, person or event of their week. A snippet is news, an anchor is a "
    "lasting fact, and a clue is left open. Growth is a change for the better, told to them.",
    "outreach_clue": "mentioned what a friend would ask about in a few days, in their own words.",
    "outreach_follow_up": "wants to be asked about a topic later, at an ISO time.",
    "outreach_drop_follow_up": "has settled a topic that you were to come back to.",
    "checkin_start": "is making small talk that leaves room to ask how their day is going.",
    "checkin_mood": "said or corrected how they feel, in this very word.",
    "checkin_share": "briefly said what happened, or corrects that.",
    "checkin_open_up": "is pouring their heart out.",
    "checkin_agitated": "needs help to calm down.",
    "checkin_annoyed": "objects to being asked how they are.",
    "negotiation_agree": "clearly accepted the change to their plan. Watch is what to keep an eye on, if anything.",
    "negotiation_refuse": "said no, or not now, or wants the change undone.",
    "negotiation_defer": "has a heavy task that must wait.",
    "negotiation_hesitate": "voiced any doubt or worry, short of a no, or asked why.",
    "negotiation_observe": "wrote about what you watch for. Clear means no problem.",
}
"""These stand for a tool's description and those of its fields, which would make every reading far longer."""


class CompanionModel(ModelPart):
    def questions(self, offer: Offer, asked: list[ClosedQuestion]) -> list[ClosedQuestion]:
        asked = [attrs.evolve(each, choices=list(_shortened(offer.subject, each.choices))) for each in asked]
        if not offer.subject.registry.has(Negotiation):
            return asked
        revised: list[ClosedQuestion] = [_REGRETS]
        for question in asked:
            if question.machine == MACHINE:
                revised += _about_case(question, offer.subject.peer(MACHINE, question.key))
            else:
                revised.append(attrs.evolve(question, choices=[*question.choices, *_undoing(offer, question)]))
        return revised

    def advice(self, subject: Subject) -> Iterator[str]:
        for case in subject.peers(MACHINE, ["negotiating"]) if subject.registry.has(Negotiation) else ():
            if case.data.summary:
                yield f"If they ask why, give this reason as your own, without quoting it: {quoted(case.data.summary)}"

    def faults(self, subject: Subject, draft: str, intent: str | None) -> Iterator[str]:
        if not in_crisis(subject):
            findings = check_wording(draft, intent=intent, user_text=clipped(self.message.text))
            yield from (each.advice for each in findings)


def _shortened(subject: Subject, choices: Iterable[Choice]) -> Iterator[Choice]:
    in_checkin = any(each.machine == "checkin" for each in subject.talking())
    for choice in choices:
        fields = {name: {k: v for k, v in each.items() if k != "description"} for name, each in choice.fields.items()}
        if choice.tool == "outreach_drop_follow_up":
            fields["topic"]["enum"] = list(subject.ask(FOLLOW_UPS))[:_MOST_TOPICS]
        # A check-in gathers its own material.
        if not (in_checkin and choice.tool == "weekly_review_material"):
            short = _IN_SHORT.get(choice.tool or "")
            yield attrs.evolve(choice, meaning=short, fields=fields) if short else choice


def _about_case(question: ClosedQuestion, case: Instance) -> list[ClosedQuestion]:
    left_out, context = set(), ""
    if case.data.in_force:
        left_out |= {"agree", "counter"}
        context = f" Their plan now has {quoted(case.data.terms)}. You watch for {quoted(case.data.watched)}."
    elif any(each.name == "terms" for each in question.choices):
        # It is about the proposal and not the message, so it must not take the place of a stance.
        terms = next(each for each in question.choices if each.name == "terms")
        spelling = ClosedQuestion("proposal", f"A note for you: {quoted(case.data.prose)}", [terms], unsure=False)
        rest = attrs.evolve(question, choices=[each for each in question.choices if each is not terms])
        return [*_about_case(rest, case), *([spelling] if case.data.prose else [])]
    choices = [_for_case(each, case) for each in question.choices if each.name not in left_out]
    return [_OBJECTS, attrs.evolve(question, text=question.text + context, choices=choices)]


def _for_case(choice: Choice, case: Instance) -> Choice:
    if choice.name == "counter":
        pair = closed_object({"key": {"type": "string", "enum": list(case.data.terms)}, "value": {"type": "string"}})
        changes = {"type": "array", "items": pair}
        return attrs.evolve(choice, fields={**choice.fields, "changes": changes}) if case.data.terms else choice
    if case.data.in_force and choice.name in ("refuse", "hesitate"):
        return attrs.evolve(choice, needs={_REGRETS.name: [YES]})
    if choice.name == "no_stance":
        # A no can be put in words that no list knows, so the model is asked twice whether this is small talk.
        return attrs.evolve(choice, needs={_OBJECTS.name: [NO]}, commits=True)
    return choice


def _undoing(offer: Offer, question: ClosedQuestion) -> Iterator[Choice]:
    """Of the earlier cases, a model is asked only about those that the user may want taken back."""
    if question.name != REQUEST:
        return
    cases = earlier(offer.subject, offer.focus.get(MACHINE))
    for number, case in enumerate((each for each in cases if each.data.in_force or each.data.awaiting), 1):
        meaning = f"The user objects to an earlier change of their plan, or wants it undone: {quoted(case.data.terms)}"
        needs = {_REGRETS.name: [YES]}
        yield Choice(f"undo_change_{number}", meaning, f"{MACHINE}_refuse", given={"key": case.key}, needs=needs)
