"""Outreach's and the check-in's part in a turn, and the wording check on what a model writes."""

from collections.abc import Iterable, Iterator

import attrs

from turnchart.machines.companion.emotions import is_painful
from turnchart.machines.companion.queries import FOLLOW_UPS
from turnchart.runtime.companion.wording import check_wording
from turnchart.runtime.conversation.part import TurnPart
from turnchart.runtime.conversation.plain_reader import Call
from turnchart.runtime.conversation.prompt import clipped, quoted
from turnchart.runtime.conversation.questions import Choice, ClosedQuestion
from turnchart.runtime.conversation.view import LoggedEffect, TurnView
from turnchart.runtime.engine.subject import Subject

_MOST_LISTED = 10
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


class TactPart(TurnPart):
    def read_plainly(self, view: TurnView, call: Call | None, guess: bool) -> Call | None:
        """Leave a painful word to the model, if there is one: "hopeless" is a mood, but may be distress or worse."""
        return None if call and not guess and is_painful(self.text) else call

    def questions(self, view: TurnView, asked: list[ClosedQuestion]) -> list[ClosedQuestion]:
        # A check-in gathers its own material.
        left_out = ["weekly_review_material" for each in view.subject.talking() if each.machine == "checkin"]
        return [
            attrs.evolve(each, choices=[_shortened(view.subject, c) for c in each.choices if c.tool not in left_out])
            for each in asked
        ]

    def sections(self, view: TurnView) -> Iterator[str]:
        if waiting := list(view.subject.ask(FOLLOW_UPS).items())[:_MOST_LISTED]:
            zone = view.subject.zone
            lines = (f"- {quoted(topic)}, on {due.astimezone(zone):%A %Y-%m-%d %H:%M}" for topic, due in waiting)
            how = "These will be asked at their time, so do not ask now. If the user settles one, drop it."
            yield "\n".join(["## Follow-ups", how, *lines])

    def withholds(self, view: TurnView, each: LoggedEffect) -> bool:
        """Answer a message that takes a conversation through two rounds with the later one alone."""
        is_small_talk = each.plain["type"] == "say" and each.machine in ("checkin", "weekly_review")
        # What the user asked to see stays, whatever they went on to say.
        return (is_small_talk and each.entry.event != "request") and any(
            later.entry.machine == each.machine or later.entry.event == "stop"
            for later in view.effects
            if later.entry.seq > each.entry.seq
            and later.plain["type"] in ("say", "handoff")
            and later.entry in view.own
        )

    def faults(self, subject: Subject, draft: str, intent: str | None) -> Iterable[str]:
        findings = () if subject.profile.crisis else check_wording(draft, intent=intent, user_text=clipped(self.text))
        return [each.advice for each in findings]


def _shortened(subject: Subject, choice: Choice) -> Choice:
    if choice.tool not in _IN_SHORT:
        return choice
    fields = {name: {k: v for k, v in each.items() if k != "description"} for name, each in choice.fields.items()}
    if choice.tool == "outreach_drop_follow_up":
        fields["topic"]["enum"] = list(subject.ask(FOLLOW_UPS))[:_MOST_LISTED]
    return attrs.evolve(choice, meaning=_IN_SHORT[choice.tool], fields=fields)
