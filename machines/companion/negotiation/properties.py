"""What a negotiation must never do.

The properties keep a plan of their own, which follows each `update_plan` that the host confirms.
"""

from datetime import datetime
from typing import Any, Literal

from turnchart.machines.companion.negotiation.data import field_of
from turnchart.machines.companion.negotiation.searches import BEFORE, SEARCHES, TOGETHER
from turnchart.machines.core.properties import Properties, Seen, always
from turnchart.machines.core.times import read_duration

Fields = tuple[tuple[str, str | None], ...]
Word = Literal["agree", "refuse", "doubt", "default"]
WORDS: dict[str, Word] = {"agree": "agree", "refuse": "refuse", "hesitate": "doubt", "counter": "doubt"}
SILENCES = ("deadline", "no_stance", "silence")
OUTCOMES = ("history:collected", "history:closed", "history:declined")


class NegotiationProperties(Properties):
    machine = "negotiation"
    searches = SEARCHES
    together = TOGETHER

    # The file
    question: bool = False
    filed_at: datetime | None = None
    timeout: str | None = None
    rounds_needed: int | None = None
    proposal: Fields = ()
    withdrawn: bool = False
    blocked: bool = False

    # The conversation
    told: bool = False
    """Whether the proposal, as it now stands, has been said to the user."""
    heard: bool = False
    """Whether that is known to have arrived."""
    said: Fields | None = None
    """The terms in the last message that put them."""
    said_others: bool = False
    """Whether different ones were put before."""
    unread: bool = False
    distress_at: datetime | None = None
    stopped: bool = False
    silent_at: datetime | None = None
    separator_arrived: bool = False
    raised_at: datetime | None = None
    parked_at: datetime | None = None
    no_stances: int = 0
    answers: int = 0
    countered: Fields = ()
    doubted: bool = False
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

    @always("N1", "the separator is exact, comes with the opener, and is never repeated", on="say:separator")
    def separates_once(self, seen: Seen) -> bool:
        first = seen.says[0].text == "🏁 ——— 方 案 调 优 ——— 🏁" and seen.labels[:2] == ["say:separator", "say:opener"]
        return first and not self.separator_arrived

    @always("N1", "a yes or a default applies exactly the terms that were shown", on=["agree", *SILENCES])
    def applies_what_was_shown(self, seen: Seen) -> bool:
        if self.question or not (seen.name == "agree" or self._defaults(seen)):
            return True
        stands_in = seen.name == "agree" and self.told and not self.said_others
        return (self.heard or stands_in) and dict(self.said or ()) == self._terms()

    @always("N4", "never by default after a message that nobody read", on=SILENCES)
    def silence_is_silence(self, seen: Seen) -> bool:
        return not (self.unread and self._defaults(seen))

    @always("N4", "messages close together are one silence", on="no_stance")
    def counts_a_burst_once(self, seen: Seen) -> bool:
        burst = self.silent_at is not None and seen.at - self.silent_at < seen.policy.silence_gap
        return not burst or not (seen.labels or "parked" in seen.states)

    @always("N7", "what the plan cannot take is not raised", on="say:opener")
    def raises_only_what_can_work(self, seen: Seen) -> bool:
        return not self.blocked

    @always("G2", "nothing is brought up in a crisis", on="bring_up")
    def waits_out_a_crisis(self, seen: Seen) -> bool:
        return not seen.crisis

    @always(
        "G6",
        "in distress, or after stop, nothing is brought up or accepted by default",
        on=["say:opener", "say:follow_up", *SILENCES],
    )
    def waits_out_a_hold(self, seen: Seen) -> bool:
        held = self.stopped or (self.distress_at and seen.at - self.distress_at < seen.policy.distress_hold)
        return not (held and (seen.says or self._defaults(seen)))

    @always("N2", "bringing one up parks no other", on="interrupted")
    def waits_its_turn(self, seen: Seen) -> bool:
        return "say:opener" not in seen.whole

    @always("N3", "no plan change unless it was raised, and then agreed or left unanswered", on="update_plan")
    def needs_consent(self, seen: Seen) -> bool:
        word = self._word_after(seen)
        if _update(seen).revert:
            return word in ("refuse", "doubt")
        return self.told and word in ("agree", "default")

    @always("N4", "default acceptance needs notice or two silences, and says nothing", on=["deadline", "no_stance"])
    def gives_notice(self, seen: Seen) -> bool:
        if not self._defaults(seen):
            return True
        if self.raised_at is None or self.filed_at is None or seen.says:
            return False
        if seen.name == "no_stance":
            return self.no_stances + 1 >= seen.policy.no_stance_limit
        after = read_duration(self.timeout) if self.timeout else seen.policy.default_after
        return seen.at == max(self.filed_at + after, self.raised_at + seen.policy.min_notice)

    @always("N5", "never by default after hesitation", on=["deadline", "no_stance", "silence"])
    def respects_doubt(self, seen: Seen) -> bool:
        return not (self.doubted and self._defaults(seen))

    @always("N5", "a case that was parked for silence rests before it comes up again", on="say:opener")
    def lets_it_rest(self, seen: Seen) -> bool:
        return self.parked_at is None or seen.at - self.parked_at >= seen.policy.parked_wait

    @always("N6", "the question kind never changes the plan, and is never observed")
    def only_asks(self, seen: Seen) -> bool:
        return not self.question or not ("update_plan" in seen.labels or "observing" in seen.states)

    @always("N6", "each answer gets a tip, then one question or the wrap-up", on="answer")
    def one_question_at_a_time(self, seen: Seen) -> bool:
        said = [each.intent for each in seen.says]
        if seen.crisis or not self.told:
            return self.question and not said
        return self.question and said in (["tip", "ask"], ["tip", "wrap_up"])

    @always("N7", "an update names the proposal's fields and no others, with any counter-offer", on="update_plan")
    def changes_what_was_agreed(self, seen: Seen) -> bool:
        return _update(seen).revert or bool(self.proposal and _update(seen).changes == self._terms())

    @always("N5", "a counter-offer keeps to the proposal's own fields", on="counter")
    def counters_in_kind(self, seen: Seen) -> bool:
        return bool(seen.event.changes) and seen.event.changes.keys() <= dict(self.proposal).keys()

    @always("N7", "only plan_updated logs applied", on="history:applied")
    def logs_facts(self, seen: Seen) -> bool:
        return seen.name == "plan_updated" and bool(self._plan_after(seen))

    @always("N8", "it closes only after three clear rounds in a row", on=["observe", "history:closed"])
    def watches_long_enough(self, seen: Seen) -> bool:
        last = self.clear_rounds + 1 >= (self.rounds_needed or seen.policy.clear_rounds)
        return ("history:closed" in seen.labels) == (seen.name == "observe" and seen.event.clear and last)

    @always("N9", "after a refusal, or doubts about a default, the plan is as before")
    def takes_it_back(self, seen: Seen) -> bool:
        word = self._word_after(seen)
        must_undo = word == "refuse" or (word == "doubt" and self.by_default)
        return not (must_undo and self._at_rest(seen)) or not self._plan_after(seen)

    @always("N9", "a refusal of anything that the user has heard is taken", on="!refuse")
    def hears_no(self, seen: Seen) -> bool:
        return not (self.told or self.plan)

    @always("N9", "a yes or a doubt about a standing proposal is taken", on=["!agree", "!hesitate"])
    def hears_the_latest_word(self, seen: Seen) -> bool:
        return not (self.heard and self.proposal) or self.question or self.withdrawn

    @always("N9", "it is logged as declined only on the user's word, with the plan as before", on="history:declined")
    def declines_truly(self, seen: Seen) -> bool:
        return self._word_after(seen) == "refuse" and not self._plan_after(seen)

    @always("N10", "history before deletion, and an outcome deletes the file", on=["delete_file", *OUTCOMES])
    def logs_then_deletes(self, seen: Seen) -> bool:
        files = [each.type for each in seen.effects if each.type in ("history", "delete_file")]
        return files == ["history", "delete_file"]

    @always("N11", "withdrawal logs nothing and leaves the plan alone", on="withdraw")
    def withdraws_quietly(self, seen: Seen) -> bool:
        return not seen.labels

    def values_asked_for(self) -> dict[str, str | None]:
        """What a truthful host gives as `previous`."""
        return {field: dict(self.plan).get(field, BEFORE) for field, _ in self.asked or ()}

    def learn(self, seen: Seen) -> None:
        self.word = self._word_after(seen)
        self._follow_plan(seen)
        self._follow_talk(seen)
        self._follow_file(seen)
        self._follow_terms(seen)

    def overhear(self, seen: Seen) -> None:
        if seen.name == "distress":
            self.distress_at = seen.at
        if seen.name in ("stop", "resume"):
            self.stopped = seen.name == "stop"

    def _terms(self) -> dict[str, str | None]:
        return {field: dict(self.countered).get(field, value) for field, value in self.proposal}

    def _defaults(self, seen: Seen) -> bool:
        accepted = "update_plan" in seen.labels or ("history:collected" in seen.labels and not self.answers)
        return seen.name in SILENCES and accepted

    def _word_after(self, seen: Seen) -> Word | None:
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
            self.asked, self.undoing = tuple(_update(seen).changes.items()), _update(seen).revert
        if self.word in ("agree", "default"):
            self.by_default = self.word == "default"
        if seen.name == "observe" or "history:applied" in seen.labels:
            self.clear_rounds = self.clear_rounds + 1 if seen.name == "observe" and seen.event.clear else 0

    def _follow_talk(self, seen: Seen) -> None:
        name = seen.name
        lost = name in ("crisis", "hushed", "say_failed")
        self.told = self.heard if lost else self.told or any(each.receipt for each in seen.says)
        if name in WORDS or name in ("answer", "delivered"):
            self.heard = self.heard or (self.told and not self.said_others) or name == "delivered"
            self.told, self.separator_arrived, self.parked_at = self.told or self.heard, True, None
        if "say:follow_up" in seen.labels and name == "no_stance":
            self.silent_at = seen.at
        elif name in (*WORDS, "answer") or "in_conversation" not in seen.states:
            self.silent_at = None
        if name == "delivered" and self.raised_at is None:
            self.raised_at, self.no_stances = seen.at, 0
        elif name == "no_stance" and "in_conversation" in seen.states:
            self.no_stances += self.raised_at is not None and "say:follow_up" in seen.labels
        elif name in (*WORDS, *SILENCES, "answer", "crisis", "interrupted", "revised", "terms", "withdraw"):
            self.raised_at, self.no_stances = None, 0
        if name in SILENCES and "parked" in seen.states:
            self.parked_at = seen.at
        elif name in ("revised", "terms", "restored") or "say:opener" in seen.labels:
            self.parked_at = None
        self.answers += name == "answer"
        self.doubted |= self.word in ("doubt", "refuse")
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
        if name in ("delivered", "terms") and event.changes and (not self.proposal or seen.data.prose):
            self.proposal = tuple((field_of(field), value) for field, value in event.changes.items())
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
        self.unread |= name == "unread"
        if puts or (name == "open" and seen.event.resume) or (name == "delivered" and seen.event.changes):
            terms = tuple(self._terms().items())
            if self.said not in (None, terms) and name != "delivered":
                # A counter-offer is the user's own, so a yes after it can mean nothing else.
                self.said_others, self.heard, self.unread = name != "counter", False, False
            self.said = terms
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


def _update(seen: Seen) -> Any:
    return next(each for each in seen.effects if each.type == "update_plan")
