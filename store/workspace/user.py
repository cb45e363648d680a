"""Reading USER.md: the user's time zone and language, and what they do not want."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import lru_cache

from turnchart.machines.core.setting_kinds import language_tag
from turnchart.machines.core.times import zone_called
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.markdown import content, labelled, name_key
from turnchart.store.workspace.textfile import TextFile

USER = "USER.md"

_REMARK = re.compile(r"\([^()]*\)|<!--.*|\s#.*|\s(?:-+|—)\s.*")
_LANGUAGES = {
    "en": "english|英文|英语|英語",
    "zh": "((simplified|traditional|mandarin) )?chinese|mandarin|(简体|繁体|繁體)?中文|汉语|普通话",
    "es": "spanish|español|espanol|西班牙语",
}


def _zone(text: str) -> str | None:
    if offset := re.fullmatch(r"(?:utc|gmt) ?([+-])0?(1[0-2]|[1-9])(?::?00)?", text):
        # These zones' names have the opposite sign.
        return f"Etc/GMT{'-' if offset[1] == '+' else '+'}{offset[2]}"
    return "Asia/Shanghai" if text in ("北京时间", "北京", "beijing", "东八区") else zone_called(text)


def _language(text: str) -> str | None:
    named = next((tag for tag, names in _LANGUAGES.items() if re.fullmatch(names, text)), None)
    return named or (language_tag(text) if re.fullmatch(r"[a-z]{2}([-_][a-z0-9]{2,4})*", text) else None)


def _time(text: str) -> str | None:
    match = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", text)
    return f"{match[1]:0>2}:{match[2]}" if match else None


def _one_of(*values: str) -> tuple[Callable[[str], str | None], str]:
    return {each: each for each in values}.get, " or ".join(values)


_FIELDS: Mapping[str, tuple[Callable[[str], str | None], str]] = {
    "timezone": (_zone, "a zone such as Asia/Shanghai"),
    "language": (_language, "one language, such as English or zh-CN"),
    "check_in_preference": _one_of("normal", "dislike"),
    "weekly_review_preference": _one_of("normal", "dislike"),
    "heartbeat_preference": _one_of("normal", "no_casual", "off"),
    "diary_reminder_status": _one_of("on", "off"),
    "diary_reminder_time": (_time, "a time such as 21:30"),
}
"""For each field, what reads its value, and what is expected."""
_LABELS = {name_key(name): name for name in _FIELDS} | {"时区": "timezone", "時區": "timezone"}
_LABELS |= dict.fromkeys(("语言", "語言", "语言偏好", "locale", "preferredlanguage", "languagepreference"), "language")


def read_preferences(file: TextFile, problems: list[FileError]) -> dict[str, str]:
    """Return the fields that have a value. One that is not understood, or has two, is added to `problems` instead."""
    found: dict[str, set[str | None]] = {}
    for index, line in content(file.lines):
        label, text = labelled(line) or ("", "")
        if (name := _LABELS.get(name_key(label))) and (text := _bare(text)):
            values = found.setdefault(name, set())
            values.add(value := _value(name, text))
            if value is None or len(values - {None}) > 1:
                cause = f"expected {_FIELDS[name][1]}" if value is None else "it is given twice, with different values"
                problems.append(FileError(file.name, f"{name}: {cause}", index + 1))
    understood = {name: [each for each in values if each] for name, values in found.items()}
    return {name: values[0] for name, values in understood.items() if len(values) == 1}


def _bare(text: str) -> str:
    """Return a value without its remarks, emphasis and quotes."""
    return _REMARK.sub("", unicodedata.normalize("NFKC", text[:200])).strip(" \t*_`\"'“”‘’.。,;").casefold()


@lru_cache(maxsize=1024)
def _value(name: str, text: str) -> str | None:
    """It is cached because finding a zone by its city is slow, and the file is read before every event."""
    return _FIELDS[name][0](text)
