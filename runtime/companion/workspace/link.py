"""The order of things with a workspace: finish what a crash left, read the files, send, write the files."""

import time
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import datetime
from functools import lru_cache
from itertools import islice
from pathlib import Path

import attrs

from turnchart.machines.core.codec import check_name
from turnchart.machines.core.subject_chart import Configure
from turnchart.machines.core.times import to_micros
from turnchart.machines.errors import SnapshotError
from turnchart.machines.negotiation import Open, UpdatePlan
from turnchart.machines.note import Note
from turnchart.machines.outreach.events import Enroll
from turnchart.runtime.companion.workspace.case_files import MACHINE, belongs_to
from turnchart.runtime.companion.workspace.owners import Owners
from turnchart.runtime.companion.workspace.pattern import Pattern
from turnchart.runtime.companion.workspace.reading import WorkspaceReader
from turnchart.runtime.companion.workspace.writing import OWN_FILE, SHARED_FILES, WorkspaceWriter, answer_id, waiting
from turnchart.runtime.conversation.delivery.receipts import entries_after
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.connector import Connector, Send, Tick
from turnchart.runtime.engine.result import Request, Result
from turnchart.runtime.engine.subject import log
from turnchart.store.records import Snapshot
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.intervention import SUFFIX
from turnchart.store.workspace.plan import PLAN

_SECOND_LOOK = 0.05
"""Seconds. Some editors save by removing a file and writing it anew."""
_NEVER = 2**62


