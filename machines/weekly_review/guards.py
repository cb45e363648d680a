"""The weekly review's guards."""

from turnchart.machines.companion.queries import CHECKIN_ACTIVE_AT
from turnchart.machines.core.callbacks import guard
from turnchart.machines.core.times import on_day
from turnchart.machines.weekly_review import events
from turnchart.machines.weekly_review.week import Week


class Guards(Week):
    @guard(
        "{review_day} from {review_at}", rule="W1", otherwise="a review is due only on {review_day} from {review_at}"
    )
    def review_evening(self) -> bool:
        start = on_day(self.today, self.policy.review_at, self.zone)
        return self.today.weekday() == self.policy.review_weekday and self.now >= start

    @guard("none yet this week", rule="W1", otherwise="this week has had its review")
    def first_this_week(self) -> bool:
        return self.data.due_week != self._week_start() and not self.is_today(self.data.opened_at)

    @guard("the cadence allows it", rule="W1", otherwise="reviews are off, or biweekly and last week had one")
    def cadence_allows(self) -> bool:
        last = self.data.due_week
        if self.is_in("biweekly"):
            return last is None or (self._week_start() - last).days >= 14
        return self.is_in("weekly")

    @guard(
        "need not yield",
        rule="W7",
        otherwise="after {refusals_to_yield} refusals the review yields to today's recall or negotiation",
    )
    def need_not_yield(self) -> bool:
        outranked = any(self.is_today(self.profile.marks.get(kind)) for kind in ("recall", "negotiation"))
        return not (outranked and self.data.refusals >= self.policy.refusals_to_yield)

    @guard(
        "{min_material}+ pieces of material",
        rule="W1",
        otherwise="the week has under {min_material} pieces of material",
    )
    def enough_material(self) -> bool:
        return len(self._week()) >= self.policy.min_material

    @guard("a finding, or a brief form", rule="W1", otherwise="the week has no finding, so there is no message")
    def something_to_say(self, due: events.Due) -> bool:
        return self._history_missing(due) or self._only_checkins() or self._finding().kind != "none"

    @guard(
        "nothing under way but a check-in idle for {checkin_idle}",
        rule="G3",
        otherwise="another conversation is under way",
    )
    def floor_is_ours(self) -> bool:
        return all(
            other.machine == "checkin" and self.elapsed(self.world.ask(CHECKIN_ACTIVE_AT), self.policy.checkin_idle)
            for other in self.world.talking()
        )

    @guard("history failed", rule="W9")
    def history_missing(self, due: events.Due) -> bool:
        return self._history_missing(due)

    @guard("only this week's check-ins", rule="W9")
    def only_checkins(self) -> bool:
        return self._only_checkins()

    @guard("talk", rule="W4")
    def wants_to_talk(self, choose: events.Choose) -> bool:
        return choose.option == "talk"

    @guard("refusal {refusals_to_slow} in a row", rule="W7")
    def refused_too_often(self) -> bool:
        return self.is_in("weekly") and self.data.refusals + 1 >= self.policy.refusals_to_slow

    @guard("just after a brief form", rule="W10", otherwise="no review is under way")
    def just_spoke_briefly(self) -> bool:
        return self.data.brief and not self.elapsed(self.data.opened_at, self.policy.review_reply)
