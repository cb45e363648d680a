"""One run of the schedules: what they choose, under the bridge's policy, is offered and counted together (M10)."""

import json
from collections.abc import Collection
from datetime import tzinfo
from typing import Any

import attrs

from turnchart.machines.core import interpreter
from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.instance import Instance
from turnchart.machines.errors import InvalidSetting, unknown
from turnchart.machines.note import NoteData, Offer, Offered
from turnchart.machines.note.data import PastOffer
from turnchart.machines.note.events import Tally
from turnchart.machines.note.question import question_parts
from turnchart.runtime.engine.result import Result
from turnchart.runtime.notes import tracking
from turnchart.runtime.notes.archive import (
    ARCHIVE_KEY,
    LONE_SUBJECT,
    Archive,
    archive_data,
    collecting_problems,
)
from turnchart.runtime.notes.recall import OFFERED
from turnchart.runtime.notes.results import Serializable
from turnchart.runtime.notes.selection import Selector, Skipped, current_slot
from turnchart.store.archive.layout import SCHEDULE, Layout
from turnchart.store.archive.relevance.finder import Match
from turnchart.store.archive.timing.bridge import BridgeConfig
from turnchart.store.archive.timing.history import OfferHistory, read_offers, with_run
from turnchart.store.archive.timing.schedules import Schedule, Schedules, read_schedules
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.textfile import TextFile

_EARLIER_OFFERS = "schedule-state.json"
"""Earlier releases counted offers in this file. It is only read."""
_BRIDGE_STATE = "bridge-state.json"
_OUTPUT = "deliveries.log"


@attrs.frozen
class Recalled(Serializable):
    schedule: str
    delivery_mode: str
    text: str
    match: Match
    result: Result | None = None

    def to_dict(self) -> dict[str, Any]:
        own = {"schedule": self.schedule, "delivery_mode": self.delivery_mode, "text": self.text}
        return own | self.match.to_dict()


@attrs.frozen
class Skip(Serializable):
    schedule: str | None
    reason: str


@attrs.frozen
class ScheduleRun(Serializable):
    mode: str
    dry_run: bool
    offers: list[Recalled]
    skipped: list[Skip]
    problems: list[FileError]


def schedule_file(layout: Layout, bridge: BridgeConfig | None) -> TextFile:
    named = bridge.schedule_config if bridge else ""
    return layout.workspace.read(named) if named else layout.cold.read(SCHEDULE)


def load_schedules(layout: Layout, bridge: BridgeConfig | None) -> Schedules:
    file = schedule_file(layout, bridge)
    if not file.exists:
        place = (bridge and bridge.schedule_config) or layout.cold.root / SCHEDULE
        raise FileError(place, "there is no such file; docs/notes-schedules.md has an example")
    return read_schedules(file)


@attrs.frozen
class _Choice:
    schedule: Schedule
    offer: Recalled
    event: Offer | Offered


