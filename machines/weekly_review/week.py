"""The week that a review looks back on: its material, its finding, and how it is put into words."""

from datetime import date

from turnchart.machines.companion.base import CompanionChart
from turnchart.machines.core.wording import one_line
from turnchart.machines.weekly_review.data import Finding, Piece, ReviewData
from turnchart.machines.weekly_review.findings import days, findings, mood_of


class Week(CompanionChart[ReviewData]):
    """The part of the review chart that reads the week's material."""

    def is_first_time(self) -> bool:
        return (self.data.first_day or self.today) >= self._week_start()

    def _week_start(self) -> date:
        return self.policy.week_of(self.today)

    def _week(self) -> list[Piece]:
        return self.data.material_since(self._week_start())

    def _reviewed(self) -> list[Piece]:
        """Return the material of the latest review, which may end in the next week."""
        return self.data.material_since(self.policy.week_of(self.day_of(self.data.opened_at or self.now)))

    def _finding(self) -> Finding:
        growth_said = self.data.growth_week == self._week_start()
        found = (each for each in findings(self._week(), self.policy) if not (growth_said and each.kind == "growth"))
        return next(found, Finding())

    def _only_checkins(self) -> bool:
        week, newcomer = self._week(), self.is_first_time() and not self.data.memory_has_history
        return newcomer and len(week) >= self.policy.light_checkins and all(each.kind == "checkin" for each in week)

    def _tone_of(self, week: list[Piece]) -> str:
        """Return "heavy" for a week with something painful in it, and otherwise "good", "hard" or "mixed"."""
        heavy = any(piece.is_painful() or self._was_a_bad_day(piece.day) for piece in week)
        return "heavy" if heavy else mood_of(days(week, self.policy))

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
