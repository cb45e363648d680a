"""How a message is read for the negotiation: by the built-in reader, by closed questions, or by a model with tools."""

import re
from collections.abc import Iterator
from typing import Any

import attrs

from turnchart.machines.core import plain_words
from turnchart.machines.core.instance import Instance
from turnchart.machines.negotiation import Negotiation
from turnchart.machines.negotiation.opener import OPENER
from turnchart.runtime.companion.cases import MACHINE, earlier
from turnchart.runtime.conversation.part import TurnPart
from turnchart.runtime.conversation.plain_reader import Call
from turnchart.runtime.conversation.prompt import quoted
from turnchart.runtime.conversation.questions import NO, REQUEST, YES, Choice, ClosedQuestion, yes_or_no
from turnchart.runtime.conversation.schema import closed_object
from turnchart.runtime.conversation.tools import tools_of
from turnchart.runtime.conversation.view import TurnView
from turnchart.runtime.engine.subject import Subject

_OBJECTS = yes_or_no("objection", "true if the user is against the suggestion or has any doubt")
_REGRETS = yes_or_no("dislikes_plan", "true only if the user objects to a change made to their plan")
_NEXT_STEPS = {
    "pending": "It is put to the user at the end of this turn, once their own message has been served. Do not raise it "
    "before that.",
    "raised": "It has been put to the user. Report their stance. If the message is wholly about something else, report "
    "that instead: never take a doubt or a no for silence.",
    "collecting": "You are asking its questions, one a message. Report the answer, or their stance.",
    "negotiating": "The user has doubts, and nothing changes unless they clearly agree. Report their stance.",
    "parked": "It was set aside, and is picked up again at the end of this turn. Report any stance that they take.",
    "observing": "The change is in force and is being watched. Do not bring it up. Report only what bears on it.",
}


class CaseReading(TurnPart):
    chart = Negotiation
    instructions = "Ask one question at most. Never mention files, records or experts."

    def read_plainly(self, view: TurnView, call: Call | None, guess: bool) -> Call | None:
        """With no model, hear a request to undo, and a counter-offer."""
        if not guess or (call and call[0].machine == MACHINE):
            return call
        text, tools, last = self.text, tools_of(view.subject.registry), view.last_said
        for case in (each for each in earlier(view.subject, None) if each.data.in_force):
            is_about_it = last and (last.machine, last.key) == (MACHINE, case.key)
            if plain_words.holds_undo(text) or (is_about_it and call is None and plain_words.is_no(text)):
                return tools[f"{MACHINE}_refuse"], {"key": case.key}
        figure = plain_words.figure_offered(text) or ""
        for case in view.subject.peers(MACHINE, ["in_conversation"]) if figure and not call else ():
            changes = {field: _with_figure(value, figure) for field, value in case.data.terms.items()}
            if len(changes) == 1 and changes != case.data.terms:
                return tools[f"{MACHINE}_counter"], {"key": case.key, "changes": changes}
        return call

    def questions(self, view: TurnView, asked: list[ClosedQuestion]) -> list[ClosedQuestion]:
        revised = [_REGRETS]
        for question in asked:
            if question.instance and question.instance.machine == MACHINE:
                revised += _about_case(question, question.instance)
            elif question.name == REQUEST:
                revised.append(attrs.evolve(question, choices=[*question.choices, *_undoing(view)]))
            else:
                revised.append(question)
        return revised

    def sections(self, view: TurnView) -> Iterator[str]:
        subject, key = view.subject, view.focus[MACHINE]
        if cases := [] if subject.profile.crisis else earlier(subject, key):
            how = "Do not bring these up. If the user does, their latest word wins: report it, with its `key`."
            yield "\n".join(["## Earlier suggestions", how, *(f"- {_facts(each, briefly=True)}" for each in cases)])
        if key is not None:
            file = self.runtime.workspace and self.runtime.workspace.text(self.subject, key)
            yield "\n".join(_case_section(subject.peer(MACHINE, key), file))

    def advice(self, subject: Subject) -> Iterator[str]:
        for summary in filter(None, (each.data.summary for each in subject.peers(MACHINE, ["negotiating"]))):
            yield f"If they ask why, give this reason as your own, without quoting it: {quoted(summary)}"


def _with_figure(value: str, figure: str) -> str:
    """Put a figure in the place of a value's only one, so that its unit stays. A time replaces only a time."""
    own = plain_words.FIGURE.findall(value)
    return value.replace(own[0], figure) if len(own) == 1 and (":" in own[0]) == (":" in figure) else value


