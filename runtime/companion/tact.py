"""Outreach's and the check-in's part in a turn: the follow-ups that are waiting, and one reply to one message."""

from collections.abc import Iterator

from turnchart.machines.companion.emotions import is_painful
from turnchart.machines.companion.queries import FOLLOW_UPS
from turnchart.machines.core.effects import Handoff, Say
from turnchart.runtime.conversation.journal import Journal
from turnchart.runtime.conversation.part import Spoken, TurnPart
from turnchart.runtime.conversation.prompt import quoted
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import Subject

_MOST_LISTED = 10
_SMALL_TALK = ("checkin", "weekly_review")


def is_a_sore_moment(text: str, journal: Journal) -> bool:
    """Whether the message tells of something painful, even if the model has not reported distress."""
    told = [each.data for each in journal.own]
    return is_painful(text) or any(each.get("painful") or is_painful(str(each.get("text", ""))) for each in told)


class TactPart(TurnPart):
    def sections(self, subject: Subject) -> Iterator[str]:
        if waiting := list(subject.ask(FOLLOW_UPS).items())[:_MOST_LISTED]:
            lines = [
                f"- {quoted(topic)}, on {due.astimezone(subject.zone):%A %Y-%m-%d %H:%M}" for topic, due in waiting
            ]
            how = "These will be asked at their time, so do not ask now. If the user settles one, drop it."
            yield "\n".join(["## Follow-ups", how, *lines])

    def edit_reply(self, journal: Journal, spoken: Spoken) -> Spoken:
        """A message that takes a conversation through two rounds is answered by the later one alone."""
        last: dict[str, Result] = {}
        for result, effects in spoken:
            if any(isinstance(each, Say | Handoff) for each in effects):
                stops = (result.machine, result.event) == ("outreach", "stop")
                last |= dict.fromkeys(_SMALL_TALK if stops else [result.machine], result)

        def is_overtaken(result: Result) -> bool:
            # What the user asked to see stays, whatever they went on to say.
            return result.machine in _SMALL_TALK and result.event != "request" and last[result.machine] is not result

        return [
            (result, [each for each in effects if not (isinstance(each, Say) and is_overtaken(result))])
            for result, effects in spoken
        ]
