"""The studio in a process of its own, which is replaced when its files change.

Python cannot load a chart's module twice, and a file that is half edited must not take the server down.
"""

import multiprocessing
import signal
import threading
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from turnchart.diagrams.model.code import fingerprint
from turnchart.machines.errors import TurnchartError

Watched = list[tuple[Path, str]]
"""Folders, each with a glob pattern."""
Load = Callable[[], tuple[object, Watched]]


class Reloading:
    """`load` must be picklable. It gives the object whose methods `call` runs, and the files that it was made from."""

    def __init__(self, load: Load) -> None:
        self._load, self._lock = load, threading.Lock()
        self._pipe, self._watched = self._start()
        self.version = self._seen = _stamp(self._watched)
        self._error: str | None = None

    def call(self, method: str, *arguments: Any) -> Any:
        with self._lock:
            return _ask(self._pipe, (method, arguments))

    def refresh(self) -> dict[str, str | None]:
        """Load again if need be. Files that do not load leave the last version running, with their `error`."""
        with self._lock:
            if (stamp := _stamp(self._watched)) != self._seen:
                self._seen = stamp
                try:
                    pipe, self._watched = self._start()
                except TurnchartError as error:
                    self._error = str(error)
                else:
                    self._pipe.close()
                    self._pipe, self.version, self._error = pipe, stamp, None
            return {"version": self.version, "error": self._error}

    def close(self) -> None:
        self._pipe.close()

    def _start(self) -> tuple[Connection, Watched]:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        with theirs:
            context.Process(target=_serve, args=(self._load, theirs), daemon=True).start()
        return ours, _ask(ours, None)


def _ask(pipe: Connection, question: object) -> Any:
    try:
        if question is not None:
            pipe.send(question)
        error, answer = pipe.recv()
    except (EOFError, OSError):
        raise TurnchartError(
            "the charts' process ended; its terminal says why. Save a file to load it again."
        ) from None
    if error:
        raise TurnchartError(error)
    return answer


def _serve(load: Load, pipe: Connection) -> None:
    """It ends when the server closes the pipe, or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, OSError):
        error, loaded = _attempt(load)
        pipe.send((error, None if error else loaded[1]))
        while not error:
            method, arguments = pipe.recv()
            pipe.send(_attempt(getattr(loaded[0], method), *arguments))


def _attempt(work: Callable[..., Any], *arguments: Any) -> tuple[str | None, Any]:
    try:
        return None, work(*arguments)
    except TurnchartError as error:
        return str(error), None
    except Exception as error:
        traceback.print_exc()
        return f"{type(error).__name__}: {error}. The studio's terminal has the details.", None


def _stamp(watched: Iterable[tuple[Path, str]]) -> str:
    """Return a text that changes whenever one of these files does."""
    files = []
    for path in sorted({path for folder, pattern in watched for path in folder.glob(pattern)}):
        with suppress(OSError):
            files.append((path, path.stat().st_mtime_ns, path.stat().st_size))
    return fingerprint(files)
