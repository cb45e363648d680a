"""The negotiation's part in a turn: which case is the turn's own (N2), and what a message can mean to it."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from turnchart.machines.core.instance import Instance
from turnchart.machines.core.notices import NOTICE
from turnchart.machines.core.subject_chart import SubjectChart
from turnchart.machines.core.wording import one_line
from turnchart.machines.negotiation import BringUp, Negotiation
from turnchart.machines.negotiation.data import Case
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

_OBSERVING, _WAITING = "observing", ("pending", "parked")
_ASIDES = ("defer", "terms")
"""These advance nothing, so the case is still brought up after them."""
_STANCES = ("agree", "refuse", "hesitate", "counter", "answer")
_PROPOSING = ("separator", "opener", "follow_up", "confirm")
_REPEATABLE = (*_ASIDES, "counter", "answer")
_BOOKKEEPING = ("plan_checked", "unread")
_MOST_EARLIER = 5
_RECENT = timedelta(days=30)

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
    _earlier: tuple[Journal, set[str]] | None = None

    @classmethod
    def applies(cls, registry: Registry) -> bool:
        return registry.has(Negotiation)

    def focus(self, journal: Journal) -> dict[str, str | None]:
        case = in_hand(journal.subject, journal)
        self._key = case.key if case else None
        self._corrected = _answered_by_the_original(journal)
        return {MACHINE: self._key}

    def call(self, name: object, fields: dict[str, Any]) -> None:
        """An edit of an answer corrects that answer, whichever question has been asked since."""
        if name == f"{MACHINE}_answer" and not fields.get("questions"):
            fields.update(self._corrected)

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
        if self._earlier is None or self._earlier[0] is not journal:
            self._earlier = journal, {each.key for each in earlier(subject, self._key)}
        is_open = instance.key == self._key or (event in _STANCES and instance.key in self._earlier[1])
        return not is_open or (event == "counter" and instance.data.kind != "plan-change")

    def obstacle(self, journal: Journal, instance: Instance, event: str) -> str | None:
        if instance.machine != MACHINE:
            return None
        taken = journal.taken_by(MACHINE, instance.key)
        if event not in _REPEATABLE and any(each.event == event and each in journal.reported for each in taken):
            return "a message is one stance, one silence or one round of observation, and this one has been reported"
        if event == "no_stance" and journal.handed_off:
            return "a turn with a handoff does not count against the user"
        arrived = OPENER in instance.questions and instance.questions[OPENER].arrived
        if event == "no_stance" and arrived and journal.written < arrived:
            return "it reached the user only after this message was written, so the message is no silence on it"
        overruled = journal.overtaken and any(each.event in _STANCES and each not in journal.own for each in taken)
        if overruled and event in ("answer", "observe"):
            return "the user has spoken on it since this message, and their latest word wins"
        return None

    def bring_up(self, journal: Journal) -> tuple[str, str, str] | None:
        if is_a_sore_moment(self.message.text, journal) or follows_a_low_mood(journal.subject):
            return None
        key = to_bring_up(journal.subject, journal, self._key)
        return None if key is None else (MACHINE, key, BRING_UP)

    def withholds(self, journal: Journal, each: Yielded) -> bool:
        intent, is_current = each.plain.get("intent"), each.entry in journal.reported
        if (each.machine, intent) == (SubjectChart.machine, NOTICE):
            return not (is_current and journal.subject.profile.notices) or _is_upset(journal)
        if each.machine != MACHINE:
            return False
        taken = journal.taken_by(MACHINE, each.key)
        if intent in _PROPOSING and any(entry.seq > each.entry.seq and entry.event in _STANCES for entry in taken):
            return True
        # However many messages or answers a reply is for, it has one tip and one acknowledgement for each case.
        later = (other for other in journal.yielded if other.place > each.place and other.entry in journal.own)
        repeated = any((other.key, other.plain.get("intent")) == (each.key, intent) for other in later)
        # What was brought up for an earlier message of a burst is decided afresh for the last.
        return (repeated and intent in ("tip", "acknowledge")) or (each.entry.event == BRING_UP and not is_current)


def _answered_by_the_original(journal: Journal) -> dict[str, Any]:
    """Return the case and the questions that an edited message answered, as arguments of the tool."""
    if (original := journal.edited) is None:
        return {}
    turns = {each.seq for each in journal.lines if (each.role, each.id) == ("user", original.id)}
    since = journal.ledger.entries(original.subject, after=original.seq, limit=journal.message.seq - original.seq)
    for entry in reversed(since):
        if entry.turn in turns and entry.accepted and (entry.machine, entry.event) == (MACHINE, "answer"):
            answers, text = journal.subject.peer(MACHINE, entry.key).data.answers, one_line(entry.data["text"])
            return {"key": entry.key, "questions": [each for each in answers if answers[each] == text][:1]}
    return {}


def _is_upset(journal: Journal) -> bool:
    """Whether the user is in a crisis or in distress, so that news of their plan must wait."""
    profile, now = journal.subject.profile, journal.subject.now
    return bool(profile.crisis or (profile.distress_until and now < profile.distress_until))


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
    """This turn's case: the one that it has worked on or the user was asked to confirm, or else the next by N2."""
    if in_crisis(subject):
        return None
    last = journal.last_said
    is_confirming = last is not None and (last.machine, last.intent) == (MACHINE, "confirm")
    confirming = subject.peer(MACHINE, last.key) if last and is_confirming and last is journal.seen[-1] else None
    return _worked_on(subject, journal) or confirming or _next_in_line(subject)


