"""Notes whose charts have moved on by themselves, as when a timer fires, and whose files have not followed yet.

The list of them is in the search cache, and is worked out from the log, so losing it loses nothing.
"""

from collections.abc import Iterable

from turnchart.machines.note import NoteData, Saved
from turnchart.machines.note.data import STATES
from turnchart.runtime.notes import tracking
from turnchart.runtime.notes.archive import ARCHIVE_KEY, Archive, collecting_problems
from turnchart.runtime.notes.listing import update_listings
from turnchart.store.archive.reader import read_note

_PAGE = 1000


def write_back(archive: Archive, most: int | None = None) -> None:
    """Write their files, or `most` of them. The listings follow once none is left. The lock is let go in between."""
    cache = archive.opened.cache
    with archive.exclusively():
        if most:
            _fire_some(archive, most)
        take_stock(archive)
        keys = cache.rows("SELECT key FROM unwritten WHERE NOT only_listings ORDER BY rowid LIMIT ?", most or -1)
    written = 0
    for (key,) in keys:
        with archive.briefly():
            written += _write(archive, key)
    if written != most:
        with archive.exclusively():
            _write_listings(archive)


def bring_up_to_date(archive: Archive, names: Iterable[str]) -> bool:
    """Let these notes jump the queue, and say whether that changed any."""
    with archive.runtime.view(archive.subject, archive.now) as view:
        charts = [view.peer("note", tracking.key_of(name)) for name in names]
    behind = [each.key for each in charts if _is_unsaved(each.data) or (each.due and each.due <= archive.now)]
    for key in behind:
        _fire(archive, key)
    return sum(_write(archive, key) for key in behind) > 0


def take_stock(archive: Archive) -> None:
    """List the notes with changes to write, looking only at those that the log has named since the last time."""
    cache = archive.opened.cache
    mark = cache.fact("written")
    with archive.runtime.store.reading() as transaction:
        view = archive.runtime.engine.session(transaction, archive.subject, archive.now)
        seq = view.row.seq if view.row else 0
        entries = transaction.entries(archive.subject, after=int(mark), limit=_PAGE) if mark else []
        # The log may have been pruned, or replaced.
        if mark is None or len(entries) != seq - int(mark):
            keys = {each.key for each in transaction.snapshots(archive.subject, "note", STATES)}
        else:
            keys = {entry.key for entry in entries if entry.machine == "note"}
        unsaved = []
        for key in sorted(keys):
            with collecting_problems(archive, f"{key}.md"):
                unsaved += [key] if _is_unsaved(view.instance("note", key).data) else []
    with cache.writing():
        for key in unsaved:
            _list(archive, key, only_listings=False)
        cache.set_fact("written", str(seq))


def _is_unsaved(data: NoteData) -> bool:
    return bool(data.on_file and data.changes_from(data.on_file))


def _list(archive: Archive, key: str, *, only_listings: bool) -> None:
    archive.opened.cache.rows("INSERT OR REPLACE INTO unwritten VALUES (?, ?)", key, only_listings)


def _fire_some(archive: Archive, most: int) -> None:
    """Sends pass over a crowd of overdue notes, so with no worker it is turns that work it off."""
    with archive.runtime.view(archive.subject, archive.now) as view:
        overdue = view.row and view.row.next_due is not None and view.row.next_due <= view.micros
        snapshots = view.ledger.due_snapshots(archive.subject, view.micros) if overdue else []
    for key in [each.key for each in snapshots if each.machine == "note" and each.key != ARCHIVE_KEY][:most]:
        _fire(archive, key)


def _fire(archive: Archive, key: str) -> None:
    archive.catch_up(archive.request(key, Saved()))


def _write(archive: Archive, key: str) -> bool:
    """One that cannot be written goes to the back of the list."""
    failures, name = len(archive.problems), tracking.name_of(archive, key)
    if name:
        with collecting_problems(archive, name):
            note = read_note(archive.layout.cold.read(name))
            tracking.track(archive, note)
            tracking.save(archive, note, listings=False)
    _list(archive, key, only_listings=(written := len(archive.problems) == failures))
    return written


def _write_listings(archive: Archive) -> None:
    cache = archive.opened.cache
    if keys := cache.rows("SELECT key FROM unwritten WHERE only_listings"):
        names = [name for (key,) in keys if (name := tracking.name_of(archive, key))]
        update_listings(archive, [note for note, _ in cache.named(names)])
        cache.rows("DELETE FROM unwritten WHERE only_listings")
