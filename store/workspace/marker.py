"""The comment that opens an intervention file: `<!-- intervention kind=... at=... -->`."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, Literal

from attrs import frozen

from turnchart.machines.core.times import YEARS, read_duration
from turnchart.store.workspace import markdown
from turnchart.store.workspace.textfile import TextFile

_START = re.compile(r"\s*<!--\s*intervention(?![\w-])", re.IGNORECASE)
_NAME = re.compile(r"(?<![\w-])([A-Za-z_][\w-]*)\s*=\s*")
_CLOCK = re.compile(r"[\sT]*(?:(\d{1,2})(:\d\d(?::\d\d(?:[.,]\d+)?)?)\s*(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?")
_EXAMPLE = "<!-- intervention kind=plan-change at=2026-03-02T09:00:00+08:00 -->"


@frozen
class Marker:
    kind: Literal["checkin", "plan-change"]
    at: datetime
    """Naive where the file gives no offset: it is then in the subject's zone."""
    at_text: str
    timeout: timedelta | None = None
    clear_rounds: int | None = None


def read_marker(file: TextFile) -> Marker:
    """Read the file's marker. Raises `FileError` if it has none, or two that disagree."""
    markers: dict[Marker, int] = {}
    for index in (index for index, line in markdown.content(file.lines, comments=True) if _START.match(line)):
        with file.blaming(index):
            markers.setdefault(_read(file.lines[index : index + 8]), index)
        if len(markers) > 1:
            raise file.error(f"a second marker disagrees with the one on line {min(markers.values()) + 1}", index)
    if not markers:
        cause = "it has no marker" if file.text.strip() else "it is empty"
        raise file.error(f"{cause}; the first line should be like {_EXAMPLE}", 0)
    return next(iter(markers))


def read_time(text: str) -> datetime | None:
    """Read a date in any of the workspace's forms, then optionally a time and an offset."""
    text = unicodedata.normalize("NFKC", text).strip().upper()
    if (day := markdown.DATE.match(text)) and (clock := _CLOCK.fullmatch(text, day.end())):
        time = f"{clock[1] or 0:0>2}{clock[2] or ':00'}{(clock[3] or '').replace('UTC', 'Z')}"
        text = f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}T{time}"
    try:
        return moment if (moment := datetime.fromisoformat(text)).year in YEARS else None
    except ValueError:
        return None


def _read(lines: Sequence[str]) -> Marker:
    comment, closed, _ = " ".join(lines).partition("-->")
    if not closed:
        raise ValueError("the marker is not closed with -->")
    parts = _NAME.split(comment)[1:]
    given: dict[str, str] = {}
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        value = text.strip().rstrip(",;").strip("\"'“”‘’").strip()
        if given.setdefault(name.lower().replace("-", "_"), value) != value:
            raise ValueError(f"the marker gives {name}= twice")
    if not (given.get("kind") and given.get("at")):
        raise ValueError(f"the marker needs both kind= and at=, as in {_EXAMPLE}")
    kinds: dict[str, Any] = {"checkin": "checkin", "planchange": "plan-change"}
    if not (kind := kinds.get(markdown.fold(given["kind"]).replace("-", ""))):
        raise ValueError(f"kind={given['kind']:.40} is neither checkin nor plan-change")
    if not (at := read_time(given["at"])):
        raise ValueError(f"at={given['at']:.40} is not a time, year first, such as 2026-03-02 09:00")
    if not re.fullmatch("[1-9][0-9]{0,3}", rounds := given.get("clear_rounds", "1")):
        raise ValueError(f"clear_rounds={rounds:.40} is not a whole number from 1 to 9999")
    timeout = read_duration(given["timeout"]) if "timeout" in given else None
    return Marker(kind, at, given["at"], timeout, int(rounds) if "clear_rounds" in given else None)
