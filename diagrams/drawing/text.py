"""Fitting words into a picture."""

import re
from unicodedata import east_asian_width

from turnchart.diagrams.drawing.picture import Row
from turnchart.diagrams.model.words import word

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_WIDE = "\u2e80-\u9fff\uff00-\uffef"
_PIECE = re.compile(rf"(?:[（“]?[{_WIDE}]|[^\s{_WIDE}]{{1,40}})[，。；：、）”]*\s*")


def printable(text: str) -> str:
    """Make one line, without the characters that XML cannot hold."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def width_of(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def wrap(text: str, width: int) -> list[str]:
    """Break text into lines of about equal length. Unlike textwrap, it breaks and measures CJK text."""
    pieces = _PIECE.findall(printable(text))
    fewest = _fill(pieces, width)
    narrower = (_fill(pieces, each) for each in range(width // 2, width))
    return next((lines for lines in narrower if len(lines) == len(fewest)), fewest)


def _fill(pieces: list[str], width: int) -> list[str]:
    lines: list[str] = []
    for piece in pieces:
        if lines and width_of(lines[-1] + piece.rstrip()) <= width:
            lines[-1] += piece
        else:
            lines.append(piece)
    return [line.rstrip() for line in lines]


def figures(row: Row, locale: str) -> str:
    """Word a row's steps on the path, and how often it was taken."""
    steps = ", ".join(map(str, row.steps[:4])) + (f" … ({len(row.steps)}×)" if len(row.steps) > 4 else "")
    count = "" if row.count is None else f"{row.count:,}×"
    return " ".join(
        filter(None, (steps and f"#{steps}", count, word("in all", locale) if row.pooled and row.count else ""))
    )
