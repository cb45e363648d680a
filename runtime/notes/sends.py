"""Keeps a note's file in step when its chart is sent an event directly."""

from collections.abc import Iterator
from contextlib import contextmanager

from turnchart.machines.note import Adopt
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.result import Request
from turnchart.runtime.engine.subject import log
from turnchart.runtime.notes import tracking
from turnchart.runtime.notes.archive import Archive, collecting_problems, workspace_layout
from turnchart.store.archive.reader import read_note


@contextmanager
def following_file(runtime: BaseRuntime, request: Request) -> Iterator[None]:
    """Around a send to a note: edits by hand enter before it, and its file is written after it."""
    layout = workspace_layout(runtime, request.subject)
    archive = Archive.open(runtime, request.subject, layout, request.at) if layout else None
    name = tracking.name_of(archive, request.key) if archive else None
    if archive is None or name is None or isinstance(request.event, Adopt):
        yield
        return
    with archive.exclusively():
        note = None
        with collecting_problems(archive, name):
            note = read_note(archive.layout.cold.read(name))
            tracking.track(archive, note)
        yield
        if note:
            tracking.save(archive, note)
    for problem in archive.problems:
        log.warning("%s", problem)
