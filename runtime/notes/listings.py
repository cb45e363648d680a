"""Keeps index.md and tags.json up to date, and repairs them."""

import os
from collections.abc import Collection, Iterator
from itertools import count
from typing import Any

from turnchart.runtime.notes.archive import Archive
from turnchart.store.archive.layout import INDEX, TAGS
from turnchart.store.archive.listings import entries_in, with_notes
from turnchart.store.workspace.errors import FileError, FileUnavailable
from turnchart.store.workspace.textfile import TextFile

LISTINGS = (INDEX, TAGS)
_CURE = "`notes rebuild` repairs it"


def write_listings(archive: Archive, names: Collection[str] = LISTINGS, *, changed: Collection[str] = ()) -> list[str]:
    """Write these listings, and return those that differ now.

    In a large archive, naming the notes that `changed` saves time: the others keep the entries that they have.
    """
    layout, written = archive.layout, []
    with archive.locked():
        present, cache = set(archive.fresh().names()), archive.cache
        for name in names:
            with archive.collecting_problems():
                file, entries = _read_or_set_aside(archive, name)
                notes = cache.notes({*changed, *present - entries.keys()} if changed and cache.is_large() else None)
                entries = {each: entry for each, entry in entries.items() if each in present}
                listing = with_notes(file, notes, entries, layout.prefix, archive.today)
                written += [name] if layout.generated.save(listing).original != file.original else []
    return written


def listing_faults(archive: Archive, name: str) -> Iterator[tuple[bool, FileError]]:
    """Yield each fault of a listing, and whether it makes the listing wrong rather than merely behind."""
    try:
        listed = entries_in(file := archive.layout.generated.read(name), archive.layout.prefix)
    except FileError as error:
        yield True, FileError(name, f"{error.cause}; {_CURE}", error.line)
        return
    present = set(archive.cache.names())
    for gone in (each for each in listed if each not in present):
        line = next((number for number, text in enumerate(file.lines, 1) if gone in text), None)
        yield True, FileError(name, f"it lists {gone}, which is not there; {_CURE}", line)
    unlisted = sorted(present - listed.keys() - {problem.name for problem in archive.cache.problems()})
    shown = ", ".join(unlisted[:3]) + (f" and {len(unlisted) - 3} more" if len(unlisted) > 3 else "")
    if unlisted or not file.exists:
        yield False, FileError(name, f"it does not list {shown}; {_CURE}" if file.exists else f"it is missing; {_CURE}")


def _read_or_set_aside(archive: Archive, name: str) -> tuple[TextFile, dict[str, Any]]:
    """Return a listing and its entries. A malformed one is renamed, and reads as absent."""
    try:
        return (file := archive.layout.generated.read(name)), entries_in(file, archive.layout.prefix)
    except FileUnavailable:
        raise
    except FileError as error:
        root = archive.layout.cold.root
        kept = next(each for n in count() if not os.path.lexists(root / (each := f"{name}.bak{n or ''}")))
        try:
            os.rename(root / name, root / kept)
        except OSError as failure:
            raise FileUnavailable(name, f"it is malformed, and cannot be set aside: {failure.strerror}") from None
        archive.problems.append(
            FileError(name, f"{error.cause}. It was rebuilt, and the old one is {kept}", error.line)
        )
        return TextFile(name), {}
