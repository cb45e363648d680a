"""Comparing a workspace with what the charts know. Nothing here writes."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any

import attrs

from turnchart.machines.companion import memory_sections
from turnchart.machines.companion.negotiation import Restored, Retry, Withdraw
from turnchart.machines.companion.outreach.data import MOST_CLUES
from turnchart.machines.companion.outreach.events import Clue
from turnchart.machines.companion.policy import LOCALES
from turnchart.machines.companion.weekly_review.events import MemoryRead
from turnchart.machines.core.codec import check_name
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.wording import one_line
from turnchart.machines.errors import InvalidEvent, SnapshotError
from turnchart.runtime.companion.workspace.case_files import MACHINE, WITH_A_FILE, CaseFile, belongs_to
from turnchart.runtime.engine.result import Request
from turnchart.runtime.engine.subject import Subject
from turnchart.store.companion.workspace import plan
from turnchart.store.companion.workspace.errors import FileError, FileUnavailable
from turnchart.store.companion.workspace.folder import Folder
from turnchart.store.companion.workspace.intervention import intervention_names
from turnchart.store.companion.workspace.memory import MEMORY, Bullet, read_memory


@attrs.define
class Reading:
    """The events that would bring one subject's charts up to date, and the files that could not be read."""

    subject: Subject
    folder: Folder
    requests: list[Request] = attrs.Factory(list)
    problems: list[FileError] = attrs.Factory(list)

    def read(self) -> "Reading":
        self._read_cases()
        self._read_memory()
        return self

    def _read_cases(self) -> None:
        live = [each for each in self.subject.peers(MACHINE, WITH_A_FILE) if each.data.file]
        try:
            # A volume that is not mounted has not withdrawn anything.
            if live and not self.folder.root.is_dir():
                raise FileUnavailable(self.folder.root, "the workspace is missing")
            names = intervention_names(self.folder)
        except FileError as error:
            self.problems.append(error)
            return
        for name in sorted({*names, *(each.data.file for each in live)}):
            try:
                self._read_case(name, [each for each in live if each.data.file == name])
            except FileError as error:
                self.problems.append(error)
            except (InvalidEvent, SnapshotError) as error:
                self.problems.append(FileError(name, str(error)))

    def _read_case(self, name: str, live: list[Instance]) -> None:
        zone = self.subject.zone
        found = CaseFile.read(self.folder, name)
        own = next((each for each in live if found and belongs_to(found.file, each.data, zone)), None)
        for each in live:
            if each is not own and not each.data.file_gone:
                self._send(MACHINE, Withdraw(), each.key)
            elif each.state == "reverting" and self._could_revert(each):
                self._send(MACHINE, Retry(), each.key)
        if not found:
            return
        own = own or self.subject.stored(MACHINE, check_name("key", found.key(zone)))
        if not own:
            self._send(MACHINE, found.opening(self.folder, zone), found.key(zone))
        elif own.state == "withdrawn":
            found.revision(own.data)
            if not self.subject.refusal(MACHINE, Restored(), own.key):
                self._send(MACHINE, Restored(), own.key)
        elif own.data.file_gone and not any(each is own for each in live):
            cause = f"this case is over, and ended as {own.state}; give a new case a new at="
            raise FileError(name, cause, 1)
        elif (revised := found.revision(own.data)) and "undecided" in own.states:
            self._send(MACHINE, revised, own.key)

    def _could_revert(self, case: Instance) -> bool:
        if case.data.awaiting:
            return False
        try:
            plan.revert(self.folder.read(plan.PLAN), case.data.previous, case.data.applied)
        except FileError:
            return False
        return True

    def _read_memory(self) -> None:
        try:
            bullets, failed = read_memory(self.folder.read(MEMORY)), False
        except FileError as error:
            self.problems.append(error)
            bullets, failed = [], True
        try:
            review = self.subject.instance("weekly_review").data
            if (review.memory_has_history, review.memory_failed) != (bool(bullets), failed):
                self._send("weekly_review", MemoryRead(bool(bullets), failed))
            for id, clue in self._new_clues(bullets):
                self._send("outreach", clue, id=id)
        except SnapshotError as error:
            self.problems.append(FileError(MEMORY, str(error)))

    def _new_clues(self, bullets: list[Bullet]) -> Iterator[tuple[str, Clue]]:
        subject = self.subject
        oldest = (subject.now - subject.policy.clue_window).astimezone(subject.zone).date()
        recent = {(b.day, b.text) for b in bullets if b.day and b.day >= oldest and _is_news(b)}
        known = {lead.text for lead in subject.instance("outreach").data.clues} if recent else set()
        for day, words in sorted(recent)[-MOST_CLUES:]:
            text = one_line(words)
            id = "memory:" + hashlib.sha256(f"{day} {text}".encode()).hexdigest()[:20]
            if text in known or subject.ledger.entry_with_id(subject.name, "outreach", "", id):
                continue
            if not self._is_own_remark(words):
                yield id, Clue("event", text, day)

    def _is_own_remark(self, text: str) -> bool:
        """A chart's note about the user, unlike their own news, would give the system away if quoted (G4)."""
        for outline in self.subject.registry:
            for locale in LOCALES:
                for name in outline.catalogue.entries(locale):
                    if name.startswith("memory."):
                        template = str(outline.catalogue.find(name, locale, self.subject.policy))
                        parts = re.split(r"\{\w+\}", template.removeprefix("{day}").lstrip(":： "))
                        if any(parts) and re.fullmatch(".+".join(map(re.escape, parts)), text):
                            return True
        return False

    def _send(self, machine: str, event: Any, key: str = "", id: str | None = None) -> None:
        event = self.subject.registry.event(machine, event, None)
        self.requests.append(Request(self.subject.name, machine, key, event, id, before_timers=True))


def _is_news(bullet: Bullet) -> bool:
    return bool(bullet.text) and memory_sections.PREFERENCES not in bullet.section
