"""The outreach chart: states, transitions, guards, actions."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from statemachine import State

from turnchart.machines.companion import queries
from turnchart.machines.companion.base import CompanionChart
from turnchart.machines.companion.checkin.events import Prompt
from turnchart.machines.companion.negotiation.events import BringUp
from turnchart.machines.companion.outreach import events
from turnchart.machines.companion.outreach.data import MOST_FOLLOW_UPS, Lead, OutreachData, Promise
from turnchart.machines.companion.outreach.schedule import Schedule
from turnchart.machines.companion.weekly_review.events import Due
from turnchart.machines.core.callbacks import Refusal, action, guard
from turnchart.machines.core.events import Configured
from turnchart.machines.core.setting_kinds import language_tag
from turnchart.machines.core.states import Compound, Parallel, numbered, stay
from turnchart.machines.core.times import on_day
from turnchart.machines.core.wording import one_line
from turnchart.machines.manners.signals import Crisis, UserWrote

SLOT = ["slot_is_free", "no_follow_up_today"]
CHECK_IN = ["pace_allows", *SLOT, "checkin_would_open"]
ENROLMENT = {"cond": "evening_can_fire", "on": ["take_settings", "set_timers"]}


class Outreach(CompanionChart[OutreachData]):
    """Decides when the agent speaks first."""

    machine = "outreach"
    wording = rules = Path(__file__).parent
    message_event = events.Message
    accepts = (
        *(events.Enroll, events.Clue, events.FollowUp, events.Message, events.CrisisCleared),
        *(events.FollowUpDue, events.Sunday, events.Heartbeat, events.Evening),
        *(events.Answered, events.Unanswered, UserWrote, Crisis, Configured),
    )
    refusals = {
        **{
            ("unenrolled", event): Refusal(rule, "the subject is not enrolled: send outreach enroll first")
            for event, rule in {"heartbeat": "O1", "evening": "O3", "follow_up": "O4", "sunday": "O5"}.items()
        },
        ("clear", "crisis_cleared"): Refusal("G2", "there is no crisis to clear"),
    }

    class outreach(Parallel):
        class schedule(Compound):
            unenrolled = State(initial=True)
            enrolled = State()
            opening = State("evening")

            enroll = unenrolled.to(enrolled, **ENROLMENT) | stay(enrolled, **ENROLMENT)
            follow_up = stay(enrolled, cond=["feature_is_on", "room_for_more"], on="promise")
            follow_up_due = stay(
                enrolled, cond=["slot_is_free", "questions_welcome", "floor_is_free"], on="keep_promise"
            )
            sunday = stay(enrolled, cond=["feature_is_on", *SLOT, "review_would_start"], on="start_review")
            heartbeat = stay(
                enrolled,
                cond=[
                    "feature_is_on",
                    "long_silence",
                    "cooled_down",
                    "review_decided",
                    *CHECK_IN,
                    "knows_enough",
                ],
                on="open_with_clue",
            )
            evening = enrolled.to(opening, cond=["feature_is_on", "not_review_day", "no_checkin_today", *CHECK_IN])
            numbered(1, opening.to(enrolled, cond="negotiation_pending", on="remind_and_bring_up"))
            opening.to(enrolled, on="open_evening")
            message = stay(enrolled, on="restart_silence") | stay(unenrolled)
            user_wrote = stay(enrolled, on="restart_silence")
            configured = stay(enrolled, on="set_timers")

        class pace(Compound):
            regular = State(initial=True)
            resting = State("no check-ins")
            slow = State("one a week")

            unanswered = regular.to(resting, cond="too_many_unanswered") | stay(regular, on="count_unanswered")
            message = resting.to(slow)
            user_wrote = resting.to(slow)
            answered = slow.to(regular, on="reset_count") | stay(regular, on="reset_count")

        class safety(Compound):
            clear = State(initial=True)
            held = State()

            crisis = clear.to(held, on="hold_subject") | stay(held, on="hold_subject")
            crisis_cleared = held.to(clear, on="release")

    clue = stay(outreach, on="keep_clue")

    # Guards

    @guard("this feature is on", otherwise="this kind of opening is not among the enrolled features")
    def feature_is_on(self, event: Any) -> bool:
        return event.__event__.name in self.data.features

    @guard(
        "the evening is outside quiet hours",
        rule="O3",
        otherwise="evening_at is in quiet hours ({quiet_from} to {quiet_until}), so it could never fire",
    )
    def evening_can_fire(self, enroll: events.Enroll) -> bool:
        return enroll.evening_at is None or not self.policy.is_quiet_at(enroll.evening_at)

    @guard("room for one more", rule="O4", otherwise=f"{MOST_FOLLOW_UPS} follow-ups are waiting already")
    def room_for_more(self) -> bool:
        return len(self.data.follow_ups) < MOST_FOLLOW_UPS

    @guard("no opening yet today", rule="O4", otherwise="today has had its one proactive opening")
    def slot_is_free(self) -> bool:
        return not self.is_today(self.profile.marks.get("opening"))

    @guard("no follow-up later today", rule="O4", otherwise="a follow-up due today keeps the day's one opening")
    def no_follow_up_today(self) -> bool:
        return not (self.is_today(self.timer_due(events.FollowUpDue)) and self.world.ask(queries.QUESTIONS_WELCOME))

    @guard("not muted or paused", rule="C7", otherwise="the user has asked not to be asked how things are")
    def questions_welcome(self) -> bool:
        return self.world.ask(queries.QUESTIONS_WELCOME)

    @guard("the review would start", rule="O5")
    def review_would_start(self) -> bool | Refusal:
        return self._would_accept("weekly_review", Due())

    @guard("the check-in would open", rule="C1")
    def checkin_would_open(self) -> bool | Refusal:
        return self._would_accept("checkin", Prompt())

    @guard(
        "{heartbeat_silence} of silence",
        rule="O1",
        otherwise="the user wrote in the last {heartbeat_silence}",
    )
    def long_silence(self) -> bool:
        return self.elapsed(self.profile.wrote_at, self.policy.heartbeat_silence)

    @guard(
        "{heartbeat_cooldown} since the last",
        rule="O1",
        otherwise="the last heartbeat was under {heartbeat_cooldown} ago",
    )
    def cooled_down(self) -> bool:
        return self.elapsed(self.data.heartbeat_at, self.policy.heartbeat_cooldown)

    @guard(
        "no review pending today",
        rule="O4",
        otherwise="on {review_day} a heartbeat waits for the review's decision",
    )
    def review_decided(self) -> bool:
        return not self.is_today(self.timer_due(events.Sunday))

    @guard(
        "a clue, or {min_messages}+ messages ever",
        rule="O2",
        otherwise="there is no clue and under {min_messages} messages ever, so anything said would be empty",
    )
    def knows_enough(self) -> bool:
        return self.profile.messages >= self.policy.min_messages or self._best_clue() is not None

    @guard("not {review_day}", rule="O3", otherwise="{review_day} has no evening check-in")
    def not_review_day(self) -> bool:
        return self.today.weekday() != self.policy.review_weekday

    @guard("no check-in or recall today", rule="O3", otherwise="a check-in has opened today")
    def no_checkin_today(self) -> bool | Refusal:
        if self.is_today(self.profile.marks.get("recall")):
            return Refusal("M10", "a note was recalled today, which cancels the evening check-in")
        return not self.is_today(self.world.ask(queries.CHECKIN_OPENED_AT))

    @guard(
        "the pace allows it",
        rule="O6",
        otherwise="{unanswered_limit} check-ins in a row went unanswered: none until the user writes, then one a week",
    )
    def pace_allows(self) -> bool:
        return self.is_in("regular") or (self.is_in("slow") and self.elapsed(self.data.asked_at, self.policy.slow_pace))

    @guard("a negotiation is pending", rule="O3")
    def negotiation_pending(self) -> bool:
        return bool(self.world.ask_each(queries.PENDING_SINCE))

    @guard("{unanswered_limit} in a row", rule="O6")
    def too_many_unanswered(self) -> bool:
        return self.data.unanswered + 1 >= self.policy.unanswered_limit

    # Actions

    @action()
    def take_settings(self, enroll: events.Enroll) -> None:
        profile, data = self.profile, self.data
        profile.timezone = enroll.timezone or profile.timezone
        profile.locale = language_tag(enroll.locale) if enroll.locale else profile.locale
        profile.widgets = profile.widgets if enroll.widgets is None else enroll.widgets
        data.features = data.features if enroll.features is None else list(dict.fromkeys(enroll.features))
        data.enrolled_at = data.enrolled_at or self.now
        data.evening_at = enroll.evening_at or data.evening_at

    @action(rule="O1", timers=[events.Heartbeat, events.Evening, events.Sunday, events.FollowUpDue])
    def set_timers(self) -> None:
        """Set each timer by the subject's clock."""
        schedule = self._schedule()
        retrying = self.is_today(self.timer_due(events.Sunday)) and schedule.review_retry()
        self._set(events.Sunday, retrying or schedule.review())
        self._set(events.Evening, schedule.evening(self.data.evening_at))
        self._set_heartbeat()
        self._set_follow_up()

    @action(rule="O1", timers=[events.Heartbeat])
    def restart_silence(self) -> None:
        """Count the silence from now."""
        self._set_heartbeat()

    @action(rule="O2")
    def keep_clue(self, clue: events.Clue) -> None:
        """Keep a clue for {clue_window}."""
        at = self.now
        if clue.day is not None and clue.day < self.today:
            at = on_day(
                max(clue.day, self.day_of(self._oldest()) - timedelta(days=1)),
                self.policy.morning_at,
                self.zone,
            )
        self.data.keep(Lead(clue.kind, one_line(clue.text), at), self._oldest())

    @action(rule="O4", timers=[events.FollowUpDue])
    def promise(self, follow_up: events.FollowUp) -> None:
        """Schedule it. The same topic again moves it."""
        new = Promise(one_line(follow_up.topic), max(follow_up.due, self.now))
        others = [each for each in self.data.follow_ups if each.topic != new.topic]
        self.data.follow_ups = sorted([*others, new], key=lambda each: each.due)
        self._set_follow_up()

    @action("say:follow_up", rule="O4", timers=[events.FollowUpDue])
    def keep_promise(self) -> None:
        self.say("follow_up", topic=self.data.follow_ups.pop(0).topic)
        self.mark("opening")
        self._set_follow_up()

    @action("tell:weekly_review.due", rule="O5", timers=[events.Sunday])
    def start_review(self) -> None:
        self.tell("weekly_review", Due())
        self._set(events.Sunday, self._schedule().review())

    @action("tell:checkin.prompt", rule="O2", timers=[events.Heartbeat])
    def open_with_clue(self) -> None:
        """Open a check-in with the best clue, or else a plain question."""
        # What was said before a crisis may be what it was about, and is not brought back in passing.
        data, lead = self.data, self._best_clue(after=self.profile.marks.get("crisis"))
        self.tell("checkin", Prompt(lead.kind, lead.text) if lead else Prompt("plain"))
        if lead:
            data.clues = [each for each in data.clues if each is not lead]
            data.keep(Lead(lead.kind, lead.text, self.now, lead.piece, used=True), self._oldest())
        data.heartbeat_at = data.asked_at = self.now
        self._set_heartbeat()

    @action("tell:checkin.prompt", rule="O3", timers=[events.Evening])
    def open_evening(self) -> None:
        self.tell("checkin", Prompt())
        self._evening_is_spent()

    @action("say:reminder", "tell:negotiation.bring_up", rule="O3", timers=[events.Evening])
    def remind_and_bring_up(self) -> None:
        """A bare reminder, and then the oldest pending negotiation."""
        pending = self.world.ask_each(queries.PENDING_SINCE)
        self.say("reminder")
        self.tell("negotiation", BringUp(), min(pending, key=lambda case: pending[case] or self.now))
        self.mark("opening")
        self._evening_is_spent()

    @action(rule="O6")
    def count_unanswered(self) -> None:
        """Count it."""
        self.data.unanswered += 1

    @action(rule="O6")
    def reset_count(self) -> None:
        """Reset the count."""
        self.data.unanswered = 0

    @action(rule="G2")
    def release(self) -> None:
        """Let the protocols run again."""
        self.profile.crisis = False

    def missed(self, timer: Any, refusal: Refusal, due: datetime) -> None:
        """Set a refused timer for its next chance."""
        schedule = self._schedule()
        briefly_busy = refusal.rule in ("G3", "G5") and self.now - due <= self.policy.late_limit
        if isinstance(timer, events.Evening):
            self._set(events.Evening, schedule.evening(self.data.evening_at, due))
        elif isinstance(timer, events.Sunday):
            review = self.world.refusal("weekly_review", Due())
            worth_retrying = briefly_busy and (review is None or review.rule == "G3")
            self._set(events.Sunday, (worth_retrying and schedule.review_retry()) or schedule.review(due))
        elif isinstance(timer, events.Heartbeat):
            decision = self.timer_due(events.Sunday)
            waits = decision and self.is_today(decision) and decision > due and decision >= self.now
            # Last night's unanswered check-in outlasts the morning's heartbeat, and would put it off for ever.
            later = self.now + self.policy.retry_every if refusal.rule == "G3" else schedule.next_morning()
            self._set_heartbeat(decision if waits else later)
        else:
            self.data.follow_ups = [each for each in self.data.follow_ups if each.due >= self._oldest()]
            self._set_follow_up(self.now + self.policy.retry_every if briefly_busy else schedule.next_morning())

    def _schedule(self) -> Schedule:
        return Schedule(self.now, self.zone, self.policy)

    def _set(self, timer: Any, due: datetime) -> None:
        if timer.__event__.name in self.data.features:
            self.start_timer(timer, due)
        else:
            self.cancel_timer(timer)

    def _set_heartbeat(self, not_before: datetime | None = None) -> None:
        data, policy = self.data, self.policy
        due = max(
            (self.profile.wrote_at or data.enrolled_at or self.now) + policy.heartbeat_silence,
            not_before or self.now,
        )
        if data.heartbeat_at:
            due = max(due, data.heartbeat_at + policy.heartbeat_cooldown)
        self._set(events.Heartbeat, self._schedule().by_day(due))

    def _set_follow_up(self, not_before: datetime | None = None) -> None:
        if self.data.follow_ups and "follow_up" in self.data.features:
            due = max(self.data.follow_ups[0].due, not_before or self.now)
            self.start_timer(events.FollowUpDue, self._schedule().by_day(due))
        else:
            self.cancel_timer(events.FollowUpDue)

    def _evening_is_spent(self) -> None:
        self.data.asked_at = self.now
        self._set(events.Evening, self._schedule().evening(self.data.evening_at))

    def _would_accept(self, machine: str, event: Any) -> bool | Refusal:
        return self.world.refusal(machine, event) or True

    def _oldest(self) -> datetime:
        return self.now - self.policy.clue_window

    def _best_clue(self, after: datetime | None = None) -> Lead | None:
        oldest = max(self._oldest(), after + timedelta.resolution) if after else self._oldest()
        return self.data.best_clue(self.world.ask(queries.MENTIONS), oldest)
