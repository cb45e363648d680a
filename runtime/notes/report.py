"""What the retrieval log and the notes themselves say about the archive's health."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations

import attrs

from turnchart.runtime.notes.archive import Archive
from turnchart.runtime.notes.results import Outcome, Serializable
from turnchart.store.archive import retrievals
from turnchart.store.archive.reader import StoredNote
from turnchart.store.archive.relevance.scoring import NoteTerms
from turnchart.store.archive.relevance.terms import everyday, spelled
from turnchart.store.workspace.markdown import fold

_OVERLAP = 0.5
_TELLING_TERMS = 6
_CROWD = 30
"""A term in more notes than this says nothing about any two of them."""


@attrs.frozen
class NoteFeedback(Serializable):
    slug: str
    title: str
    helpful: int
    unhelpful: int


@attrs.frozen
class Miss(Serializable):
    query: str
    times: int


@attrs.frozen
class Overlap(Serializable):
    slugs: tuple[str, str]
    similarity: float
    """The share of the shorter note's terms that the other has too."""
    shared_phrases: list[str]
    """Titles and triggers that both have."""


@attrs.frozen
class Report(Outcome):
    never_recalled: list[NoteFeedback]
    unmatched_queries: list[Miss]
    unhelpful: list[NoteFeedback]
    repeatedly_useful: list[NoteFeedback]
    overlapping: list[Overlap]


def report(archive: Archive) -> Report:
    """Find what is never recalled, missed, unhelpful, useful or overlapping."""
    indexed = archive.fresh().named(sorted(archive.cache.names()))
    notes, rows = [note for note, _ in indexed], archive.read_log()
    # Other tools log a note by its path, its slug or its title.
    aliases = {fold(alias): note.name for note in notes for alias in (note.title, note.slug)}
    aliases |= {fold(alias): note.name for note in notes for alias in (note.name, archive.layout.prefix + note.name)}
    logged = Counter((aliases.get(fold(name)), row.useful) for row in rows for name in row.matched)
    tallies = [
        NoteFeedback(
            note.slug,
            note.title,
            max(note.record.review_success, logged[note.name, True]),
            max(note.record.review_fail, logged[note.name, False]),
        )
        for note in notes
    ]
    recalled = {name for name, _ in logged} | {note.name for note in notes if note.record.review_count}
    misses = Counter(retrievals.printable(row.query) for row in rows if not row.matched)
    return Report(
        [tally for note, tally in zip(notes, tallies, strict=True) if note.name not in recalled],
        [Miss(query, times) for query, times in misses.most_common()],
        sorted((tally for tally in tallies if tally.unhelpful), key=lambda tally: -tally.unhelpful),
        sorted((tally for tally in tallies if tally.helpful >= 2), key=lambda tally: -tally.helpful),
        _overlaps(indexed),
        problems=archive.all_problems(),
    )


def _overlaps(indexed: Sequence[tuple[StoredNote, NoteTerms]]) -> list[Overlap]:
    """Find pairs of notes that say much the same. Only those that share a phrase or a rare term are compared."""
    words = [{t for t in f"{terms.phrases} {terms.about}".split() if len(t) > 1} - everyday() for _, terms in indexed]
    phrases = [{spelled(each): each for each in (note.title, *note.triggers)} for note, _ in indexed]
    counts = Counter(term for each in words for term in each)
    holders = defaultdict(list)
    for number, own in enumerate(words):
        rarest = sorted((term for term in own if 1 < counts[term] <= _CROWD), key=lambda term: (counts[term], term))
        for mark in (*rarest[:_TELLING_TERMS], *filter(str.strip, phrases[number])):
            holders[mark].append(number)
    found = []
    for a, b in sorted({pair for group in holders.values() for pair in combinations(group[:_CROWD], 2)}):
        similarity = len(words[a] & words[b]) / max(3, min(len(words[a]), len(words[b])))
        shared = [phrase for form, phrase in phrases[a].items() if form.strip() and form in phrases[b]]
        if shared or similarity >= _OVERLAP:
            found.append(Overlap((indexed[a][0].slug, indexed[b][0].slug), round(similarity, 2), shared))
    return sorted(found, key=lambda overlap: -overlap.similarity)
