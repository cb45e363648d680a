"""The negotiation's part in a turn: which case is the turn's own (N2), and what a message can mean to it."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

from turnchart.machines.core.instance import Instance
from turnchart.machines.negotiation import BringUp, Negotiation
from turnchart.machines.negotiation.opener import OPENER
from turnchart.runtime.companion.tact import follows_a_low_mood, is_a_sore_moment
from turnchart.runtime.conversation.journal import Journal, Yielded
from turnchart.runtime.conversation.part import TurnPart
from turnchart.runtime.conversation.prompt import quoted
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.manners.turn import in_crisis

MACHINE = "negotiation"
BRING_UP = "bring_up"
HEADING = "## Pending Expert Intervention (auto-injected)"

_OBSERVING = "observing"
_NO_STANCE = "no_stance"
_ASIDES = ("defer", "terms")
"""These advance nothing, so the case is still brought up after them."""
_STANCES = ("agree", "refuse", "hesitate", "counter", "answer")
_REPEATABLE = (*_ASIDES, "counter", "answer")
_BOOKKEEPING = ("plan_checked", "unread")
_MOST_EARLIER = 5
_RECENT = timedelta(days=30)
_NEVER = datetime.min.replace(tzinfo=UTC)

_NEXT_STEPS = {
    "pending": "It is put to the user at the end of this turn, once their own message has been served. Do not raise it "
    "before that.",
    "raised": "It has been put to the user. Report their stance. If the message is wholly about something else, report "
    "that instead: never take a doubt or a no for silence.",
    "collecting": "You are asking its questions, one a message. Report the answer, or their stance.",
    "negotiating": "The user has doubts, and nothing changes unless they clearly agree. Report their stance.",
    "parked": "It was set aside, and is picked up again at the end of this turn. Report any stance that they take.",
    _OBSERVING: "The change is in force and is being watched. Do not bring it up. Report only what bears on it.",
}


class CasePart(TurnPart):
    instructions = "Ask one question at most. Never mention files, records or experts."
    _key: str | None = None
    _file: str | None = None
    _displaced = False

    @classmethod
    def applies(cls, registry: Registry) -> bool:
        return registry.has(Negotiation)

    def focus(self, journal: Journal) -> dict[str, str | None]:
        case = in_hand(journal.subject, journal)
        self._displaced = case is not None and _is_displaced(journal.subject, case, journal)
        self._key = case.key if case else None
        return {MACHINE: self._key}

    def prepare(self) -> None:
        link = self.runtime.workspace
        self._file = link.text(self.message.subject, self._key) if link and self._key else None

    def sections(self, subject: Subject) -> Iterator[str]:
        yield "\n".join(_earlier_section([] if in_crisis(subject) else earlier(subject, self._key)))
        if self._key is not None:
            yield "\n".join(_case_section(subject.peer(MACHINE, self._key), self._file))

    def hides(self, journal: Journal, instance: Instance, event: str) -> bool:
        subject = journal.subject
        if (instance.machine, event) == ("checkin", "start") and self._key is not None:
            # A check-in that started now would be ended by the negotiation in the same reply (G3).
            return subject.peer(MACHINE, self._key).state != _OBSERVING
        if instance.machine != MACHINE:
            return False
        # Any case but this turn's is open only to the user's stance.
        is_open = instance.key == self._key or (event in _STANCES and instance in earlier(subject, self._key))
        return not is_open or (event == "counter" and instance.data.kind != "plan-change")

    def obstacle(self, journal: Journal, instance: Instance, event: str) -> str | None:
        if instance.machine != MACHINE:
            return None
        if self._displaced and (instance.key, event) == (self._key, "agree"):
            return "the user was last told of another proposal, so this one must be put again"
        taken = [each.event for each in journal.taken_by(MACHINE, instance.key) if each in journal.reported]
        if event in taken and event not in _REPEATABLE:
            return "a message is one stance, one silence or one round of observation, and this one has been reported"
        return _obstacle(journal, instance, event)

    def bring_up(self, journal: Journal) -> tuple[str, str, str] | None:
        if is_a_sore_moment(self.message.text, journal) or follows_a_low_mood(journal.subject):
            return None
        key = to_bring_up(journal.subject, journal, self._key)
        return None if key is None else (MACHINE, key, BRING_UP)

    def withholds(self, journal: Journal, each: Yielded) -> bool:
        if each.machine != MACHINE:
            return False
        later = [entry for entry in journal.taken_by(MACHINE, each.key) if entry.seq > each.entry.seq]
        if each.plain.get("intent") == "acknowledge":
            return next((e.event for e in later if e.event in ("plan_updated", "plan_failed")), None) == "plan_failed"
        # However many questions a message answered, it gets one tip.
        tips = [other for other in journal.yielded if other.plain.get("intent") == "tip" and other.entry in journal.own]
        # What was brought up for an earlier message of a burst is decided afresh for the last.
        return each in tips[:-1] or (each.entry.event == BRING_UP and each.entry not in journal.reported)


def _earlier_section(cases: list[Instance]) -> Iterator[str]:
    if cases:
        yield "## Earlier suggestions"
        yield "Do not bring these up. If the user does, their latest word wins: report it, with its `key`."
        yield from (f"- {quoted(facts(each, briefly=True))}" for each in cases)


def _case_section(case: Instance, text: str | None) -> Iterator[str]:
    yield HEADING
    yield f"{next_step(case)} It is your own idea, in your own voice."
    yield quoted(facts(case))
    if text is not None:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        yield "Its file is the authority on what to address. The tools keep it and the plan up to date: edit neither."
        yield f"{fence}\n{text.removesuffix(chr(10))}\n{fence}"


def in_hand(subject: Subject, journal: Journal) -> Instance | None:
    """This turn's case: the one that it has already worked on, or else the first in the order of N2."""
    if in_crisis(subject):
        return None
    return _worked_on(subject, journal) or _next_in_line(subject)


