"""What the negotiation's properties remember.

They keep a plan of their own, which follows each `update_plan` that the host confirms.
"""

from datetime import datetime, timedelta
from typing import Any, Literal

import attrs

from turnchart.machines.companion.seen import Seen, passed
from turnchart.machines.core.properties import Properties
from turnchart.machines.negotiation.data import field_of
from turnchart.machines.negotiation.searches import BEFORE

Fields = tuple[tuple[str, str | None], ...]
Word = Literal["agree", "refuse", "doubt", "default"]
WORDS: dict[str, Word] = {"agree": "agree", "refuse": "refuse", "hesitate": "doubt", "counter": "doubt"}
HOLDS = ("crisis", "hushed")
SILENCES = ("deadline", "no_stance", "silence")


class Memory(Properties):
    # The file
    question: bool = False
    filed_at: datetime | None = None
    timeout: str | None = None
    rounds_needed: int | None = None
    proposal: Fields = ()
    withdrawn: bool = False
    blocked: bool = False
    """Whether the plan was found unable to take it."""
    after_a_file: bool = False
    """Whether the last event anywhere was another case's file being met."""

    # The conversation
    states: tuple[str, ...] = ()
    """As the last event left them."""
    ever_told: bool = False
    told: bool = False
    """Whether the proposal, as it now stands, has been said to the user."""
    heard: bool = False
    """Whether that is known to have arrived."""
    said: Fields | None = None
    """The terms in the last message that put them."""
    said_others: bool = False
    """Whether different ones were put before."""
    queued: bool = False
    """Whether they last went to the outbox, and not into a reply."""
    counter_lost: bool = False
    """Whether the message that repeated the user's counter-offer failed."""
    unread: int = 0
    silent_at: datetime | None = None
    repeats: tuple[datetime, ...] = ()
    """The last two times that it was put again without the user having returned to it."""
    reworded: bool = False
    """Whether a receipt has brought other terms since it was raised."""
    separator_arrived: bool = False
    raised_at: datetime | None = None
    parked_at: datetime | None = None
    let_drop: bool = False
    """Whether silence or a failure has parked it since it was last in conversation."""
    no_stances: int = 0
    answers: int = 0
    countered: Fields = ()
    doubted: bool = False
    may_have_objected: bool = False
    """Whether the user wrote before it was opened, or objected to another case, or a model reported unseen words."""
    word: Word | None = None
    """The user's latest word."""

    # The plan
    plan: Fields = ()
    """The fields that are not as before."""
    before: Fields = ()
    asked: Fields | None = None
    """The update_plan that awaits its answer, or the revert that failed and may be settled by hand."""
    undoing: bool = False
    by_default: bool = False
    """Whether the last change to be accepted was accepted by default."""
    clear_rounds: int = 0

    def values_asked_for(self) -> dict[str, str | None]:
        """What a truthful host gives as `previous`."""
        return {field: dict(self.plan).get(field, BEFORE) for field, _ in self.asked or ()}

    def learn(self, seen: Seen) -> None:
        self.may_have_objected |= seen.earlier or (seen.name == "open" and seen.messages > 0)
        seen = attrs.evolve(seen, name="unread") if self._is_unconfirmed(seen) else seen
        self.word, self.after_a_file = self._word_after(seen), False
        self._follow_plan(seen)
        self._follow_talk(seen)
        self._follow_file(seen)
        self._follow_terms(seen)
        self.states, self.ever_told = seen.states, self.ever_told or self.told

    def overhear(self, seen: Seen) -> None:
        self.after_a_file = (seen.machine, seen.name) == (self.machine, "open")
        self.may_have_objected |= seen.machine == self.machine and WORDS.get(seen.name) in ("refuse", "doubt")

    def _is_unconfirmed(self, seen: Seen) -> bool:
        """Whether a model has reported a no that the chart did not act on. `verify --system` judges the words."""
        if not seen.earlier or seen.name == "agree" or seen.name not in WORDS:
            return False
        undoes = seen.name == "refuse" or bool(self.by_default and self.plan)
        return undoes and seen.data.stance not in ("refuse", "undo")

    def _answer_stands_in(self) -> bool:
        """Whether the user's answer makes up for a missing receipt."""
        return self.told and not (self.queued or self.said_others)

    def _may_repeat(self, seen: Seen) -> bool:
        return len(self.repeats) < 2 or seen.at - self.repeats[0] >= timedelta(days=1)

    def _is_held(self, seen: Seen) -> bool:
        return seen.crisis or seen.hushed

    def _terms(self) -> dict[str, str | None]:
        return {field: dict(self.countered).get(field, value) for field, value in self.proposal}

    def _defaults(self, seen: Seen) -> bool:
        accepted = "update_plan" in seen.labels or ("history:collected" in seen.labels and not self.answers)
        return seen.name in SILENCES and accepted

    def _word_after(self, seen: Seen) -> Word | None:
        if seen.name == "answer":
            return None
        if self._is_unconfirmed(seen):
            return self.word
        return "default" if self._defaults(seen) else WORDS.get(seen.name, self.word)

    def _plan_after(self, seen: Seen) -> Fields:
        if seen.name != "plan_updated" or self.asked is None:
            return self.plan
        plan = dict(self.plan) | dict(self.asked)
        if not self.undoing:
            return tuple(plan.items())
        # A field whose old value was never given, or that someone else has changed, is the host's to put right.
        before = {field: value for field, value in self.before if field not in seen.event.kept}
        return tuple((field, value) for field, value in plan.items() if before.get(field, value) != value)

    def _at_rest(self, seen: Seen) -> bool:
        answered = seen.name == "plan_updated" or (seen.name == "plan_failed" and not self.undoing)
        return "update_plan" not in seen.labels and (self.asked is None or answered)

    def _follow_plan(self, seen: Seen) -> None:
        self.plan = self._plan_after(seen)
        if seen.name == "plan_updated":
            self.before = tuple((seen.event.previous | dict(self.before)).items()) if self.plan else ()
        if self._at_rest(seen):
            self.asked, self.undoing = None, False
        elif "update_plan" in seen.labels:
            self.asked, self.undoing = tuple(update_in(seen).changes.items()), update_in(seen).revert
        if self.word in ("agree", "default"):
            self.by_default = self.word == "default"
        if seen.name == "observe" or "history:applied" in seen.labels:
            self.clear_rounds = self.clear_rounds + 1 if seen.name == "observe" and seen.event.clear else 0

    def _follow_talk(self, seen: Seen) -> None:
        name = seen.name
        lost = name in (*HOLDS, "say_failed")
        if name in (*WORDS, "answer"):
            self.repeats = ()
        elif self.told and not {"say:opener", "say:follow_up"}.isdisjoint(seen.labels):
            self.repeats = (*self.repeats[-1:], seen.at)
        is_silence = name == "no_stance" and passed(self.silent_at, seen.policy.silence_gap, seen)
        self.told = self.heard if lost else self.told or any(each.receipt for each in seen.says)
        if name in WORDS or name in ("answer", "delivered"):
            self.heard = self.heard or self._answer_stands_in() or name == "delivered"
            self.told, self.separator_arrived, self.parked_at = self.told or self.heard, True, None
        if is_silence and "in_conversation" in seen.states:
            self.silent_at = seen.at
        elif name in (*WORDS, "answer") or "in_conversation" not in seen.states:
            self.silent_at = None
        if name == "delivered" and self.raised_at is None and "raised" in seen.states:
            self.raised_at, self.no_stances, self.reworded = seen.at, 0, False
        elif name == "no_stance" and "in_conversation" in seen.states:
            self.no_stances += self.raised_at is not None and is_silence
        elif name in (*WORDS, *SILENCES, "answer", "interrupted", "revised", "terms", "withdraw", *HOLDS):
            self.raised_at, self.no_stances = None, 0
        if name in (*SILENCES, "plan_failed") and "parked" in seen.states and "parked" not in self.states:
            self.parked_at, self.let_drop = seen.at, True
        elif name in ("revised", "terms", "restored") or "in_conversation" in seen.states:
            self.parked_at, self.let_drop = None, False
        self.answers += name == "answer"
        self.doubted = name != "agree" and (self.doubted or self.word in ("doubt", "refuse"))
        if name == "counter":
            self.countered = tuple((dict(self.countered) | seen.event.changes).items())

    def _follow_file(self, seen: Seen) -> None:
        name, event = seen.name, seen.event
        if name in ("open", "revised"):
            whole = name == "open" or event.whole
            self.filed_at = min(event.at or seen.at, seen.at) if name == "open" else self.filed_at
            self.question = self.question if event.kind is None else event.kind == "checkin"
            self.proposal = tuple((event.changes or {}).items()) if whole or event.changes else self.proposal
            self.timeout = event.timeout or (None if whole else self.timeout)
            self.rounds_needed = event.clear_rounds or (None if whole else self.rounds_needed)
        is_read = name in ("delivered", "terms") and event.changes and "undecided" in seen.states
        if is_read and (not self.proposal or seen.data.prose):
            proposal = tuple((field_of(field), value) for field, value in event.changes.items())
            if proposal != self.proposal and "raised" in self.states:
                self.reworded, self.no_stances, self.silent_at = True, 0, None
            self.proposal = proposal
        if name in ("withdraw", "restored"):
            self.withdrawn = name == "withdraw"
        if name in ("revised", "terms") or (name == "restored" and "observing" not in seen.states):
            self.told = self.heard = self.blocked = False
        if name == "plan_checked":
            self.blocked = bool(event.obstacle)
        if name == "open" and event.resume:
            self._resume(event.resume, seen)

    def _follow_terms(self, seen: Seen) -> None:
        name = seen.name
        puts = any(each.receipt for each in seen.says)
        self.counter_lost = bool(self.countered) and (name == "say_failed" or self.counter_lost) and not puts
        self.queued = seen.speaks_first if puts else self.queued and name != "say_handed_over"
        self.unread = max(0, self.unread + (name == "unread") - (name == "no_stance" and seen.earlier))
        if puts or (name == "open" and seen.event.resume) or (name == "delivered" and seen.event.changes):
            terms = tuple(self._terms().items())
            if self.said not in (None, terms) and name != "delivered":
                # A counter-offer is the user's own, so a yes after it can mean nothing else.
                self.said_others, self.heard, self.unread = name != "counter", False, 0
            self.said, self.said_others = terms, self.said_others and name != "counter"
        elif name == "counter":
            self.told = self.heard = False

    def _resume(self, found: Any, seen: Seen) -> None:
        self.told = self.heard = self.separator_arrived = True
        self.answers = len(found.answers)
        if found.stage == "raised":
            self.raised_at = seen.at if "raised" in seen.states else None
        elif found.stage == "observing" and not self.question:
            self.plan, self.before, self.clear_rounds = self.proposal, tuple(found.previous.items()), found.clear_rounds
        elif not self.answers:
            self.word, self.doubted = "doubt", True


def update_in(seen: Seen) -> Any:
    return next(each for each in seen.effects if each.type == "update_plan")
