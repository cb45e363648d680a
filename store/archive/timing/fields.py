"""Typed reading of a JSON object that a person wrote, with errors that name the key and its line."""

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, time, tzinfo
from json import JSONDecoder
from typing import Any, TypeVar

import attrs

from turnchart.machines.errors import unknown
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.textfile import TextFile

S = TypeVar("S", bound=str)


@attrs.frozen
class QuietHours:
    start: time
    end: time
    delivery_mode: str | None = None

    def hold(self, moment: datetime, zone: tzinfo) -> bool:
        wall = moment.astimezone(zone).time()
        return self.start <= wall < self.end if self.start <= self.end else wall >= self.start or wall < self.end

    def __str__(self) -> str:
        return f"{self.start:%H:%M} to {self.end:%H:%M}"


@attrs.frozen
class Fields:
    """A key that is absent or null has its default."""

    file: TextFile
    values: dict[str, Any]
    place: str = ""
    offset: int = 0
    """Where in the file's text this object's keys begin."""

    def error(self, key: str, cause: str) -> FileError:
        line = self.file.text.count("\n", 0, self._find(key))
        return self.file.error(f"{self.place}{key}: {cause}", line)

    def flag(self, key: str, default: bool) -> bool:
        value = self._get(key, default)
        if str(value).strip().lower() not in ("true", "false", "1", "0"):
            raise self._expected(key, "true or false")
        return str(value).strip().lower() in ("true", "1")

    def number(self, key: str, default: float = 0, most: float = 1_000_000) -> float:
        try:
            number = float(str(self._get(key, default)))
        except ValueError:
            number = math.nan
        if not 0 <= number <= most:
            raise self._expected(key, f"a number from 0 to {most:.0f}")
        return number

    def count(self, key: str, default: int = 0) -> int:
        if (number := self.number(key, default)) % 1:
            raise self._expected(key, "a whole number")
        return int(number)

    def text(self, key: str, default: str = "") -> str:
        value = self._get(key, default)
        if type(value) not in (str, int) or re.search("[\ud800-\udfff]", str(value)):
            raise self._expected(key, "text")
        return str(value).strip() or default

    def texts(self, key: str) -> list[str]:
        value = self._get(key, [])
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, list) or not all(type(item) in (str, int) for item in items):
            raise self._expected(key, "a list of texts")
        return [str(item).strip() for item in items]

    def choice(self, key: str, choices: Sequence[S], value: str | None = None) -> S | None:
        given = self.text(key) if value is None else value
        chosen = next((choice for choice in choices if choice.lower() == given.lower()), None)
        if given and chosen is None:
            raise self.error(key, unknown("value", given, choices))
        return chosen

    def wall(self, key: str) -> time:
        found = re.fullmatch(r"(\d\d?):(\d\d)(?::00)?", unicodedata.normalize("NFKC", self.text(key)))
        if not found or int(found[2]) > 59 or (int(found[1]) > 23 and found[0] != "24:00"):
            raise self._expected(key, 'a time of day such as "21:00"')
        return time(int(found[1]) % 24, int(found[2]))

    def inner(self, key: str) -> "Fields":
        value = self._get(key, {})
        if not isinstance(value, dict):
            raise self._expected(key, "an object, in { }")
        return Fields(self.file, value, f"{self.place}{key}.", self._find(key))

    def each(self, key: str) -> list["Fields"]:
        items = self._get(key, [])
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise self._expected(key, "a list of objects")
        starts = _starts(self.file.text, self._find(key), len(items))
        return [Fields(self.file, item, f"{self.place}{key}[{i}].", starts[i]) for i, item in enumerate(items)]

    def quiet_hours(self, key: str) -> QuietHours | None:
        quiet = self.inner(key)
        if not quiet.values or not quiet.flag("enabled", True):
            return None
        return QuietHours(quiet.wall("start"), quiet.wall("end"), quiet.text("delivery_mode") or None)

    def _get(self, key: str, default: Any) -> Any:
        return default if self.values.get(key) is None else self.values[key]

    def _find(self, key: str) -> int:
        return max(self.file.text.find(f'"{key}"', self.offset) if key in self.values else 0, self.offset)

    def _expected(self, key: str, what: str) -> FileError:
        got = f"got {self.values[key]!r:.40}" if key in self.values else "and it is missing"
        return self.error(key, f"expected {what}, {got}")


def _starts(text: str, position: int, count: int) -> list[int]:
    """Where each of the next `count` objects begins. It serves messages only, so it may give up."""
    starts = []
    for _ in range(count):
        starts.append(position := max(text.find("{", position), position))
        with suppress(ValueError):
            position = JSONDecoder().raw_decode(text, position)[1]
    return starts
