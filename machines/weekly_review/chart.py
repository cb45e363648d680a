"""The weekly review chart: states, transitions, guards, actions."""

from pathlib import Path

from turnchart.machines.companion import memory_sections
from turnchart.machines.companion.preferences import OptIn, OptOut
from turnchart.machines.companion.queries import CHECKIN_ACTIVE_AT, Mention
from turnchart.machines.core.callbacks import Refusal, action, guard
from turnchart.machines.core.shorthand import after, say
from turnchart.machines.core.states import Compound, Parallel, State, stay
from turnchart.machines.core.times import months_later, on_day
from turnchart.machines.core.wording import one_line, short_list
from turnchart.machines.manners.signals import Crisis, Interrupted
from turnchart.machines.weekly_review import events
from turnchart.machines.weekly_review.data import Piece, from_version_1
from turnchart.machines.weekly_review.findings import days, findings, lowest_day
from turnchart.machines.weekly_review.week import Week

# G3 comes last, so that a refusal citing it means that nothing else stands in the way (O5).
MAY_SPEAK = [
    *("no_crisis", "review_evening", "daytime", "first_this_week", "cadence_allows", "need_not_yield"),
    *("enough_material", "something_to_say", "nothing_holds", "may_take_floor"),
]
STOP = say("acknowledge", "stopped", rule="W10")
LISTEN = ["forget_brief_form", "comfort_subject"]


