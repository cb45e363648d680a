"""Outreach's and the check-in's part in a turn: the follow-ups that are waiting, and one reply to one message."""

from collections.abc import Iterator

from turnchart.machines.checkin import CheckIn
from turnchart.machines.companion.emotions import is_painful
from turnchart.machines.companion.queries import FOLLOW_UPS
from turnchart.machines.core.instance import Instance
from turnchart.runtime.conversation.journal import Journal, Yielded
from turnchart.runtime.conversation.part import TurnPart
from turnchart.runtime.conversation.prompt import quoted
from turnchart.runtime.engine.subject import Subject

_MOST_LISTED = 10
_SMALL_TALK = ("checkin", "weekly_review")


def is_a_sore_moment(text: str, journal: Journal) -> bool:
    """Whether the message tells of something painful, even if the model has not reported distress."""
    told = [each.data for each in journal.own]
    return is_painful(text) or any(each.get("painful") or is_painful(str(each.get("text", ""))) for each in told)


def follows_a_low_mood(subject: Subject) -> bool:
    """Whether a check-in is following up a low mood, which no proposal interrupts."""
    following = subject.peers(CheckIn.machine, ["following"]) if subject.registry.has(CheckIn) else ()
    return any(each.data.valence == "negative" for each in following)


class TactPart(TurnPart):
    def sections(self, subject: Subject) -> Iterator[str]:
        if waiting := list(subject.ask(FOLLOW_UPS).items())[:_MOST_LISTED]:
            lines = [
                f"- {quoted(topic)}, on {due.astimezone(subject.zone):%A %Y-%m-%d %H:%M}" for topic, due in waiting
            ]
            how = "These will be asked at their time, so do not ask now. If the user settles one, drop it."
            yield "\n".join(["## Follow-ups", how, *lines])

    def obstacle(self, journal: Journal, instance: Instance, event: str) -> str | None:
        """Refuse a mood or a share that was written before the check-in opened."""
        too_early = instance.machine == CheckIn.machine and event in CheckIn.corrections and journal.opened(instance)
        return "its question was asked only after this message was written" if too_early else None

    def withholds(self, journal: Journal, each: Yielded) -> bool:
        """A message that takes a conversation through two rounds is answered by the later one alone."""
        # What the user asked to see stays, whatever they went on to say.
        if each.plain["type"] != "say" or each.machine not in _SMALL_TALK or each.entry.event == "request":
            return False
        return any(
            later.entry.machine == each.machine or later.entry.event == "stop"
            for later in journal.yielded
            if later.entry.seq > each.entry.seq
            and later.plain["type"] in ("say", "handoff")
            and later.entry in journal.own
        )
