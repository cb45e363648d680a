"""One subject's archive at one moment: what every operation works on."""

import os
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import date, datetime, tzinfo
from functools import cache
from itertools import islice
from typing import Any

import attrs

from turnchart.machines.core.times import check_moment, to_micros
from turnchart.machines.errors import InvalidSetting, SnapshotError
from turnchart.machines.note import NoteData
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.result import Request, Result
from turnchart.runtime.engine.subject import log
from turnchart.runtime.notes.caches import OpenCache, open_cache
from turnchart.store.archive import retrievals
from turnchart.store.archive.layout import Layout
from turnchart.store.archive.relevance import semantic
from turnchart.store.archive.relevance.cache import Cache, CacheDamaged, Progress
from turnchart.store.archive.relevance.finder import Finder
from turnchart.store.archive.relevance.semantic import Meanings
from turnchart.store.workspace.errors import FileError

LONE_SUBJECT = "default"
"""Whose notes they are while the database knows nobody."""
ARCHIVE_KEY = ".archive"
"""The note chart's instance for the whole archive. No note's name starts with a dot."""
_TURN_TO_OTHERS = 0.0005


@attrs.define
class Archive:
    runtime: BaseRuntime
    subject: str
    layout: Layout
    opened: OpenCache
    now: datetime
    zone: tzinfo
    semantic: bool | None = None
    progress: Progress | None = None
    in_turn: bool = False
    """Someone is waiting for a reply, so nothing may cost more in a larger archive."""
    problems: list[FileError] = attrs.Factory(list)
    """What went wrong on the side during this operation."""
    _held: bool = attrs.field(default=False, init=False)

    @classmethod
    def open(cls, runtime: BaseRuntime, subject: str, layout: Layout, at: datetime | None = None) -> "Archive":
        with runtime.view(subject, None if at is None else check_moment(at)) as view:
            now, zone = view.now, view.zone
        return cls(runtime, subject, layout, open_cache(runtime, subject, layout), now, zone)

    @property
    def today(self) -> date:
        return self.now.astimezone(self.zone).date()

    @contextmanager
    def exclusively(self) -> Iterator[None]:
        """Keep other threads and processes out, so that a note's chart and its file change together."""
        if self._held:
            yield
            return
        # The subject's workspace comes first, as it does in a send, so that no two threads wait for each other.
        link = self.runtime.workspace
        own = link.files(self.subject).locked() if link else nullcontext()
        with own, self.layout.workspace.locked(), self.opened.lock:
            self._held = True
            try:
                yield
            finally:
                self._held = False

    @contextmanager
    def briefly(self) -> Iterator[None]:
        """`exclusively`, for one step of a long job: a turn or a timer that waits for the lock gets it next."""
        with self.exclusively():
            yield
        if not self._held:
            time.sleep(_TURN_TO_OTHERS)

    def stamp(self) -> str:
        return self.now.astimezone(self.zone).isoformat(timespec="seconds")

    def fresh(self, *, everything: bool = False) -> Cache:
        """The cache, once it agrees with the files."""
        try:
            if self.in_turn:
                self.opened.cache.glance(self.progress)
            else:
                self.opened.cache.refresh(self.progress, everything=everything)
        except CacheDamaged:
            self.opened.cache.refresh(self.progress)
        return self.opened.cache

    def all_problems(self) -> list[FileError]:
        """With one for each note that cannot be read."""
        return list({str(each): each for each in (*self.opened.cache.problems(), *self.problems)}.values())

    def finder(self, *, by_meaning: bool = False) -> Finder:
        cache = self.fresh()
        return Finder(cache, self._meanings() if by_meaning else None, self.today, self.runtime.policy)

    def request(self, key: str, event: Any, *, id: str | None = None, **flags: bool) -> Request:
        request = self.runtime.machine("note", self.subject, key).request(event, id=id, at=self.now)
        return attrs.evolve(request, **flags)  # type: ignore[arg-type]

    def send(self, key: str, event: Any, *, id: str | None = None, **flags: bool) -> Result:
        request = self.request(key, event, id=id, **flags)
        if not request.before_timers:
            self.catch_up(request)
        return self.runtime.submit(request)

    def send_together(self, events: Sequence[tuple[str, Any]]) -> list[Result]:
        """Each is a key and its event. All are stored, or none."""
        self.fire_timers()
        return self.runtime.submit_together([self.request(key, event) for key, event in events])

    def catch_up(self, request: Request) -> None:
        """Fire the timers that sending it would, with the workspace read first: other charts' deadlines need that."""
        if self._has_overdue_timers():
            workspace = self.runtime.workspace
            if workspace:
                workspace.sync(self.subject, self.now)
            self.runtime.catch_up(request)
            if workspace:
                workspace.settle(self.subject, self.now)

    def fire_timers(self) -> None:
        if self._has_overdue_timers():
            self.runtime.tick_subject(self.subject, self.now)

    def log(self, query: str, names: Sequence[str], action: str, useful: bool | None = None) -> None:
        row = retrievals.Retrieval(self.today, query, list(names), useful, action)
        try:
            retrievals.add_row(self.layout.generated, row)
        except FileError as error:
            self.problems.append(error)

    def _has_overdue_timers(self) -> bool:
        with self.runtime.store.reading() as transaction:
            row = transaction.subject_row(self.subject)
        return row is not None and row.next_due is not None and row.next_due <= to_micros(self.now)

    def _meanings(self) -> Meanings | None:
        if not (self.semantic or (self.semantic is None and _usable(semantic.model_name()))):
            return None
        if self.opened.meanings is None:
            self.opened.meanings = Meanings(self.opened.cache, semantic.model_name())
        self.opened.meanings.refresh(self.progress)
        return self.opened.meanings


@contextmanager
def collecting_problems(archive: Archive, name: str = "") -> Iterator[None]:
    """One file's trouble is reported, and holds up no other."""
    try:
        yield
    except FileError as error:
        archive.problems.append(error)
    except SnapshotError as error:
        archive.problems.append(FileError(name, str(error)))


def _usable(model: str) -> bool:
    """Whether to use embeddings where nobody said."""
    return os.environ.get("TURNCHART_SEMANTIC", "").lower() not in ("0", "false", "off", "no") and _loads(model)


@cache
def _loads(model: str) -> bool:
    try:
        return semantic.installed() and semantic.load_model(model) is not None
    except InvalidSetting as error:
        log.warning("notes are matched by their words alone: %s", error)
        return False


def archive_data(runtime: BaseRuntime, subject: str) -> NoteData:
    with runtime.view(subject) as view:
        data: NoteData = view.instance("note", ARCHIVE_KEY).data
    return data


def workspace_layout(runtime: BaseRuntime, subject: str) -> Layout | None:
    return Layout.of_workspace(runtime.workspace.folder(subject)) if runtime.workspace else None


def people(runtime: BaseRuntime) -> list[str]:
    """Up to two of the subjects that a single workspace might belong to."""
    return list(islice((each for each in runtime.store.subjects() if each != LONE_SUBJECT), 2))


def stands_in_for(runtime: BaseRuntime, subjects: Collection[str]) -> bool:
    """Whether `LONE_SUBJECT` holds only notes, from before the database met these subjects, who are all it knows."""
    if (runtime.workspace and runtime.workspace.pattern.per_subject) or not people(runtime):
        return False
    if any(each != LONE_SUBJECT and each not in subjects for each in runtime.store.subjects()):
        return False
    return all(entry.machine == "note" or entry.source == "timer" for entry in runtime.store.log(LONE_SUBJECT))
