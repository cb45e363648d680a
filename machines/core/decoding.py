"""The one place where a person's bytes become text."""

import io
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from turnchart.machines.errors import InvalidSetting, TurnchartError

_ENCODINGS = ("ascii", "utf-8", "utf-16", "gb18030", "big5", "cp1252")
_HEAD = 1 << 20
_MOST_BYTES = 64 << 20
_MOST_CACHED = 32 << 10


class NotText(ValueError):
    def __init__(self, line: int | None = None) -> None:
        super().__init__("it is cut short, or is not UTF-8, UTF-16, GB18030, Big5 or Windows-1252; save it as UTF-8")
        self.line = line


def encoding_of(raw: bytes) -> str:
    """Detect the encoding. The codec keeps a BOM as a character, so the text can be written back exactly."""
    return _detect(raw) if len(raw) <= _MOST_CACHED else _detect.__wrapped__(raw)


@lru_cache(256)
def _detect(raw: bytes) -> str:
    """Detect an encoding once. A turn reads the same few files several times, which would be a quarter of its cost."""
    import chardet  # It takes a tenth of a second to load, and most commands read no file.

    found = chardet.detect(
        raw, max_bytes=len(raw) or 1, include_encodings=_ENCODINGS, no_match_encoding="utf-8", compat_names=False
    )
    exact = {"ascii": "utf-8", "utf-16": "utf-16-le" if raw[:1] == b"\xff" else "utf-16-be", "big5hkscs": "cp950"}
    name = found["encoding"] or "utf-8"
    return exact.get(name, name)


def decode_exactly(raw: bytes) -> tuple[str, str]:
    """Return the text, with any BOM, and its encoding. Raises `NotText`."""
    encoding = encoding_of(raw)
    try:
        return raw.decode(encoding), encoding
    except UnicodeDecodeError as error:
        raise NotText(raw[: error.start].decode(encoding, "replace").count("\n") + 1) from None


def decode(raw: bytes) -> str:
    """Return the text, without a BOM. Raises `NotText`."""
    return decode_exactly(raw)[0].removeprefix("\ufeff")


def read_text(path: Path, error: type[TurnchartError]) -> str:
    """Read a text file, or raise `error` with the place and the cause."""
    try:
        with path.open("rb") as file:
            raw = file.read(_MOST_BYTES + 1)
        if len(raw) > _MOST_BYTES:
            raise error(f"{path}: it is larger than the limit of {_MOST_BYTES >> 20} MiB")
        return decode(raw)
    except OSError as cause:
        raise error(f"{path}: {cause.strerror}") from None
    except NotText as cause:
        raise error(f"{path}, line {cause.line}: {cause}") from None


def read_toml(path: Path, error: type[TurnchartError] = InvalidSetting) -> dict[str, Any]:
    """Read a TOML file, or raise `error` with the place and the cause."""
    try:
        return tomllib.loads(read_text(path, error))
    except (tomllib.TOMLDecodeError, RecursionError) as cause:
        problem = "it is nested too deep" if isinstance(cause, RecursionError) else cause
        raise error(f"{path}: not valid TOML: {problem}") from None


def text_stream(binary: BinaryIO, errors: str) -> io.TextIOWrapper:
    """Decode what is too long to hold, or is still being typed, by its first lines. A BOM and line ends stay."""
    reader = binary if isinstance(binary, io.BufferedReader) else io.BufferedReader(binary, _HEAD)  # type: ignore[type-var]
    head = reader.peek(_HEAD)
    # A full buffer may end inside a character.
    whole_lines = head[: head.rfind(b"\n") + 1] if len(head) >= 4096 else b""
    return io.TextIOWrapper(reader, encoding_of(whole_lines or head), errors, newline="")
