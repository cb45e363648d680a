"""Comparing a workspace with what the charts know. Nothing here writes."""

from collections import defaultdict
from typing import Any

import attrs

from turnchart.machines.core.codec import check_name
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.wording import one_line
from turnchart.machines.negotiation import Negotiation, Open, PlanChecked, Restored, Retry, Withdraw
from turnchart.machines.negotiation.data import Case
from turnchart.machines.negotiation.guards import OPEN
from turnchart.runtime.companion.workspace.case_files import MACHINE, CaseFile, belongs_to
from turnchart.runtime.companion.workspace.memory_reading import memory_events
from turnchart.runtime.companion.workspace.preview import preview_case
from turnchart.runtime.companion.workspace.user_reading import user_requests
from turnchart.runtime.engine.forgotten import is_forgotten
from turnchart.runtime.engine.result import Request
from turnchart.runtime.engine.subject import Subject
from turnchart.store.workspace.errors import FileError, FileUnavailable, collecting
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.intervention import intervention_names
from turnchart.store.workspace.memory import MEMORY
from turnchart.store.workspace.user import USER


@attrs.define
class WorkspaceReader:
    """Collects the events that would bring one subject's charts up to date, and the files that could not be read."""

    subject: Subject
    folder: Folder
    requests: list[Request] = attrs.Factory(list)
    problems: list[FileError] = attrs.Factory(list)
    preferences: list[Request] = attrs.Factory(list)
    """Those for USER.md. They may change the zone, so the other files must be read again after them."""
    misses_a_file: bool = False
    """Whether a case is to be withdrawn because its file is not there, and not because the file has a new case."""

    def read(self, *, only_cases: bool = False) -> "WorkspaceReader":
        if is_forgotten(self.subject):
            return self
        with collecting(self.problems, USER):
            self.preferences = [] if only_cases else user_requests(self.subject, self.folder, self.problems)
        if self.subject.registry.has(Negotiation):
            self._read_cases()
        with collecting(self.problems, MEMORY):
            for machine, event, id in () if only_cases else memory_events(self.subject, self.folder, self.problems):
                self._send(event, "", machine, id)
        return self

    def _read_cases(self) -> None:
        live: defaultdict[str, list[Instance]] = defaultdict(list)
        for each in (each for each in self.subject.peers(MACHINE, OPEN) if each.data.file):
            live[each.data.file].append(each)
        with collecting(self.problems):
            # A volume that is not mounted has not withdrawn anything.
            if live and not self.folder.root.is_dir():
                raise FileUnavailable(self.folder.root, "the workspace is missing")
            for name in sorted({*intervention_names(self.folder), *live}):
                with collecting(self.problems, name):
                    self._read_case(name, live[name])
        # A renamed file's new case carries on from its old one, which must have been withdrawn by then.
        self.requests.sort(key=lambda each: not isinstance(each.event, Withdraw))

    def _read_case(self, name: str, live: list[Instance]) -> None:
        zone = self.subject.zone
        found = CaseFile.read(self.folder, name)
        own = next((each for each in live if found and belongs_to(found.file, each.data, zone)), None)
        for each in live:
            if each is not own and not each.data.gone:
                self._send(Withdraw(), each.key)
                self.misses_a_file |= not found
            elif each.state == "reverting" and not (each.data.awaiting or preview_case(each.data, self.folder).error):
                self._send(Retry(), each.key)
            elif each is not own and each.state in ("pending", "parked"):
                # The user reopened it after its file had gone.
                self._try_on_plan(each.key, each.data)
        if not found:
            return
        own = own or self.subject.stored(MACHINE, check_name("key", found.key(zone)))
        if not own:
            self._open(found)
        elif own.state == "withdrawn":
            found.revision(own.data)
            if not self.subject.refusal(MACHINE, Restored(), own.key):
                self._send(Restored(), own.key)
        elif own.data.gone and not any(each is own for each in live):
            cause = f"this case is over, and ended as {own.state}; give a new case a new at="
            raise FileError(name, cause, 1)
        elif (revised := found.revision(own.data)) and "undecided" in own.states:
            self._send(revised, own.key)
            proposed = {"changes": revised.changes or {}, "added": revised.added or []}
            self._try_on_plan(own.key, attrs.evolve(own.data, obstacle="", **proposed))
        elif own.state in ("pending", "parked"):
            self._try_on_plan(own.key, own.data)

    def _open(self, found: CaseFile) -> None:
        zone = self.subject.zone
        filed, key = found.opening(self.folder, zone), found.key(zone)
        if filed.resume and not found.is_stamped and self._is_refiled(filed):
            filed = found.opening(self.folder, zone, afresh=True)
        self._send(filed, key)
        if not filed.resume:
            self._try_on_plan(key, Case(changes=filed.changes, added=filed.added))

    def _is_refiled(self, filed: Open) -> bool:
        """Say whether a block with no stamp was written for a case that is known under another name or date (N11)."""
        known = (each.data for each in self.subject.peers(MACHINE, ["case"]) if each.data.file)
        return any(
            case.file == filed.file or (case.at == filed.at and not self.folder.path(case.file).exists())
            for case in known
        )

    def _try_on_plan(self, key: str, case: Case) -> None:
        """Tell the case whether the plan could take it. One that it cannot take is not raised (N7)."""
        error = preview_case(attrs.evolve(case, change=None), self.folder).error
        if (obstacle := one_line(error or "", 1000)) != case.obstacle:
            self._send(PlanChecked(obstacle), key)

    def _send(self, event: Any, key: str, machine: str = MACHINE, id: str | None = None) -> None:
        checked = self.subject.registry.event(machine, event, None)
        self.requests.append(Request(self.subject.name, machine, key, checked, id, before_timers=True))