def to_bring_up(subject: Subject, journal: Journal, key: str | None) -> str | None:
    """`key`, if that case is still to be brought up now that the model is done."""
    if key is None or journal.handed_off or journal.overtaken:
        return None
    case, other = subject.instance(MACHINE, key), _worked_on(subject, journal)
    if (other and other.key != key) or subject.refusal(MACHINE, BringUp(), key):
        return None
    # Under observation `bring_up` says nothing. It only moves the rotation on, which an `observe` does not.
    idle = (*_ASIDES, *_BOOKKEEPING, "observe", "revised", "delivered", "say_failed", "say_handed_over")
    taken = (
        each for each in journal.taken_by(MACHINE, case.key) if each not in journal.own or each in journal.reported
    )
    advanced = any(each.event not in idle for each in taken)
    return None if advanced else key


def earlier(subject: Subject, current: str | None) -> list[Instance]:
    """The other cases on which the user may still have the last word (N9), the latest first."""

    def is_live(case: Instance) -> bool:
        data = case.data
        recent = not data.withdrawn and subject.now - _touched(case) <= _RECENT
        return bool(case.key != current and data.ever_offered and (data.in_force or recent or not data.file_gone))

    live = filter(is_live, subject.latest(MACHINE))
    likeliest = islice(live, _MOST_EARLIER) if MACHINE in subject.profile.rosters else live
    return sorted(likeliest, key=_touched, reverse=True)[:_MOST_EARLIER]


def _obstacle(journal: Journal, case: Instance, event: str) -> str | None:
    """Why this message cannot mean `event`, though the chart would take it (N3)."""
    if event not in (*_STANCES, _NO_STANCE, "observe"):
        return None
    taken = journal.taken_by(MACHINE, case.key)
    says = (effect for entry in journal.since for effect in entry.effects if effect.get("intent") == "opener")
    first = case.data.first_offered
    objects = event in ("refuse", "hesitate") and first is not None and first < journal.written
    if not objects and any(each.get("receipt", {}).get("key") == case.key for each in says):
        return "it was put to the user only after this message, so the message says nothing on it"
    overruled = journal.overtaken and any(each.event in _STANCES and each not in journal.own for each in taken)
    if overruled and event in ("answer", "observe"):
        return "the user has spoken on it since this message, and their latest word wins"
    if event != _NO_STANCE:
        return None
    if journal.handed_off:
        return "a turn with a handoff does not count against the user"
    opener = case.questions.get(OPENER)
    early = opener and opener.arrived and journal.written < opener.arrived
    if early or any(each.event not in (*_ASIDES, *_BOOKKEEPING, _NO_STANCE) for each in taken):
        return "it has moved on since this message was written, so the message is no silence on it"
    return None


