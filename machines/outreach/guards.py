"""Outreach's guards."""

from datetime import timedelta
from typing import Any

from turnchart.machines.checkin.events import Prompt
from turnchart.machines.companion import queries
from turnchart.machines.core.callbacks import Refusal, guard
from turnchart.machines.errors import unknown
from turnchart.machines.outreach import events
from turnchart.machines.outreach.data import MOST_FOLLOW_UPS
from turnchart.machines.outreach.timers import Timers
from turnchart.machines.weekly_review.events import Due

CLOCK_SLACK = timedelta(minutes=1)
"""A host that means "now" has read its clock a moment before ours."""


class Guards(Timers):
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
        return self.world.refusal("weekly_review", Due()) or True

    @guard("the check-in would open", rule="C1")
    def checkin_would_open(self) -> bool | Refusal:
        return self.world.refusal("checkin", Prompt()) or True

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
        return any(self.world.ask_each(queries.PENDING_SINCE).values())

    @guard("{unanswered_limit} in a row", rule="O6")
    def too_many_unanswered(self) -> bool:
        return self.data.unanswered + 1 >= self.policy.unanswered_limit

    # Follow-ups

    @guard("not in the past", rule="O4")
    def not_past(self, follow_up: events.FollowUp) -> bool | Refusal:
        if self.now - follow_up.due < CLOCK_SLACK:
            return True
        return Refusal(
            "O4", f"`due` is in the past: it is now {self.now.astimezone(self.zone).isoformat('T', 'minutes')}"
        )

    @guard("a follow-up is waiting", rule="O4", otherwise="no follow-up is waiting")
    def has_follow_ups(self) -> bool:
        return bool(self.data.follow_ups)

    @guard("it names one", rule="O4")
    def was_promised(self, drop: events.DropFollowUp) -> bool | Refusal:
        topics = [each.topic for each in self.data.follow_ups]
        return bool(self.data.promises_about(drop.topic)) or Refusal("O4", unknown("topic", drop.topic, topics))

    # A missed opening

    @guard("only a conversation, or the user writing, was in the way", rule="O5")
    def briefly_busy(self, missed: events.Missed) -> bool:
        return missed.rule in ("G3", "G5") and self.now - missed.due <= self.policy.late_limit

    @guard("it met a conversation", rule="O1")
    def met_a_conversation(self, missed: events.Missed) -> bool:
        return missed.rule == "G3"

    @guard("the review lacks nothing else", rule="O5")
    def review_only_waits(self) -> bool:
        refusal = self.world.refusal("weekly_review", Due())
        return refusal is None or refusal.rule == "G3"

    @guard("time is left before quiet hours", rule="O5")
    def evening_has_time(self) -> bool:
        return self._schedule().review_retry() is not None

    @guard("the review is decided later today", rule="O4")
    def review_is_next(self, missed: events.Missed) -> bool:
        decision = self.timer_due(events.Sunday)
        return decision is not None and self.is_today(decision) and decision > missed.due and decision >= self.now

    # Holds

    @guard("a crisis has just ended", rule="G2", otherwise="there is no crisis to clear")
    def rests_after_crisis(self) -> bool:
        return self.profile.crisis and bool(self.policy.after_crisis)

    @guard("a crisis ended under {after_crisis} ago", rule="G2")
    def still_recovering(self) -> bool:
        return self.now < (self.profile.recovering_until or self.now)
