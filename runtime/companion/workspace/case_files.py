"""An intervention file as a negotiation: its key, and the events that tell the chart what it says."""

import os
import time
import zlib
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from typing import Any

import attrs

from turnchart.machines.core.questions import digest
from turnchart.machines.core.times import from_wall, show_duration
from turnchart.machines.negotiation import Open, Progress, Resume, Revised
from turnchart.machines.negotiation.data import Case
from turnchart.machines.negotiation.progress import OBSERVING, PENDING, WAITING
from turnchart.store.workspace import markdown, terms
from turnchart.store.workspace.errors import FileError, FileUnavailable
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.history import HISTORY, entries_about
from turnchart.store.workspace.intervention import Intervention, read_intervention
from turnchart.store.workspace.marker import read_marker, read_time
from turnchart.store.workspace.plan import PLAN, Values
from turnchart.store.workspace.progress import Block, entries_of, write_progress
from turnchart.store.workspace.sections import read_sections
from turnchart.store.workspace.textfile import TextFile

MACHINE = "negotiation"

_SAVING_SECONDS = 10
_LONGEST_NAME = 200
_STAMP = "written_for"


@attrs.frozen
class CaseFile:
    file: TextFile
    plan: TextFile = TextFile(PLAN)
    """What `old → new` and `raise by 100` are worked out from."""

    @classmethod
    def read(cls, folder: Folder, name: str) -> "CaseFile | None":
        """Read a file, if it is there. Raises `FileError`, also for one that is plainly still being written."""
        if not (file := folder.read(name)).exists:
            return None
        content, found = file.parsed(read_intervention), cls(file)
        if not found.has_block and file.text[-1] not in "\r\n" and _age(folder, name) < _SAVING_SECONDS:
            raise found._cut_short()
        # A plan that cannot be read is reported when it is to be changed.
        with suppress(FileError):
            return cls(file, folder.read(PLAN)) if content.changes else found
        return found

    @property
    def content(self) -> Intervention:
        return self.file.parsed(read_intervention)

    @property
    def has_block(self) -> bool:
        return any(section.role == "progress" for section in self.file.parsed(read_sections))

    def key(self, zone: tzinfo) -> str:
        """Return the case's key. It holds `at` too, since the same name returns for later cases."""
        name, at = self.file.name, _zoned(self.content.marker.at, zone).astimezone(UTC)
        if len(name) > _LONGEST_NAME:
            name = f"{name[:_LONGEST_NAME]}~{zlib.crc32(os.fsencode(name)):08x}"
        return f"{name}@{at.isoformat().replace('+00:00', 'Z')}"

    @property
    def stamp(self) -> str:
        """What ties a progress block to this name, this date and these terms."""
        content = self.content
        changes = [(each.field, each.old, each.new, each.added) for each in content.changes]
        return digest([self.file.name, content.marker.at_text, content.questions, changes, content.prose])

    @property
    def is_stamped(self) -> bool:
        return self.stamp in Block(self.file).items(_STAMP)

    def with_progress(self, progress: Progress, case: Case) -> TextFile:
        """Rewrite its block. Raises `FileError` for a half-written file, whose writer would lose the rest."""
        *entries, updated_at = entries_of(progress)
        stamp = "earlier terms" if self.revision(case) else self.stamp
        return write_progress(self.file, [*entries, (_STAMP, stamp), updated_at])

    def opening(self, folder: Folder, zone: tzinfo, *, afresh: bool = False) -> Open:
        """Return the event that opens its case, which resumes from the block unless it starts `afresh`."""
        status, marker = Block(self.file).status(), self.content.marker
        resume = None if afresh or status == PENDING or self._has_foreign_block(zone) else self._resume(folder, status)
        proposal = self._proposal(resume.previous if resume else {}, {})
        return Open(at=_zoned(marker.at, zone), at_text=marker.at_text, file=self.file.name, resume=resume, **proposal)

    def revision(self, case: Case) -> Revised | None:
        """Return the event that tells the case what differs, if any. Raises `FileError` if it is cut short."""
        try:
            now = self._proposal(case.previous, case.changes)
        except FileError:
            # The plan has taken these changes already, whatever it says now.
            if case.in_force:
                return None
            raise
        known = {name: getattr(case, "rounds_needed" if name == "clear_rounds" else name) for name in now}
        if case.prose:
            known |= {"changes": {}, "added": []}
        if now["watch"] in (None, True) and case.watch is not True:
            # Where the file is silent, the case may hold the model's word.
            known["watch"] = now["watch"]
        if now == known:
            return None
        if not self.has_block and (
            self.file.text[-1] not in "\r\n"
            or (known["changes"] and not now["changes"])
            or _run_together(known).startswith(_run_together(now))
        ):
            raise self._cut_short()
        return Revised(whole=True, **now)

    def _has_foreign_block(self, zone: tzinfo) -> bool:
        """Say whether the block was written for other terms, or before the date that the file now bears."""
        if (block := Block(self.file)).items(_STAMP):
            return not self.is_stamped
        # By day, since a block that was written by hand may give no more than that.
        times = filter(None, [self.content.marker.at, *map(read_time, block.items("updated_at"))])
        filed, *updated = (_zoned(each, zone).astimezone(zone).date() for each in times)
        return any(day < filed for day in updated)

    def _proposal(self, previous: Values, shown: dict[str, str]) -> dict[str, Any]:
        """Return the fields that `Open` and `Revised` share. Raises `FileError` where the plan does not fit them."""
        marker = self.content.marker
        try:
            content = terms.spell_out(self.content, self.plan, previous, shown)
        except FileError as error:
            raise self.file.error(str(error)) from None
        return {
            "kind": marker.kind,
            "timeout": None if marker.timeout is None else show_duration(marker.timeout),
            "clear_rounds": marker.clear_rounds,
            "summary": content.summary,
            "questions": list(content.questions),
            "changes": {change.field: change.new for change in content.changes},
            "added": [change.field for change in content.changes if change.added],
            "prose": content.prose,
            "watch": content.watch,
        }

    def _resume(self, folder: Folder, status: str) -> Resume:
        content, block = self.content, Block(self.file)
        if status != OBSERVING:
            answers = block.items("已获取") if content.questions else []
            if status == WAITING and not answers:
                return Resume("raised", deferred=block.items("待补"))
            return Resume("talking", answers, _answered(content.questions, block), block.items("待补"))
        if content.questions:
            index = min(block.lines("status", "状态"))
            raise self.file.error(f"kind=checkin is never observed, yet the status is {OBSERVING}", index)
        responses = {}
        with suppress(FileError):
            entries = entries_about(folder.read(HISTORY), content.marker.at_text)
            responses = {each.get("status", "").lower(): each.get("user_response", "") for each in entries}
        return Resume(
            "observing",
            deferred=block.items("待补"),
            watch="；".join(block.items("观察点")) or None,
            seen=block.items("已观察"),
            clear_rounds=block.clear_rounds(),
            previous=terms.values_before(content, self.plan),
            user_response=responses.get("applied", ""),
        )

    def _cut_short(self) -> FileError:
        cause = "it seems to be half-written; if it is complete, end it with a `## 进度` block"
        return FileUnavailable(self.file.name, cause, len(self.file.lines))


