"""Which notes one schedule would offer now: the filters of schedule.json (M10)."""

from collections.abc import Callable
from datetime import date, datetime, tzinfo

import attrs

from turnchart.machines.companion.policy import Policy
from turnchart.machines.note import cadence
from turnchart.machines.note.data import LEVELS
from turnchart.runtime.notes import tracking
from turnchart.runtime.notes.archive import Archive, collecting_problems
from turnchart.store.archive.relevance.finder import Match
from turnchart.store.archive.timing.history import OfferHistory
from turnchart.store.archive.timing.schedules import Schedule


class Skipped(Exception):
    """Why a schedule offers nothing."""


@attrs.frozen
class Selector:
    """`preview` passes over the review date, importance, states, cooldowns and the need for relevance."""

    archive: Archive
    zone: tzinfo
    history: OfferHistory
    context: str
    preview: bool

    def check_time(self, schedule: Schedule) -> None:
        if not schedule.cron:
            raise Skipped("it has no cron or time, so it runs only by its id")
        slot = current_slot(schedule, self.archive.now, self.zone, self.archive.runtime.policy)
        if slot is None:
            raise Skipped(f"it is not its time ({schedule.cron}, {self.zone})")
        if self.history.since(slot, schedule.id):
            raise Skipped(f"it has run for {slot.astimezone(self.zone):%H:%M} already")

    def delivery_mode(self, schedule: Schedule) -> str:
        quiet = schedule.quiet_hours
        if quiet is None or not quiet.hold(self.archive.now, self.zone):
            return schedule.delivery_mode
        if quiet.delivery_mode is None:
            raise Skipped(f"it is in its quiet hours ({quiet})")
        return quiet.delivery_mode

    def check_limits(self, schedule: Schedule, others: OfferHistory) -> None:
        """`others` may leave out what this schedule has offered in this very run."""
        if self.preview:
            return
        if others.within(schedule.global_cooldown_hours, self.archive.now):
            raise Skipped(f"a note was offered in the last {schedule.global_cooldown_hours:g} hours")
        if self.history.fills_the_day(schedule.max_total_per_day, self.archive.now, self.zone):
            raise Skipped(f"max_total_per_day ({schedule.max_total_per_day}) has been reached")

    def choose(self, schedule: Schedule) -> list[Match]:
        self.check_limits(schedule, self.history)
        if schedule.context_required and not self.context.strip() and not self.preview:
            raise Skipped("it needs a context, and none was given")
        matches = self._ranked()
        for key, passes in self._filters(schedule).items():
            if matches and not (matches := list(filter(passes, matches))):
                raise Skipped(f"no note is left after {key}")
        most = self.archive.runtime.policy.recall_most
        chosen: dict[str, Match] = {}
        for match in matches:
            key = schedule.dedupe_key(match.note)
            if key not in chosen and (self.preview or self._rested(schedule, match)):
                chosen[key] = match
                if len(chosen) == min(schedule.max_items or most, most):
                    break
        if not chosen:
            raise Skipped("every note that fits is in its cooldown" if matches else "there are no notes")
        return list(chosen.values())

    def _ranked(self) -> list[Match]:
        given = bool(self.context.strip())
        finder = self.archive.finder(by_meaning=given)
        related = {match.note.name: match for match in finder.related(self.context)} if given else {}
        matches = (related.get(note.name) or finder.unprompted(note) for note in finder.cache.notes())
        return sorted(matches, key=lambda match: -match.priority.total)

    def _filters(self, schedule: Schedule) -> dict[str, Callable[[Match], bool]]:
        today, levels = (
            self.archive.now.astimezone(self.zone).date(),
            LEVELS[: LEVELS.index(schedule.min_importance) + 1],
        )
        filters: dict[str, Callable[[Match], bool]] = {}
        if not self.preview:
            filters["allowed_states"] = lambda match: match.note.record.state in schedule.allowed_states
            filters["min_importance"] = lambda match: match.note.record.importance in levels
            if schedule.require_due:
                filters["require_due"] = lambda match: (cadence.review_day(match.note.record) or date.max) <= today
            if schedule.require_relevance:
                filters["min_relevance"] = lambda m: (
                    m.evidence.enough and m.priority.relevance >= schedule.min_relevance
                )
        return filters | {"min_priority": lambda match: match.priority.total >= schedule.min_priority}

    def _rested(self, schedule: Schedule, match: Match) -> bool:
        now, name = self.archive.now, match.note.name
        if not self.history.within(schedule.cooldown_hours, now, note=name):
            with collecting_problems(self.archive, name):
                data = tracking.charted(self.archive, name)
                return data is None or cadence.rested(data, schedule.cooldown_hours, now)
        return False


def current_slot(schedule: Schedule, now: datetime, zone: tzinfo, policy: Policy) -> datetime | None:
    """The moment that it would be running for, unless that is too long ago (G5)."""
    slot = schedule.last_slot(now, zone)
    return slot if slot and now - slot <= policy.late_limit else None
