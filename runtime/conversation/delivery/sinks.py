"""Where deliveries go. A sink is any callable that takes a `Delivery`, and raises if it did not go out."""

import importlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from turnchart.machines.errors import InvalidSetting, unknown
from turnchart.runtime.conversation.delivery.outbox import Delivery
from turnchart.runtime.conversation.delivery.wire import SinkFailed as SinkFailed
from turnchart.runtime.conversation.delivery.wire import SinkGone as SinkGone
from turnchart.runtime.conversation.delivery.wire import line_of

Sink = Callable[[Delivery], object]
SECRET = "TURNCHART_WEBHOOK_SECRET"


class Stdout:
    """Prints a line of JSON for each. That shows nothing of what the user saw, unless the host says it `confirms`."""

    def __init__(self, *, confirms: bool = False) -> None:
        self.confirms, self._lock = confirms, threading.Lock()

    def __call__(self, delivery: Delivery) -> None:
        try:
            with self._lock:
                sys.stdout.write(line_of(delivery).decode())
                sys.stdout.flush()
        except BrokenPipeError:
            raise SinkGone("whoever was reading standard output has gone") from None


class File:
    """Appends a line of JSON for each, on disk before it is acknowledged. The file is private, and may be rotated.

    Like printing, that is no receipt unless the host says that it `confirms`.
    """

    def __init__(self, path: str | os.PathLike[str], *, confirms: bool = False) -> None:
        self.path, self.confirms, self._lock = Path(path).absolute(), confirms, threading.Lock()
        if self.path.is_dir() or not self.path.parent.is_dir():
            raise InvalidSetting(f"cannot deliver to {path}: name a file in a folder that exists")

    def __call__(self, delivery: Delivery) -> None:
        with self._lock, open(self.path, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            # A line that a full disk or a kill cut short must not swallow the next.
            torn = file.seek(0, os.SEEK_END) and file.seek(-1, os.SEEK_END) >= 0 and file.read(1) != b"\n"
            file.write(b"\n" * bool(torn) + line_of(delivery))
            file.flush()
            os.fsync(file.fileno())


class Command:
    """Runs a program for each, with the JSON on its standard input and no shell. Exit status 0 acknowledges it."""

    def __init__(self, arguments: str | Sequence[str], *, timeout: float = 30) -> None:
        try:
            self.arguments = _split(arguments) if isinstance(arguments, str) else list(arguments)
        except ValueError as error:
            raise InvalidSetting(f"cannot read the command {arguments!r}: {error}") from None
        if not self.arguments or not shutil.which(self.arguments[0]):
            raise InvalidSetting(f"cannot deliver to the command {arguments!r}: there is no such program")
        self.timeout = timeout

    def __call__(self, delivery: Delivery) -> None:
        # Its own session, so that Ctrl-C lets it finish and a timeout ends its children too.
        with (
            tempfile.TemporaryFile() as errors,
            subprocess.Popen(
                self.arguments, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=errors, start_new_session=True
            ) as process,
        ):
            try:
                process.communicate(line_of(delivery), self.timeout)
            except subprocess.TimeoutExpired:
                with suppress(AttributeError, OSError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.kill()
                raise SinkFailed(f"{self.arguments[0]} did not finish in {self.timeout:g}s") from None
            if process.returncode:
                errors.seek(max(errors.seek(0, os.SEEK_END) - 200, 0))
                said = errors.read().decode(errors="replace").strip()
                raise SinkFailed(f"{self.arguments[0]} exited with {process.returncode}" + (said and f": {said}"))


def sink_named(target: str, *, timeout: float = 30, base: Path = Path(), confirms: bool = False) -> Sink:
    """`stdout`, `file:PATH`, `command:PROGRAM ARGUMENTS`, `python:MODULE:NAME`, or a webhook's URL."""
    kind, _, rest = target.partition(":")
    if target == "stdout":
        return Stdout(confirms=confirms)
    if kind in ("http", "https"):
        from turnchart.runtime.conversation.delivery.webhook import Webhook

        if not os.environ.get(SECRET):
            raise InvalidSetting(f"a webhook is signed: put its secret in the environment variable {SECRET}")
        return Webhook(target, os.environ[SECRET], timeout=timeout)
    if kind == "file" and rest:
        return File(base / Path(rest).expanduser(), confirms=confirms)
    if kind == "command":
        return Command(rest, timeout=timeout)
    if kind == "python":
        return _imported(rest, base)
    kinds = ("stdout", "file:PATH", "command:PROGRAM", "python:MODULE:NAME", "https://URL")
    raise InvalidSetting(unknown("destination", kind, kinds))


def _split(command: str) -> list[str]:
    """As a shell would, except that a backslash is part of a path on Windows, and wherever a path names a drive."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt" or re.search(r"""(^|[\s"'=])[A-Za-z]:\\""", command):
        lexer.escape = ""
    return list(lexer)


def _imported(name: str, base: Path) -> Sink:
    module, _, attribute = name.partition(":")
    sys.path.append(str(base.absolute()))
    try:
        sink: Sink = getattr(importlib.import_module(module), attribute)
    except Exception as error:
        raise InvalidSetting(f"python:{name}: cannot load MODULE:NAME: {type(error).__name__}: {error}") from error
    if not callable(sink):
        raise InvalidSetting(f"python:{name} is not callable")
    return sink
