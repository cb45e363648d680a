"""The note chart: every transition, then its guards, then its actions."""

from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import attrs
from statemachine import State

from turnchart.machines.companion.base import CompanionChart
from turnchart.machines.core.callbacks import Refusal, action, guard
from turnchart.machines.core.states import Compound, stay
from turnchart.machines.core.times import on_day
from turnchart.machines.core.wording import one_line
from turnchart.machines.note import cadence
from turnchart.machines.note.data import STATES, TITLE_LENGTH, NoteData, Warmth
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
    Saved,
    Seen,
    Verify,
)

_MAY_SPEAK = ["nothing_holds", "daytime", "floor_is_free", "user_is_not_writing", "has_rested"]


def question_parts(title: str, summary: str) -> tuple[str, dict[str, str]]:
    """Return the variant of the `recall` wording that offers a note, and what fills it (M8)."""
    summary = one_line(summary).rstrip(".。")
    return "with_summary" if summary not in ("", title.rstrip(".。")) else "text", {"title": title, "summary": summary}


class Note(CompanionChart[NoteData]):
    """A note of the cold memory archive. Helpful recalls warm it; left alone, it cools."""

    machine = "note"
    keyed = True
    accepts = (Create, Adopt, Feedback, Seen, Verify, Edited, Saved, Decay, Doubt, Offer, Offered)
    wording = rules = Path(__file__).parent
    version = 2
    migrations = {1: lambda snapshot: snapshot["data"].pop("state", None)}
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
        | kept.cold.to(kept.dormant, cond="graduates", on="graduate")
        | kept.cold.to(kept.warm, on="lengthen")
        | stay(kept.dormant, unless="helpful", on="shorten")
        | stay(kept.dormant, cond="graduates", on="graduate")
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
        return self._has_come(self._cools_on(self._warmth))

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
        self._take(cadence.first_record(event, self.today).values())

    @action(rule="M1", timers=[Decay, Doubt])
    def take_as_it_stands(self, event: Adopt) -> None:
        """Take every value from the file."""
        self.data.first_met, self.data.as_adopted = self.today, True
        self._take(event.given())
        self._remember_file(event)

    @action(rule="M1", timers=[Decay, Doubt])
    def follow_file(self, event: Edited) -> None:
        """Take the values that were changed. A state set by hand counts from today."""
        if event.state not in (None, self._warmth):
            self.data.state_since = self.today
        self._take(event.given())
        self._remember_file(event)

    @action(rule="M1")
    def note_saved(self, event: Saved) -> None:
        """Remember what the file says now."""
        self._remember_file(event)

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
        self.data.state_since, self.data.as_adopted = self._cools_on(self._warmth), False
        if self._has_come(self._cools_on(cadence.COOLER[self._warmth])):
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

    def settled(self) -> None:
        deadlines = {Decay: self._cools_on(self._warmth), Doubt: cadence.doubted_on(self.data, self.policy)}
        for timer, day in deadlines.items():
            if day is None or (self.data.as_adopted and day <= (self.data.first_met or day)):
                self.cancel_timer(timer)
            else:
                self.start_timer(timer, on_day(day, time.min, self.zone))

    def missed(self, timer: object, refusal: Refusal, due: datetime) -> None:
        # A new policy or zone can put a deadline later than the timer that was set for it.
        self.settled()

    @property
    def _warmth(self) -> Warmth:
        return next((state for state in STATES if self.is_in(state)), "warm")

    def _cools_on(self, state: Warmth) -> date | None:
        return cadence.cools_on(self.data, state, self.policy)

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

    def _take(self, values: dict[str, Any]) -> None:
        """Put a file's values into the data. Its state is for the transitions to follow."""
        for name in values.keys() - {"state"}:
            setattr(self.data, name, one_line(values[name], TITLE_LENGTH) if name == "title" else values[name])

    def _remember_file(self, event: FileValues) -> None:
        self.data.on_file = attrs.evolve(self.data.on_file or self.data.record(self._warmth), **event.given())
