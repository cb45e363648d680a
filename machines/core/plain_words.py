"""What a message plainly says, told from its words alone, with no model.

The phrases are in `words/`, in one file for each language. All languages apply at once, since people mix them.

A message *is* a yes, a no or a stop only if nothing else is in it, so an unknown word always means "not plainly".
A message *holds* something if that is anywhere in it. Those searches take linear time.
"""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, timedelta
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from turnchart.machines.core.languages import closest_first, read_languages

FIGURE = re.compile(r"\d+(?:[,.:]\d+)*")

_LONGEST_PLAIN = 120
"""In characters. Nobody needs more to say yes or no, and splitting a clause into phrases takes quadratic time."""
_LONGEST_OPTION = 1000

_SPACED_LETTER = r"[^\W\d_\u2e80-\U0003ffff]"
_EDGE = re.compile(f"(?!(?<={_SPACED_LETTER}){_SPACED_LETTER})")
"""Anywhere but inside a word. In a script without spaces, a word may end after any character."""

_IGNORED = re.compile("['‘’ʼ`\u0300-\u0327\u00ad\u200b-\u200f\u2060\ufe0e\ufe0f\ufeff\U0001f3fb-\U0001f3ff]")
"""Apostrophes, accents, invisible characters and skin tones."""

_TRAILING_OFF = re.compile(r"[.。]{2,}")
"""An ellipsis shows doubt, so it is read as a question mark."""

_SPACES = re.compile(r"(?:[^\S\n]|-)+")
_CLAUSE_END = re.compile(r" ?(?:[\n!¡;~〜。、–—]|(?<!\d)[.,:]|[.,:](?!\d))[ \n]*")


def is_yes(text: str) -> bool:
    """Whether the whole message is plainly a yes."""
    return _is_only("yes", _fold_short(text), "with_yes")


def is_no(text: str) -> bool:
    """Whether the whole message is plainly a no."""
    return _is_only("no|undo", _fold_short(text), "with_no")


def is_stop(text: str) -> bool:
    """Whether the whole message asks for no more messages."""
    words = _fold_short(text)
    return _is_only("stop", words, "no|undo|with_no") or _is_only("stop_alone", words)


def is_courtesy(text: str) -> bool:
    """Whether the whole message is a greeting, thanks or an OK."""
    return _is_only("greeting|polite|yes|with_yes", _fold_short(text))


def holds_stop(text: str) -> bool:
    """Whether the message, or one of its clauses, asks for no more messages."""
    return is_stop(text) or _has_clause("stop", text)


def holds_refusal(text: str) -> bool:
    """Whether the message, or one of its clauses, is plainly a no. A request for quiet is none."""
    return _has_clause("no|undo", text)


def holds_undo(text: str) -> bool:
    """Whether one of its clauses asks, in so many words, to undo a change or to keep things as they were."""
    return _has_clause("undo", text)


def may_object(text: str) -> bool:
    """Whether the message holds any word of refusal, doubt or correction, or no word in a known script.

    Such a message is never taken to be about something else. This errs towards True.
    """
    words = fold(text)
    if is_yes(text):
        return False
    rest = _phrases("harmless").sub("_", words)
    found = _phrases("objection|nearly|undo|stop|danger").search(rest)
    return bool(found) or is_no(text) or is_stop(text) or not _phrases("word").search(words)


def holds_danger(text: str) -> bool:
    """Whether the message speaks of suicide or self-harm in so many words. It may be a figure of speech."""
    return bool(_phrases("danger").search(fold(text)))


def holds_time(text: str) -> bool:
    """Whether the message says how long something is to last, as "until Friday" and "for a week" do."""
    return bool(_phrases("for_a_time").search(fold(text)))


def chosen(text: str, options: Iterable[str]) -> str | None:
    """The option that the message is, in any language. None if it is none of them, or could be several."""
    words = _words_of(text) if len(text) <= _LONGEST_OPTION else ()
    matches = {option for option in options if words and _words_of(option) == words}
    return matches.pop() if len(matches) == 1 else None


