"""The chart that wakes the worker for a subject's notes. The schedules themselves are in the workspace."""

from datetime import datetime, timedelta
from pathlib import Path

import attrs
from statemachine import State

from turnchart.machines.companion.base import CompanionChart
from turnchart.machines.core.callbacks import action
from turnchart.machines.core.effects import Effect, effect
from turnchart.machines.core.events import about, host_event, timer_event
from turnchart.machines.core.states import stay


@host_event("plan_round", rule="M10")
class PlanRound:
    """The archive has had its round: its files were brought up to date, and its due schedules ran."""

    began_at: datetime = about("When it began. Schedules' times up to then are dealt with.")
    next_at: datetime | None = about("When the next round is. Left out, there is none.", default=None)
    planned_from: str = about("A digest of what that time was worked out from.", default="")


@timer_event("round_due", rule="M10", can_wait=True)
class RoundDue:
    """A schedule's time has come, or a new day."""


@host_event("tally", rule="M10")
class Tally:
    """A schedule has offered one of the archive's notes."""

    schedule: str = about("The schedule's id.")
    note: str = about("The name of the note's file.")


@effect("archive_round", queue="upkeep")
class ArchiveRound(Effect):
    """Bring the archive's files up to date, and run the schedules whose time has come."""


@attrs.frozen
class PastOffer:
    at: datetime
    schedule: str
    note: str
    """Its file's name."""


@attrs.define
class RecallScheduleData:
    offers: list[PastOffer] = attrs.Factory(list)
    """Those of the last two days, and each schedule's latest: all that daily limits and cooldowns count."""
    last_round: datetime | None = None
    planned_from: str = ""
    """A digest of the files and the zone that the next round's time was worked out from."""


class RecallSchedule(CompanionChart[RecallScheduleData]):
    """Wakes the worker for each schedule of notes and each new day, and counts the offers."""

    machine = "recall_schedule"
    accepts = (PlanRound, RoundDue, Tally)
    rules = Path(__file__).parents[1]
    version = 2
    # Version 1 was an instance of the note chart, inside a state of its own.
    migrations = {1: lambda snapshot: snapshot["states"].remove("archive")}

    waiting = State(initial=True)
    due = State()

    round_due = waiting.to(due, on="ask_for_round")
    plan_round = due.to(waiting, on="set_next_round") | stay(waiting, on="set_next_round")
    tally = stay(waiting, due, on="count_offer")

    @action("archive_round", rule="M10")
    def ask_for_round(self) -> None:
        """The round reads files, so it waits in the outbox for a worker."""
        self.emit(ArchiveRound())

    @action(rule="M10", timers=[RoundDue])
    def set_next_round(self, event: PlanRound) -> None:
        """At the next schedule's time, or at midnight."""
        self.data.last_round, self.data.planned_from = event.began_at, event.planned_from
        self.cancel_timer(RoundDue)
        if event.next_at:
            self.start_timer(RoundDue, event.next_at)

    @action(rule="M10")
    def count_offer(self, event: Tally) -> None:
        """Count it towards the schedules' daily limits and cooldowns."""
        offers = [*self.data.offers, PastOffer(self.now, event.schedule, event.note)]
        latest = {each.schedule: each for each in offers}
        self.data.offers = [
            each for each in offers if each is latest[each.schedule] or not self.elapsed(each.at, timedelta(days=2))
        ]