class WorkspaceLink(Connector):
    """Reads a subject's files before a send or a tick, and writes them afterwards.

    No trouble with a file raises: it is logged once, listed by `problems`, and tried again next time.
    """

    claims = (*SHARED_FILES, *OWN_FILE)

    def __init__(self, runtime: BaseRuntime, pattern: str) -> None:
        self.runtime, self.pattern = runtime, Pattern(pattern)
        self.owners = Owners(runtime, self.pattern)
        self._warn_once = lru_cache(maxsize=1000)(log.warning)

    def folder(self, subject: str) -> Path:
        return self.pattern.folder(check_name("subject", subject))

    def files(self, subject: str) -> Folder:
        return Folder(self.folder(subject))

    def text(self, subject: str, key: str) -> str | None:
        """Return a case's whole file, while it has one that can be read."""
        with self.runtime.view(subject) as view:
            case, zone = view.instance(MACHINE, key).data, view.zone
        with suppress(FileError):
            if case.file and belongs_to(file := self.files(subject).read(case.file), case, zone):
                return "".join(line + "\n" for line in file.lines)
        return None

    def key(self, subject: str, machine: str, key: str) -> str:
        """Return a case's key. The name of a file alone stands for its latest case, unless it is a key itself."""
        if machine != MACHINE or not key.lower().endswith(SUFFIX.lower()):
            return key
        with self.runtime.view(subject) as view:
            if view.stored(MACHINE, key):
                return key
            cases = [each for each in view.peers(MACHINE, list(view.registry[MACHINE].nodes)) if each.data.file == key]
        return max(cases, key=lambda each: (not each.data.gone, each.data.at)).key if cases else key

    def problems(self, subject: str) -> list[str]:
        """List the files that cannot be read or written just now, each with its cause."""
        notes = [row.note for row in waiting(self.runtime, subject) if row.note]
        try:
            self.files(subject).read(PLAN)
        except FileError as error:
            notes.append(str(error))
        return list(dict.fromkeys([*map(str, self._read(subject, None).problems), *notes]))

    def send(self, request: Request, onward: Send | None = None) -> Result:
        self.owners.claim(subject := request.subject)
        with self.files(subject).locked():
            # A file's time without an offset is in the subject's zone, which this event may be the first to name.
            enrolling = isinstance(request.event, Enroll | Configure) and not self._has_zone(subject)
            # A turn read the files as it began, and a receipt tells of the past. Unless a timer is about to be judged
            # by the files, only an event that a turn sends to a case needs a second look, and only at the cases.
            follows = bool(request.turn or (request.id or "").startswith("receipt/")) and not self._overdue(request)
            if not enrolling and (not follows or (request.turn and request.machine == MACHINE)):
                self.sync(subject, request.at, only_cases=follows)
                if not isinstance(request.event, Open):
                    request = attrs.evolve(request, key=self.key(subject, request.machine, request.key))
                self._catch_up(request)
            with self._following_note(request):
                result = (onward or self.runtime.submit)(request)
            if enrolling:
                self.sync(subject, request.at)
            else:
                self.settle(subject, request.at, (request, result))
            return self._with_answers(result)

    def tick(self, subject: str, now: datetime, onward: Tick | None = None) -> list[Result]:
        if not self.owners.is_owner(subject):
            from turnchart.runtime.notes.archive import LONE_SUBJECT

            if subject != LONE_SUBJECT:
                raise self.owners.refusal(subject)
            # It stands in for the owner of some notes, and the other files are not its concern.
            return (onward or self.runtime.fire)(subject, now)
        with self.files(subject).locked():
            left_over = self.settle(subject, now)
            self.sync(subject, now)
            fired = (onward or self.runtime.fire)(subject, now)
            self.settle(subject, now)
            return [self._with_answers(result) for result in (*left_over, *fired)]

    def recover(self, now: datetime, skip: Collection[str] = ()) -> Iterator[Result]:
        """Try again every subject's file effects that a kill or a fault left undone."""
        with self.runtime.store.writing() as transaction:
            # The folder's lock keeps others out, so this lease only finds the subjects, longest waiting first.
            heads = transaction.lease(
                _NEVER, to_micros(now), ["file"], limit=10_000, claimed=self.claims, for_claimant=True
            )
        for head in (each for each in heads if each.subject not in skip and self.owners.admits(each.subject)):
            try:
                yield from self.settle(head.subject, now)
            except SnapshotError as error:
                log.error("%s", error)

    def work(self, now: datetime | None, skip: Collection[str] = ()) -> Iterator[Result]:
        from turnchart.runtime.notes.worker import make_rounds

        return make_rounds(self.runtime, now, skip) if self.runtime.registry.has(Note) else iter(())

    def sync(self, subject: str, at: datetime | None = None, *, only_cases: bool = False) -> list[Result]:
        """Tell the charts what has changed in the files. No timer fires, as timers are judged by these facts."""
        with self.files(subject).locked():
            self.settle(subject, at)
            reading = self._read(subject, at, only_cases=only_cases)
            if reading.misses_a_file:
                time.sleep(_SECOND_LOOK)
                reading = self._read(subject, at, only_cases=only_cases)
            requests = reading.preferences or reading.requests
            results = [self.runtime.submit(attrs.evolve(request, at=at)) for request in requests]
            if reading.preferences or any(result.event == "restored" for result in results):
                return results + self.sync(subject, at)
            if results:
                self.settle(subject, at)
            self._warn(subject, reading.problems)
            return results

    def settle(
        self, subject: str, at: datetime | None = None, sent: tuple[Request, Result] | None = None
    ) -> list[Result]:
        """Perform the subject's file effects, and return the answers to its plan updates.

        Each is dated by its own event rather than by `at`, so that a late write equals a prompt one. `sent` is the
        send that is waiting: what its own updates lead the chart to say goes into its result, and not to the outbox.
        """
        if not waiting(self.runtime, subject):
            return []
        folder = self.files(subject)
        with folder.locked():
            writer = WorkspaceWriter(self.runtime, subject, folder, sent)
            answers = list(writer.run())
        self._warn(subject, writer.problems)
        return answers

    def _read(self, subject: str, at: datetime | None, *, only_cases: bool = False) -> WorkspaceReader:
        with self.runtime.view(subject, at) as view:
            return WorkspaceReader(view, self.files(subject)).read(only_cases=only_cases)

    def _following_note(self, request: Request) -> AbstractContextManager[None]:
        if request.machine != Note.machine or not self.runtime.registry.has(Note):
            return nullcontext()
        from turnchart.runtime.notes import following_file

        return following_file(self.runtime, request)

    def _has_zone(self, subject: str) -> bool:
        with self.runtime.view(subject) as view:
            return view.profile.timezone is not None

    def _overdue(self, request: Request) -> list[Snapshot]:
        with self.runtime.store.reading() as transaction:
            return transaction.due_snapshots(request.subject, to_micros(request.at or self.runtime.now()))

    def _catch_up(self, request: Request) -> None:
        """Fire overdue timers, so that a default acceptance reaches the plan before the event that met it."""
        if not request.before_timers and any(each.machine == MACHINE for each in self._overdue(request)):
            self.runtime.catch_up(request)
            self.settle(request.subject, request.at)

    def _with_answers(self, result: Result) -> Result:
        """Return the result with the plan's answer in it, or else with the reason that a file is still unwritten."""
        if not any(effect.channel == "file" for effect in result.effects):
            return result
        merged = result
        with self.runtime.store.reading() as transaction:
            rows = transaction.queued(subject=result.subject, seq=result.seq, statuses=["pending", "dead"])
            asked = (n for n, effect in enumerate(result.effects) if isinstance(effect, UpdatePlan))
            ids = {answer_id(result.seq, position) for position in asked}
            # The update may be that of another case, which this one told.
            later = entries_after(transaction, result.subject, result.seq) if ids else ()
            answers = list(islice((each for each in later if each.id in ids), len(ids)))
        for row in rows:
            if row.channel == "file" and row.note and not merged.reason:
                merged = attrs.evolve(merged, reason=f"{row.note}; it will be tried again")
        for entry in answers:
            answer = self._with_answers(Result.of(entry))
            state = answer.state if answer.key == result.key else merged.state
            remark = answer if answer.reason else merged
            effects = sorted([*merged.effects, *answer.effects], key=lambda each: each.type != "say")
            merged = attrs.evolve(merged, state=state, effects=effects, rule=remark.rule, reason=remark.reason)
        return merged

    def _warn(self, subject: str, problems: list[FileError]) -> None:
        for problem in problems:
            self._warn_once("workspace of %r: %s", subject, str(problem))
