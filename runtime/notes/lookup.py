"""Finds the one note that a slug, a title or a few keywords name."""

from collections.abc import Sequence

from turnchart.machines.errors import InvalidEvent
from turnchart.runtime.notes.archive import Archive
from turnchart.runtime.notes.tracking import is_plain_name
from turnchart.store.archive.reader import StoredNote, read_note
from turnchart.store.archive.relevance.scoring import SearchText
from turnchart.store.archive.relevance.terms import term_set
from turnchart.store.archive.retrievals import printable
from turnchart.store.workspace.markdown import fold

_LISTED = 10


class NoSuchNote(InvalidEvent):
    """No note has that slug, that title or all of those keywords."""


class AmbiguousNote(InvalidEvent):
    """Several notes fit. Nothing was changed."""

    def __init__(self, words: str, candidates: Sequence[StoredNote]) -> None:
        super().__init__(f"{printable(words)!r} fits several notes; name one by its slug:{_listed(candidates)}")
        self.candidates = list(candidates)


def find_note(archive: Archive, words: str, *, by_keywords: bool = True) -> StoredNote:
    """The note as its file is now. A slug is found without looking at any other file."""
    given = words.strip().replace("\\", "/").removeprefix("./").removeprefix(archive.layout.prefix)
    for name in (given, f"{given}.md"):
        if is_plain_name(name) and archive.layout.stamp(name):
            return read_note(archive.layout.cold.read(name))
    near = [match.note for match in archive.finder().search(given, 200, full_text=False)]
    keywords = {term.text for term in SearchText(given).keywords()}
    wanted, names = fold(given.removesuffix(".md")), archive.opened.cache.names()
    slugs = [name for name in names if wanted in (fold(name[:-3]), fold(name[:-3].rpartition("/")[2]))]
    found = [note for note in near if fold(note.title) == wanted]
    found = found or [read_note(archive.layout.cold.read(name)) for name in slugs]
    if by_keywords and not found:
        found = [note for note in near if keywords <= term_set(f"{note.slug} {note.words}")]
    if len(found) > 1:
        raise AmbiguousNote(words, found)
    if not found:
        nearest = f" The nearest:{_listed(near[:3])}" if near else ""
        raise NoSuchNote(f"no note in {archive.layout.cold.root} fits {printable(words)!r}.{nearest}")
    return read_note(archive.layout.cold.read(found[0].name))


def _listed(notes: Sequence[StoredNote]) -> str:
    more = f"\n  and {len(notes) - _LISTED} more" if len(notes) > _LISTED else ""
    return "".join(f"\n  {note.slug}  {note.title}" for note in notes[:_LISTED]) + more
