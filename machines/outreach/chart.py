"""The outreach chart: states, transitions, guards, actions. Its timers are set in schedule.py."""

from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

from turnchart.machines.checkin.events import Answered, Prompt, Unanswered
from turnchart.machines.companion import queries
from turnchart.machines.core.callbacks import Refusal, action, guard
from turnchart.machines.core.events import Configured, UserWrote, info_of
from turnchart.machines.core.setting_kinds import language_tag
from turnchart.machines.core.shorthand import after
from turnchart.machines.core.states import Compound, Parallel, State, stay
from turnchart.machines.core.times import on_day
from turnchart.machines.core.wording import one_line
from turnchart.machines.errors import unknown
from turnchart.machines.manners.defaults import promised_today
from turnchart.machines.manners.signals import Crisis, CrisisCleared, Distress, Hushed, Resume, SilenceOver, Stop
from turnchart.machines.negotiation.events import BringUp
from turnchart.machines.outreach import events
from turnchart.machines.outreach.data import MIGRATIONS, MOST_FOLLOW_UPS, KeptClue, KeptFollowUp
from turnchart.machines.outreach.schedule import Schedule
from turnchart.machines.weekly_review.events import Due

ENROLMENT = {"cond": "evening_can_fire", "on": ["take_settings", "set_timers"]}
DAY_IS_FREE = ["no_opening_today", "nothing_promised"]
CHECK_IN = ["pace_allows", *DAY_IS_FREE, "checkin_would_open"]
FOLLOW_UP = ["has_follow_ups", "no_opening_today", "questions_welcome", "floor_is_free"]
HEARTBEAT = ["feature_is_on", "long_silence", "cooled_down", "review_decided", *CHECK_IN, "has_something_to_ask"]
EVENING = ["feature_is_on", "not_review_day", "no_checkin_today", *CHECK_IN]
OPENINGS = [events.FollowUpDue, events.Sunday, events.Heartbeat, events.Evening]


