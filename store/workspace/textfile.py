"""A text file in memory, which remembers how it was saved so that an edit changes no other byte."""

import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from attrs import evolve, field, frozen

from turnchart.machines.core.decoding import NotText, decode_exactly
from turnchart.store.workspace.errors import FileError, FileUnavailable

T = TypeVar("T")
MAX_BYTES = 4 * 1024 * 1024

# Not str.splitlines, which also breaks at characters that editors show within a line.
_ROW = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n|\r|\n")


@frozen(slots=False)
class TextFile:
    """`text` is exact, line ends included. `original` is what the disk held when it was read, if anything."""

    name: str
    text: str = ""
    encoding: str = "utf-8"
    bom: bytes = b""
    original: bytes | None = None
    _parsed: dict[object, Any] = field(factory=dict, init=False, eq=False, repr=False)

    @classmethod
    def decode(cls, name: str, raw: bytes, limit: int = MAX_BYTES) -> "TextFile":
        """Detect the encoding of `raw`. Raises `FileError` for what is too large, or is not text."""
        if len(raw) > limit:
            raise FileError(name, f"it is larger than the limit of {limit >> 20} MiB")
        try:
            text, encoding = decode_exactly(raw)
        except NotText as error:
            raise FileError(name, str(error), error.line) from None
        if "\0" in text:
            cause = "it holds NUL bytes, as a binary file or UTF-16 without a BOM does; save it as UTF-8"
            raise FileError(name, cause, text.count("\n", 0, text.index("\0")) + 1)
        bom = "\ufeff".encode(encoding) if text.startswith("\ufeff") else b""
        return cls(name, text.removeprefix("\ufeff"), encoding, bom, raw)

    def encode(self) -> bytes:
        """Return its bytes. Raises `FileError` rather than lose a character, though half of one becomes U+FFFD."""
        # Big5 has two codes for a few characters.
        if self.original and not self.encoding.startswith("utf"):
            if (before := self.original.decode(self.encoding)) == self.text:
                return self.original
            if before.encode(self.encoding) != self.original:
                raise self.error("an edit would change other bytes of it; save it as UTF-8")
        try:
            return self.bom + re.sub("[\ud800-\udfff]", "\ufffd", self.text).encode(self.encoding)
        except UnicodeEncodeError as error:
            cause = f"its encoding, {self.encoding}, has no {self.text[error.start]!r}; save it as UTF-8"
            raise self.error(cause) from None

    def parsed(self, parse: Callable[["TextFile"], T]) -> T:
        """Return `parse(self)`, which is worked out once. `Folder` gives the same object for unchanged bytes."""
        if parse not in self._parsed:
            self._parsed[parse] = parse(self)
        return self._parsed[parse]  # type: ignore[no-any-return]

    @property
    def exists(self) -> bool:
        return self.original is not None

    @cached_property
    def lines(self) -> tuple[str, ...]:
        """The lines without their ends. Line numbers in messages are these indexes plus one."""
        return tuple(row.rstrip("\r\n") for row in _ROW.findall(self.text))

    @property
    def newline(self) -> str:
        return first[0] if (first := _LINE_END.search(self.text)) else "\n"

    def splice(self, start: int, stop: int, lines: Sequence[str]) -> "TextFile":
        """Put `lines` in place of `self.lines[start:stop]`. A missing last line end stays missing."""
        ended = self.append([]).text
        rows = _ROW.findall(ended)
        ends = _LINE_END.findall("".join(rows[start:stop])) + [self.newline] * len(lines)
        rows[start:stop] = [line + end for line, end in zip(lines, ends, strict=False)]
        if rows and ended != self.text:
            rows[-1] = rows[-1].rstrip("\r\n")
        return evolve(self, text="".join(rows))

    def append(self, lines: Sequence[str], *, apart: bool = False) -> "TextFile":
        """Add whole lines at the end. `apart` leaves a blank line before them."""
        ending = [""] if self.text and self.text[-1] not in "\r\n" else []
        gap = [""] if apart and self.lines and self.lines[-1].strip() else []
        return evolve(self, text=self.text + self.newline.join([*ending, *gap, *lines, ""]))

    def rewrite(self, text: str) -> "TextFile":
        """Replace everything, keeping the encoding and the kind of line end."""
        return evolve(self, text=_LINE_END.sub(self.newline, text))

    def error(self, cause: str, index: int | None = None) -> FileError:
        """Return an error about `self.lines[index]`, or about the whole file."""
        return FileError(self.name, cause, None if index is None else index + 1)

    @contextmanager
    def blaming(self, index: int | None, lead: str = "") -> Iterator[None]:
        """Turn a `ValueError` into an error about `self.lines[index]`."""
        try:
            yield
        except ValueError as error:
            raise self.error(f"{lead}{error}", index) from None


def read_bytes(path: Path, name: str, limit: int = MAX_BYTES) -> bytes | None:
    """Read up to one byte over the limit. Return None where there is no such file."""
    try:
        # Opening a named pipe would wait for a writer.
        if not stat.S_ISREG((status := os.stat(path)).st_mode):
            raise FileError(name, "it is not a regular file")
        with open(path, "rb") as stream:
            # Asking for the whole limit would allocate it.
            return stream.read(limit + 1 if status.st_size > limit else -1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise FileUnavailable(name, f"cannot read it: {error.strerror}") from None


def read_text(path: str | os.PathLike[str]) -> TextFile:
    """Read a file that the caller named. Files inside a workspace are read through `Folder`."""
    if (raw := read_bytes(Path(path), str(path))) is None:
        raise FileError(path, "there is no such file")
    return TextFile.decode(str(path), raw)
