"""Keeps index.md and tags.json up to date, and repairs them."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count

from turnchart.runtime.notes.archive import Archive
from turnchart.store.archive import listings
from turnchart.store.archive.layout import INDEX, TAGS
from turnchart.store.archive.reader import StoredNote
from turnchart.store.workspace.errors import FileError, FileUnavailable
from turnchart.store.workspace.textfile import TextFile

_PATCHED = 5


def update_listings(archive: Archive, changed: Sequence[StoredNote]) -> None:
    """Change only these notes' entries, unless there are many, or a listing is missing or malformed."""
    patches: dict[str, Callable[[TextFile, StoredNote], TextFile | None]] = {
        INDEX: listings.index_with,
        TAGS: partial(listings.tags_with, prefix=archive.layout.prefix, today=archive.today),
    }
    for name, patch in patches.items():
        if len(changed) > _PATCHED or not all(_patched(archive, name, patch, note) for note in changed):
            rebuild_listing(archive, name)


def rebuild_listing(archive: Archive, name: str) -> bool:
    """Write it from every note, and say whether that changed it. A malformed one is first set aside."""
    cache, folder = archive.fresh(), archive.layout.generated
    notes, unreadable = cache.notes(), [problem.name for problem in cache.problems()]
    changed = False

    def edit(file: TextFile) -> TextFile:
        nonlocal changed
        if name == INDEX:
            file = listings.whole_index(file, notes, unreadable)
        else:
            file = listings.whole_tags(file, notes, unreadable, archive.layout.prefix, archive.today)
        changed = file.changed
        return file

    try:
        try:
            folder.edit(name, edit)
        except FileUnavailable:
            raise
        except FileError as error:
            kept = _set_aside(archive, name)
            folder.edit(name, edit)
            archive.problems.append(
                FileError(name, f"{error.cause}. It was rebuilt, and the old one is {kept}", error.line)
            )
    except FileError as error:
        archive.problems.append(error)
    return changed


def _patched(
    archive: Archive, name: str, patch: Callable[[TextFile, StoredNote], TextFile | None], note: StoredNote
) -> bool:
    def edit(file: TextFile) -> TextFile:
        if (patched := patch(file, note)) is None:
            raise file.error("it has no place for the note")
        return patched

    try:
        archive.layout.generated.edit(name, edit)
    except FileError:
        return False
    return True


def _set_aside(archive: Archive, name: str) -> str:
    root = archive.layout.cold.root
    kept = next(each for n in count() if not os.path.lexists(root / (each := f"{name}.bak{n or ''}")))
    try:
        os.rename(root / name, root / kept)
    except OSError as error:
        raise FileUnavailable(name, f"it is malformed, and cannot be set aside: {error.strerror}") from None
    return kept
