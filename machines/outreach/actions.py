"""Outreach's actions."""

from datetime import date, datetime, time, timedelta

from turnchart.machines.checkin.events import Prompt
from turnchart.machines.companion import queries
from turnchart.machines.core.callbacks import action
from turnchart.machines.core.setting_kinds import language_tag
from turnchart.machines.core.times import on_day
from turnchart.machines.core.wording import one_line
from turnchart.machines.negotiation.events import BringUp
from turnchart.machines.outreach import events
from turnchart.machines.outreach.data import Lead, Promise
from turnchart.machines.outreach.openers import opener_for
from turnchart.machines.outreach.timers import Timers
from turnchart.machines.weekly_review.events import Due

FURTHEST = timedelta(days=3650)


class Actions(Timers):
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
        self._set_evening()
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
        if clue.when is not None:
            at = self._within_reach(min(clue.when, self.today + FURTHEST) + timedelta(days=1), time.min)
        elif clue.day is not None and clue.day < self.today:
            at = self._within_reach(clue.day, self.policy.morning_at)
        lead = Lead(clue.kind, one_line(clue.text), at, dated=bool(clue.when), painful=clue.painful, noted=clue.noted)
        self.data.keep(lead, self._oldest())

    @action(rule="O4", timers=[events.FollowUpDue])
    def promise(self, follow_up: events.FollowUp) -> None:
        """Schedule it. The same topic again moves it."""
        new = Promise(one_line(follow_up.topic), max(follow_up.due, self.now))
        others = [each for each in self.data.follow_ups if each.topic != new.topic]
        self.data.follow_ups = sorted([*others, new], key=lambda each: each.due)
        self._set_follow_up()

    @action(rule="O4", timers=[events.FollowUpDue])
    def drop_promise(self, drop: events.DropFollowUp) -> None:
        """Drop it, and ask nothing about it."""
        dropped = self.data.promises_about(drop.topic)
        self.data.follow_ups = [each for each in self.data.follow_ups if each not in dropped]
        for each in dropped:
            self.data.keep(Lead("event", each.topic, self.now, used=True), self._oldest())
        self._set_follow_up()

    @action("say:follow_up", rule="O4", timers=[events.FollowUpDue])
    def keep_promise(self) -> None:
        self.say_varied("follow_up", "text", first=self._never_spoke(), topic=self.data.follow_ups.pop(0).topic)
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
        self.tell("checkin", opener_for(lead, self.profile))
        if lead:
            data.use(lead, self.now, self._oldest())
        data.heartbeat_at = data.asked_at = self.now
        self._set_heartbeat()

    @action("tell:checkin.prompt", rule="O3", timers=[events.Evening])
    def open_evening(self) -> None:
        self.tell("checkin", Prompt())
        self._evening_is_spent()

    @action("say:reminder", "tell:negotiation.bring_up", rule="O3", timers=[events.Evening])
    def remind_and_bring_up(self) -> None:
        """A bare reminder, and then the oldest pending negotiation."""
        pending = {key: since for key, since in self.world.ask_each(queries.PENDING_SINCE).items() if since}
        self.say_varied("reminder", "text", first=self._never_spoke())
        self.tell("negotiation", BringUp(), min(pending, key=lambda case: pending[case]))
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

    # The next chance of a missed opening

    @action(rule="O4", timers=[events.FollowUpDue])
    def follow_up_soon(self) -> None:
        """Try again in {retry_every}."""
        self._put_off_follow_up(self.now + self.policy.retry_every)

    @action(rule="O4", timers=[events.FollowUpDue])
    def follow_up_next_morning(self) -> None:
        """Try again at {morning_at}."""
        self._put_off_follow_up(self._schedule().next_morning())

    @action(rule="O5", timers=[events.Sunday])
    def review_soon(self) -> None:
        """Try again within {retry_every}."""
        self._set(events.Sunday, self._schedule().review_retry() or self.now)

    @action(rule="O5", timers=[events.Sunday])
    def review_next_week(self, missed: events.Missed) -> None:
        """Wait for next week."""
        self._set(events.Sunday, self._schedule().review(missed.due))

    @action(rule="O4", timers=[events.Heartbeat])
    def heartbeat_after_review(self) -> None:
        """Wait for the review."""
        self._set_heartbeat(self.timer_due(events.Sunday))

    @action(rule="O1", timers=[events.Heartbeat])
    def heartbeat_soon(self) -> None:
        """Try again in {retry_every}."""
        # Last night's unanswered check-in outlasts the morning's heartbeat, and would put it off for ever.
        self._set_heartbeat(self.now + self.policy.retry_every)

    @action(rule="O1", timers=[events.Heartbeat])
    def heartbeat_next_morning(self) -> None:
        """Try again at {morning_at}."""
        self._set_heartbeat(self._schedule().next_morning())

    @action(rule="O3", timers=[events.Evening])
    def next_evening(self, missed: events.Missed) -> None:
        """Wait for the next evening."""
        self._set_evening(missed.due)

    # Holds. What they do to the subject is in manners.

    @action(rule="G6", timers=[events.HoldOver])
    def time_distress(self) -> None:
        """Wait {distress_hold}."""
        self.start_timer(events.HoldOver, self.profile.distress_until or self.now)

    @action(rule="G2", timers=[events.HoldOver])
    def time_recovery(self) -> None:
        """Wait until {after_crisis} after the crisis."""
        self.start_timer(events.HoldOver, self.profile.recovering_until or self.now)

    @action("say:acknowledge", rule="G7")
    def confirm_stop(self) -> None:
        if not self.profile.crisis:
            self.say("acknowledge", "stopped")

    @action("say:acknowledge", rule="G7")
    def confirm_resume(self) -> None:
        if not self.profile.crisis:
            self.say("acknowledge", "resumed")

    def _never_spoke(self) -> bool:
        return "opening" not in self.profile.marks

    def _within_reach(self, day: date, wall: time) -> datetime:
        """Year 1 has no moment in every zone, and all that is too old is alike."""
        return on_day(max(day, self.day_of(self._oldest()) - timedelta(days=1)), wall, self.zone)

    def _put_off_follow_up(self, until: datetime) -> None:
        self.data.follow_ups = [each for each in self.data.follow_ups if each.due >= self._oldest()]
        self._set_follow_up(until)

    def _evening_is_spent(self) -> None:
        self.data.asked_at = self.now
        self._set_evening()