def figure_offered(text: str) -> str | None:
    """The figure that the message offers, if it does nothing else, as "How about 7,500?" does."""
    rest = _phrases("with_figure|polite").sub("", _fold_short(text)).strip("? \n")
    return rest if FIGURE.fullmatch(rest) else None


def yes_no_options(locale: str) -> list[str]:
    """A yes and a no to offer as options, in the closest language that has a file."""
    return list(_closest(locale)["options"])


def fixed_line(name: str, locale: str) -> str:
    """One of the agent's `lines`, in the closest language that has a file."""
    return str(_closest(locale)[f"lines.{name}"])


def language_name(locale: str) -> str:
    """A language as a model's prompt names it."""
    return str(_languages().get(locale, {}).get("name", f"{locale} (a BCP 47 tag)"))


def day_named(text: str, today: date) -> date | None:
    """Tomorrow or the next such weekday, if the words are its name and no more."""
    words = _phrases("polite").sub("", _fold_short(text)).strip()
    for language in _languages().values():
        for number, name in enumerate(language["days"]):
            if re.fullmatch(_letters(name), words):
                return today + timedelta(days=(number - 2 - today.weekday()) % 7 + 1 if number else 1)
    return None


def fold(text: str) -> str:
    """The text as phrases are matched against it: lower case, with no accents, and each clause on a line."""
    spaced = _SPACES.sub(" ", _TRAILING_OFF.sub("?", _letters(text)))
    return _CLAUSE_END.sub("\n", spaced).strip()


@lru_cache(2048)
def _words_of(phrase: str) -> list[str]:
    """Each message is compared with every example of every event."""
    return fold(phrase).split()


def _fold_short(text: str) -> str:
    """`fold`, or nothing for a text that is far too long to be plain."""
    return fold(text) if len(text) <= 10 * _LONGEST_PLAIN else ""


def _letters(text: str) -> str:
    return _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_variants())


@lru_cache(256)
def _is_only(kind: str, words: str, beside: str = "") -> bool:
    """Whether the words are a run of phrases: one or more of this kind, and the rest polite or of the kinds beside."""
    if len(words) > _LONGEST_PLAIN or _phrases("nearly").search(words):
        return False
    wanted, allowed = _phrases(kind), _phrases(f"polite|{beside}")
    edges = [edge.start() for edge in _EDGE.finditer(words)]
    reached = {0: False}  # Each place that a run of phrases gets to, and whether the run has a wanted one.
    for start in filter(reached.__contains__, edges):
        for end in (edge for edge in edges if edge > start):
            phrase = words[start:end]
            found = bool(wanted.fullmatch(phrase))
            if found or phrase.isspace() or allowed.fullmatch(phrase):
                reached[end] = found or reached[start] or reached.get(end, False)
    return reached.get(len(words), False)


def _has_clause(kind: str, text: str) -> bool:
    clauses = set(fold(text).splitlines())
    return any(_phrases(kind).search(clause) and _is_only(kind, clause, "no|undo|with_no") for clause in clauses)


@cache
def _phrases(kinds: str) -> re.Pattern[str]:
    """A pattern for any phrase of these kinds, such as "no|undo", in any language."""
    phrases = []
    for language in _languages().values():
        written = "|".join(phrase for kind in kinds.split("|") for phrase in language.get(kind, ()))
        for name in reversed([name for name in language if name.startswith("parts.")]):
            written = written.replace(f"<{name.removeprefix('parts.')}>", f"({language[name]})")
        phrases.append(re.sub(r"(?<!\\)\((?!\?)", "(?:", _letters(written)))
    return re.compile(f"(?=\\S){_EDGE.pattern}(?:{'|'.join(filter(None, phrases))}){_EDGE.pattern}", re.MULTILINE)


@cache
def _variants() -> dict[int, str]:
    """Other ways to write a character, such as the traditional Chinese ones, with the character that they mean."""
    pairs = " ".join(language.get("variants", "") for language in _languages().values()).split()
    return {ord(pair[0]): pair[1] for pair in pairs}


def _closest(locale: str) -> dict[str, Any]:
    return _languages()[closest_first(_languages(), locale)[0]]


@cache
def _languages() -> dict[str, dict[str, Any]]:
    return read_languages(Path(__file__).with_name("words"))
