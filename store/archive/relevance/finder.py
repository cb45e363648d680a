"""From a query to notes: the index proposes a few, and only those are scored."""

import heapq
from collections.abc import Iterable
from datetime import date

import attrs

from turnchart.machines.companion.policy import Policy
from turnchart.machines.note.priority import Priority, priority_of
from turnchart.store.archive.reader import StoredNote
from turnchart.store.archive.relevance.cache import Cache
from turnchart.store.archive.relevance.scoring import ENOUGH, Evidence, SearchText
from turnchart.store.archive.relevance.semantic import Meanings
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
        parts = {name: round(part, 4) for name, part in attrs.asdict(self.priority).items()}
        return self.note.to_dict() | {"priority": parts.pop("total"), "parts": parts, "matched": self.evidence.words}


@attrs.frozen
class Finder:
    cache: Cache
    meanings: Meanings | None
    today: date
    policy: Policy

    def related(self, text: str, *, exhaustive: bool = False) -> list[Match]:
        """Notes that share anything with the text, the most relevant first. `exhaustive` does without the index."""
        query = self._query(text)
        terms = heapq.nlargest(_LOOKUP_TERMS, (term.text for term in query.terms), key=query.weight)
        found = self.cache.everything() if exhaustive else self.cache.matching(terms, _CANDIDATES, full_text=True)
        nearness = self.meanings.nearness(query.text) if self.meanings else {}
        have = {note.name for note, _ in found}
        found += self.cache.named(
            [n for n in heapq.nlargest(_NEAREST, nearness, key=nearness.__getitem__) if n not in have]
        )
        weighed = (
            (note, _blended(query, note, query.evidence(note, terms), nearness.get(note.name))) for note, terms in found
        )
        return self._ranked((note, evidence) for note, evidence in weighed if evidence.strength > 0)

    def worth_offering(self, text: str, *, exhaustive: bool = False) -> list[Match]:
        """The notes that M8 allows, by priority (M7)."""
        allowed = [
            match
            for match in self.related(text, exhaustive=exhaustive)
            if match.evidence.triggered or (match.evidence.strength >= ENOUGH and match.note.record.state != "dormant")
        ]
        # Being important and overdue decides between notes that fit; it does not lift one that fits far less.
        rivals = [
            m for m in allowed if m.evidence.triggered or m.evidence.strength >= _RIVAL * allowed[0].evidence.strength
        ]
        return sorted(rivals, key=lambda match: -match.priority.total)

    def search(self, text: str, limit: int, *, full_text: bool) -> list[Match]:
        """Notes that have any of the query's words, dormant ones too."""
        query = self._query(text)
        keywords = [term.text for term in query.keywords() if query.weight(term.text)]
        best = heapq.nlargest(_LOOKUP_TERMS, keywords, key=query.weight)
        found = self.cache.matching(best, max(limit, _CANDIDATES), full_text=full_text)
        if not found:
            return self._literally(text, full_text and not query.keywords())[:limit]
        return self._ranked((note, query.evidence(note, t, full_text=full_text)) for note, t in found)[:limit]

    def unprompted(self, note: StoredNote) -> Match:
        """A note's standing where nothing has been said about it."""
        return self._match(note, Evidence())

    def _literally(self, text: str, full_text: bool) -> list[Match]:
        """For what the index cannot find: "C++", "2.4", or a part of a word."""
        wanted = normal(text).strip()
        notes = (note for note in self.cache.notes() if wanted and wanted in normal(self._words(note, full_text)))
        return self._ranked((note, Evidence(ENOUGH, [wanted])) for note in notes)

    def _words(self, note: StoredNote, full_text: bool) -> str:
        return self.cache.layout.cold.read(note.name).text if full_text else note.words

    def _query(self, text: str) -> SearchText:
        query = SearchText(text[-LONGEST_QUERY:])
        query.weigh(self.cache.frequencies(term.text for term in query.terms), self.cache.size())
        return query

    def _ranked(self, weighed: Iterable[tuple[StoredNote, Evidence]]) -> list[Match]:
        matches = (self._match(note, evidence) for note, evidence in weighed)
        return sorted(matches, key=lambda m: (-m.evidence.strength, -m.priority.total, m.note.name))

    def _match(self, note: StoredNote, evidence: Evidence) -> Match:
        return Match(note, evidence, priority_of(note.record, evidence.relevance, self.today, self.policy))


def _blended(query: SearchText, note: StoredNote, evidence: Evidence, nearness: float | None) -> Evidence:
    """Nearness of meaning adds to the words' evidence, and distance takes from it."""
    if nearness is None:
        return evidence
    strength = max(evidence.strength + _MEANING * (nearness - _UNRELATED), ENOUGH if evidence.triggered else 0)
    # Across languages no word can be shared, so the lack of one says nothing, and less nearness will do.
    alone = _ENOUGH_ALONE if has_han(query.text) == has_han(note.title) else _ENOUGH_TRANSLATED
    if nearness >= alone:
        strength = max(strength, ENOUGH + _MEANING * (nearness - alone))
    return attrs.evolve(evidence, strength=strength)