@attrs.define
class Runner:
    """With no `bridge`, no policy applies beyond the schedules' own, and the caller delivers the offers."""

    archive: Archive
    schedules: Schedules
    bridge: BridgeConfig | None = None
    context: str = ""
    preview: bool = False
    dry_run: bool = False
    skipped: list[Skip] = attrs.Factory(list)

    @property
    def mode(self) -> str:
        return self.bridge.mode if self.bridge else "stdout"

    @property
    def reaches_user(self) -> bool:
        return not self.dry_run and self.mode != "logOnly"

    @property
    def zone(self) -> tzinfo:
        return self.schedules.zone or self.archive.zone

    def run(self, forced: str | None = None, *, only: Collection[str] | None = None) -> ScheduleRun:
        """`forced` names a schedule to run whatever the time; `only` narrows those that run at their time."""
        ids = [each.id for each in self.schedules.each]
        if forced is not None and forced not in ids:
            raise InvalidSetting(unknown("schedule", forced, ids))
        self.dry_run |= self.preview
        offers = []
        if not self.schedules.enabled or (self.bridge and not self.bridge.enabled):
            self.skipped.append(Skip(None, f"{'the bridge' if self.schedules.enabled else SCHEDULE} is disabled"))
        else:
            chosen = [each for each in self.schedules.each if forced in (None, each.id) and each.id in (only or ids)]
            offers = self._make(self._choose(chosen, timed=forced is None and not self.preview))
        return ScheduleRun(self.mode, self.dry_run, offers, self.skipped, self.archive.all_problems())

    def _choose(self, schedules: list[Schedule], *, timed: bool) -> list[_Choice]:
        past = self._history()
        selector = Selector(self.archive, self.zone, past, self.context, self.preview)
        # A state file that cannot be written fails here, before anything is offered.
        self._tell_bridge([])
        chosen: list[_Choice] = []
        for schedule, mode, match in self._candidates(selector, schedules, timed):
            mine = [self._as_past(each) for each in chosen]
            if any(each.note == match.note.name for each in mine):
                continue
            so_far, others = past.plus(mine), past.plus([each for each in mine if each.schedule != schedule.id])
            try:
                attrs.evolve(selector, history=so_far).check_limits(schedule, others)
                self._check_policy(schedule, match, past, so_far, len(chosen))
                chosen.append(self._put_to_chart(schedule, mode, match, timed))
            except Skipped as skipped:
                self.skipped += {Skip(schedule.id, str(skipped))} - set(self.skipped)
        return chosen

    def _candidates(
        self, selector: Selector, schedules: list[Schedule], timed: bool
    ) -> list[tuple[Schedule, str, Match]]:
        found = []
        for schedule in schedules:
            try:
                if not schedule.enabled:
                    raise Skipped("it is disabled")
                if timed:
                    selector.check_time(schedule)
                mode = selector.delivery_mode(schedule)
                found += [(schedule, mode, match) for match in selector.choose(schedule)]
            except Skipped as skipped:
                self.skipped.append(Skip(schedule.id, str(skipped)))
        preferred = self.bridge.prefer_schedule_ids if self.bridge else ()
        places = {id: place for place, id in enumerate(preferred)}
        return sorted(found, key=lambda each: (places.get(each[0].id, len(preferred)), -each[2].priority.total))

    def _check_policy(
        self, schedule: Schedule, match: Match, past: OfferHistory, so_far: OfferHistory, offered: int
    ) -> None:
        bridge, now, most = self.bridge, self.archive.now, self.archive.runtime.policy.recall_most
        if offered >= most and not self.preview:
            raise Skipped(f"M8: at most {most} notes are offered at once")
        if bridge is None:
            return
        if bridge.quiet_hours and bridge.quiet_hours.hold(now, self.zone):
            raise Skipped(f"it is in the bridge's quietHours ({bridge.quiet_hours})")
        if match.priority.total < bridge.min_score:
            raise Skipped(f"{match.note.slug} has priority {match.priority.total:.2f}, below minScore")
        if offered >= bridge.max_candidates > 0:
            raise Skipped(f"maxCandidates ({bridge.max_candidates}) has been reached")
        if self.preview:
            return
        if past.within(bridge.global_cooldown_hours, now):
            raise Skipped(f"globalCooldownHours ({bridge.global_cooldown_hours:g}) have not passed")
        if past.within(bridge.per_schedule_cooldown_hours, now, schedule=schedule.id):
            raise Skipped(f"perScheduleCooldownHours ({bridge.per_schedule_cooldown_hours:g}) have not passed")
        if so_far.fills_the_day(bridge.max_deliveries_per_day, now, self.zone):
            raise Skipped(f"maxDeliveriesPerDay ({bridge.max_deliveries_per_day}) has been reached")

    def _put_to_chart(self, schedule: Schedule, mode: str, match: Match, timed: bool) -> _Choice:
        archive, note = self.archive, match.note
        asking = Offer(self.schedules.question(mode, note), note.summary, schedule.cooldown_hours, timed)
        event = asking if self.mode == "message" else Offered(schedule.cooldown_hours, timed)
        refusal, text = self._rehearse(match, asking)
        if self.reaches_user:
            tracking.track(archive, note)
            if refusal is not None:
                # The log keeps the refusal, for `turnchart why`.
                archive.send(tracking.key_of(note.name), event)
        if refusal is not None and not self.preview:
            raise Skipped(f"{refusal.rule}: {refusal.reason}")
        return _Choice(schedule, Recalled(schedule.id, mode, text, match), event)

    def _make(self, chosen: list[_Choice]) -> list[Recalled]:
        """The offers, their messages and their tally are one transaction. The files that list them follow it."""
        archive, offers = self.archive, [each.offer for each in chosen]
        if chosen and self.reaches_user:
            for each in chosen:
                self._write_out(each)
            events = [(tracking.key_of(each.offer.match.note.name), each.event) for each in chosen]
            tallies = [(ARCHIVE_KEY, Tally(offer.schedule, offer.match.note.name)) for offer in offers]
            results = archive.send_together([*tallies, *events])[len(tallies) :]
            offers = [attrs.evolve(offer, result=result) for offer, result in zip(offers, results, strict=True)]
            self.skipped += [Skip(each.schedule, why) for each in offers if (why := _refused(each))]
            offers = [each for each in offers if not _refused(each)]
            for offer in offers:
                archive.log(f"schedule {offer.schedule}", [offer.match.note.name], OFFERED)
        if chosen:
            with collecting_problems(archive):
                self._tell_bridge([self._as_past(each) for each in chosen])
        return offers

    def _rehearse(self, match: Match, event: Offer) -> tuple[Refusal | None, str]:
        """What the chart would say to an offer, and how it would word it. Nothing is stored."""
        archive, record = self.archive, match.note.record
        outline = archive.runtime.registry["note"]
        with archive.runtime.view(archive.subject, archive.now, caught_up=True) as view:
            stand_in = Instance(outline, "", ("kept", record.state), NoteData(**record.values()))
            locale = view.locale
            variant, fields = question_parts(record.title, event.summary)
            text = event.text or outline.catalogue.text(f"recall.{variant}", locale, view.policy, fields)
            return interpreter.probe(stand_in, event, view), text

    def _write_out(self, choice: _Choice) -> None:
        """This comes before the transaction, and a run that follows a kill finds its line there already."""
        if self.bridge is None or self.mode != "file":
            return
        archive, offer, note = self.archive, choice.offer, choice.offer.match.note
        slot = current_slot(choice.schedule, archive.now, self.zone, archive.runtime.policy)
        line = {"at": archive.stamp(), "scheduleId": offer.schedule, "path": note.name, "title": note.title}
        if choice.event.timed and slot:
            line["slot"] = slot.isoformat()
        folder, name = self._place(self.bridge.output_path, _OUTPUT)
        marks = [_json({key: line[key]})[1:-1] for key in ("scheduleId", "path", "slot") if key in line]

        def edit(file: TextFile) -> TextFile:
            written = "slot" in line and any(all(mark in old for mark in marks) for old in file.lines)
            return file if written else file.append([_json(line | {"text": offer.text})])

        folder.edit(name, edit)

    def _history(self) -> OfferHistory:
        archive, link = self.archive, self.archive.runtime.workspace
        files = [archive.layout.cold.read(_EARLIER_OFFERS)]
        if self.bridge:
            folder, name = self._place(self.bridge.state_path, _BRIDGE_STATE)
            files.append(folder.read(name))
        # A single workspace's notes were offered to the stand-in subject until the database met their owner.
        subjects = {archive.subject} if link and link.pattern.per_subject else {archive.subject, LONE_SUBJECT}
        tallied = [each for subject in subjects for each in archive_data(archive.runtime, subject).offers]
        return OfferHistory().plus([*tallied, *(each for file in files for each in read_offers(file, self.zone))])

    def _tell_bridge(self, offers: list[PastOffer]) -> None:
        if self.bridge and not self.dry_run:
            folder, name = self._place(self.bridge.state_path, _BRIDGE_STATE)
            folder.edit(name, lambda file: with_run(file, self.archive.now, offers))

    def _as_past(self, choice: _Choice) -> PastOffer:
        return PastOffer(self.archive.now, choice.schedule.id, choice.offer.match.note.name)

    def _place(self, named: str, usual: str) -> tuple[Folder, str]:
        return (self.archive.layout.workspace, named) if named else (self.archive.layout.memory, usual)


def _refused(offer: Recalled) -> str | None:
    return f"{offer.result.rule}: {offer.result.reason}" if offer.result and not offer.result.accepted else None


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
