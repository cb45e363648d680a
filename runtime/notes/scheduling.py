"""One run of the schedules: what they choose, under the bridge's policy, is offered and counted together (M10)."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import date, timedelta
from typing import Any

import attrs

from turnchart.machines.core import interpreter
from turnchart.machines.core.instance import Instance
from turnchart.machines.errors import InvalidSetting, unknown
from turnchart.machines.note import NoteData, Offer, Offered, cadence
from turnchart.machines.note.chart import question_parts
from turnchart.machines.note.data import LEVELS
from turnchart.machines.note.recall_schedule.chart import PastOffer, Tally
from turnchart.runtime.engine.result import Result
from turnchart.runtime.notes import tracking
from turnchart.runtime.notes.archive import LONE_SUBJECT, Archive, lone_owner, may_be_offered
from turnchart.runtime.notes.results import Outcome, Serializable
from turnchart.store.archive.bridge import Bridge, Delivery, DeliveryPolicy, read_offers, with_run
from turnchart.store.archive.layout import SCHEDULE
from turnchart.store.archive.relevance.finder import Match
from turnchart.store.archive.retrievals import OFFERED
from turnchart.store.archive.schedules import Schedule, ScheduleFile
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.textfile import TextFile

NO_BRIDGE = Bridge(delivery=Delivery("stdout"), deliveryPolicy=DeliveryPolicy(maxCandidates=0))
"""No limits beyond the schedules' own, and the caller delivers the offers."""


@attrs.frozen
class Recalled(Serializable):
    schedule: str
    delivery_mode: str
    text: str
    match: Match
    result: Result | None = None

    def to_dict(self) -> dict[str, Any]:
        return {
            "schedule": self.schedule,
            "delivery_mode": self.delivery_mode,
            "text": self.text,
        } | self.match.to_dict()


@attrs.frozen
class Skip(Serializable):
    schedule: str | None
    reason: str


@attrs.frozen
class ScheduleRun(Outcome):
    mode: str
    dry_run: bool
    offers: list[Recalled]
    skipped: list[Skip]