def next_step(case: Instance) -> str:
    data = case.data
    steps = [_NEXT_STEPS.get(case.state, "It has been settled in this turn.")]
    if case.state == "pending" and data.offered:
        steps.append("It was said before, but may not have reached them. If they do take a stance on it, report that.")
    if "undecided" in case.states and data.kind == "plan-change" and not data.changes:
        steps.append("It names no plan field: first call `negotiation_terms` with what its text would change.")
    elif data.prose and data.obstacle:
        steps.append(f"The plan cannot take those fields ({quoted(data.obstacle)}): call `negotiation_terms` again.")
    return " ".join(steps)


def facts(case: Instance, *, briefly: bool = False) -> dict[str, Any]:
    data = case.data
    known = {"key": case.key, "state": case.state, "changes": data.terms}
    if briefly:
        known |= {"in_force": data.in_force, "by_default": data.by_default, "summary": not data.terms and data.summary}
    else:
        known |= {"kind": data.kind, "summary": data.summary, "text": not data.file and data.prose}
        known |= {"answers": data.answers, "questions_left": data.open_questions, "deferred": data.deferred}
        known |= {"watch": data.watched, "clear_rounds": data.clear_rounds} if case.state == _OBSERVING else {}
    return {name: value for name, value in known.items() if value}


def _is_displaced(subject: Subject, case: Instance, journal: Journal) -> bool:
    """Whether other terms were said after this case's. A model would take a yes to those for one to the case (N1)."""
    if "undecided" not in case.states or OPENER not in case.questions:
        return False
    written = journal.written.at
    said, terms = _last_said(case, written), case.data.terms
    return _was_overtaken(subject, case, journal) or any(
        each.data.terms not in ({}, terms) and _last_said(each, written) > said for each in subject.latest(MACHINE)
    )


def _was_overtaken(subject: Subject, case: Instance, journal: Journal) -> bool:
    """Whether a delayed bubble with other terms has arrived since the case last spoke."""
    first = journal.burst[0].seq
    for entry in reversed(journal.ledger.entries(subject.name, after=max(first - 21, 0), limit=min(first - 1, 20))):
        if entry.machine != MACHINE:
            continue
        if entry.event == "delivered":
            edition = case.questions[OPENER].edition
            if entry.key == case.key:
                return (entry.data.get("edition") or edition) != edition
            return subject.peer(MACHINE, entry.key).data.terms not in ({}, case.data.terms)
        if entry.key == case.key and any(effect["type"] == "say" for effect in entry.effects):
            return False
    return False


def _last_said(case: Instance, before: datetime) -> datetime:
    """Under observation a case is attended to in silence."""
    opener, attended = case.questions.get(OPENER), None if case.data.watching_since else case.data.attended_at
    return max((at for at in (opener and opener.asked.at, attended) if at and at <= before), default=_NEVER)


def _worked_on(subject: Subject, journal: Journal) -> Instance | None:
    own = (entry for entry in reversed(journal.own) if entry.machine == MACHINE and entry.accepted)
    return next((subject.instance(MACHINE, entry.key) for entry in own), None)


def _next_in_line(subject: Subject) -> Instance | None:
    # Raising a case is the agent's own idea even in a reply, so it also waits out the day after a crisis.
    to_raise = () if subject.profile.hold(subject.now, proactive=True) else ("pending", "parked")
    for state in ("in_conversation", *to_raise, _OBSERVING):
        waiting = sorted(subject.peers(MACHINE, [state]), key=_rotation if state == _OBSERVING else _filed)
        if case := next((each for each in waiting if not subject.refusal(MACHINE, BringUp(), each.key)), None):
            return case
    # A model that misnamed the fields of a prose proposal may try again, as long as it keeps no other case waiting.
    return next((each for each in subject.peers(MACHINE, ["pending"]) if each.data.prose and each.data.obstacle), None)


def _filed(case: Instance) -> tuple[Any, ...]:
    return (case.data.counts_from,)


def _rotation(case: Instance) -> tuple[Any, ...]:
    return case.data.attended_at or _NEVER, case.data.attended_turn, case.data.at


def _touched(case: Instance) -> datetime:
    return max(case.data.attended_at or _NEVER, case.data.met_at or case.data.at or _NEVER)
