"""One subject's archive at one moment: what every operation works on."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import date, datetime, tzinfo
from itertools import islice
from typing import Any

import attrs

from turnchart.machines.core.times import check_moment
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.forgotten import is_forgotten
from turnchart.runtime.engine.result import Request, Result
from turnchart.runtime.notes.caches import open_cache
from turnchart.store.archive import retrievals
from turnchart.store.archive.layout import LOG, Layout
from turnchart.store.archive.relevance import semantic
from turnchart.store.archive.relevance.cache import Cache, CacheDamaged, Progress
from turnchart.store.archive.relevance.finder import Finder
from turnchart.store.workspace.errors import FileError, collecting

LONE_SUBJECT = "default"
"""Whose notes they are while the database knows nobody."""


@attrs.define
class Archive:
    runtime: BaseRuntime
    subject: str
    layout: Layout
    cache: Cache
    now: datetime
    zone: tzinfo
    semantic: bool | None = None
    progress: Progress | None = None
    in_turn: bool = False
    """Someone is waiting for a reply, so nothing may cost more in a larger archive."""
    problems: list[FileError] = attrs.Factory(list)
    """What went wrong on the side during this operation."""

    @classmethod
    def open(cls, runtime: BaseRuntime, subject: str, layout: Layout, at: datetime | None, **options: Any) -> "Archive":
        """Open it as of `at`, or of now, in the subject's zone. Raises `InvalidSetting` for another's workspace."""
        if runtime.workspace and subject != LONE_SUBJECT:
            runtime.workspace.owners.check(subject)
        with runtime.view(subject, None if at is None else check_moment(at)) as view:
            return cls(runtime, subject, layout, open_cache(runtime, subject, layout), view.now, view.zone, **options)

    @property
    def today(self) -> date:
        return self.now.astimezone(self.zone).date()

    def timestamp(self) -> str:
        """Return the time as the archive's files give it."""
        return self.now.astimezone(self.zone).isoformat(timespec="seconds")

    @contextmanager
    def locked(self) -> Iterator["Archive"]:
        """Keep other threads and processes out, so that a note's chart and its file change together."""
        # The subject's workspace comes first, as it does in a send, so that no two threads wait for each other.
        link = self.runtime.workspace
        own = link.files(self.subject).locked() if link else nullcontext()
        with own, self.layout.workspace.locked(), self.cache.lock:
            yield self

    def collecting_problems(self, name: str = "") -> AbstractContextManager[None]:
        """Turn an error about one file into one of `problems`."""
        return collecting(self.problems, name)

    def all_problems(self) -> list[FileError]:
        """Return `problems`, and one for each note that cannot be read."""
        return list({str(each): each for each in (*self.cache.problems(), *self.problems)}.values())

    def fresh(self, *, everything: bool = False) -> Cache:
        """Return the cache, once it agrees with the files. A damaged one is built again."""
        with suppress(CacheDamaged), self.cache.lock:
            self.cache.refresh(self.progress, everything=everything, quickly=self.in_turn)
            return self.cache
        return self.fresh()

    def finder(self, *, by_meaning: bool = False) -> Finder:
        """Return a search of the notes as they are now."""
        wanted = by_meaning and (semantic.usable() if self.semantic is None else self.semantic)
        cache = self.fresh()
        return Finder(cache, self.today, self.runtime.policy, semantic.embed(cache, self.progress) if wanted else None)

    def request(self, key: str, event: Any, *, id: str | None = None, **flags: Any) -> Request:
        """Address an event to a note's chart."""
        return attrs.evolve(self.runtime.machine("note", self.subject, key).request(event, id=id, at=self.now), **flags)

    def send(self, key: str, event: Any, **options: Any) -> Result:
        """Send a note's chart an event, after the overdue timers."""
        self.catch_up(request := self.request(key, event, **options))
        return self.runtime.submit(request)

    def catch_up(self, request: Request) -> None:
        """Fire the timers that sending it would, with the workspace read first: other charts' deadlines need that."""
        link = self.runtime.workspace
        if link and not request.before_timers and self._has_overdue_timers() and link.owners.is_owner(self.subject):
            link.sync(self.subject, self.now)
            self.runtime.catch_up(request)
            link.settle(self.subject, self.now)

    def fire_timers(self) -> None:
        """Fire all of the subject's overdue timers."""
        if self._has_overdue_timers():
            self.runtime.tick_subject(self.subject, self.now)

    def log(self, query: str, names: Sequence[str], action: str, useful: bool | None = None) -> None:
        """Add a row to retrieval-log.md."""
        with self.collecting_problems():
            retrievals.add_row(
                self.layout.generated, retrievals.Retrieval(self.today, query, list(names), useful, action)
            )

    def read_log(self, last: int = 0) -> list[retrievals.Retrieval]:
        """Return the rows of retrieval-log.md, or those in its `last` lines. An unreadable log has none."""
        with self.collecting_problems():
            return retrievals.read_rows(self.layout.generated.read(LOG), last)
        return []

    def _has_overdue_timers(self) -> bool:
        with self.runtime.view(self.subject, self.now) as view:
            return view.row is not None and view.row.next_due is not None and view.row.next_due <= view.micros


def workspace_layout(runtime: BaseRuntime, subject: str) -> Layout:
    """Return the layout of the archive in the subject's workspace, or with no workspace in the current folder."""
    return Layout.of_workspace(runtime.workspace.folder(subject) if runtime.workspace else ".")


def people(runtime: BaseRuntime) -> list[str]:
    """Return up to two of the subjects that a single workspace might belong to."""
    return list(islice((each for each in runtime.store.subjects() if each != LONE_SUBJECT), 2))


def lone_owner(runtime: BaseRuntime) -> str | None:
    """Return the subject of a single workspace's archive, or None where each subject has their own."""
    if link := runtime.workspace:
        owners = filter(link.owners.is_owner, runtime.store.subjects())
        return None if link.pattern.per_subject else next(owners, LONE_SUBJECT)
    return known[0] if len(known := people(runtime)) == 1 else LONE_SUBJECT


def may_be_offered(runtime: BaseRuntime, subject: str) -> bool:
    """Say whether the archive's notes may go to a subject unasked: they are theirs, and were not forgotten."""
    with runtime.view(subject) as view:
        if is_forgotten(view):
            return False
    return not runtime.workspace or runtime.workspace.owners.admits(subject)


def stands_in_for(runtime: BaseRuntime, subjects: Collection[str]) -> bool:
    """Say whether `LONE_SUBJECT` holds only notes, from before the database met these subjects, its only ones."""
    log = runtime.store.log(LONE_SUBJECT)
    return (
        bool(lone_owner(runtime) and people(runtime))
        and all(each == LONE_SUBJECT or each in subjects for each in runtime.store.subjects())
        and all(entry.machine in ("note", "recall_schedule") or entry.source == "timer" for entry in log)
    )
