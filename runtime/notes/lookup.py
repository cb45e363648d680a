"""Finds the one note that a slug, a title or a few keywords name."""

from collections.abc import Sequence

from turnchart.machines.errors import InvalidEvent
from turnchart.runtime.notes.archive import Archive
from turnchart.store.archive.layout import is_note, note_name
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


def find_note(archive: Archive, note: str, *, by_keywords: bool = True) -> StoredNote:
    """Return a note as its file is now. Raises `NoSuchNote` or `AmbiguousNote`."""
    words, read = checked_text(note), archive.layout.cold.read
    given = note_name(words.strip(), archive.layout.prefix)
    for name in (given, f"{given}.md"):
        if is_note(name) and archive.layout.stamp(name):
            return read_note(read(name))
    near = [match.note for match in archive.finder().search(given, 200, full_text=False)]
    keywords, wanted = (
        {term.text for term in SearchText(given, lambda _: {}, 0).keywords()},
        fold(given.removesuffix(".md")),
    )
    slugs = (name for name in archive.cache.names() if wanted in (fold(name[:-3]), fold(name[:-3].rpartition("/")[2])))
    found = (
        [each for each in near if fold(each.title) == wanted]
        or [read_note(read(name)) for name in slugs]
        or [each for each in near if by_keywords and keywords <= term_set(f"{each.slug} {each.words}")]
    )
    if len(found) > 1:
        raise AmbiguousNote(words, found)
    if not found:
        nearest = f" The nearest:{_listed(near[:3])}" if near else ""
        raise NoSuchNote(f"no note in {archive.layout.cold.root} fits {printable(words)!r}.{nearest}")
    return read_note(read(found[0].name))


def checked_text(given: str) -> str:
    """Return a caller's text in a form that can be stored. Raises `InvalidEvent` for anything but text."""
    if not isinstance(given, str):
        raise InvalidEvent(f"expected text, got {type(given).__name__}")
    return given.encode(errors="replace").decode()


def _listed(notes: Sequence[StoredNote]) -> str:
    more = f"\n  and {len(notes) - _LISTED} more" if len(notes) > _LISTED else ""
    return "".join(f"\n  {note.slug}  {note.title}" for note in notes[:_LISTED]) + more
