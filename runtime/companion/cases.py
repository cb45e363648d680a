"""The negotiation's part in a turn: which case is the turn's own (N2), and what a message can mean to it."""

from datetime import datetime, timedelta
from functools import lru_cache
from itertools import islice
from typing import Any

from turnchart.machines.checkin import CheckIn
from turnchart.machines.companion.emotions import is_painful
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.notices import NOTICE
from turnchart.machines.core.plain_words import may_object
from turnchart.machines.core.wording import one_line
from turnchart.machines.negotiation import BringUp, Negotiation
from turnchart.machines.negotiation.opener import OPENER
from turnchart.runtime.conversation.part import TurnPart
from turnchart.runtime.conversation.view import LoggedEffect, TurnView
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.manners.turn import in_distress
from turnchart.store.records import Entry

MACHINE = Negotiation.machine

_OBSERVING, _WAITING = "observing", ("pending", "parked")
_STANCES = ("agree", "refuse", "hesitate", "counter", "answer")
_PROPOSING = ("separator", "opener", "follow_up", "confirm")
_REPEATABLE = ("defer", "terms", "counter", "answer")
_IDLE = ("defer", "terms", "plan_checked", "unread", "revised", "delivered", "say_failed", "say_handed_over")
"""These advance nothing, so the case is still brought up after them."""
_MOST_EARLIER = 5
_RECENT = timedelta(days=30)


class CasePart(TurnPart):
    chart = Negotiation

    def focus(self, view: TurnView) -> dict[str, str | None]:
        """Pick the case that the turn has worked on, or that the user may be answering, or else the next by N2."""
        self._earlier = lru_cache(1)(earlier)
        if view.subject.profile.crisis:
            return {MACHINE: None}
        return {MACHINE: _worked_on(view) or _answered(view) or _next_in_line(view.subject)}

    def also_open(self, view: TurnView, machine: str, event: str) -> list[Instance]:
        """Open the earlier cases to the user's stance, and to nothing else."""
        return self._earlier(view.subject, view.focus[MACHINE]) if machine == MACHINE and event in _STANCES else []

    def hides(self, view: TurnView, instance: Instance, event: str) -> bool:
        if (instance.machine, event) == ("checkin", "start") and (key := view.focus[MACHINE]):
            # A check-in that started now would be ended by the negotiation in the same reply (G3).
            return view.subject.peer(MACHINE, key).state != _OBSERVING
        return (instance.machine, event) == (MACHINE, "counter") and instance.data.kind != "plan-change"

    def obstacle(self, view: TurnView, instance: Instance, event: str) -> str | None:
        if instance.machine != MACHINE:
            return None
        taken = _taken_by(view, instance.key)
        if event not in _REPEATABLE and any(each.event == event and each in view.reported for each in taken):
            return "a message is one stance, one silence or one round of observation, and this one has been reported"
        if event == "no_stance" and _handed_off(view):
            return "a turn with a handoff does not count against the user"
        overruled = view.overtaken and any(each.event in _STANCES and each not in view.own for each in taken)
        if overruled and event in ("answer", "observe"):
            return "the user has spoken on it since this message, and their latest word wins"
        return None

    def call(self, view: TurnView, name: object, fields: dict[str, Any]) -> None:
        """Have an edit of an answer correct that answer, whichever question has been asked since."""
        if name != f"{MACHINE}_answer" or fields.get("questions") or not (original := view.edited):
            return
        turns = {each.seq for each in view.lines if (each.role, each.id) == ("user", original.id)}
        for entry in reversed(
            view.ledger.entries(self.subject, after=original.seq, limit=view.message.seq - original.seq)
        ):
            if entry.turn in turns and entry.accepted and (entry.machine, entry.event) == (MACHINE, "answer"):
                answers, text = view.subject.peer(MACHINE, entry.key).data.answers, one_line(entry.data["text"])
                fields.update(key=entry.key, questions=[each for each in answers if answers[each] == text][:1])
                return

    def bring_up(self, view: TurnView) -> tuple[str, str, str] | None:
        """Bring up the turn's case, unless this message has moved it or another, or the moment is wrong."""
        subject, key = view.subject, view.focus[MACHINE]
        if key is None or _worked_on(view) not in (None, key) or _handed_off(view):
            return None
        if subject.instance(MACHINE, key).state == _OBSERVING or subject.profile.hold(subject.now, proactive=True):
            return None
        taken = (each for each in _taken_by(view, key) if each not in view.own or each in view.reported)
        has_asked = any(each.machine == MACHINE and each.entry in view.reported for each in view.questions)
        if has_asked or any(each.event not in _IDLE for each in taken) or _is_a_sore_moment(view):
            return None
        return None if subject.refusal(MACHINE, BringUp(), key) else (MACHINE, key, "bring_up")

    def withholds(self, view: TurnView, each: LoggedEffect) -> bool:
        intent, is_current, profile = each.plain.get("intent"), each.entry in view.reported, view.subject.profile
        if (each.machine, intent) == (MACHINE, NOTICE):
            # News of their plan waits while the user is in a crisis or in distress.
            return not (is_current and profile.notices) or profile.crisis or in_distress(view.subject)
        if each.machine != MACHINE:
            return False
        if intent in _PROPOSING and (
            any(entry.seq > each.entry.seq and entry.event in _STANCES for entry in _taken_by(view, each.key))
            or any(entry.accepted and entry.event == "stop" for entry in view.own)
        ):
            return True
        # However many messages or answers a reply is for, it has one tip and one acknowledgement for each case.
        later = (other for other in view.effects if other.place > each.place and other.entry in view.own)
        alike = (other for other in later if other.plain.get("intent") == intent)
        repeated = any(other.key == each.key or other.plain.get("text") == each.plain.get("text") for other in alike)
        # What was brought up for an earlier message of a burst is decided afresh for the last.
        return (repeated and intent in ("tip", "acknowledge")) or (each.entry.event == "bring_up" and not is_current)