def belongs_to(file: TextFile, case: Case, zone: tzinfo) -> bool:
    """Say whether a file is still this case's (N10). A time without an offset stays its own if the zone changes."""
    marker = file.exists and file.parsed(read_marker)
    return bool(marker and (marker.at_text == case.at_text or _zoned(marker.at, zone) == case.at))


def _zoned(moment: datetime, zone: tzinfo) -> datetime:
    """Give a time that has no offset the one that the zone has then."""
    return moment if moment.tzinfo else datetime.fromisoformat(from_wall(moment, zone).astimezone(zone).isoformat())


def _age(folder: Folder, name: str) -> float:
    # The file system keeps real time, whatever clock the runtime was given, or a test has frozen.
    now = time.clock_gettime(time.CLOCK_REALTIME) if hasattr(time, "clock_gettime") else time.time()
    try:
        return abs(now - folder.path(name).stat().st_mtime)
    except OSError:
        return 0


def _run_together(proposal: dict[str, Any]) -> str:
    """Join the proposal's texts in the order of the file, so that a file cut short gives a prefix."""
    changes = (text for change in proposal["changes"].items() for text in change)
    texts = (proposal["summary"], *proposal["questions"], *changes, proposal["prose"], proposal["watch"])
    marker = (proposal["kind"], proposal["timeout"], proposal["clear_rounds"])
    return "\0".join([repr(marker), *(str(text) for text in texts if text)])


def _answered(questions: tuple[str, ...], block: Block) -> list[str]:
    """Return the questions that 待获取 leaves out. It may be freehand, so an item is the question most like it."""

    def likeness(question: str, item: str) -> tuple[bool, int]:
        ours, theirs = markdown.fold(question), markdown.fold(item)
        words = set(item.casefold().split()) & set(question.casefold().split())
        return ours in theirs, len(words) + sum(char in ours for char in set(theirs) if char.isalpha() and char > "~")

    wanted = set()
    for item in block.items("待获取"):
        for part in [item] if any(item in question for question in questions) else item.split("、"):
            best = max(questions, key=lambda question: likeness(question, part), default="")
            wanted.add(best if any(likeness(best, part)) else None)
    if not block.lines("待获取") or None in wanted:
        return list(questions[: min(len(block.items("已获取")), len(questions) - 1)])
    return [question for question in questions if question not in wanted]
