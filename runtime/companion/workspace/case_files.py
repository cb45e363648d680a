"""An intervention file as a negotiation: its key, and the events that tell the chart what it says."""

import os
import time
import zlib
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import Any

import attrs

from turnchart.machines.core.codec import read_event, to_plain
from turnchart.machines.core.questions import digest
from turnchart.machines.core.times import from_wall, show_duration
from turnchart.machines.errors import InvalidEvent
from turnchart.machines.negotiation import Open, Progress, Resume, Revised
from turnchart.machines.negotiation.data import Case
from turnchart.machines.negotiation.progress import OBSERVING, PENDING, WAITING
from turnchart.store.workspace import markdown, terms
from turnchart.store.workspace.errors import FileError, FileUnavailable
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.history import HISTORY, read_history
from turnchart.store.workspace.intervention import Intervention, read_intervention
from turnchart.store.workspace.marker import Marker, read_marker, read_time
from turnchart.store.workspace.plan import PLAN, Values
from turnchart.store.workspace.progress import Block, entries_of, has_progress, read_progress, write_progress
from turnchart.store.workspace.textfile import TextFile

MACHINE = "negotiation"

_SAVING_SECONDS = 10
_LONGEST_NAME = 200
_STAMP = "written_for"


@attrs.frozen
class CaseFile:
    file: TextFile
    content: Intervention
    has_block: bool
    plan: TextFile = TextFile(PLAN)
    """What `old → new` and `raise by 100` are worked out from."""

    @classmethod
    def read(cls, folder: Folder, name: str) -> "CaseFile | None":
        """None if it is absent. Raises `FileError`, also for a file that is plainly still being written."""
        file = folder.read(name)
        if not file.exists:
            return None
        found = cls.of(file)
        if not found.has_block and file.text[-1] not in "\r\n" and _age(folder, name) < _SAVING_SECONDS:
            raise found._cut_short()
        # A plan that cannot be read is reported when it is to be changed.
        with suppress(FileError):
            return attrs.evolve(found, plan=folder.read(PLAN)) if found.content.changes else found
        return found

    @classmethod
    def of(cls, file: TextFile) -> "CaseFile":
        return _parsed(file) if len(file.text) < 32_000 else _parsed.__wrapped__(file)

    def at(self, zone: tzinfo) -> datetime:
        return _moment(self.content.marker, zone)

    def key(self, zone: tzinfo) -> str:
        """The name and `at` identify a case, since the same name returns for later ones."""
        name = self.file.name
        if len(name) > _LONGEST_NAME:
            name = f"{name[:_LONGEST_NAME]}~{zlib.crc32(os.fsencode(name)):08x}"
        return f"{name}@{self.at(zone).astimezone(UTC).isoformat().replace('+00:00', 'Z')}"

    @property
    def stamp(self) -> str:
        """What ties a progress block to this name, this date and these terms."""
        content = self.content
        changes = [(each.field, each.old, each.new, each.added) for each in content.changes]
        return digest([self.file.name, content.marker.at_text, content.questions, changes, content.prose])

    @property
    def is_stamped(self) -> bool:
        return self.stamp in self._block_values(_STAMP)

    def with_progress(self, progress: Progress, case: Case) -> TextFile:
        """Raises `FileError` for a half-written file, whose writer would lose the rest if it were replaced now."""
        *entries, updated_at = entries_of(progress)
        stamp = "earlier terms" if self.revision(case) else self.stamp
        return write_progress(self.file, [*entries, (_STAMP, stamp), updated_at])

    def opening(self, folder: Folder, zone: tzinfo, *, afresh: bool = False) -> Open:
        block = read_progress(self.file)
        resume = None if afresh or self._has_foreign_block(zone) else self._resume(folder, block)
        at_text = self.content.marker.at_text
        proposal = self._proposal(resume.previous if resume else {}, {})
        return Open(at=self.at(zone), at_text=at_text, file=self.file.name, resume=resume, **proposal)

    def check(self, folder: Folder) -> None:
        """Raise `FileError` for whatever would keep it from being opened."""
        try:
            read_event(Open, to_plain(self.opening(folder, UTC)), label="its proposal")
        except InvalidEvent as error:
            raise self.file.error(str(error)) from None

    def revision(self, case: Case) -> Revised | None:
        """None if it proposes what the case does. Raises `FileError` if it seems to have lost its end."""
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
        """Whether the block was written for other terms, or before the date that the file now bears."""
        if self._block_values(_STAMP):
            return not self.is_stamped
        times = map(read_time, self._block_values("updated_at"))
        # By day, since a block that was written by hand may give no more than that.
        return any(_zoned(each, zone).date() < self.at(zone).astimezone(zone).date() for each in times if each)

    def _block_values(self, label: str) -> list[str]:
        labelled = filter(None, map(markdown.labelled, self.file.lines))
        return [markdown.plain(text).strip() for name, text in labelled if name.strip() == label]

    def _spelt_out(self, previous: Values, shown: dict[str, str]) -> Intervention:
        """Raises `FileError` where the plan does not fit the changes."""
        try:
            return terms.spell_out(self.content, self.plan, previous, shown)
        except FileError as error:
            raise self.file.error(str(error)) from None

    def _proposal(self, previous: Values, shown: dict[str, str]) -> dict[str, Any]:
        content, marker = self._spelt_out(previous, shown), self.content.marker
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

    def _resume(self, folder: Folder, block: Block) -> Resume | None:
        content = self.content
        if block.status == PENDING:
            return None
        if block.status != OBSERVING:
            answers = list(block.gathered) if content.questions else []
            stage: Any = "raised" if block.status == WAITING and not answers else "talking"
            answered = [] if stage == "raised" else _answered(content.questions, block)
            return Resume(stage, answers, answered, list(block.deferred))
        if content.questions:
            index = next((n for n, line in enumerate(self.file.lines) if OBSERVING in line), None)
            raise self.file.error(f"kind=checkin is never observed, yet the status is {OBSERVING}", index)
        response = ""
        with suppress(FileError):
            for entry in read_history(folder.read(HISTORY)):
                if entry.status == "applied" and entry.intervention_at == content.marker.at_text:
                    response = entry.user_response
        return Resume(
            "observing",
            deferred=list(block.deferred),
            watch=block.watch or None,
            seen=list(block.seen),
            clear_rounds=block.clear_rounds,
            previous=terms.values_before(content, self.plan),
            user_response=response,
        )

    def _cut_short(self) -> FileError:
        cause = "it seems to be half-written; if it is complete, end it with a `## 进度` block"
        return FileUnavailable(self.file.name, cause, len(self.file.lines))


