"""A person's text, from a flag or from standard input."""

import sys

from turnchart.machines.errors import InvalidEvent

_MOST_BYTES = 4 * 1024 * 1024


def read_words(text: str, label: str) -> str:
    """`text` itself, or standard input if it is "-". Windows shells pipe UTF-16 or GB18030, so those are read too."""
    if text != "-":
        return text
    raw = sys.stdin.buffer.read(_MOST_BYTES + 1)
    if len(raw) > _MOST_BYTES:
        raise InvalidEvent(f"{label}: the text is too long; the limit is 4 MiB")
    for encoding in ["utf-16"] if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else ["utf-8-sig", "gb18030"]:
        try:
            return raw.decode(encoding).replace("\r\n", "\n").rstrip("\n")
        except UnicodeDecodeError:
            continue
    raise InvalidEvent(f"{label}: standard input is not UTF-8, UTF-16 or GB18030 text")
