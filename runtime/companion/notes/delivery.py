"""Runs schedules, and delivers what they choose under the bridge's policy (M10)."""

import json
from collections.abc import Collection
from datetime import tzinfo
from typing import Any

import attrs

from turnchart.machines.companion.note import NoteData, Offer, Offered
from turnchart.machines.companion.note.question import question_parts
from turnchart.machines.core import interpreter
from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.instance import Instance
from turnchart.machines.errors import InvalidSetting, unknown
from turnchart.runtime.companion.notes import tracking
from turnchart.runtime.companion.notes.archive import Archive
from turnchart.runtime.companion.notes.outcomes import Outcome
from turnchart.runtime.companion.notes.recall import OFFERED
from turnchart.runtime.companion.notes.selection import Selector, Skipped
from turnchart.runtime.engine.result import Result
from turnchart.store.companion.archive.layout import SCHEDULE, Layout
from turnchart.store.companion.archive.relevance.finder import Match
from turnchart.store.companion.archive.timing.bridge import BridgeConfig
from turnchart.store.companion.archive.timing.ledger import Delivery, Ledger, read_ledger, with_run
from turnchart.store.companion.archive.timing.schedules import Schedule, Schedules, read_schedules
from turnchart.store.companion.workspace.errors import FileError
from turnchart.store.companion.workspace.folder import Folder

_OFFERS = "schedule-state.json"
_BRIDGE_STATE = "bridge-state.json"
_OUTPUT = "deliveries.log"


@attrs.frozen
class Recalled(Outcome):
    schedule: str
    delivery_mode: str
    text: str
    match: Match
    result: Result | None = None

    def to_dict(self) -> dict[str, Any]:
        own = {"schedule": self.schedule, "delivery_mode": self.delivery_mode, "text": self.text}
        return own | self.match.to_dict()


@attrs.frozen
class Skip(Outcome):
    schedule: str | None
    reason: str


@attrs.frozen
class Run(Outcome):
    mode: str
    dry_run: bool
    offers: list[Recalled]
    skipped: list[Skip]
    problems: list[FileError]


def load_schedules(layout: Layout, bridge: BridgeConfig | None) -> Schedules:
    named = bridge.schedule_config if bridge else ""
    file = layout.workspace.read(named) if named else layout.cold.read(SCHEDULE)
    if not file.exists:
        raise FileError(
            named or layout.cold.root / SCHEDULE, "there is no such file; docs/notes-schedules.md has an example"
        )
    return read_schedules(file)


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
    def zone(self) -> tzinfo:
        return self.schedules.zone or self.archive.zone

    def run(self, forced: str | None = None, *, only: Collection[str] | None = None) -> Run:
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
            offers = self._run(chosen, timed=forced is None and not self.preview)
        return Run(self.mode, self.dry_run, offers, self.skipped, self.archive.all_problems())

    def _run(self, schedules: list[Schedule], *, timed: bool) -> list[Recalled]:
        past = {
            each for folder, name in self._ledgers() for each in read_ledger(folder.read(name), self.zone).deliveries
        }
        selector = Selector(self.archive, self.zone, Ledger(list(past)), self.context, self.preview)
        if self.bridge:
            self._record([], self._ledgers()[1:])
        offers: list[Recalled] = []
        for schedule, mode, match in self._candidates(selector, schedules, timed):
            if any(offer.match.note.name == match.note.name for offer in offers):
                continue
            mine = [Delivery(self.archive.now, each.schedule, each.match.note.name) for each in offers]
            so_far = Ledger([*past, *mine])
            try:
                others = Ledger([*past, *(each for each in mine if each.schedule != schedule.id)])
                attrs.evolve(selector, ledger=so_far).check_limits(schedule, others)
                self._check_policy(schedule, match, Ledger(list(past)), so_far, len(offers))
                offers.append(self._offer(schedule, mode, match, timed))
            except Skipped as skipped:
                self.skipped += {Skip(schedule.id, str(skipped))} - set(self.skipped)
        return offers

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

    def _check_policy(self, schedule: Schedule, match: Match, past: Ledger, so_far: Ledger, offered: int) -> None:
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
        if so_far.left_today(bridge.max_deliveries_per_day, now, self.zone) == 0:
            raise Skipped(f"maxDeliveriesPerDay ({bridge.max_deliveries_per_day}) has been reached")

    def _offer(self, schedule: Schedule, mode: str, match: Match, timed: bool) -> Recalled:
        archive, note = self.archive, match.note
        event = Offer(self.schedules.question(mode, note), note.summary, schedule.cooldown_hours, timed)
        refusal, text = self._rehearse(match, event)
        offer, real = Recalled(schedule.id, mode, text, match), not self.dry_run and self.mode != "logOnly"
        if real:
            if refusal is None:
                # An offer that could not be counted would be made again and again, so that fails first.
                self._record([], self._ledgers()[:1])
                self._write_out(offer)
            tracking.track(archive, note)
            sent = event if self.mode == "message" else Offered(schedule.cooldown_hours, timed)
            result = archive.send(tracking.key_of(note.name), sent)
            offer = attrs.evolve(offer, result=result)
            refusal = None if result.accepted else Refusal(result.rule, result.reason or "")
        if refusal is not None and not self.preview:
            raise Skipped(f"{refusal.rule}: {refusal.reason}")
        self._record([Delivery(archive.now, schedule.id, note.name)], self._ledgers()[0 if real else 1 :])
        if real:
            archive.log(f"schedule {schedule.id}", [note.name], OFFERED)
        return offer

    def _rehearse(self, match: Match, event: Offer) -> tuple[Refusal | None, str]:
        """What the chart would say to an offer, and how it would word it. Nothing is stored."""
        archive, record = self.archive, match.note.record
        outline = archive.runtime.registry["note"]
        with archive.runtime.view(archive.subject, archive.now, caught_up=True) as view:
            stand_in = Instance(outline, "", ("kept", record.state), NoteData(**record.values()))
            locale = view.profile.locale or view.policy.locale
            variant, fields = question_parts(record.title, event.summary)
            text = event.text or outline.catalogue.text(f"recall.{variant}", locale, view.policy, fields)
            return interpreter.probe(stand_in, event, view), text

    def _write_out(self, offer: Recalled) -> None:
        if self.bridge and self.mode == "file":
            folder, name = self._place(self.bridge.output_path, _OUTPUT)
            note = offer.match.note
            line = {"at": self.archive.stamp(), "scheduleId": offer.schedule, "path": note.name, "title": note.title}
            folder.edit(name, lambda file: file.append([json.dumps(line | {"text": offer.text}, ensure_ascii=False)]))

    def _ledgers(self) -> list[tuple[Folder, str]]:
        """Offers that really went out, however they did; then the bridge's own state, if there is a bridge."""
        own = [self._place(self.bridge.state_path, _BRIDGE_STATE)] if self.bridge else []
        return [(self.archive.layout.cold, _OFFERS), *own]

    def _place(self, named: str, usual: str) -> tuple[Folder, str]:
        return (self.archive.layout.workspace, named) if named else (self.archive.layout.memory, usual)

    def _record(self, deliveries: list[Delivery], ledgers: list[tuple[Folder, str]]) -> None:
        for folder, name in () if self.dry_run else ledgers:
            folder.edit(name, lambda file: with_run(file, self.archive.now, deliveries))
