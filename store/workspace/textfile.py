"""A text file in memory, which remembers how it was saved so that an edit changes no other byte."""

import os
import re
import stat
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from attrs import evolve, frozen

from turnchart.machines.core.decoding import NotText, decode_exactly
from turnchart.store.workspace.errors import FileError, FileUnavailable

MAX_BYTES = 4 * 1024 * 1024

# Not str.splitlines, which also breaks at characters that editors show within a line.
_ROW = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n|\r|\n")
_SURROGATE = re.compile("[\ud800-\udfff]")
_SAVE_AGAIN = "save it as UTF-8"


@frozen(slots=False)
class TextFile:
    """`text` is exact, line ends included. `original` is what the disk held when it was read, if anything."""

    name: str
    text: str = ""
    encoding: str = "utf-8"
    bom: bytes = b""
    original: bytes | None = None

    @classmethod
    def decode(cls, name: str, raw: bytes, limit: int = MAX_BYTES) -> "TextFile":
        if len(raw) > limit:
            raise FileError(name, f"it is larger than the limit of {limit >> 20} MiB")
        try:
            text, encoding = decode_exactly(raw)
        except NotText as error:
            raise FileError(name, str(error), error.line) from None
        if "\0" in text:
            cause = f"it holds NUL bytes, as a binary file or UTF-16 without a BOM does; {_SAVE_AGAIN}"
            raise FileError(name, cause, text.count("\n", 0, text.index("\0")) + 1)
        bom = "\ufeff".encode(encoding) if text.startswith("\ufeff") else b""
        return cls(name, text.removeprefix("\ufeff"), encoding, bom, raw)

    def encode(self) -> bytes:
        """Raises `FileError` rather than lose a character. Half of a surrogate pair is none, and becomes U+FFFD."""
        text = _SURROGATE.sub("\ufffd", self.text)
        try:
            raw = self.bom + text.encode(self.encoding)
        except UnicodeEncodeError as error:
            cause = f"its encoding, {self.encoding}, has no {text[error.start]!r}; {_SAVE_AGAIN}"
            raise FileError(self.name, cause) from None
        if self.original and not self.encoding.startswith("utf"):
            # Big5 has two codes for a few characters.
            before = self.original.decode(self.encoding)
            if before == text:
                return self.original
            if before.encode(self.encoding) != self.original:
                raise FileError(self.name, f"an edit would change other bytes of it; {_SAVE_AGAIN}")
        return raw

    @property
    def exists(self) -> bool:
        return self.original is not None

    @property
    def changed(self) -> bool:
        return self.encode() != (self.original or b"")

    @cached_property
    def _rows(self) -> list[str]:
        return _ROW.findall(self.text)

    @cached_property
    def lines(self) -> tuple[str, ...]:
        """The lines without their ends. Line numbers in messages are these indexes plus one."""
        return tuple(row.rstrip("\r\n") for row in self._rows)

    @cached_property
    def newline(self) -> str:
        first = _LINE_END.search(self.text)
        return first.group() if first else "\n"

    def splice(self, start: int, stop: int, lines: Sequence[str]) -> "TextFile":
        """Put `lines` in place of `self.lines[start:stop]`. A missing last line end stays missing."""
        rows = list(self._rows)
        unended = bool(rows) and rows[-1] == self.lines[-1]
        if unended:
            rows[-1] += self.newline
        ends = [row[len(line) :] for row, line in zip(rows[start:stop], self.lines[start:stop], strict=True)]
        ends += [self.newline] * (len(lines) - len(ends))
        rows[start:stop] = [line + end for line, end in zip(lines, ends, strict=False)]
        if unended and rows:
            rows[-1] = rows[-1].rstrip("\r\n")
        return evolve(self, text="".join(rows))

    def append(self, lines: Sequence[str]) -> "TextFile":
        """Add whole lines at the end."""
        gap = self.newline if self.text and self.text[-1] not in "\r\n" else ""
        return evolve(self, text=self.text + gap + "".join(line + self.newline for line in lines))

    def rewrite(self, text: str) -> "TextFile":
        """Replace everything, keeping the encoding and the kind of line end."""
        return evolve(self, text=_LINE_END.sub(self.newline, text))

    def error(self, cause: str, index: int | None = None) -> FileError:
        """An error about `self.lines[index]`, or about the whole file."""
        return FileError(self.name, cause, None if index is None else index + 1)


def read_bytes(path: Path, name: str, limit: int = MAX_BYTES) -> bytes | None:
    """At most one byte over the limit, or None where there is no such file."""
    try:
        # Opening a named pipe would otherwise wait for a writer.
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0))
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise FileError(name, "it is not a regular file")
            with open(descriptor, "rb", closefd=False) as stream:
                # Asking for the whole limit would allocate it.
                raw = stream.read(min(status.st_size, limit) + 1)
                return raw + stream.read(limit + 1 - len(raw)) if len(raw) > status.st_size else raw
        finally:
            os.close(descriptor)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise FileUnavailable(name, f"cannot read it: {error.strerror}") from None


def read_text(path: str | os.PathLike[str]) -> TextFile:
    """Read a file that the caller named. Files inside a workspace are read through `Folder`."""
    raw = read_bytes(Path(path), str(path))
    if raw is None:
        raise FileError(path, "there is no such file")
    return TextFile.decode(str(path), raw)
