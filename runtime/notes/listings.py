"""Keeps index.md and tags.json up to date, and repairs them."""

import os
from collections.abc import Iterator
from itertools import count

from turnchart.runtime.notes.archive import Archive
from turnchart.store.archive.layout import INDEX, TAGS
from turnchart.store.archive.listings import entries_in, with_notes
from turnchart.store.workspace.errors import FileError, FileUnavailable
from turnchart.store.workspace.textfile import TextFile

LISTINGS = (INDEX, TAGS)
_CURE = "`notes rebuild` repairs it"


def write_listings(archive: Archive, names: tuple[str, ...] = LISTINGS) -> list[str]:
    """Write these listings from every note, and return those that changed."""
    layout, written = archive.layout, []
    with archive.locked():
        notes, unreadable = archive.fresh().notes(), [problem.name for problem in archive.cache.problems()]
        for name in names:
            with archive.collecting_problems():
                file = with_notes(_read_or_set_aside(archive, name), notes, unreadable, layout.prefix, archive.today)
                layout.generated.save(file)
                written += [name] if file.changed else []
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


def _read_or_set_aside(archive: Archive, name: str) -> TextFile:
    """Read a listing. A malformed one is renamed, and reads as absent."""
    try:
        entries_in(file := archive.layout.generated.read(name), archive.layout.prefix)
    except FileUnavailable:
        raise
    except FileError as error:
        root, file = archive.layout.cold.root, TextFile(name)
        kept = next(each for n in count() if not os.path.lexists(root / (each := f"{name}.bak{n or ''}")))
        try:
            os.rename(root / name, root / kept)
        except OSError as failure:
            raise FileUnavailable(name, f"it is malformed, and cannot be set aside: {failure.strerror}") from None
        archive.problems.append(
            FileError(name, f"{error.cause}. It was rebuilt, and the old one is {kept}", error.line)
        )
    return file
