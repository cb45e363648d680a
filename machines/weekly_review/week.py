"""What the review's guards and actions share: the week's material, and how it is put into words."""

from datetime import date
from typing import Any

from turnchart.machines.companion.base import CompanionChart
from turnchart.machines.core.wording import one_line
from turnchart.machines.weekly_review import events
from turnchart.machines.weekly_review.data import Finding, Piece, ReviewData
from turnchart.machines.weekly_review.findings import days, findings, mood_of


class Week(CompanionChart[ReviewData]):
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
        return f"{finding.kind}_{'twice' if finding.count == 2 else mood_of(days(week, self.policy))}"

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