def earlier(subject: Subject, current: str | None) -> list[Instance]:
    """Return the other cases on which the user may still have the last word (N9), the latest first."""
    asked = (each for each in subject.latest(MACHINE) if each.key != current and OPENER in each.questions)
    live = (
        each
        for each in asked
        if each.data.in_force
        or not each.data.gone
        or (each.data.gone == "deleted" and subject.now - _touched(each) <= _RECENT)
    )
    likeliest = islice(live, _MOST_EARLIER) if MACHINE in subject.profile.rosters else live
    return sorted(likeliest, key=_touched, reverse=True)[:_MOST_EARLIER]


def _answered(view: TurnView) -> str | None:
    """Return the case that asked last, in whatever state, if it has just asked for a check or the words may object."""
    if not ((last := view.last_said) and last.asks and last.machine == MACHINE):
        return None
    return (
        last.key
        if (last is view.seen[-1] and last.intent == "confirm") or (view.text and may_object(view.text))
        else None
    )


def _next_in_line(subject: Subject) -> str | None:
    # Raising a case is the agent's own idea even in a reply, so it also waits out the day after a crisis.
    to_raise = () if subject.profile.hold(subject.now, proactive=True) else _WAITING
    for state in ("in_conversation", *to_raise, _OBSERVING):
        waiting = sorted(subject.peers(MACHINE, [state]), key=lambda each: min(each.data.filed_at, subject.now))
        if state == _OBSERVING and waiting:
            return waiting[int(subject.profile.messages) % len(waiting)].key
        if key := next((each.key for each in waiting if not subject.refusal(MACHINE, BringUp(), each.key)), None):
            return key
    # A model that misnamed the fields of a prose proposal may try again, as long as it keeps no other case waiting.
    return next((e.key for e in subject.peers(MACHINE, ["pending"]) if e.data.prose and e.data.obstacle), None)


def _is_a_sore_moment(view: TurnView) -> bool:
    """Whether the message tells of something painful, distress or not, or a check-in is following up a low mood."""
    following = view.subject.peers(CheckIn.machine, ["following"]) if view.subject.registry.has(CheckIn) else ()
    return (
        is_painful(view.text or "")
        or any(each.data.get("painful") or is_painful(str(each.data.get("text", ""))) for each in view.own)
        or any(each.data.valence == "negative" for each in following)
    )


def _worked_on(view: TurnView) -> str | None:
    return next((each.key for each in reversed(view.own) if each.machine == MACHINE and each.accepted), None)


def _taken_by(view: TurnView, key: str) -> list[Entry]:
    """Return the events that a case has accepted since the message, from anyone."""
    return [each for each in view.since if each.accepted and (each.machine, each.key) == (MACHINE, key)]


def _handed_off(view: TurnView) -> bool:
    return any(each.plain["type"] == "handoff" for each in view.effects)


def _touched(case: Instance) -> datetime:
    """Return when the case was last put to the user, or last heard from them."""
    opener = case.questions[OPENER]
    return max(opener.asked, opener.answered or opener.asked).at