def belongs_to(file: TextFile, case: Case, zone: tzinfo) -> bool:
    """Whether a file is still this case's (N10). A time without an offset stays its own if the zone changes."""
    if not file.exists:
        return False
    marker = read_marker(file)
    return marker.at_text == case.at_text or _moment(marker, zone) == case.at


@lru_cache(maxsize=256)
def _parsed(file: TextFile) -> CaseFile:
    return CaseFile(file, read_intervention(file), has_progress(file))


def _moment(marker: Marker, zone: tzinfo) -> datetime:
    return marker.at if marker.at.tzinfo else datetime.fromisoformat(_zoned(marker.at, zone).isoformat())


def _zoned(moment: datetime, zone: tzinfo) -> datetime:
    return (moment if moment.tzinfo else from_wall(moment, zone)).astimezone(zone)


def _age(folder: Folder, name: str) -> float:
    # The file system keeps real time, whatever clock the runtime was given, or a test has frozen.
    now = time.clock_gettime(time.CLOCK_REALTIME) if hasattr(time, "clock_gettime") else time.time()
    try:
        return abs(now - folder.path(name).stat().st_mtime)
    except OSError:
        return 0


def _run_together(proposal: dict[str, Any]) -> str:
    """The proposal's texts in the order of the file, so that a file cut short gives a prefix."""
    changes = (text for change in proposal["changes"].items() for text in change)
    texts = (proposal["summary"], *proposal["questions"], *changes, proposal["prose"], proposal["watch"])
    marker = (proposal["kind"], proposal["timeout"], proposal["clear_rounds"])
    return "\0".join([repr(marker), *(str(text) for text in texts if text)])


def _answered(questions: tuple[str, ...], block: Block) -> list[str]:
    """待获取 was often written freehand, so each item stands for the question most like it."""

    def likeness(question: str, item: str) -> tuple[bool, int]:
        ours, theirs = markdown.fold(question), markdown.fold(item)
        words = set(item.casefold().split()) & set(question.casefold().split())
        return ours in theirs, len(words) + sum(char in ours for char in set(theirs) if char.isalpha() and char > "~")

    wanted = set()
    for item in block.wanted or ():
        for part in [item] if any(item in question for question in questions) else item.split("、"):
            best = max(questions, key=lambda question: likeness(question, part), default="")
            wanted.add(best if any(likeness(best, part)) else None)
    if block.wanted is None or None in wanted:
        return list(questions[: min(len(block.gathered), len(questions) - 1)])
    return [question for question in questions if question not in wanted]
