"""A person's text, from a flag, a file or standard input."""

import sys
from collections.abc import Iterator
from pathlib import Path

from turnchart.machines.core.decoding import NotText, decode, read_text, text_stream
from turnchart.machines.errors import InvalidEvent

_MOST_BYTES = 4 * 1024 * 1024


def read_words(text: str, label: str, file: Path | None = None) -> str:
    """Return `text`, or standard input if it is "-", or the content of a `file` that is given in its place."""
    if file is not None:
        if text:
            raise InvalidEvent(f"give {label} or its file, not both")
        return read_text(file, InvalidEvent).replace("\r\n", "\n").rstrip("\n")
    if text != "-":
        return text
    raw = sys.stdin.buffer.read(_MOST_BYTES + 1)
    if len(raw) > _MOST_BYTES:
        raise InvalidEvent(f"{label}: the text is too long; the limit is 4 MiB")
    try:
        return decode(raw).replace("\r\n", "\n").rstrip("\n")
    except NotText as error:
        raise InvalidEvent(f"{label}: standard input, line {error.line}: {error}") from None


def read_lines() -> Iterator[str]:
    """Yield standard input a line at a time, as it comes, without the space around each."""
    text = text_stream(sys.stdin.buffer, "replace")
    try:
        for line in text:
            yield line.lstrip("\ufeff").strip()
    finally:
        # Or collecting the wrapper would close standard input.
        if not text.closed:
            text.detach()