def _about_case(question: ClosedQuestion, case: Instance) -> list[ClosedQuestion]:
    """Reword the question about the turn's case, and add those that go with it."""
    data, choices = case.data, {each.name: _for_case(each, case) for each in question.choices}
    if data.in_force:
        context = f" Their plan now has {quoted(data.terms)}. You watch for {quoted(data.watched)}."
        kept = [each for name, each in choices.items() if name != "agree" and (name != "counter" or data.by_default)]
        return [_OBJECTS, attrs.evolve(question, text=question.text + context, choices=kept)]
    # Spelling out the terms is about the proposal and not the message, so it must not take the place of a stance.
    terms = [choices.pop("terms")] if "terms" in choices else []
    spelling = [ClosedQuestion("proposal", f"A note for you: {quoted(data.prose)}", terms, unsure=False)]
    return [_OBJECTS, attrs.evolve(question, choices=list(choices.values())), *(spelling if data.prose else [])]


def _for_case(choice: Choice, case: Instance) -> Choice:
    if choice.name == "counter" and case.data.terms:
        pair = closed_object({"key": {"type": "string", "enum": list(case.data.terms)}, "value": {"type": "string"}})
        return attrs.evolve(choice, fields={**choice.fields, "changes": {"type": "array", "items": pair}})
    if choice.name in ("refuse", "hesitate") and case.data.in_force:
        return attrs.evolve(choice, needs={_REGRETS.name: YES})
    # A no can be put in words that no list knows, so the model is asked twice whether this is small talk.
    return attrs.evolve(choice, needs={_OBJECTS.name: NO}, commits=True) if choice.name == "no_stance" else choice


def _undoing(view: TurnView) -> Iterator[Choice]:
    """Yield a choice for each earlier case that the user may want taken back."""
    cases = (each for each in earlier(view.subject, view.focus[MACHINE]) if each.data.in_force or each.data.awaiting)
    for number, case in enumerate(cases, 1):
        meaning = f"The user objects to an earlier change of their plan, or wants it undone: {quoted(case.data.terms)}"
        tool, needs = f"{MACHINE}_refuse", {_REGRETS.name: YES}
        yield Choice(f"undo_change_{number}", meaning, tool, given={"key": case.key}, needs=needs)
        # While another case is being discussed, a doubt is about that one.
        if case.data.by_default and not view.subject.peers(MACHINE, ["in_conversation"]):
            meaning = f"The user has doubts about that change, or wants other values: {quoted(case.data.terms)}"
            yield Choice(f"doubt_change_{number}", meaning, f"{MACHINE}_hesitate", given={"key": case.key}, needs=needs)


def _case_section(case: Instance, file: str | None) -> Iterator[str]:
    data, steps = case.data, [_NEXT_STEPS.get(case.state, "It has been settled. Report only a change of mind.")]
    if case.state == "pending" and OPENER in case.questions and case.questions[OPENER].awaits_receipt:
        steps.append("It was said before, but may not have reached them. If they do take a stance on it, report that.")
    if "undecided" in case.states and data.kind == "plan-change" and not data.changes:
        steps.append("It names no plan field: first call `negotiation_terms` with what its text would change.")
    elif data.prose and data.obstacle:
        steps.append(f"The plan cannot take those fields ({quoted(data.obstacle)}): call `negotiation_terms` again.")
    yield "## Pending Expert Intervention (auto-injected)"
    yield f"{' '.join(steps)} It is your own idea, in your own voice.\n{_facts(case)}"
    if file is not None:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", file))])
        yield "Its file is the authority on what to address. The tools keep it and the plan up to date: edit neither."
        yield f"{fence}\n{file.removesuffix(chr(10))}\n{fence}"


def _facts(case: Instance, *, briefly: bool = False) -> str:
    data = case.data
    known: dict[str, Any] = {"key": case.key, "state": case.state, "changes": data.terms}
    if briefly:
        known |= {"in_force": data.in_force, "by_default": data.by_default, "summary": not data.terms and data.summary}
    else:
        known |= {
            "kind": data.kind,
            "summary": data.summary,
            "text": not data.file and data.prose,
            "answers": data.answers,
            "questions_left": data.open_questions,
            "deferred": data.deferred,
            "watch": case.state == "observing" and data.watched,
            "clear_rounds": case.state == "observing" and data.clear_rounds,
        }
    return quoted({name: value for name, value in known.items() if value})