def to_bring_up(subject: Subject, journal: Journal, key: str | None) -> str | None:
    """`key`, if that case is still to be brought up now that the model is done."""
    if key is None or journal.handed_off or journal.overtaken:
        return None
    case, other = subject.instance(MACHINE, key), _worked_on(subject, journal)
    if (other and other.key != key) or subject.refusal(MACHINE, BringUp(), key):
        return None
    if case.state in _WAITING and subject.profile.hold(subject.now, proactive=True):
        return None
    idle = (*_ASIDES, *_BOOKKEEPING, "revised", "delivered", "say_failed", "say_handed_over")
    taken = (each for each in journal.taken_by(MACHINE, key) if each not in journal.own or each in journal.reported)
    has_asked = any(each.machine == MACHINE and each.entry in journal.reported for each in journal.questions)
    return None if has_asked or case.state == _OBSERVING or any(each.event not in idle for each in taken) else key


def earlier(subject: Subject, current: str | None) -> list[Instance]:
    """The other cases on which the user may still have the last word (N9), the latest first."""

    def is_live(case: Instance) -> bool:
        data: Case = case.data
        if case.key == current or OPENER not in case.questions:
            return False
        return data.in_force or not data.gone or (data.gone == "deleted" and subject.now - _touched(case) <= _RECENT)

    live = filter(is_live, subject.latest(MACHINE))
    likeliest = islice(live, _MOST_EARLIER) if MACHINE in subject.profile.rosters else live
    return sorted(likeliest, key=_touched, reverse=True)[:_MOST_EARLIER]


def next_step(case: Instance) -> str:
    data = case.data
    steps = [_NEXT_STEPS.get(case.state, "It has been settled. Report only a change of mind.")]
    if case.state == "pending" and OPENER in case.questions and case.questions[OPENER].awaits_receipt:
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


def _worked_on(subject: Subject, journal: Journal) -> Instance | None:
    own = (entry for entry in reversed(journal.own) if entry.machine == MACHINE and entry.accepted)
    return next((subject.instance(MACHINE, entry.key) for entry in own), None)


def _next_in_line(subject: Subject) -> Instance | None:
    # Raising a case is the agent's own idea even in a reply, so it also waits out the day after a crisis.
    to_raise = () if subject.profile.hold(subject.now, proactive=True) else _WAITING
    for state in ("in_conversation", *to_raise, _OBSERVING):
        waiting = sorted(subject.peers(MACHINE, [state]), key=lambda each: min(each.data.filed_at, subject.now))
        if state == _OBSERVING and waiting:
            return waiting[int(subject.profile.messages) % len(waiting)]
        if case := next((each for each in waiting if not subject.refusal(MACHINE, BringUp(), each.key)), None):
            return case
    # A model that misnamed the fields of a prose proposal may try again, as long as it keeps no other case waiting.
    return next((each for each in subject.peers(MACHINE, ["pending"]) if each.data.prose and each.data.obstacle), None)


def _touched(case: Instance) -> datetime:
    """When the case was last put to the user, or last heard from them."""
    opener = case.questions[OPENER]
    return max(opener.asked, opener.answered or opener.asked).at
