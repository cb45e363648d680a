"""Reads and atomic writes that stay inside one folder."""

import logging
import os
import stat
import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from attrs import evolve

from turnchart.store.workspace.errors import FileChanged, FileError, FileUnavailable
from turnchart.store.workspace.textfile import MAX_BYTES, TextFile, read_bytes

_ATTEMPTS = 8
_held = threading.local()
_ONE_PROCESS = threading.RLock()
_unlockable: dict[Path, AbstractContextManager[bool]] = {}
_log = logging.getLogger("turnchart")


class Folder:
    """Names are relative to `root`, with `/`. None leads outside it, by `..` or through a link."""

    def __init__(self, root: str | os.PathLike[str], limit: int = MAX_BYTES) -> None:
        self.root = Path(root)
        self.limit = limit

    def path(self, name: str) -> Path:
        """Where `name` really is."""
        try:
            path = os.path.realpath(os.path.join(self.root, name))
            # Whatever a real path starts with is real too, so a root with no link in it need not be resolved.
            inside = (path + os.sep).startswith(f"{self.root}{os.sep}")
            inside = inside or Path(path).is_relative_to(os.path.realpath(self.root))
        except (OSError, ValueError):
            raise FileError(ascii(name), "it is not a possible file name") from None
        if not inside:
            raise FileError(name, "it leads outside the workspace")
        return Path(path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep turnchart's other threads and processes out of the root, if it exists. A kill releases it."""
        with ExitStack() as stack:
            with suppress(FileNotFoundError, NotADirectoryError):
                stack.enter_context(_locked(self.path("")))
            yield

    def read(self, name: str) -> TextFile:
        """A file that is absent reads as empty, with `exists` false."""
        raw = read_bytes(self.path(name), name, self.limit)
        return TextFile(name) if raw is None else TextFile.decode(name, raw, self.limit)

    def save(self, file: TextFile) -> TextFile:
        """Write all of a file or none. Raises `FileChanged` if it was edited after it was read."""
        if not file.changed:
            return file
        raw = file.encode()
        if len(raw) > self.limit:
            raise FileError(file.name, f"it would grow beyond the limit of {self.limit >> 20} MiB")
        path = self.path(file.name)
        with _reporting(file.name, "write"):
            path.parent.mkdir(parents=True, exist_ok=True)
            with _locked(path.parent):
                _replace(path, file, raw)
            _sync(path.parent)
        return evolve(file, original=raw)

    def edit(self, name: str, change: Callable[[TextFile], TextFile]) -> TextFile:
        """Read, change and save; when someone else saved in between, start again from their version."""
        for _ in range(_ATTEMPTS - 1):
            with suppress(FileChanged):
                return self.save(change(self.read(name)))
        return self.save(change(self.read(name)))

    def delete(self, file: TextFile) -> None:
        """Remove a file, unless it was edited after it was read. A link is removed, not its target."""
        path = self.path(file.name)
        entry = self.path(os.path.dirname(file.name)) / os.path.basename(file.name)
        with _reporting(file.name, "delete"), suppress(FileNotFoundError), _locked(entry.parent):
            _writable(path, file.name)
            _require_unchanged(path, file)
            os.unlink(entry)
            _sync(entry.parent)


def _replace(path: Path, file: TextFile, raw: bytes) -> None:
    # One draft name per file, so that the retry after a kill clears what the kill left behind.
    draft = path.with_name(f".turnchart-{zlib.crc32(os.fsencode(path.name)):08x}.tmp")
    draft.unlink(missing_ok=True)
    before = _writable(path, file.name) if path.exists() else None
    try:
        mode = stat.S_IMODE(before.st_mode) if before else 0o666
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(raw)
            stream.flush()
            os.fsync(stream.fileno())
        if before:
            if sys.platform != "win32":
                with suppress(PermissionError):
                    os.chown(draft, before.st_uid, before.st_gid)
            os.chmod(draft, mode)
        # Editors take no lock, so this look comes after the slow part, just before the rename.
        _require_unchanged(path, file)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _writable(path: Path, name: str) -> os.stat_result:
    # A rename would replace a read-only file without complaint.
    status = path.stat()
    if not status.st_mode & 0o222 or not os.access(path, os.W_OK):
        raise FileUnavailable(name, "it is read-only")
    return status


def _require_unchanged(path: Path, file: TextFile) -> None:
    if read_bytes(path, file.name, len(file.original or b"")) != file.original:
        raise FileChanged(file.name, "someone else changed it just now")


@contextmanager
def _reporting(name: str, verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileUnavailable(name, f"cannot {verb} it: {error.strerror}") from None


@contextmanager
def _locked(directory: Path) -> Iterator[None]:
    """The lock is on the directory itself, so that it leaves no file in anyone's workspace."""
    if sys.platform == "win32":
        with _ONE_PROCESS:
            yield
        return
    import fcntl

    held: set[Path] = vars(_held).setdefault("directories", set())
    if directory in held:
        yield
        return
    with ExitStack() as stack:
        try:
            descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        except (FileNotFoundError, NotADirectoryError):
            raise
        except OSError as error:
            stack.enter_context(_thread_lock(directory, error))
        held.add(directory)
        stack.callback(held.discard, directory)
        yield


def _thread_lock(directory: Path, error: OSError) -> AbstractContextManager[bool]:
    """Some network file systems cannot lock a directory. One process is still safe there, so work goes on."""
    new = threading.RLock()
    if (lock := _unlockable.setdefault(directory, new)) is new:
        _log.warning("cannot lock %s: %s; only one process at a time may use it", directory, error.strerror)
    return lock


def _sync(directory: Path) -> None:
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