class Scheduler:
    """A preview passes over the review date, importance, states, cooldowns, daily limits and the need for relevance."""

    def __init__(self, archive: Archive, schedules: ScheduleFile, bridge: Bridge, context: str = "") -> None:
        self.archive, self.schedules, self.bridge, self.context = archive, schedules, bridge, context
        self._zone = schedules.timezone or archive.zone
        self._is_dry = bridge.dryRun or bridge.preview
        self._reaches_user = not self._is_dry and bridge.delivery.mode != "logOnly"
        self._has_state = bridge.delivery is not NO_BRIDGE.delivery
        self._past: set[PastOffer] = set()
        self._chosen: list[tuple[Schedule, Recalled, Offer | Offered]] = []
        self._skipped: list[Skip] = []

    def run(self, forced: str | None = None, *, only: Collection[str] | None = None) -> ScheduleRun:
        """Run the schedules whose time it is, or `only` those of them, or one that is `forced` whatever the time."""
        ids = [each.id for each in self.schedules.schedules]
        if forced is not None and forced not in ids:
            raise InvalidSetting(unknown("schedule", forced, ids))
        if self._reaches_user and not may_be_offered(self.archive.runtime, self.archive.subject):
            self._skipped.append(Skip(None, "the notes are those of someone who was forgotten"))
        elif self.schedules.enabled and self.bridge.enabled:
            named = [
                each for each in self.schedules.schedules if forced in (None, each.id) and each.id in (only or ids)
            ]
            self._choose(named, timed=forced is None and not self.bridge.preview)
        else:
            self._skipped.append(Skip(None, f"{'the bridge' if self.schedules.enabled else SCHEDULE} is disabled"))
        offers = self._deliver() if self._chosen and self._reaches_user else [each for _, each, _ in self._chosen]
        if offers:
            with self.archive.collecting_problems():
                self._update_state([self._as_past(each) for each in offers])
        skipped = list(dict.fromkeys(self._skipped))
        return ScheduleRun(
            self.bridge.delivery.mode, self._is_dry, offers, skipped, problems=self.archive.all_problems()
        )

    # Choosing

    def _choose(self, schedules: list[Schedule], *, timed: bool) -> None:
        """Go through the schedules' candidates, the bridge's favourites first and then by priority."""
        self._past = self._history()
        # A state file that cannot be written fails here, before anything is offered.
        self._update_state([])
        found = [(each, match) for each in schedules if self._may_run(each, timed) for match in self._candidates(each)]
        order = [*self.bridge.deliveryPolicy.preferScheduleIds]
        found.sort(key=lambda each: ([*order, each[0].id].index(each[0].id), -each[1].priority.total))
        for schedule, match in found:
            is_new = all(offer.match.note.name != match.note.name for _, offer, _ in self._chosen)
            if is_new and self._is_within_limits(schedule, match):
                self._put_to_chart(schedule, match, timed)

    def _passes(self, schedule: Schedule, objections: Mapping[str, object]) -> bool:
        """Say whether none of the objections holds. The first that does is the schedule's reason for skipping."""
        holding = [Skip(schedule.id, reason) for reason, holds in objections.items() if holds]
        self._skipped += holding[:1]
        return not holding

    def _may_run(self, schedule: Schedule, timed: bool) -> bool:
        now, quiet = self.archive.now, schedule.quiet_hours
        slot = schedule.current_time(now, self._zone, self.archive.runtime.policy)
        has_run = slot and any(each.at >= slot and each.schedule == schedule.id for each in self._past)
        lacks_context = schedule.context_required and not self.context.strip() and not self.bridge.preview
        objections = {
            "it is disabled": not schedule.enabled,
            "it has no cron or time, so it runs only by its id": timed and not schedule.every,
            f"it is not its time ({schedule.every}, {self._zone})": timed and not slot,
            f"it has run for {(slot or now).astimezone(self._zone):%H:%M} already": timed and has_run,
            f"it is in its quiet hours ({quiet})": quiet.hold(now, self._zone) and not quiet.delivery_mode,
            "it needs a context, and none was given": lacks_context,
        }
        return self._passes(schedule, objections)

    def _candidates(self, schedule: Schedule) -> list[Match]:
        """Return the notes that one schedule would offer, the best first."""
        finder = self.archive.finder(by_meaning=bool(self.context.strip()))
        related = {match.note.name: match for match in finder.related(self.context)}
        matches = [related.get(note.name) or finder.match(note) for note in finder.cache.notes()]
        objections: dict[str, object] = {"there are no notes": not matches}
        for key, passes in self._filters(schedule).items():
            matches = list(filter(passes, matches))
            objections[f"no note is left after {key}"] = not matches
        chosen: dict[str, Match] = {}
        for match in sorted(matches, key=lambda match: -match.priority.total):
            has_room = len(chosen) < min(schedule.max_items or len(matches), finder.policy.recall_most)
            if has_room and (self.bridge.preview or self._has_rested(schedule, match.note.name)):
                chosen.setdefault(schedule.dedupe_key(match.note), match)
        self._passes(schedule, objections | {"every note that fits is in its cooldown": not chosen})
        return list(chosen.values())

    def _filters(self, schedule: Schedule) -> dict[str, Callable[[Match], bool]]:
        today, least = self.archive.now.astimezone(self._zone).date(), LEVELS.index(schedule.min_importance)
        filters: dict[str, Callable[[Match], bool]] = {
            "allowed_states": lambda m: m.note.record.state in schedule.allowed_states,
            "min_importance": lambda m: LEVELS.index(m.note.record.importance) <= least,
            "require_due": lambda m: (
                not schedule.require_due or (cadence.review_day(m.note.record) or date.max) <= today
            ),
            "min_relevance": lambda m: (
                not schedule.require_relevance or (m.evidence.enough and m.evidence.relevance >= schedule.min_relevance)
            ),
        }
        always = {"min_priority": lambda m: m.priority.total >= schedule.min_priority}
        return always if self.bridge.preview else filters | always

    def _has_rested(self, schedule: Schedule, name: str) -> bool:
        if not self._any_within(schedule.cooldown_hours, (each for each in self._past if each.note == name)):
            with self.archive.collecting_problems(name):
                chart = tracking.chart_of(self.archive, name)
                return chart is None or cadence.rested(chart.data, schedule.cooldown_hours, self.archive.now)
        return False

    def _is_within_limits(self, schedule: Schedule, match: Match) -> bool:
        """Check one more offer against the schedule's limits and the bridge's. A limit of 0 is none."""
        policy, now, zone, past = self.bridge.deliveryPolicy, self.archive.now, self._zone, self._past
        most, new = self.archive.runtime.policy.recall_most, [self._as_past(each) for _, each, _ in self._chosen]
        today = sum(each.at.astimezone(zone).date() == now.astimezone(zone).date() for each in {*past, *new})
        others = [*past, *(each for each in new if each.schedule != schedule.id)]
        own, wait = [each for each in past if each.schedule == schedule.id], schedule.global_cooldown_hours
        always: dict[str, object] = {
            f"it is in the bridge's quietHours ({policy.quietHours})": policy.quietHours.hold(now, zone),
            f"{match.note.slug} has priority {match.priority.total:.2f}, below minScore": (
                match.priority.total < policy.minScore
            ),
            f"maxCandidates ({policy.maxCandidates}) has been reached": 0 < policy.maxCandidates <= len(new),
        }
        limits = {
            f"a note was offered in the last {wait:g} hours": self._any_within(wait, others),
            f"max_total_per_day ({schedule.max_total_per_day}) has been reached": 0
            < schedule.max_total_per_day
            <= today,
            f"M8: at most {most} notes are offered at once": len(new) >= most,
            f"globalCooldownHours ({policy.globalCooldownHours:g}) have not passed": (
                self._any_within(policy.globalCooldownHours, past)
            ),
            f"perScheduleCooldownHours ({policy.perScheduleCooldownHours:g}) have not passed": (
                self._any_within(policy.perScheduleCooldownHours, own)
            ),
            f"maxDeliveriesPerDay ({policy.maxDeliveriesPerDay}) has been reached": (
                0 < policy.maxDeliveriesPerDay <= today
            ),
        }
        return self._passes(schedule, always if self.bridge.preview else always | limits)

    def _any_within(self, hours: float, offers: Iterable[PastOffer]) -> bool:
        return hours > 0 and any(self.archive.now - each.at < timedelta(hours=hours) for each in offers)

    def _put_to_chart(self, schedule: Schedule, match: Match, timed: bool) -> None:
        """Choose the note, unless its chart would refuse the offer, as in quiet hours or a crisis."""
        archive, note, quiet = self.archive, match.note, schedule.quiet_hours
        template = (quiet.hold(archive.now, self._zone) and quiet.delivery_mode) or schedule.delivery_mode
        asking = Offer(self.schedules.question(template, note), note.summary, schedule.cooldown_hours, timed)
        event = asking if self.bridge.delivery.mode == "message" else Offered(schedule.cooldown_hours, timed)
        outline, (variant, fields) = archive.runtime.registry["note"], question_parts(note.title, note.summary)
        with archive.runtime.view(archive.subject, archive.now, caught_up=True) as view:
            text = asking.text or outline.catalogue.text(f"recall.{variant}", view.locale, view.policy, fields)
            refusal = interpreter.probe(Instance(outline, "", ("kept", note.record.state), NoteData()), asking, view)
        if self._reaches_user:
            tracking.track(archive, note)
            if refusal is not None:
                # The log keeps the refusal, for `turnchart why`.
                archive.send(tracking.key_of(note.name), event)
        if refusal is None or self.bridge.preview:
            self._chosen.append((schedule, Recalled(schedule.id, template, text, match), event))
        else:
            self._skipped.append(Skip(schedule.id, f"{refusal.rule}: {refusal.reason}"))

    # Delivering and counting

    def _deliver(self) -> list[Recalled]:
        """Make the offers, their messages and their count in one transaction. Return those that the chart took."""
        archive, counter = self.archive, self.archive.runtime.machine("recall_schedule", self.archive.subject)
        requests, offers = [], []
        for schedule, offer, event in self._chosen:
            if self.bridge.delivery.mode == "file":
                self._append_to_file(schedule, offer, event.timed)
            requests.append(archive.request(tracking.key_of(offer.match.note.name), event))
        tallies = [counter.request(Tally(e.schedule, e.match.note.name), at=archive.now) for _, e, _ in self._chosen]
        archive.fire_timers()
        results = archive.runtime.submit_together([*tallies, *requests])[len(tallies) :]
        for (schedule, offer, _), result in zip(self._chosen, results, strict=True):
            if self._passes(schedule, {f"{result.rule}: {result.reason}": not result.accepted}):
                offers.append(attrs.evolve(offer, result=result))
                archive.log(f"schedule {schedule.id}", [offer.match.note.name], OFFERED)
        return offers

    def _append_to_file(self, schedule: Schedule, offer: Recalled, timed: bool) -> None:
        """Write the offer's line. This comes before the transaction, so a run after a kill finds the line there."""
        archive, note = self.archive, offer.match.note
        slot = timed and schedule.current_time(archive.now, self._zone, archive.runtime.policy)
        identity = {"scheduleId": schedule.id, "path": note.name} | ({"slot": slot.isoformat()} if slot else {})
        line = {"at": archive.timestamp(), **identity, "title": note.title, "text": offer.text}
        marks = [json.dumps({key: value}, ensure_ascii=False)[1:-1] for key, value in identity.items()]

        def edit(file: TextFile) -> TextFile:
            written = slot and any(all(mark in old for mark in marks) for old in file.lines)
            return file if written else file.append([json.dumps(line, ensure_ascii=False)])

        folder, name = self._place(self.bridge.delivery.outputPath, "deliveries.log")
        folder.edit(name, edit)

    def _history(self) -> set[PastOffer]:
        """Return the earlier offers. One that the database and a file both know counts once."""
        archive, (folder, name) = self.archive, self._place(self.bridge.statePath, "bridge-state.json")
        files = [archive.layout.cold.read("schedule-state.json"), *([folder.read(name)] if self._has_state else [])]
        offers = [each for file in files for each in read_offers(file, self._zone)]
        # A single workspace's notes were offered to the stand-in subject until the database met their owner.
        for subject in {archive.subject, LONE_SUBJECT if lone_owner(archive.runtime) else archive.subject}:
            with archive.runtime.view(subject) as view:
                offers += view.instance("recall_schedule").data.offers
        return {attrs.evolve(each, at=each.at.replace(microsecond=0)) for each in offers}

    def _update_state(self, offers: list[PastOffer]) -> None:
        if self._has_state and not self._is_dry:
            folder, name = self._place(self.bridge.statePath, "bridge-state.json")
            folder.edit(name, lambda file: with_run(file, self.archive.now, offers))

    def _as_past(self, offer: Recalled) -> PastOffer:
        return PastOffer(self.archive.now, offer.schedule, offer.match.note.name)

    def _place(self, named: str, usual: str) -> tuple[Folder, str]:
        return (self.archive.layout.workspace, named) if named else (self.archive.layout.memory, usual)
