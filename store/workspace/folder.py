"""Reads and atomic writes that stay inside one folder."""

import logging
import os
import stat
import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

from attrs import evolve, field, frozen

from turnchart.store.workspace.errors import FileChanged, FileError, FileUnavailable
from turnchart.store.workspace.textfile import MAX_BYTES, TextFile, read_bytes

T = TypeVar("T")
_ATTEMPTS = 8
_thread_locks: dict[Path, AbstractContextManager[bool]] = {}
_held: set[Path] = set()
# These go by a file's bytes, since a quick edit can leave its size and times alone.
_decode_small = lru_cache(256)(TextFile.decode)
_decode_large = lru_cache(32)(TextFile.decode)


@frozen
class Folder:
    """Names are relative to `root`, with `/`. None leads outside it, by `..` or through a link."""

    root: Path = field(converter=Path)
    limit: int = MAX_BYTES

    def path(self, name: str) -> Path:
        """Return where `name` really is."""
        try:
            path = os.path.realpath(os.path.join(self.root, name))
        except (OSError, ValueError):
            raise FileError(ascii(name), "it is not a possible file name") from None
        # Whatever a real path starts with is real too, so a root with no link in it need not be resolved.
        if (path + os.sep).startswith(f"{self.root}{os.sep}") or Path(path).is_relative_to(os.path.realpath(self.root)):
            return Path(path)
        raise FileError(name, "it leads outside the workspace")

    def locked(self) -> AbstractContextManager[None]:
        """Keep turnchart's other threads and processes out of the root, if it exists. A kill releases it."""
        return _locked(self.path(""))

    def read(self, name: str) -> TextFile:
        """Read a file. One that is absent reads as empty, with `exists` false."""
        if (raw := read_bytes(self.path(name), name, self.limit)) is None:
            return TextFile(name)
        decode = _decode_small if len(raw) < 32_000 else _decode_large if len(raw) <= MAX_BYTES else TextFile.decode
        return decode(name, raw, self.limit)

    def save(self, file: TextFile) -> TextFile:
        """Write all of a file or none. Raises `FileChanged` if it was edited after it was read."""
        if (raw := file.encode()) == (file.original or b""):
            return file
        if len(raw) > self.limit:
            raise file.error(f"it would grow beyond the limit of {self.limit >> 20} MiB")
        path = self.path(file.name)
        with _changing(path.parent, file.name, "write"):
            _replace(path, file, raw)
        return evolve(file, original=raw)

    def edit(self, name: str, change: Callable[[TextFile], TextFile]) -> TextFile:
        """Read, change and save a file. If someone else saved in between, start again from their version."""
        return retrying(lambda: self.save(change(self.read(name))))

    def delete(self, file: TextFile) -> None:
        """Remove a file, unless it was edited after it was read. A link is removed, not its target."""
        directory = self.path(os.path.dirname(file.name))
        if os.path.exists(path := self.path(file.name)):
            with _changing(directory, file.name, "delete"):
                _require_replaceable(path, file)
                os.unlink(directory / os.path.basename(file.name))


def retrying(work: Callable[[], T]) -> T:
    """Do something with files, and do it again whenever someone else changed one of them meanwhile."""
    for _ in range(_ATTEMPTS - 1):
        with suppress(FileChanged):
            return work()
    return work()


def _replace(path: Path, file: TextFile, raw: bytes) -> None:
    # One draft name per file, so that the retry after a kill clears what the kill left behind.
    draft = path.with_name(f".turnchart-{zlib.crc32(os.fsencode(path.name)):08x}.tmp")
    draft.unlink(missing_ok=True)
    before = path.stat() if path.exists() else None
    mode = stat.S_IMODE(before.st_mode) if before else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(raw)
            stream.flush()
            os.fsync(stream.fileno())
        if sys.platform != "win32" and before:
            with suppress(PermissionError):
                os.chown(draft, before.st_uid, before.st_gid)
            os.chmod(draft, mode)
        # Editors take no lock, so this look comes after the slow part, just before the rename.
        _require_replaceable(path, file)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _require_replaceable(path: Path, file: TextFile) -> None:
    # A rename would replace a read-only file without complaint.
    if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise FileUnavailable(file.name, "it is read-only")
    if read_bytes(path, file.name, len(file.original or b"")) != file.original:
        raise FileChanged(file.name, "someone else changed it just now")


@contextmanager
def _changing(directory: Path, name: str, verb: str) -> Iterator[None]:
    """Lock a directory, which is made if need be, and sync it afterwards. Raises `FileUnavailable`."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with _locked(directory):
            yield
    except OSError as error:
        raise FileUnavailable(name, f"cannot {verb} it: {error.strerror}") from None
    with suppress(OSError), ExitStack() as stack:
        os.fsync(_opened(directory, stack))


@contextmanager
def _locked(directory: Path) -> Iterator[None]:
    """Lock the directory itself, so that no lock file is left in anyone's workspace."""
    with _thread_locks.setdefault(directory, threading.RLock()), ExitStack() as stack:
        if sys.platform != "win32" and directory not in _held and os.path.isdir(directory):
            import fcntl

            try:
                fcntl.flock(_opened(directory, stack), fcntl.LOCK_EX)
            except OSError as error:
                _warn_once(f"cannot lock {directory}: {error.strerror}; only one process at a time may use it")
            _held.add(directory)
            stack.callback(_held.discard, directory)
        yield


def _opened(directory: Path, stack: ExitStack) -> int:
    descriptor = os.open(directory, os.O_RDONLY)
    stack.callback(os.close, descriptor)
    return descriptor


_warn_once = cache(logging.getLogger("turnchart").warning)
