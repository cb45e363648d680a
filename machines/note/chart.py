"""The note chart: every transition, then its guards, then its actions."""

from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import attrs
from statemachine import State

from turnchart.machines.companion.base import CompanionChart
from turnchart.machines.core.callbacks import Refusal, action, guard
from turnchart.machines.core.states import Compound, numbered, stay
from turnchart.machines.core.times import on_day
from turnchart.machines.core.wording import one_line
from turnchart.machines.note import cadence
from turnchart.machines.note.data import STATES, TITLE_LENGTH, NoteData, PastOffer, Record
from turnchart.machines.note.effects import ArchiveRound
from turnchart.machines.note.events import (
    Adopt,
    Create,
    Decay,
    Doubt,
    Edited,
    Feedback,
    FileValues,
    Offer,
    Offered,
    PlanRound,
    RoundDue,
    Saved,
    Seen,
    Tally,
    Verify,
)
from turnchart.machines.note.question import question_parts

_MAY_SPEAK = ["nothing_holds", "daytime", "floor_is_free", "user_is_not_writing", "has_rested"]
_TALLIED = timedelta(days=2)


class Note(CompanionChart[NoteData]):
    """A note of the cold memory archive. Helpful recalls warm it; left alone, it cools."""

    machine = "note"
    keyed = True
    accepts = (
        *(Create, Adopt, Feedback, Seen, Verify, Edited, Saved, Decay, Doubt, Offer, Offered),
        *(PlanRound, RoundDue, Tally),
    )
    wording = rules = Path(__file__).parent
    refusals = {
        ("kept", "create"): Refusal("M1", "this note exists already"),
        ("kept", "adopt"): Refusal("M1", "this note exists already"),
        ("dormant", "decay"): Refusal("M5", "a dormant note cools no further, and is never deleted"),
    }

    new = State(initial=True)

    class kept(Compound):
        warm = State(initial=True)
        hot = State()
        cold = State()
        dormant = State()

    # One instance for each subject is no note: it holds the whole archive's timer and its past offers.
    class archive(Compound):
        waiting = State(initial=True)
        due = State()

    create = (
        new.to(kept.hot, cond="says_hot", on="begin")
        | new.to(kept.cold, cond="says_cold", on="begin")
        | new.to(kept.dormant, cond="says_dormant", on="begin")
        | new.to(kept.warm, on="begin")
    )
    adopt = (
        new.to(kept.hot, cond="says_hot", on="take_as_it_stands")
        | new.to(kept.cold, cond="says_cold", on="take_as_it_stands")
        | new.to(kept.dormant, cond="says_dormant", on="take_as_it_stands")
        | new.to(kept.warm, on="take_as_it_stands")
    )
    feedback = (
        kept.hot.to(kept.warm, unless="helpful", on="shorten")
        | kept.hot.to(kept.dormant, cond="graduates", on="graduate")
        | stay(kept.hot, on="lengthen")
        | kept.warm.to(kept.cold, unless="helpful", on="shorten")
        | kept.warm.to(kept.dormant, cond="graduates", on="graduate")
        | kept.warm.to(kept.hot, cond="important", on="lengthen")
        | stay(kept.warm, on="lengthen")
        | kept.cold.to(kept.dormant, cond="fails_again", unless=["helpful", "important"], on="shorten")
        | stay(kept.cold, unless="helpful", on="shorten")
        | numbered(2, kept.cold.to(kept.dormant, cond="graduates", on="graduate"))
        | kept.cold.to(kept.warm, on="lengthen")
        | stay(kept.dormant, unless="helpful", on="shorten")
        | numbered(2, stay(kept.dormant, cond="graduates", on="graduate"))
        | kept.dormant.to(kept.cold, on="lengthen")
    )
    decay = (
        kept.hot.to(kept.warm, cond="left_alone", on="step_down")
        | kept.warm.to(kept.cold, cond="left_alone", on="step_down")
        | kept.cold.to(kept.dormant, cond="left_alone", on="step_down")
    )
    edited = (
        kept.to(kept.hot, cond="says_hot", on="follow_file")
        | kept.to(kept.warm, cond="says_warm", on="follow_file")
        | kept.to(kept.cold, cond="says_cold", on="follow_file")
        | kept.to(kept.dormant, cond="says_dormant", on="follow_file")
        | stay(kept, on="follow_file")
    )
    seen = stay(kept, on="note_seen")
    verify = stay(kept, on="note_verified")
    doubt = stay(kept, cond="long_unverified", on="lower_confidence")
    saved = stay(kept, on="note_saved")
    offer = stay(kept, cond=_MAY_SPEAK, on=["ask", "count_offer"])
    offered = stay(kept, cond=_MAY_SPEAK, on="count_offer")
    plan_round = (
        new.to(archive.waiting, on="set_next_round")
        | stay(archive.waiting, on="set_next_round")
        | archive.due.to(archive.waiting, on="set_next_round")
    )
    round_due = archive.waiting.to(archive.due, on="ask_for_round")
    tally = new.to(archive.waiting, on="tally_offer") | stay(archive, on="tally_offer")

    # Guards

    @guard("it is given as hot", rule="M1", otherwise="it is not given as hot")
    def says_hot(self, event: Create | FileValues) -> bool:
        return event.state == "hot"

    @guard("it is given as warm", rule="M1", otherwise="it is not given as warm")
    def says_warm(self, event: Create | FileValues) -> bool:
        return event.state == "warm"

    @guard("it is given as cold", rule="M1", otherwise="it is not given as cold")
    def says_cold(self, event: Create | FileValues) -> bool:
        return event.state == "cold"

    @guard("it is given as dormant", rule="M1", otherwise="it is not given as dormant")
    def says_dormant(self, event: Create | FileValues) -> bool:
        return event.state == "dormant"

    @guard("helpful", rule="M3", otherwise="unhelpful")
    def helpful(self, event: Feedback) -> bool:
        return event.helpful

    @guard("high importance", rule="M2", otherwise="importance is not high")
    def important(self) -> bool:
        return self.data.importance == "high"

    @guard("{failures_to_cool} or more failures", rule="M3", otherwise="fewer than {failures_to_cool} failures")
    def fails_again(self) -> bool:
        return cadence.fails_again(self.data, self.policy)

    @guard(
        "{graduate_reviews}+ reviews, {graduate_share} of them helpful, interval {graduate_interval}+",
        rule="M4",
        otherwise="it does not graduate yet",
    )
    def graduates(self) -> bool:
        return cadence.would_graduate(self.data, self.policy)

    @guard("left alone long enough", rule="M5", otherwise="it has not been left alone long enough to cool")
    def left_alone(self) -> bool:
        return self._has_come(cadence.cools_on(self.data, self.policy))

    @guard("unverified long enough", rule="M6", otherwise="its confidence is not due to fall")
    def long_unverified(self) -> bool:
        return self._has_come(cadence.doubted_on(self.data, self.policy))

    @guard("the user is not writing", rule="G5", otherwise="the user wrote in the last {writing_window}")
    def user_is_not_writing(self, event: Offer | Offered) -> bool:
        return not event.timed or self.elapsed(self.profile.wrote_at, self.policy.writing_window)

    @guard("its cooldown is over", rule="M10", otherwise="it is in its cooldown, doubled by each ignored offer")
    def has_rested(self, event: Offer | Offered) -> bool:
        return cadence.rested(self.data, event.cooldown_hours, self.now)

    # Actions

    @action(rule="M1", timers=[Decay, Doubt])
    def begin(self, event: Create) -> None:
        """Interval 1, and a review tomorrow."""
        self.data.first_met = self.today
        self._set(cadence.begun(event, self.today).values())

    @action(rule="M1", timers=[Decay, Doubt])
    def take_as_it_stands(self, event: Adopt) -> None:
        """Take every value from the file."""
        self.data.first_met, self.data.as_adopted = self.today, True
        self._take(event)

    @action(rule="M1", timers=[Decay, Doubt])
    def follow_file(self, event: Edited) -> None:
        """Take the values that were changed. A state set by hand counts from today."""
        if event.state not in (None, self.data.state):
            self.data.state_since = self.today
        self._take(event)

    @action(rule="M1")
    def note_saved(self, event: Saved) -> None:
        """Remember what the file says now."""
        self._file(event)

    @action(rule="M2", timers=[Decay])
    def lengthen(self) -> None:
        """The next rung of the ladder, or beyond it a longer interval."""
        self._review(cadence.lengthened(self.data, self.policy), helpful=True)

    @action(rule="M3", timers=[Decay])
    def shorten(self) -> None:
        """A shorter interval."""
        self._review(cadence.shortened(self.data, self.policy), helpful=False)

    @action(rule="M4")
    def graduate(self) -> None:
        """The next review is a year away."""
        self._review(self.policy.graduated_interval, helpful=True)

    @action(rule="M2", timers=[Decay])
    def note_seen(self) -> None:
        """Set last_seen alone."""
        self.data.last_seen, self.data.as_adopted = self.today, False

    @action(rule="M6", timers=[Doubt])
    def note_verified(self, event: Verify) -> None:
        """Set last_verified, and the confidence if one is given."""
        self.data.last_verified = self.today
        self.data.confidence = event.confidence or self.data.confidence

    @action("tell:note.decay", rule="M5", timers=[Decay])
    def step_down(self) -> None:
        """One step, dated at its due day; the next follows at once if that is overdue too."""
        cadence.step_down(self.data, self.policy)
        self.data.as_adopted = False
        if self._has_come(cadence.cools_on(self.data, self.policy)):
            self.tell(self.machine, Decay(), self.key)

    @action(rule="M6", timers=[Doubt])
    def lower_confidence(self) -> None:
        """To medium, and later to low."""
        self.data.confidence = cadence.confidence_on(self.data, self.today, self.policy)

    @action("say:recall", rule="M8")
    def ask(self, event: Offer) -> None:
        """Offer the note as a question, with its summary."""
        variant, fields = question_parts(self.data.title, event.summary)
        self.say("recall", variant, verbatim=event.text or None, title=fields["title"], summary=fields["summary"])

    @action(rule="M10")
    def count_offer(self) -> None:
        """It counts as ignored until there is feedback, and takes the place of the evening check-in."""
        self.data.offered_at = self.now
        self.data.ignored_offers += 1
        self.mark("recall")

    @action(rule="M10", timers=[RoundDue])
    def set_next_round(self, event: PlanRound) -> None:
        """At the next schedule's time, or at midnight."""
        self.data.last_round, self.data.planned_from = event.began_at, event.planned_from
        if event.next_at:
            self.start_timer(RoundDue, event.next_at)
        else:
            self.cancel_timer(RoundDue)

    @action("archive_round", rule="M10")
    def ask_for_round(self) -> None:
        """The round reads files, so it waits in the outbox for a worker."""
        self.emit(ArchiveRound())

    @action(rule="M10")
    def tally_offer(self, event: Tally) -> None:
        """Count it towards the schedules' daily limits and cooldowns."""
        offers = [*self.data.offers, PastOffer(self.now, event.schedule, event.note)]
        latest = {each.schedule: each for each in offers}
        self.data.offers = [each for each in offers if each is latest[each.schedule] or self.now - each.at < _TALLIED]

    def settled(self) -> None:
        if self.is_in("kept"):
            self.data.state = next(state for state in STATES if self.is_in(state))
            self._set_timers()

    def missed(self, timer: object, refusal: Refusal, due: datetime) -> None:
        # A new policy or zone can put a deadline later than the timer that was set for it.
        self._set_timers()

    def _set_timers(self) -> None:
        for timer, deadline in ((Decay, cadence.cools_on), (Doubt, cadence.doubted_on)):
            day = deadline(self.data, self.policy)
            if day is None or (self.data.as_adopted and day <= (self.data.first_met or day)):
                self.cancel_timer(timer)
            else:
                self.start_timer(timer, on_day(day, time.min, self.zone))

    def _has_come(self, day: date | None) -> bool:
        return day is not None and day <= self.today

    def _review(self, interval: int, *, helpful: bool) -> None:
        data = self.data
        data.interval_days = interval
        data.review_count += 1
        data.review_success += helpful
        data.review_fail += not helpful
        data.last_seen = data.last_reviewed = self.today
        data.next_review = self.today + timedelta(days=interval)
        data.ignored_offers, data.as_adopted = 0, False

    def _take(self, event: FileValues) -> None:
        self._set(event.given())
        self._file(event)

    def _set(self, values: dict[str, Any]) -> None:
        for name, value in values.items():
            setattr(self.data, name, one_line(value, TITLE_LENGTH) if name == "title" else value)

    def _file(self, event: FileValues) -> None:
        known = self.data.on_file or Record(**self.data.values())
        self.data.on_file = attrs.evolve(known, **event.given())
