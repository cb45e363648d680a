"""Finding and replacing part of a value, such as `Protein 100g` in `Protein 100g · Carbs 180g`."""

import re
import unicodedata
from decimal import Decimal

NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)|\d+(?:\.\d+)?")

_ASIDE = re.compile(r"[(（][^()（）]*[)）]")
_SEPARATOR = re.compile(r"[·•|;；、，]|,\s|\s[/+]\s")
_UNIT = re.compile(r"\s*(?:[A-Za-z%]+|[^\W\dA-Za-z]+)")
_LONGEST_PART = 1000
_DASHES = "-–—~～"
_EMPHASIS = "*_`"
_END = rf"(?<![\d.,:])(\d\d?:\d\d|{NUMBER.pattern})"
_RANGE = re.compile(rf"{_END}[^\d·•|;；、，,]{{0,12}}?(?:[{_DASHES}到至]|\bto\b)[\s{_EMPHASIS}]*(?={_END})")


def without_asides(value: str) -> str:
    """With spaces in place of whatever is in brackets, so that positions stay."""
    return _ASIDE.sub(lambda aside: " " * len(aside[0]), value)


def count_numbers(value: str) -> int:
    return len(NUMBER.findall(without_asides(value)))


def count_parts(value: str) -> int:
    """How many things it says. A range or a time of day is one."""
    value = re.sub(rf"(?<=\d)\s*[{_DASHES}:]\s*(?=\d)", "", without_asides(value))
    return max(len(NUMBER.findall(value)), len(_SEPARATOR.findall(value)) + 1)


def backward_ranges(value: str) -> int:
    """Count the ranges that end before they start. Times of day may run up to 12 hours across midnight."""
    ends = _RANGE.findall(value)
    spans = [(_amount(start) - _amount(end), ":" in start and ":" in end) for start, end in ends]
    return sum(span > 0 and not (is_time and span >= 12) for span, is_time in spans)


def _amount(number: str) -> float:
    whole, _, minutes = number.replace(",", "").partition(":")
    return float(whole) + int(minutes or 0) / 60


def find(part: str, text: str) -> list[re.Match[str]]:
    """Whatever the letter case, spacing, emphasis, dash or thousands comma, but never inside a number or a word."""
    tokens = re.findall(rf"{NUMBER.pattern}|[^\s{_EMPHASIS}]", part)
    if not 0 < len(tokens) <= _LONGEST_PART:
        return []
    before = r"(?<!\d)(?<!\d[.,:])" if tokens[0][0].isdigit() else "(?<![A-Za-z])" if _is_letter(tokens[0]) else ""
    after = r"(?![.,:]?\d)" if tokens[-1][-1].isdigit() else "(?![A-Za-z])" if _is_letter(tokens[-1]) else ""
    return list(re.finditer(before + rf"[\s{_EMPHASIS}]*".join(map(_pattern, tokens)) + after, text, re.IGNORECASE))


def is_whole(part: str, value: str) -> bool:
    return any(not (value[: m.start()] + value[m.end() :]).strip(_EMPHASIS + " ") for m in find(part, value))


def replace(found: re.Match[str], new: str) -> str:
    """Put `new` in place of a match. A name or unit that only one of the two gives ends up there once."""
    head, tail = found.string[: found.start()], found.string[found.end() :]
    if not _ASIDE.search(found[0]) and _ASIDE.search(new) and (aside := _ASIDE.match(tail.lstrip())):
        tail = tail.lstrip()[aside.end() :]
    (old_name, old_unit), (name, unit) = _around_numbers(found[0]), _around_numbers(new)
    if old_name is not None and name is not None:
        if not name:
            head += old_name
        elif not old_name and head.rstrip().endswith(name.strip()):
            head = head.rstrip().removesuffix(name.strip())
        if not unit:
            tail = old_unit + tail
        elif not old_unit and tail.lstrip().startswith(unit.strip()):
            tail = tail.lstrip().removeprefix(unit.strip())
        elif not old_unit and _UNIT.match(unit) and (word := _UNIT.match(tail)):
            tail = tail[word.end() :]
    # Emphasis that opened or closed inside the match would be left without its other half.
    for mark in ("**", "`"):
        if (head + new + tail).count(mark) % 2 != found.string.count(mark) % 2:
            head, tail = (head, mark + tail) if head.count(mark) % 2 else (head + mark, tail)
    return head + new + tail


def only_number(value: str) -> re.Match[str] | None:
    """Its one number, apart from any in brackets."""
    numbers = list(NUMBER.finditer(without_asides(value)))
    return NUMBER.match(value, numbers[0].start()) if len(numbers) == 1 else None


def shift(value: str, amount: str, sign: int) -> str | None:
    """The value with `amount`, such as `100 kcal`, added or taken away. None unless that can mean only one thing."""
    number, step = only_number(value), NUMBER.match(amount)
    if not number or not step or value[: number.start()].endswith(("-", "−", "+")):
        return None
    unit = amount[step.end() :].strip()
    if unit and not any(m.start() == 0 for m in find(unit, value[number.end() :].lstrip(_EMPHASIS + " "))):
        return None
    # In much of the world 1.400 is fourteen hundred.
    if any(re.search(r"\.\d{3}$", each[0]) for each in (number, step)):
        return None
    result = Decimal(number[0].replace(",", "")) + sign * Decimal(step[0].replace(",", ""))
    return replace(number, format(result, ",f" if "," in number[0] else "f")) if result > 0 else None


def _around_numbers(text: str) -> tuple[str | None, str]:
    numbers = list(NUMBER.finditer(text))
    return (text[: numbers[0].start()], text[numbers[-1].end() :]) if numbers else (None, "")


def _is_letter(token: str) -> bool:
    return token.isascii() and token.isalpha()


def _pattern(token: str) -> str:
    if token[0].isdecimal():
        return ",?".join(map(re.escape, token.replace(",", "")))
    if token in _DASHES:
        return f"[{_DASHES}]"
    narrow = unicodedata.normalize("NFKC", token)
    wide = chr(ord(narrow) + 0xFEE0) if len(narrow) == 1 and "!" <= narrow <= "~" else token
    return f"(?:{'|'.join(map(re.escape, sorted({token, narrow, wide})))})"
