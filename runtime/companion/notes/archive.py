"""One subject's archive at one moment: what every operation works on."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import date, datetime, tzinfo
from functools import cache
from itertools import islice
from typing import Any

import attrs

from turnchart.machines.core.times import check_moment, to_micros
from turnchart.machines.errors import InvalidSetting
from turnchart.runtime.base import BaseRuntime
from turnchart.runtime.companion.notes.caches import OpenCache, open_cache
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import log
from turnchart.store.companion.archive import retrievals
from turnchart.store.companion.archive.cache import Cache, CacheDamaged, Progress
from turnchart.store.companion.archive.layout import LOG, Layout
from turnchart.store.companion.archive.relevance import semantic
from turnchart.store.companion.archive.relevance.finder import Finder
from turnchart.store.companion.archive.relevance.semantic import Meanings
from turnchart.store.companion.workspace.errors import FileError

LONE_SUBJECT = "default"
"""Whose notes they are while the database knows nobody."""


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
    problems: list[FileError] = attrs.Factory(list)
    """What went wrong on the side during this operation."""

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
        # The subject's workspace comes first, as it does in a send, so that no two threads wait for each other.
        link = self.runtime.workspace
        own = link.files(self.subject).locked() if link else nullcontext()
        with own, self.layout.workspace.locked(), self.opened.lock:
            yield

    def stamp(self) -> str:
        return self.now.astimezone(self.zone).isoformat(timespec="seconds")

    def fresh(self, *, everything: bool = False) -> Cache:
        """The cache, once it agrees with the files."""
        try:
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

    def send(self, key: str, event: Any, *, id: str | None = None, **flags: bool) -> Result:
        request = self.runtime.machine("note", self.subject, key).request(event, id=id, at=self.now)
        if not flags.get("before_timers"):
            self.fire_timers()
        return self.runtime.submit(attrs.evolve(request, **flags))  # type: ignore[arg-type]

    def fire_timers(self) -> None:
        """Through the workspace if there is one, as other charts' deadlines depend on its files."""
        with self.runtime.view(self.subject, self.now) as view:
            due = view.row.next_due if view.row else None
        if due is not None and due <= to_micros(self.now):
            workspace = self.runtime.workspace
            list(workspace.tick(self.subject, self.now) if workspace else self.runtime.fire(self.subject, self.now))

    def log(self, query: str, names: Sequence[str], action: str, useful: bool | None = None) -> None:
        row = retrievals.Retrieval(self.today, query, list(names), useful, action)
        try:
            self.layout.generated.edit(LOG, lambda file: retrievals.with_rows(file, [row]))
        except FileError as error:
            self.problems.append(error)

    def _meanings(self) -> Meanings | None:
        if not (self.semantic or (self.semantic is None and _usable(semantic.model_name()))):
            return None
        if self.opened.meanings is None:
            self.opened.meanings = Meanings(self.opened.cache, semantic.model_name())
        self.opened.meanings.refresh(self.progress)
        return self.opened.meanings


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


def workspace_layout(runtime: BaseRuntime, subject: str) -> Layout | None:
    return Layout.of_workspace(runtime.workspace.folder(subject)) if runtime.workspace else None


def people(runtime: BaseRuntime) -> list[str]:
    """Up to two of the subjects that a single workspace might belong to."""
    return list(islice((each for each in runtime.store.subjects() if each != LONE_SUBJECT), 2))
