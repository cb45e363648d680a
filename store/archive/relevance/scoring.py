"""How much the words of a query say for one note, and whether that is enough to offer it (M8)."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

import attrs

from turnchart.store.archive.reader import StoredNote
from turnchart.store.archive.relevance.terms import Term, everyday, normal, spelled, term_set, terms_of

# These were chosen on the tuning half of benchmarks/recall.
_PLACES = {"phrases": 1.0, "about": 0.7, "body": 0.3}
_EVERYDAY = 0.25
_CHARACTER = 0.4
_FURTHER_PAIR = 0.4
_PHRASE_BONUS = 1.0
_QUERY_BONUS = 0.6
_WHOLE_PHRASE = 1.5
_ONE_WEAK_KEYWORD = 0.7
_SHORT_QUERY = 24
ENOUGH = 1.4

_ASSUMED_NOTES = 50
"""Added to the archive's size, as a word that is in one of two notes is not thereby common."""


class NoteTerms(NamedTuple):
    """A note's terms by where they stand, as the columns of the full-text index hold them."""

    phrases: str
    """Its title and each trigger, with `|` between them."""
    about: str
    body: str

    @classmethod
    def of(cls, note: StoredNote, body: str) -> "NoteTerms":
        about = [*note.tldr, note.semantic_context, *note.scenarios, *note.tags]
        phrases = " | ".join(map(_joined, [note.title, *note.triggers]))
        return cls(phrases, _joined("\n".join(about)), _joined(body))


def _joined(text: str) -> str:
    return " ".join(sorted(term_set(text)))


@attrs.frozen
class Evidence:
    strength: float = 0.0
    words: list[str] = attrs.Factory(list)
    """The parts of the query that the note has too."""
    triggered: bool = False
    """Whether the query holds the note's title or a whole trigger phrase."""

    @property
    def enough(self) -> bool:
        return self.triggered or self.strength >= ENOUGH

    @property
    def relevance(self) -> float:
        return 1 - math.exp(-self.strength / 1.5)


class SearchText:
    """A query, cut into terms. `frequencies` says how many of the archive's `notes` have each."""

    def __init__(self, text: str, frequencies: Callable[[Iterable[str]], Mapping[str, int]], notes: int) -> None:
        self.text, self._normal, self._spelled = text, normal(text), spelled(text)
        first: dict[str, Term] = {}
        for term in terms_of(text):
            first.setdefault(term.text, term)
        self.terms, self._texts, self._whole = list(first.values()), frozenset(first), sum(map(_kind_weight, first))
        self._rarity = {
            term: min(1.0, max(0.2, math.log((notes + _ASSUMED_NOTES) / count) / math.log(_ASSUMED_NOTES)))
            for term, count in frequencies(first).items()
        }

    def weight(self, term: str) -> float:
        """Return how much a term counts. The more notes have it, the less that is."""
        return self._rarity.get(term, 0.0) * _kind_weight(term)

    def keywords(self) -> list[Term]:
        """Return the terms to search by."""
        return _without_paired_characters(self.terms)

    def evidence(self, note: StoredNote, terms: NoteTerms, *, full_text: bool = True) -> Evidence:
        """Weigh what the query shares with one note."""
        places = {
            term: worth
            for place, worth in reversed(_PLACES.items())
            if full_text or place != "body"
            for term in self._texts.intersection(getattr(terms, place).split())
        }
        shared = [term for term in self.terms if term.text in places]
        clues = _clues(shared)
        worths = [sorted(self.weight(t.text) * places[t.text] for t in clue) for clue in clues]
        strength = sum(each[-1] + _FURTHER_PAIR * sum(each[:-1]) for each in worths)
        # A long text shares words with any note by chance.
        strength *= min(1.0, (_SHORT_QUERY / max(self._whole, 1)) ** 0.5)
        found = {term.text for term in shared}
        covered = max(_share(phrase.split(), found) for phrase in terms.phrases.split("|"))
        explained = sum(_kind_weight(term) * places[term] for term in found) / (self._whole or 1)
        strength += _PHRASE_BONUS * covered**2 + _QUERY_BONUS * explained**2
        phrases = map(_spelled_phrase, (note.title, *note.triggers))
        triggered = covered > 0 and any(each.strip() and each in self._spelled for each in phrases)
        if triggered:
            strength += _WHOLE_PHRASE
        elif not _several_or_telling(clues, places):
            strength = min(strength, _ONE_WEAK_KEYWORD)
        return Evidence(strength, [self._normal[clue[0].start : clue[-1].stop] for clue in clues], triggered)


@lru_cache(maxsize=50_000)
def _kind_weight(term: str) -> float:
    return (_CHARACTER if len(term) == 1 else 1.0) * (_EVERYDAY if term in everyday() else 1.0)


_spelled_phrase = lru_cache(maxsize=10_000)(spelled)


def _share(phrase: list[str], found: set[str]) -> float:
    """Return how much of a phrase the query has."""
    if found.isdisjoint(phrase):
        return 0.0
    # A phrase of everyday words alone is never more than weakly covered.
    return sum(_kind_weight(term) for term in phrase if term in found) / max(1.0, sum(map(_kind_weight, phrase)))


def _without_paired_characters(terms: list[Term]) -> list[Term]:
    """A character counts only where it is not part of a pair."""
    paired = {place for term in terms if not term.is_character for place in range(term.start, term.stop)}
    return [term for term in terms if not term.is_character or term.start not in paired]


def _clues(shared: list[Term]) -> list[list[Term]]:
    """Group terms into clues. Overlapping pairs make one, which takes in their characters."""
    clues: list[list[Term]] = []
    for term in _without_paired_characters(shared):
        if not clues or term.start >= clues[-1][-1].stop:
            clues.append([])
        clues[-1].append(term)
    return clues


def _several_or_telling(clues: list[list[Term]], places: Mapping[str, float]) -> bool:
    """Say whether there is more than one weak keyword. A lone clue must be an uncommon word of a title or trigger."""
    if len(clues) == 1 and any(_kind_weight(term.text) == 1 for term in clues[0]):
        return len(clues[0]) > 2 or any(places[term.text] == _PLACES["phrases"] for term in clues[0])
    return len(clues) > 1