class Outreach(Schedule):
    """Decides when the agent speaks first."""

    machine = "outreach"
    version = 3
    migrations = MIGRATIONS
    wording = rules = Path(__file__).parent
    message_event = events.Message
    accepts = (
        *(events.Enroll, events.Prefer, events.Clue, events.FollowUp, events.DropFollowUp, events.Message, *OPENINGS),
        *(Answered, Unanswered, UserWrote, Configured),
        *(Crisis, CrisisCleared, Distress, Hushed, events.HoldOver, Stop, Resume, SilenceOver),
    )
    refusals = {
        **{
            ("unenrolled", event): Refusal(rule, "the subject is not enrolled: send outreach enroll first")
            for event, rule in {"heartbeat": "O1", "evening": "O3", "follow_up": "O4", "sunday": "O5"}.items()
        },
        ("clear", "crisis_cleared"): Refusal("G2", "there is no crisis to clear"),
        ("allowed", "resume"): Refusal("G7", "the user has not asked for silence"),
    }

    class outreach(Parallel):
        class schedule(Compound):
            unenrolled = State(initial=True)
            enrolled = State()
            opening = State("evening")

            enroll = unenrolled.to(enrolled, **ENROLMENT) | stay(enrolled, **ENROLMENT)
            configured = stay(enrolled, on="set_timers")
            stay(enrolled, event="message user_wrote", on="restart_silence")
            message = stay(unenrolled)
            follow_up = stay(enrolled, cond=["feature_is_on", "room_for_more", "not_past"], on="promise")
            drop_follow_up = stay(enrolled, cond=["has_follow_ups", "was_promised"], on="drop_promise")

            # The four openings, in the order of O4.
            follow_up_due = stay(enrolled, cond=FOLLOW_UP, on="keep_promise")
            sunday = stay(enrolled, cond=["feature_is_on", *DAY_IS_FREE, "review_would_start"], on="start_review")
            heartbeat = stay(enrolled, cond=HEARTBEAT, on="open_with_clue")
            evening = enrolled.to(opening, cond=EVENING, on="schedule_next_evening")
            opening.to(enrolled, cond="negotiation_pending", on="remind_and_bring_up")
            opening.to(enrolled, on="open_evening")

        class pace(Compound):
            regular = State(initial=True)
            resting = State("no check-ins")
            slow = State("one a week")

            unanswered = regular.to(resting, cond="too_many_unanswered") | stay(regular, on="count_unanswered")
            resting.to(slow, event="message user_wrote")
            answered = slow.to(regular, on="reset_count") | stay(regular, on="reset_count")

        class safety(Compound):
            clear = State(initial=True)
            held = State()

            crisis = clear.to(held, on="hold_subject") | stay(held, on="hold_subject")
            crisis_cleared = held.to(clear, on="release_subject")

        class comfort(Compound):
            at_ease = State(initial=True)
            distressed = State("nothing is opened")
            recovering = State("nothing unprompted")

            distressed.from_(at_ease, recovering, distressed, event="distress hushed", on="hand_off_to_listen")
            crisis_cleared = recovering.from_(at_ease, recovering, cond="rests_after_crisis")
            hold_over = after(
                "distress_ends", distressed.to(recovering, cond="still_recovering") | distressed.to(at_ease), rule="G6"
            ) | after("recovery_ends", recovering.to(at_ease), rule="G2")

        class permission(Compound):
            allowed = State(initial=True)
            stopped = State("nothing starts")

            stop = allowed.to(stopped, on=["silence_subject", "confirm_stop"]) | stay(stopped, on="confirm_stop")
            resume = stopped.to(allowed, on=["end_silence", "confirm_resume"])
            silence_over = stopped.to(allowed, on="end_silence")

    clue = stay(outreach, on="keep_clue")
    prefer = stay(outreach, cond="evening_can_fire", on=["take_preferences", "set_timers"])

    # Guards of an opening

    @guard("this feature is on", otherwise="this kind of opening is not among the enrolled features")
    def feature_is_on(self, event: Any) -> bool:
        return self.data.wants(info_of(event).name)

    @guard("no opening yet today", rule="O4", otherwise="today has had its one proactive opening")
    def no_opening_today(self) -> bool:
        return not self.is_today(self.profile.marks.get("opening"))

    @guard("nothing promised for later today", rule="O4", otherwise="a promise due today keeps the day's one opening")
    def nothing_promised(self) -> bool:
        follows_up = self.is_today(self.timer_due(events.FollowUpDue)) and self.world.ask(queries.QUESTIONS_WELCOME)
        return not (follows_up or promised_today(self))

    @guard("not muted or paused", rule="C7", otherwise="the user has asked not to be asked how things are")
    def questions_welcome(self) -> bool:
        return self.world.ask(queries.QUESTIONS_WELCOME)

    @guard("the review would start", rule="O5")
    def review_would_start(self) -> bool | Refusal:
        return self.world.refusal("weekly_review", Due()) or True

    @guard("the check-in would open", rule="C1")
    def checkin_would_open(self) -> bool | Refusal:
        return self.world.refusal("checkin", Prompt()) or True

    @guard("{heartbeat_silence} of silence", rule="O1", otherwise="the user wrote in the last {heartbeat_silence}")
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
        "no review pending today", rule="O4", otherwise="on {review_day} a heartbeat waits for the review's decision"
    )
    def review_decided(self) -> bool:
        return not self.is_today(self.timer_due(events.Sunday))

    @guard(
        "a clue, or {min_messages}+ messages ever",
        rule="O2",
        otherwise="there is no clue and under {min_messages} messages ever, so anything said would be empty",
    )
    def has_something_to_ask(self) -> bool:
        return self.profile.messages >= self.policy.min_messages or self._best_clue(self._stale_before()) is not None

    @guard("not {review_day}", rule="O3", otherwise="{review_day} has no evening check-in")
    def not_review_day(self) -> bool:
        return self.today.weekday() != self.policy.review_weekday

    @guard("no check-in or recall today", rule="O3", otherwise="a check-in has opened today")
    def no_checkin_today(self) -> bool | Refusal:
        if self.is_today(self.profile.marks.get("recall")):
            return Refusal("M10", "a note was recalled today, which cancels the evening check-in")
        return not self.is_today(self.world.ask(queries.CHECKIN_OPENED_AT))

    @guard(
        "pace is regular, or slow and {slow_pace} since the last",
        rule="O6",
        otherwise="{unanswered_limit} check-ins in a row went unanswered: none until the user writes, then one a week",
    )
    def pace_allows(self) -> bool:
        return self.is_in("regular") or (self.is_in("slow") and self.elapsed(self.data.asked_at, self.policy.slow_pace))

    @guard("a negotiation is pending", rule="O3")
    def negotiation_pending(self) -> bool:
        return any(self.world.ask_each(queries.PENDING_SINCE).values())

    # Other guards

    @guard(
        "the evening is outside quiet hours",
        rule="O3",
        otherwise="evening_at is in quiet hours ({quiet_from} to {quiet_until}), so it could never fire",
    )
    def evening_can_fire(self, given: events.Enroll | events.Prefer) -> bool:
        return given.evening_at is None or not self.policy.is_quiet_at(given.evening_at)

    @guard("room for one more", rule="O4", otherwise=f"{MOST_FOLLOW_UPS} follow-ups are waiting already")
    def room_for_more(self) -> bool:
        return len(self.data.follow_ups) < MOST_FOLLOW_UPS

    @guard("not in the past", rule="O4")
    def not_past(self, follow_up: events.FollowUp) -> bool | Refusal:
        # A host that means "now" has read its clock a moment before ours.
        now = self.now.astimezone(self.zone).isoformat("T", "minutes")
        return self.now - follow_up.due < timedelta(minutes=1) or Refusal(
            "O4", f"`due` is in the past: it is now {now}"
        )

    @guard("a follow-up is waiting", rule="O4", otherwise="no follow-up is waiting")
    def has_follow_ups(self) -> bool:
        return bool(self.data.follow_ups)

    @guard("it names one", rule="O4")
    def was_promised(self, drop: events.DropFollowUp) -> bool | Refusal:
        known = self.follow_ups_waiting()
        return bool(self.data.promises_about(drop.topic)) or Refusal("O4", unknown("topic", drop.topic, known))

    @guard("{unanswered_limit} in a row", rule="O6")
    def too_many_unanswered(self) -> bool:
        return self.data.unanswered + 1 >= self.policy.unanswered_limit

    @guard("a crisis has just ended", rule="G2", otherwise="there is no crisis to clear")
    def rests_after_crisis(self) -> bool:
        return self.profile.crisis and bool(self.policy.after_crisis)

    @guard("a crisis ended under {after_crisis} ago", rule="G2")
    def still_recovering(self) -> bool:
        return self.now < (self.profile.recovering_until or self.now)

    # The schedule

    @action()
    def take_settings(self, enroll: events.Enroll) -> None:
        profile, data = self.profile, self.data
        profile.timezone = enroll.timezone or profile.timezone
        profile.locale = language_tag(enroll.locale) if enroll.locale else profile.locale
        profile.widgets = profile.widgets if enroll.widgets is None else enroll.widgets
        data.features = data.features if enroll.features is None else list(dict.fromkeys(enroll.features))
        data.evening_at = enroll.evening_at or data.evening_at

    @action()
    def take_preferences(self, prefer: events.Prefer) -> None:
        data = self.data
        data.unwanted = data.unwanted if prefer.without is None else list(dict.fromkeys(prefer.without))
        data.evening_at = prefer.evening_at or data.evening_at

    @action(rule="O1", timers=OPENINGS)
    def set_timers(self) -> None:
        """Set each timer by the subject's clock."""
        self._set_follow_up(self.now)
        self._set_review(self.now, retry=self.is_today(self.timer_due(events.Sunday)))
        self._set_evening(self.now)
        # Someone who has never written has been silent since they were enrolled.
        first = self.timer_due(events.Heartbeat) or self.now + self.policy.heartbeat_silence
        self._set_heartbeat(self.now if self.profile.wrote_at else first)

    @action(rule="O1", timers=[events.Heartbeat])
    def restart_silence(self) -> None:
        """Count the silence from now."""
        self._set_heartbeat(self.now)

    @action(rule="O2")
    def keep_clue(self, clue: events.Clue) -> None:
        """Keep a clue for {clue_window}."""
        at = self.now
        if clue.when is not None:
            at = self._clamped_moment(clue.when, time.max) + timedelta.resolution
        elif clue.day is not None and clue.day < self.today:
            at = self._clamped_moment(clue.day, self.policy.morning_at)
        kept = KeptClue(
            clue.kind, one_line(clue.text), at, dated=bool(clue.when), painful=clue.painful, noted=clue.noted
        )
        self.data.keep(kept, self._stale_before())

    @action(rule="O4", timers=[events.FollowUpDue])
    def promise(self, follow_up: events.FollowUp) -> None:
        """Schedule it. The same topic again moves it."""
        new = KeptFollowUp(one_line(follow_up.topic), max(follow_up.due, self.now))
        others = [each for each in self.data.follow_ups if each.topic != new.topic]
        self.data.follow_ups = sorted([*others, new], key=lambda each: each.due)
        self._set_follow_up(self.now)

    @action(rule="O4", timers=[events.FollowUpDue])
    def drop_promise(self, drop: events.DropFollowUp) -> None:
        """Drop it, and ask nothing about it."""
        for each in self.data.promises_about(drop.topic):
            self.data.follow_ups.remove(each)
            self.data.keep(KeptClue("event", each.topic, self.now, used=True), self._stale_before())
        self._set_follow_up(self.now)

    # The openings

    @action("say:follow_up", rule="O4", timers=[events.FollowUpDue])
    def keep_promise(self) -> None:
        self.say("follow_up", topic=self.data.follow_ups.pop(0).topic)
        self.mark("opening")
        self._set_follow_up(self.now)

    @action("tell:weekly_review.due", rule="O5", timers=[events.Sunday])
    def start_review(self) -> None:
        self.tell("weekly_review", Due())
        self._set_review(self.now)

    @action("tell:checkin.prompt", rule="O2", timers=[events.Heartbeat])
    def open_with_clue(self) -> None:
        """Open a check-in with the best clue, or else a plain question."""
        # What was said before a crisis may be what it was about, and is not brought back in passing.
        crisis, stale = self.profile.marks.get("crisis"), self._stale_before()
        clue = self._best_clue(max(stale, crisis + timedelta.resolution) if crisis else stale)
        self.tell("checkin", clue.prompt(self.profile) if clue else Prompt("plain"))
        if clue:
            self.data.use(clue, self.now, stale)
        self.data.heartbeat_at = self.data.asked_at = self.now
        self._set_heartbeat(self.now)

    @action(rule="O3", timers=[events.Evening])
    def schedule_next_evening(self) -> None:
        """Wait for the next evening."""
        self.data.asked_at = self.now
        self._set_evening(self.now)

    @action("tell:checkin.prompt", rule="O3")
    def open_evening(self) -> None:
        self.tell("checkin", Prompt())

    @action("say:reminder", "tell:negotiation.bring_up", rule="O3")
    def remind_and_bring_up(self) -> None:
        """A bare reminder, and then the oldest pending negotiation."""
        pending = {key: since for key, since in self.world.ask_each(queries.PENDING_SINCE).items() if since}
        self.say("reminder")
        self.tell("negotiation", BringUp(), min(pending, key=lambda case: pending[case]))
        self.mark("opening")

    # The pace, and the holds. What a hold does to the subject is in manners.

    @action(rule="O6")
    def count_unanswered(self) -> None:
        """Count it."""
        self.data.unanswered += 1

    @action(rule="O6")
    def reset_count(self) -> None:
        """Reset the count."""
        self.data.unanswered = 0

    @action("handoff:listen", "tell:hushed", "tell:interrupted", rule="G6")
    def hand_off_to_listen(self, event: Distress | Hushed) -> None:
        """Hand over to listening, unless the chart that heard of the distress has."""
        if isinstance(event, Distress):
            self.comfort_subject()

    @action("say:acknowledge", rule="G7", timers=[SilenceOver])
    def confirm_stop(self, stop: Stop) -> None:
        """Say for how long the agent will be quiet."""
        day = stop.set_end(self)
        if self.profile.crisis:
            return
        if day is None:
            self.say("acknowledge", "stopped")
        else:
            weekday, month = self.phrases("weekdays")[day.weekday()], self.phrases("months")[day.month - 1]
            self.say("acknowledge", "stopped_until", weekday=weekday, day=day.day, month=month)

    @action("say:acknowledge", rule="G7")
    def confirm_resume(self) -> None:
        if not self.profile.crisis:
            self.say("acknowledge", "resumed")

    def distress_ends(self) -> datetime:
        return self.profile.distress_until or self.now

    def recovery_ends(self) -> datetime:
        return self.profile.recovering_until or self.now

    # Queries and helpers

    def follow_ups_waiting(self) -> dict[str, datetime]:
        """Answer the query `FOLLOW_UPS`."""
        return {each.topic: each.due for each in self.data.follow_ups}

    def is_first_time(self) -> bool:
        return "opening" not in self.profile.marks

    def _best_clue(self, oldest: datetime) -> KeptClue | None:
        return self.data.best_clue(self.world.ask(queries.MENTIONS), oldest, self.now)

    def _clamped_moment(self, day: date, wall: time) -> datetime:
        """Return a moment on that day. Years 1 and 9999 lack one in some zones, so a far day counts as a nearer one."""
        first, last = self.day_of(self._stale_before()) - timedelta(days=2), self.today + timedelta(days=3650)
        return on_day(min(max(day, first), last), wall, self.zone)
