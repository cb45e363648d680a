"""The archive from Python. Each method is one `turnchart notes` command."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from datetime import datetime
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

import attrs

from turnchart.machines.core.codec import check_name
from turnchart.machines.errors import InvalidEvent, InvalidSetting
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.notes import authoring, cooling, recall, report, upkeep
from turnchart.runtime.notes.archive import Archive, lone_owner, people, workspace_layout
from turnchart.runtime.notes.lookup import checked_text, find_note
from turnchart.runtime.notes.results import ReviewSession
from turnchart.runtime.notes.scheduling import NO_BRIDGE, Scheduler, ScheduleRun
from turnchart.store.archive.bridge import Bridge, find_bridge
from turnchart.store.archive.layout import Layout
from turnchart.store.archive.reader import StoredNote
from turnchart.store.archive.relevance.cache import Progress
from turnchart.store.archive.typed_json import read_as
from turnchart.store.workspace.errors import collecting
from turnchart.store.workspace.textfile import read_text

P = ParamSpec("P")
R = TypeVar("R")


def _method(
    operation: Callable[Concatenate[Archive, P], R], *, long: bool = False
) -> Callable[Concatenate["Notes", P], R]:
    """Make a method of `Notes` from an operation on an archive. It runs under the lock, unless it is a `long` job."""

    @wraps(operation)
    def method(notes: "Notes", /, *arguments: P.args, **options: P.kwargs) -> R:
        with nullcontext(notes._open()) if long else notes._open().locked() as archive:
            return operation(archive, *arguments, **options)

    return method


@attrs.frozen
class Notes:
    """A subject's archive: `memory/cold` in their workspace, else in the current folder, or `memory_root`.

    A `note` argument is a slug, a title or keywords. `semantic` says whether to use embeddings; left out, they are
    used if the extra is installed. `at` stands in for the runtime's clock.
    """

    runtime: BaseRuntime = attrs.field(repr=False)
    subject: str | None = None
    memory_root: str | os.PathLike[str] | None = attrs.field(default=None, kw_only=True)
    semantic: bool | None = attrs.field(default=None, kw_only=True)
    progress: Progress | None = attrs.field(default=None, kw_only=True, repr=False)
    at: datetime | None = attrs.field(default=None, kw_only=True)

    create = _method(authoring.create)
    merge = _method(authoring.merge)
    get = _method(find_note)
    search = _method(recall.search)
    due = _method(recall.due)
    resurface = _method(recall.resurface)
    feedback = _method(recall.feedback)
    seen = _method(recall.seen)
    verify = _method(recall.verify)
    report = _method(report.report)
    cool_scan = _method(cooling.scan)
    cool_status = _method(cooling.status)
    cool_done = _method(cooling.done)
    init = _method(upkeep.init, long=True)
    validate = _method(upkeep.validate, long=True)
    rebuild = _method(upkeep.rebuild, long=True)
    decay = _method(upkeep.decay, long=True)

    def session(self, ask: Callable[[StoredNote], str]) -> ReviewSession:
        """Go through the due notes. `ask` returns y, n, s (skip) or q (quit); each answer is stored at once."""
        due, reviewed, skipped = self.due(), [], []
        for note in (match.note for match in due):
            if (answer := ask(note)) == "q":
                break
            if answer not in ("y", "n", "s"):
                raise InvalidEvent(f"an answer is y, n, s or q, not {answer!r}")
            if answer == "s":
                skipped.append(note.slug)
            else:
                with collecting(due.problems, note.name):
                    reviewed.append(self.feedback(note.name, answer == "y", query="review session"))
        with self._open().locked() as archive, archive.collecting_problems():
            if reviewed:
                cooling.record(archive, {"lastReviewSweep": archive.timestamp()})
        problems = [*due.problems, *archive.problems, *(p for each in reviewed for p in each.problems)]
        return ReviewSession(reviewed, skipped, len(due) - len(reviewed) - len(skipped), problems=problems)

    def schedule(self, schedule_id: str | None = None, *, preview: bool = False, context: str = "") -> ScheduleRun:
        """Run the schedules whose time it is, or one by its id. The offers count as made: the caller delivers them."""
        return self._run(attrs.evolve(NO_BRIDGE, preview=preview), schedule_id, context)

    def bridge(
        self,
        config: str | os.PathLike[str] | None = None,
        *,
        dry_run: bool = False,
        schedule_id: str | None = None,
        context: str = "",
    ) -> ScheduleRun:
        """Run the schedules, and deliver under the bridge's policy. In `stdout` mode, the caller prints."""
        bridge = read_as(Bridge, read_text(config)) if config else find_bridge(self._open().layout) or Bridge()
        return self._run(attrs.evolve(bridge, dryRun=dry_run or bridge.dryRun), schedule_id, context)

    def _run(self, bridge: Bridge, schedule_id: str | None, context: str) -> ScheduleRun:
        if self.subject is None and not (bridge.dryRun or bridge.preview) and len(people(self.runtime)) > 1:
            raise InvalidSetting("the database has several subjects, so name the one to offer notes to (--subject)")
        with self._open(bridge).locked() as archive:
            return Scheduler(archive, bridge.schedules(archive.layout), bridge, checked_text(context)).run(schedule_id)

    def _open(self, bridge: Bridge = NO_BRIDGE) -> Archive:
        subject = lone_owner(self.runtime) if self.subject is None else check_name("subject", self.subject)
        if subject is None:
            raise InvalidSetting("each subject has a workspace of their own, so name one (--subject)")
        root = self.memory_root
        layout = bridge.archive_in(workspace_layout(self.runtime, subject)) if root is None else Layout.at(root)
        return Archive.open(self.runtime, subject, layout, self.at, semantic=self.semantic, progress=self.progress)
