"""The negotiation's part in a turn: which case is the turn's own (N2), and what a message can mean to it."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from turnchart.machines.companion.negotiation import BringUp, Negotiation
from turnchart.machines.core.instance import Instance
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.manners.turn import in_crisis
from turnchart.runtime.turns.journal import Journal, moves
from turnchart.runtime.turns.part import Spoken, TurnPart
from turnchart.runtime.turns.prompt import quoted

MACHINE = "negotiation"
BRING_UP = "bring_up"
HEADING = "## Pending Expert Intervention (auto-injected)"

_OBSERVING = "observing"
_NO_STANCE = "no_stance"
_ASIDES = ("defer", "terms")
"""These advance nothing, so the case is still brought up after them."""
_STANCES = ("agree", "refuse", "hesitate", "counter", "answer")
_REPEATABLE = (*_ASIDES, "counter")
_EARLIER = ("undecided", "accepted", "reverting", "collected", "declined", "withdrawn")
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
    steers, adds = MACHINE, BRING_UP
    instructions = "Ask one question at most. Never mention files, records or experts."
    _file: str | None = None

    @classmethod
    def applies(cls, registry: Registry) -> bool:
        return registry.has(Negotiation)

    def choose_focus(self, subject: Subject, journal: Journal) -> str | None:
        case = in_hand(subject, journal)
        return case.key if case else None

    def prepare(self) -> None:
        link = self.runtime.workspace
        self._file = link.text(self.message.subject, self.focus) if link and self.focus else None

    def sections(self, subject: Subject) -> Iterator[str]:
        yield "\n".join(_earlier_section([] if in_crisis(subject) else earlier(subject, self.focus)))
        if self.focus is not None:
            yield "\n".join(_case_section(subject.peer(MACHINE, self.focus), self._file))

    def candidates(self, subject: Subject, event: str) -> list[Instance]:
        """Any case but this turn's is open only to the user's stance."""
        own = [subject.instance(MACHINE, self.focus)] if self.focus else []
        return own + (earlier(subject, self.focus) if event in _STANCES else [])

    def hides(self, subject: Subject, machine: str, event: str) -> bool:
        """A check-in that started now would be ended by the negotiation in the same reply (G3)."""
        if (machine, event) != ("checkin", "start") or self.focus is None:
            return False
        return subject.peer(MACHINE, self.focus).state != _OBSERVING

    def obstacle(self, journal: Journal, instance: Instance, event: str) -> str | None:
        return _obstacle(journal, instance, event, self.message.at)

    def counts_once(self, machine: str, event: str) -> bool:
        """A message is one answer, one silence or one round of observation, however often it is reported."""
        return machine == MACHINE and event not in _REPEATABLE

    def will_add(self, subject: Subject, journal: Journal) -> bool:
        return to_bring_up(subject, journal, self.focus) is not None

    def edit_reply(self, journal: Journal, spoken: Spoken) -> Spoken:
        """After `answer` and then `enough`, the next question is not asked."""
        own = [
            (result.seq, effect.label) for result, effects in spoken if result.machine == MACHINE for effect in effects
        ]
        wrapped_at = max((seq for seq, label in own if label == "say:wrap_up"), default=0)
        return [
            (result, [each for each in effects if each.label != "say:ask"])
            if result.machine == MACHINE and result.seq < wrapped_at
            else (result, effects)
            for result, effects in spoken
        ]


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
    idle = (*_ASIDES, "observe", "revised", "delivered")
    advanced = any(each.event not in idle for each in journal.taken_by(MACHINE, case.key))
    return None if advanced else key


def earlier(subject: Subject, current: str | None) -> list[Instance]:
    """The other cases on which the user may still have the last word (N9), the latest first."""

    def is_live(case: Instance) -> bool:
        return bool(case.data.in_force or (not case.data.withdrawn and subject.now - _touched(case) <= _RECENT))

    heard_of = [each for each in subject.peers(MACHINE, _EARLIER) if each.key != current and each.data.ever_offered]
    live = [each for each in heard_of if is_live(each) or not each.data.file_gone]
    return sorted(live, key=_touched, reverse=True)[:_MOST_EARLIER]


def _obstacle(journal: Journal, case: Instance, event: str, written: datetime | None) -> str | None:
    """Why this message cannot mean `event`, though the chart would take it (N3)."""
    if case.machine != MACHINE or event not in (*_STANCES, _NO_STANCE, "observe"):
        return None
    taken = journal.taken_by(MACHINE, case.key)
    receipts = (effect.get("receipt") or {} for entry in journal.since for effect in entry.effects)
    if any((each.get("machine"), each.get("key")) == (MACHINE, case.key) for each in receipts):
        return "it was put to the user only after this message, so the message says nothing on it"
    if journal.overtaken and any(each.event in _STANCES and not journal.is_own(each) for each in taken):
        return "the user has spoken on it since this message, and their latest word wins"
    if event != _NO_STANCE:
        return None
    if journal.handed_off:
        return "a turn with a handoff does not count against the user"
    late = written is not None and written < (case.data.attended_at or _NEVER)
    if late or journal.overtaken or any(each.event not in _ASIDES for each in taken):
        return "it has moved on since this message was written, so the message is no silence on it"
    return None


def next_step(case: Instance) -> str:
    data = case.data
    steps = [_NEXT_STEPS.get(case.state, "It has been settled in this turn.")]
    if case.state == "pending" and data.offered:
        steps.append("It was said before, but may not have reached them. If they do take a stance on it, report that.")
    if "undecided" in case.states and data.kind == "plan-change" and not data.changes:
        steps.append("It names no plan field: first call `negotiation_terms` with what its text would change.")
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


def _worked_on(subject: Subject, journal: Journal) -> Instance | None:
    for entry in reversed(journal.own):
        if entry.machine == MACHINE and entry.accepted:
            case = subject.instance(MACHINE, entry.key)
            undecided = any("undecided" in case.outline.lineage(source) for source, _ in moves(entry, case))
            if undecided or case.talking or entry.event in (BRING_UP, "observe"):
                return case
    return None


def _next_in_line(subject: Subject) -> Instance | None:
    for state in ("in_conversation", "pending", "parked", _OBSERVING):
        waiting = sorted(subject.peers(MACHINE, [state]), key=_rotation if state == _OBSERVING else _filed)
        if case := next((each for each in waiting if not subject.refusal(MACHINE, BringUp(), each.key)), None):
            return case
    return None


def _filed(case: Instance) -> tuple[Any, ...]:
    return (case.data.at,)


def _rotation(case: Instance) -> tuple[Any, ...]:
    return case.data.attended_at or _NEVER, case.data.attended_turn, case.data.at


def _touched(case: Instance) -> datetime:
    return max(case.data.attended_at or _NEVER, case.data.at or _NEVER)
