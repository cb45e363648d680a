"""The weekly review's actions."""

from turnchart.machines.companion import memory_sections
from turnchart.machines.core.callbacks import action
from turnchart.machines.core.times import months_later
from turnchart.machines.core.wording import one_line, short_list
from turnchart.machines.weekly_review import events
from turnchart.machines.weekly_review.data import Piece
from turnchart.machines.weekly_review.findings import days, findings, lowest_day, mood_of
from turnchart.machines.weekly_review.week import Week


class Actions(Week):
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
