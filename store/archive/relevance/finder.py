"""From a query to notes: the index proposes a few, and only those are scored."""

import heapq
from collections.abc import Iterable
from datetime import date
from itertools import starmap

import attrs

from turnchart.machines.companion.policy import Policy
from turnchart.machines.errors import InvalidEvent
from turnchart.machines.note.priority import Priority, priority_of
from turnchart.store.archive.reader import StoredNote
from turnchart.store.archive.relevance.cache import Cache
from turnchart.store.archive.relevance.scoring import ENOUGH, Evidence, SearchText
from turnchart.store.archive.relevance.semantic import Embeddings
from turnchart.store.archive.relevance.terms import has_han, normal

LONGEST_QUERY = 20_000
"""Of a longer text only the end is read, as that is where a conversation is now."""
_CANDIDATES = 60
_LOOKUP_TERMS = 64
_NEAREST = 10

# These were chosen on the `tune` and `translated` queries of benchmarks/recall.
_RIVAL = 0.8
_UNRELATED = 0.37
_MEANING = 3.0
_ENOUGH_ALONE = 0.7
_ENOUGH_TRANSLATED = 0.55


@attrs.frozen
class Match:
    note: StoredNote
    evidence: Evidence
    priority: Priority

    def to_dict(self) -> dict[str, object]:
        parts = {name: round(part, 4) for name, part in self.priority.parts.items()}
        scores = {"priority": round(self.priority.total, 4), "parts": parts, "matched": self.evidence.words}
        return self.note.to_dict() | scores


@attrs.frozen
class Finder:
    cache: Cache
    today: date
    policy: Policy
    embeddings: Embeddings | None = None

    def related(self, text: str) -> list[Match]:
        """Find the notes that share anything with the text, the most relevant first."""
        query = self._query(text)
        terms = heapq.nlargest(_LOOKUP_TERMS, (term.text for term in query.terms), key=query.weight)
        found = self.cache.matching(terms, _CANDIDATES, full_text=True)
        nearness = self.embeddings.nearness(query.text) if self.embeddings else {}
        nearest = set(heapq.nlargest(_NEAREST, nearness, key=nearness.__getitem__))
        found += self.cache.named(nearest - {note.name for note, _ in found})
        weighed = ((note, _blended(query, note, query.evidence(note, t), nearness.get(note.name))) for note, t in found)
        return self._ranked((note, evidence) for note, evidence in weighed if evidence.strength > 0)

    def worth_offering(self, text: str, limit: int | None = None) -> list[Match]:
        """Find the notes that M8 allows, by priority (M7): one by default, and three at most."""
        allowed = [
            match
            for match in self.related(text)
            if match.evidence.triggered or (match.evidence.strength >= ENOUGH and match.note.record.state != "dormant")
        ]
        # Being important and overdue decides between notes that fit; it does not lift one that fits far less.
        rivals = [
            m for m in allowed if m.evidence.triggered or m.evidence.strength >= _RIVAL * allowed[0].evidence.strength
        ]
        most = min(self.policy.recall_default if limit is None else _checked(limit), self.policy.recall_most)
        return sorted(rivals, key=lambda match: -match.priority.total)[:most]

    def search(self, text: str, limit: int, *, full_text: bool) -> list[Match]:
        """Find the notes that have any of the query's words, dormant ones too."""
        query = self._query(text)
        keywords = [term.text for term in query.keywords() if query.weight(term.text)]
        best = heapq.nlargest(_LOOKUP_TERMS, keywords, key=query.weight)
        if found := self.cache.matching(best, max(_checked(limit), _CANDIDATES), full_text=full_text):
            return self._ranked((note, query.evidence(note, t, full_text=full_text)) for note, t in found)[:limit]
        # The index cannot find "C++", "2.4", or a part of a word.
        wanted, read = normal(text).strip(), self.cache.layout.cold.read
        whole_files = full_text and not query.keywords()
        texts = ((note, read(note.name).text if whole_files else note.words) for note in self.cache.notes() if wanted)
        return self._ranked((note, Evidence(ENOUGH, [wanted])) for note, own in texts if wanted in normal(own))[:limit]

    def match(self, note: StoredNote, evidence: Evidence = Evidence()) -> Match:  # noqa: B008
        """Give a note its priority. With no evidence, that is its standing where nothing was said about it."""
        return Match(note, evidence, priority_of(note.record, evidence.relevance, self.today, self.policy))

    def _query(self, text: str) -> SearchText:
        return SearchText(text[-LONGEST_QUERY:], self.cache.frequencies, self.cache.size())

    def _ranked(self, weighed: Iterable[tuple[StoredNote, Evidence]]) -> list[Match]:
        return sorted(
            starmap(self.match, weighed), key=lambda m: (-m.evidence.strength, -m.priority.total, m.note.name)
        )


def _checked(limit: int) -> int:
    if type(limit) is not int or limit < 1:
        raise InvalidEvent(f"the limit must be a whole number from 1 up, not {limit!r}")
    return limit


def _blended(query: SearchText, note: StoredNote, evidence: Evidence, nearness: float | None) -> Evidence:
    """Add nearness of meaning to the words' evidence, or take distance from it."""
    if nearness is None:
        return evidence
    strength = max(evidence.strength + _MEANING * (nearness - _UNRELATED), ENOUGH if evidence.triggered else 0)
    # Across languages no word can be shared, so the lack of one says nothing, and less nearness will do.
    alone = _ENOUGH_ALONE if has_han(query.text) == has_han(note.title) else _ENOUGH_TRANSLATED
    if nearness >= alone:
        strength = max(strength, ENOUGH + _MEANING * (nearness - alone))
    return attrs.evolve(evidence, strength=strength)
