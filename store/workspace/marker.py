"""The comment that opens an intervention file: `<!-- intervention kind=... at=... -->`."""

import re
import unicodedata
from datetime import datetime, timedelta
from typing import Literal

from attrs import frozen

from turnchart.machines.core.times import YEARS, read_duration
from turnchart.store.workspace import markdown
from turnchart.store.workspace.textfile import TextFile

Kind = Literal["checkin", "plan-change"]

_KINDS: dict[str, Kind] = {"checkin": "checkin", "planchange": "plan-change"}
_START = re.compile(r"\s*<!--\s*intervention(?![\w-])", re.IGNORECASE)
_NAME = re.compile(r"(?<![\w-])([A-Za-z_][\w-]*)\s*=\s*")
_CLOCK = re.compile(r"[\sT]*(?:(\d{1,2})(:\d\d(?::\d\d(?:[.,]\d+)?)?)\s*(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?")
EXAMPLE = "<!-- intervention kind=plan-change at=2026-03-02T09:00:00+08:00 -->"


@frozen
class Marker:
    kind: Kind
    at: datetime
    """Naive where the file gives no offset: it is then in the subject's zone."""
    at_text: str
    timeout: timedelta | None = None
    clear_rounds: int | None = None


def read_marker(file: TextFile) -> Marker:
    starts = [index for index, line in markdown.unfenced(file.lines) if _START.match(line)]
    if not starts:
        cause = "it has no marker" if file.text.strip() else "it is empty"
        raise file.error(f"{cause}; the first line should be like {EXAMPLE}", 0)
    first = _read(file, starts[0])
    for index in starts[1:2]:
        if _read(file, index) != first:
            raise file.error(f"a second marker disagrees with the one on line {starts[0] + 1}", index)
    return first


def read_time(text: str) -> datetime | None:
    """A date in any of the workspace's forms, then optionally a time and an offset."""
    text = unicodedata.normalize("NFKC", text).strip().upper()
    day = markdown.DATE.match(text)
    try:
        if day and (clock := _CLOCK.fullmatch(text, day.end())):
            time = f"{clock[1] or 0:0>2}{clock[2] or ':00'}{(clock[3] or '').replace('UTC', 'Z')}"
            text = f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}T{time}"
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if moment.year in YEARS else None


def _read(file: TextFile, index: int) -> Marker:
    comment, closed, _ = " ".join(file.lines[index : index + 8]).partition("-->")
    if not closed:
        raise file.error("the marker is not closed with -->", index)
    parts = _NAME.split(comment)[1:]
    given: dict[str, str] = {}
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        value = text.strip().rstrip(",;").strip("\"'“”‘’").strip()
        if given.setdefault(name.lower().replace("-", "_"), value) != value:
            raise file.error(f"the marker gives {name}= twice", index)
    for name in ("kind", "at"):
        if not given.get(name):
            raise file.error(f"the marker has no {name}=; it should be like {EXAMPLE}", index)
    kind = _KINDS.get(markdown.fold(given["kind"]).replace("-", ""))
    if not kind:
        raise file.error(f"kind={given['kind']:.40} is neither checkin nor plan-change", index)
    at = read_time(given["at"])
    if not at:
        raise file.error(f"at={given['at']:.40} is not a time, year first, such as 2026-03-02 09:00", index)
    try:
        timeout = read_duration(given["timeout"]) if "timeout" in given else None
    except ValueError as error:
        raise file.error(f"timeout: {error}", index) from None
    rounds = given.get("clear_rounds")
    if rounds is not None and not re.fullmatch("[1-9][0-9]{0,3}", rounds):
        raise file.error(f"clear_rounds={rounds:.40} is not a whole number from 1 to 9999", index)
    return Marker(kind, at, given["at"], timeout, int(rounds) if rounds else None)
