"""Running text as terms: English stems, and Chinese characters alone and in overlapping pairs.

Pairs need no dictionary and cannot cut a word wrongly, so two-character words, names and slang are all found.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

_HAN = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_RUN = re.compile(f"([{_HAN}]+)|([^\\W_{_HAN}]+)(?:['’](?:s|t|m|d|re|ve|ll)\\b)?")
_ACCENTS = re.compile("[\u0300-\u036f]")


class Term(NamedTuple):
    text: str
    start: int
    stop: int

    @property
    def is_character(self) -> bool:
        return len(self.text) == 1


@cache
def _simplified(char: str) -> str:
    """Convert one character. Converting by phrase would spell one word differently in a note and in a query."""
    return str(_converter().convert(char)) if has_han(char) else char


@cache
def _converter() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")


def normal(text: str) -> str:
    """Remove letter case, character width, accents and Traditional characters. A term's place is in this text."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).casefold()
    return "".join(map(_simplified, text))


def has_han(text: str) -> bool:
    return re.search(f"[{_HAN}]", text) is not None


def terms_of(text: str) -> Iterator[Term]:
    """Yield the terms of `normal(text)`, without the words that only hold a sentence together."""
    fillers, splitter = _fillers()

    def blanked(word: re.Match[str]) -> str:
        return " " * len(word[0]) if word[0] in fillers else word[0]

    for run in _RUN.finditer(normal(text)):
        if word := run[2]:
            if len(word) > 1 and word not in fillers:
                yield Term(_stem(word[:64]), *run.span(2))
            continue
        chars = splitter.sub(blanked, run[1])
        for offset, char in enumerate(chars):
            if char != " ":
                start, pair = run.start() + offset, chars[offset : offset + 2]
                yield Term(char, start, start + 1)
                if len(pair) == 2 and pair[1] != " ":
                    yield Term(pair, start, start + 2)


def term_set(text: str) -> set[str]:
    return {term.text for term in terms_of(text)}


def spelled(text: str) -> str:
    """Write every word as its stem, with spaces around, so that `in` finds one whole phrase within another."""
    words = (" ".join(run[1]) if run[1] else _stem(run[2][:64]) for run in _RUN.finditer(normal(text)))
    return f" {' '.join(words)} "


@cache
def everyday() -> frozenset[str]:
    """Return the terms that come up whatever a conversation is about."""
    return frozenset(_stem(word) if word.isascii() else word for word in _words("everyday.txt"))


@cache
def _fillers() -> tuple[frozenset[str], re.Pattern[str]]:
    words = _words("fillers.txt")
    chinese = [word for word in words if not word.isascii()] + _words("compounds.txt")
    return frozenset(words), re.compile("|".join(sorted(chinese, key=len, reverse=True)))


def _words(name: str) -> list[str]:
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    return [word for line in lines if not line.startswith("#") for word in line.split()]


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    import snowballstemmer

    # A stemmer keeps the word that it works on in itself, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))