class WeeklyReview(Week):
    """A look back at the week in four steps: overview, reflection, offer, anchor."""

    machine = "weekly_review"
    version = 2
    migrations = {1: from_version_1}
    wording = rules = Path(__file__).parent
    conversation = ("talking",)
    accepts = (
        *(events.Due, events.Request, events.Reply, events.Choose, events.Distress, events.Dislike, events.Unmute),
        *(events.Material, events.CheckedIn, events.MemoryRead, events.Recovered, events.Slowed, events.Welcomed),
        *(OptOut, OptIn, Crisis, Interrupted),
    )
    refusals = {
        ("talking", "due"): Refusal("W1", "a review is already under way"),
        ("talking", "request"): Refusal("G3", "a review is already under way"),
    }
    gives_way_to = {
        "reflect.trigger_twice": "reflect.trigger",
        "reflect.emotion_good": "reflect.emotion",
        "close.just_look_good": "close.just_look",
    }

    class review(Parallel):
        class steps(Compound):
            idle = State(initial=True)
            choosing = State("full or brief?")
            overview = State("step 1", enter="show_week")

            class talking(Compound, brief="You are looking back on their week. Draw no conclusion for them."):
                reflecting = State("step 2", initial=True, enter="reflect")
                offering = State("step 3", enter="offer")

            anchoring = State("step 4")

            due = idle.to(choosing, cond=MAY_SPEAK, on=["mark_week_reviewed", "open_review"])
            choosing.to(idle, cond="history_missing", on=say("plain_question", rule="W9"))
            choosing.to(idle, cond="only_checkins", on="sum_up_lightly")
            choosing.to(overview, on="mention_slowing")
            request = idle.to(overview, cond=["no_crisis", "may_take_floor"], on=["open_review", "welcome"])
            overview.to(talking.reflecting)
            reply = talking.reflecting.to(talking.offering)
            choose = (
                talking.to(anchoring, cond="wants_to_talk", on=["talk", "welcome"])
                | talking.to(anchoring, cond="refused_too_often", on=["close", "count_refusal", "slow_down"])
                | talking.to(anchoring, on=["close", "count_refusal"])
                | stay(idle, cond=["just_declined", "no_crisis", "wants_to_talk"], on=["talk", "welcome"])
            )
            no_reply = after(
                "review_reply",
                talking.to(anchoring, cond="wrote_back")
                | talking.to(anchoring, cond="refused_too_often", on=["count_refusal", "slow_down_in_silence"])
                | talking.to(anchoring, on="count_refusal"),
                rule="W4",
                restart=True,
            )
            anchoring.to(idle, on="anchor")

            distress = talking.to(idle, on=LISTEN) | stay(idle, cond="just_spoke_briefly", on=LISTEN)
            dislike = talking.to(idle)
            interrupted = talking.to(idle)
            crisis = talking.to(idle, on="hold_subject") | stay(idle, on="hold_subject")

        class cadence(Compound):
            weekly = State(initial=True)
            biweekly = State()
            off = State()

            slowed = weekly.to(biweekly)
            welcomed = weekly.from_(biweekly, off)
            recovered = biweekly.to(weekly, on="forget_refusals") | stay(weekly, on="forget_refusals")
            dislike = off.from_(weekly, biweekly, on=STOP) | stay(off, on=STOP)
            unmute = weekly.from_(biweekly, off, on=[say("acknowledge", "resumed", rule="W8"), "forget_refusals"])
            opt_out = off.from_(weekly, biweekly)
            opt_in = off.to(weekly, on="forget_refusals")

    material = stay(review, on="keep_material")
    checked_in = stay(review, on="keep_checkin")
    memory_read = stay(review, on="keep_memory_state")

    # Guards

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
        rested = self.data.due_week is None or (self._week_start() - self.data.due_week).days >= 14
        return self.is_in("weekly") or (self.is_in("biweekly") and rested)

    @guard(
        "it need not yield to a recall or a negotiation",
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
        return due.history_failed or self.data.memory_failed or self._only_checkins() or self._finding().kind != "none"

    @guard(
        "nothing under way but a check-in idle for {checkin_idle}",
        rule="G3",
        otherwise="another conversation is under way",
    )
    def may_take_floor(self) -> bool:
        return all(
            other.machine == "checkin" and self.elapsed(self.world.ask(CHECKIN_ACTIVE_AT), self.policy.checkin_idle)
            for other in self.world.talking()
        )

    @guard("history failed", rule="W9")
    def history_missing(self, due: events.Due) -> bool:
        return due.history_failed or self.data.memory_failed

    @guard("only this week's check-ins", rule="W9")
    def only_checkins(self) -> bool:
        return self._only_checkins()

    @guard("they chose to talk", rule="W4", otherwise="the review has ended")
    def wants_to_talk(self, choose: events.Choose) -> bool:
        return choose.option == "talk"

    @guard("they declined under {correction_window} ago", rule="W4", otherwise="no review is under way")
    def just_declined(self) -> bool:
        declined_at = self.data.declined_at
        return not self.elapsed(declined_at, self.policy.correction_window) and self.profile.wrote_at != declined_at

    @guard("the user wrote something, so it is no refusal", rule="W7")
    def wrote_back(self) -> bool:
        return not self.elapsed(self.profile.wrote_at, self.policy.review_reply)

    @guard("refusal {refusals_to_slow} in a row", rule="W7")
    def refused_too_often(self) -> bool:
        return self.is_in("weekly") and self.data.refusals + 1 >= self.policy.refusals_to_slow

    @guard("just after a brief form", rule="W10", otherwise="no review is under way")
    def just_spoke_briefly(self) -> bool:
        return self.data.brief and not self.elapsed(self.data.opened_at, self.policy.review_reply)

    # The four steps

    @action(rule="W1")
    def mark_week_reviewed(self) -> None:
        """Use up this week's review, and today's proactive opening."""
        self.data.due_week = self._week_start()
        self.mark("opening")

    @action("tell:interrupted", rule="G3")
    def open_review(self) -> None:
        """End an idle check-in."""
        self.data.opened_at, self.data.brief = self.now, True
        self.take_floor()

    @action("say:light_summary", rule="W9")
    def sum_up_lightly(self) -> None:
        self.say("light_summary", days=self._day_lines())

    @action("say:overview", rule="W3")
    def show_week(self) -> None:
        """A line for each recorded day, and the lowest day."""
        week = days(self._week(), self.policy)
        if lowest := lowest_day(week):
            self.say("overview", "lowest", days=self._day_lines(), lowest=self.phrases("weekdays")[lowest.weekday()])
        else:
            self.say("overview", "text" if week else "empty", days=self._day_lines())

    @action("say:reflect", rule="W3")
    def reflect(self) -> None:
        """Raise the first finding (W2), and growth only once a week (W6)."""
        data, finding, tone = self.data, self._finding(), self._tone_of(self._week())
        finding.since = self._week_start()
        if data.finding and data.finding.since != finding.since:
            data.previous_finding = data.finding
        data.finding, data.brief = finding, False
        if finding.kind == "growth":
            data.growth_week = finding.since
        # Counting how often a loss came up, or calling a bad week steady, would hurt.
        special = tone if tone == "heavy" else f"{finding.kind}_{'twice' if finding.count == 2 else tone}"
        variant = self.fitting("reflect", finding.kind, special)
        self.say("reflect", variant, finding=finding.kind, name=finding.name, count=finding.count)

    @action("say:offer", rule="W4")
    def offer(self) -> None:
        self.say("offer", "picker" if self.profile.widgets else "text", options=True)

    @action("handoff:listen", rule="W4")
    def talk(self) -> None:
        """Hand over with the week's themes, as a lead for see-pattern."""
        self.hand_off("listen", short_list([each.name for each in findings(self._reviewed(), self.policy)]))

    @action("say:close", rule="W4")
    def close(self, choose: events.Choose) -> None:
        self.data.declined_at, tone = self.now, self._tone_of(self._reviewed()).replace("heavy", "hard")
        self.say("close", self.fitting("close", choose.option, f"{choose.option}_{tone}"))

    @action("remember", rule="W5")
    def anchor(self) -> None:
        """One line at most: for growth, else important material, else the same finding as last time."""
        data = self.data
        fresh = [piece for piece in self._reviewed() if not piece.remembered]
        now, before = data.finding, data.previous_finding
        if piece := next((each for each in reversed(fresh) if each.growth), None):
            self.remember(memory_sections.BELIEFS, self.phrase("memory.dated", day=piece.day, text=piece.growth))
        elif piece := next((each for each in reversed(fresh) if each.important), None):
            text = piece.text or ", ".join(piece.people + piece.triggers + piece.emotions) or self.phrase("memory.day")
            self.remember(memory_sections.MILESTONES, self.phrase("memory.dated", day=piece.day, text=text))
        elif now and before and now.kind != "none" and (now.kind, now.identity) == (before.kind, before.identity):
            self.remember(memory_sections.PATTERNS, self.phrase("memory.repeated", day=self.today, name=now.name))
            data.previous_finding = None
        if piece:
            piece.remembered = True

    @action(rule="W10")
    def forget_brief_form(self) -> None:
        self.data.brief = False

    # How often

    @action(rule="W7", timers=[events.Recovered])
    def count_refusal(self) -> None:
        """Count a refusal."""
        self.data.refusals = min(self.data.refusals + 1, self.policy.refusals_to_slow)
        self.start_timer(events.Recovered, months_later(self.now, self.policy.recovery_months, self.zone))

    @action("say:slow_down", rule="W7")
    def slow_down(self) -> None:
        self.say("slow_down")
        self.raise_("slowed")

    @action(rule="W7")
    def slow_down_in_silence(self) -> None:
        """Slow down now, and say so when the next review opens."""
        self.data.slow_down_owed = True
        self.raise_("slowed")

    @action("say:slow_down", rule="W7")
    def mention_slowing(self) -> None:
        """Only if the cadence slowed after a silence, and has not been mentioned."""
        if self.data.slow_down_owed:
            self.data.slow_down_owed = False
            self.say("slow_down", "later")

    @action(rule="W8")
    def welcome(self) -> None:
        """Reset the count and the cadence."""
        self.forget_refusals()
        self.raise_("welcomed")

    @action(rule="W8")
    def forget_refusals(self) -> None:
        """Reset the count."""
        self.data.refusals, self.data.slow_down_owed, self.data.declined_at = 0, False, None
        self.cancel_timer(events.Recovered)

    # Material

    @action(rule="W1")
    def keep_material(self, material: events.Material) -> None:
        """Keep a piece of material."""
        piece = Piece(
            self.data.pieces_seen + 1,
            material.kind,
            self.now,
            self.today,
            emotions=[one_line(word, 60) for word in material.emotions[:20]],
            growth=one_line(material.growth),
        )
        piece.describe(material)
        self.data.add(piece, self.policy.clue_window)

    @action(rule="C9")
    def keep_checkin(self, told: events.CheckedIn) -> None:
        """Keep one piece for the day that the check-in opened."""
        data, at = self.data, told.opened_at
        # The message that opened the check-in may have left material of its own, which came first.
        piece = next((each for each in reversed(data.material) if told.replaces and each.at == at), None)
        if piece is None:
            data.add(piece := Piece(data.pieces_seen + 1, "snippet", at, self.day_of(at)), self.policy.clue_window)
        if told.word:
            piece.kind, piece.emotions, piece.valence = "checkin", short_list([told.word]), told.valence
        if told.text:
            piece.describe(told)
            # The check-in has remembered an important share itself (C8).
            piece.remembered = told.important

    @action(rule="W9")
    def keep_memory_state(self, memory: events.MemoryRead) -> None:
        """Note whether MEMORY.md holds history."""
        self.data.memory_has_history, self.data.memory_failed = memory.history, memory.failed

    def mentions(self) -> list[Mention]:
        """Answer the query `MENTIONS`."""
        return [mention for piece in self.data.material if (mention := piece.mention())]
