"""The weekly review chart: states, transitions, guards, actions."""

from datetime import date
from pathlib import Path
from typing import Any

from statemachine import State

from turnchart.machines.companion import memory_sections
from turnchart.machines.companion.base import CompanionChart
from turnchart.machines.companion.queries import CHECKIN_ACTIVE_AT, Mention
from turnchart.machines.companion.weekly_review import events
from turnchart.machines.companion.weekly_review.data import Finding, Piece, ReviewData
from turnchart.machines.companion.weekly_review.findings import days, findings, lowest_day, mood_of
from turnchart.machines.core.callbacks import Refusal, action, guard
from turnchart.machines.core.states import Compound, Parallel, numbered, stay
from turnchart.machines.core.times import months_later, on_day
from turnchart.machines.core.wording import one_line, short_list
from turnchart.machines.manners.signals import Crisis, Interrupted

# G3 comes last, so that a refusal citing it means that nothing else stands in the way (O5).
MAY_SPEAK = [
    *("no_crisis", "review_evening", "daytime", "first_this_week", "cadence_allows", "need_not_yield"),
    *("enough_material", "something_to_say", "nothing_holds", "floor_is_ours"),
]
LISTEN = ["let_it_go", "comfort_subject"]


class WeeklyReview(CompanionChart[ReviewData]):
    """A look back at the week in four steps: overview, reflection, offer, anchor."""

    machine = "weekly_review"
    wording = rules = Path(__file__).parent
    conversation = ("talking",)
    accepts = (
        *(
            events.Due,
            events.Request,
            events.Reply,
            events.Choose,
            events.Distress,
            events.Dislike,
            events.Unmute,
        ),
        *(
            events.Material,
            events.CheckedIn,
            events.MemoryRead,
            events.NoReply,
            events.Recovered,
            events.Slowed,
        ),
        *(events.Welcomed, Crisis, Interrupted),
    )
    refusals = {
        ("talking", "due"): Refusal("W1", "a review is already under way"),
        ("talking", "request"): Refusal("G3", "a review is already under way"),
    }

    class review(Parallel):
        class steps(Compound):
            idle = State(initial=True)
            choosing = State("full or brief?")
            overview = State("step 1", enter="show_week")

            class talking(Compound):
                reflecting = State("step 2", initial=True, enter="reflect")
                offering = State("step 3", enter="offer")

            anchoring = State("step 4")

            due = idle.to(choosing, cond=MAY_SPEAK, on="speak_first")
            choosing.to(idle, cond="history_missing", on="ask_plainly")
            numbered(2, choosing.to(idle, cond="only_checkins", on="sum_up_lightly"))
            choosing.to(overview, on="mention_slowing")
            request = idle.to(overview, cond=["no_crisis", "floor_is_ours"], on=["open_review", "welcome"])
            overview.to(talking.reflecting)
            reply = talking.reflecting.to(talking.offering)
            choose = (
                talking.to(anchoring, cond="wants_to_talk", on=["talk", "welcome"])
                | numbered(
                    2, talking.to(anchoring, cond="refused_too_often", on=["close", "count_refusal", "slow_down"])
                )
                | numbered(3, talking.to(anchoring, on=["close", "count_refusal"]))
            )
            no_reply = talking.to(
                anchoring, cond="refused_too_often", on=["count_refusal", "slow_down_in_silence"]
            ) | numbered(2, talking.to(anchoring, on="count_refusal"))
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
            dislike = off.from_(weekly, biweekly, on="stop") | stay(off, on="stop")
            unmute = weekly.from_(biweekly, off, on=["resume", "forget_refusals"])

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

    # Actions

    @action("tell:interrupted", rule="W1")
    def speak_first(self) -> None:
        """Use up this week's review, and today's proactive opening."""
        self.data.due_week = self._week_start()
        self.mark("opening")
        self.open_review()

    @action("tell:interrupted", rule="G3")
    def open_review(self) -> None:
        """End an idle check-in."""
        self.data.opened_at, self.data.brief = self.now, True
        self.take_floor()

    @action("say:plain_question", rule="W9")
    def ask_plainly(self) -> None:
        self.say("plain_question")

    @action("say:light_summary", rule="W9")
    def sum_up_lightly(self) -> None:
        self.say("light_summary", days=self._day_lines())

    @action("say:slow_down", rule="W7")
    def mention_slowing(self) -> None:
        """Only if the cadence slowed after a silence, and has not been mentioned."""
        if self.data.slow_down_owed:
            self.data.slow_down_owed = False
            self.say("slow_down", "later")

    @action("say:overview", rule="W3")
    def show_week(self) -> None:
        """A line for each recorded day, and the lowest day."""
        week = days(self._week(), self.policy)
        if lowest := lowest_day(week):
            self.say(
                "overview",
                "lowest",
                days=self._day_lines(),
                lowest=self.phrases("weekdays")[lowest.weekday()],
            )
        else:
            self.say("overview", "text" if week else "empty", days=self._day_lines())

    @action("say:reflect", rule="W3", timers=[events.NoReply])
    def reflect(self) -> None:
        """Raise the first finding (W2), and growth only once a week (W6)."""
        data, finding = self.data, self._finding()
        if data.week != self._week_start():
            data.previous_finding = data.finding
        data.week, data.finding, data.brief = self._week_start(), finding, False
        if finding.kind == "growth":
            data.growth_week = data.week
        variant = self.fitting("reflect", finding.kind, self._tone_of(finding))
        self._say("reflect", variant, finding=finding.kind, name=finding.name, count=finding.count)
        self.start_timer(events.NoReply, self.policy.review_reply)

    @action("say:offer", rule="W4", timers=[events.NoReply])
    def offer(self) -> None:
        self.say("offer", "picker" if self.profile.widgets else "text", options=True)
        self.start_timer(events.NoReply, self.policy.review_reply)

    @action("handoff:listen", rule="W4")
    def talk(self) -> None:
        """Hand over with the week's themes, as a lead for see-pattern."""
        self.hand_off("listen", short_list([each.name for each in findings(self._reviewed(), self.policy)]))

    @action(rule="W10")
    def let_it_go(self) -> None:
        self.data.brief = False

    @action("say:close", rule="W4")
    def close(self, choose: events.Choose) -> None:
        self._say(
            "close",
            self.fitting("close", choose.option, f"{choose.option}_{mood_of(days(self._reviewed(), self.policy))}"),
        )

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

    @action(rule="W8")
    def welcome(self) -> None:
        """Reset the count and the cadence."""
        self.forget_refusals()
        self.raise_("welcomed")

    @action(rule="W8")
    def forget_refusals(self) -> None:
        """Reset the count."""
        self.data.refusals, self.data.slow_down_owed = 0, False
        self.cancel_timer(events.Recovered)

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

    @action("say:acknowledge", rule="W10")
    def stop(self) -> None:
        self.say("acknowledge", "stopped")

    @action("say:acknowledge", rule="W8")
    def resume(self) -> None:
        self.say("acknowledge", "resumed")

    @action(rule="W1")
    def keep_material(self, material: events.Material) -> None:
        """Keep a piece of material."""
        piece = Piece(self.data.pieces_seen + 1, material.kind, self.now, self.today, one_line(material.text))
        piece.emotions = [one_line(word, 60) for word in material.emotions[:20]]
        piece.people, piece.triggers = short_list(material.people), short_list(material.triggers)
        piece.growth, piece.important = one_line(material.growth), material.important
        self.data.add(piece, self.policy.clue_window)

    @action(rule="C9")
    def keep_checkin(self, told: events.CheckedIn) -> None:
        """Keep one piece for the day that the check-in opened."""
        data, at = self.data, told.opened_at
        if told.mood_only:
            for shared in [each for each in data.material if each.at == at][-1:]:
                shared.kind, shared.emotions, shared.valence = "checkin", short_list([told.word or ""]), told.valence
            return
        piece = next((each for each in data.material if each.kind == "checkin" and each.at == at), None)
        if piece is None:
            piece = Piece(data.pieces_seen + 1, "checkin" if told.word else "snippet", at, self.day_of(at))
            data.add(piece, self.policy.clue_window)
        piece.emotions, piece.valence = short_list([told.word or ""]), told.valence
        piece.text, piece.people, piece.triggers = (
            one_line(told.text),
            short_list(told.people),
            short_list(told.triggers),
        )
        # The check-in has remembered an important share itself (C8).
        piece.important = piece.remembered = told.important

    @action(rule="W9")
    def keep_memory_state(self, memory: events.MemoryRead) -> None:
        """Note whether MEMORY.md holds history."""
        self.data.memory_has_history, self.data.memory_failed = memory.history, memory.failed

    # Queries

    def mentions(self) -> list[Mention]:
        return [mention for piece in self.data.material if (mention := piece.mention())]

    # Helpers

    def _week_start(self) -> date:
        return self.policy.week_of(self.today)

    def _week(self) -> list[Piece]:
        return self.data.since(self._week_start())

    def _reviewed(self) -> list[Piece]:
        """The material of the review under way, which may end in the next week."""
        return self.data.since(self.data.week or self._week_start())

    def _finding(self) -> Finding:
        growth_said = self.data.growth_week == self._week_start()
        found = (each for each in findings(self._week(), self.policy) if not (growth_said and each.kind == "growth"))
        return next(found, Finding())

    def _history_missing(self, due: events.Due) -> bool:
        return due.history_failed or self.data.memory_failed

    def _only_checkins(self) -> bool:
        data, week = self.data, self._week()
        history = data.memory_has_history or (data.first_day is not None and data.first_day < self._week_start())
        return not history and len(week) >= self.policy.light_checkins and all(p.kind == "checkin" for p in week)

    def _tone_of(self, finding: Finding) -> str:
        """Counting how often a loss came up, or calling a bad week steady, would hurt."""
        week = self._week()
        if any(piece.is_painful() or self._was_a_bad_day(piece.day) for piece in week):
            return "heavy"
        return f"{finding.kind}_{mood_of(days(week, self.policy))}"

    def _was_a_bad_day(self, day: date) -> bool:
        until = self.profile.distress_until
        moments = (self.profile.marks.get("crisis"), until and until - self.policy.distress_hold)
        return any(moment and self.day_of(moment) == day for moment in moments)

    def _day_lines(self) -> str:
        names, lines, week = self.phrases("weekdays"), [], self._week()
        for day in days(week, self.policy):
            words = one_line(day.words, 40)
            if self._was_a_bad_day(day.day) or not (day.words or day.face):
                words = self.phrase("day_without_words")
            elif any(piece.is_painful() for piece in week if piece.day == day.day):
                words = self.phrase("hard_day")
            lines.append(self.phrase("day_line", day=names[day.day.weekday()], face=day.face, words=words))
        return "\n".join(" ".join(line.split()) for line in lines)

    def _say(self, intent: str, variant: str, /, **details: Any) -> None:
        self.say_varied(intent, variant, first=(self.data.first_day or self.today) >= self._week_start(), **details)
