"""Making notes, and making one of two."""

import os
from collections.abc import Mapping, Sequence
from itertools import count

import attrs

from turnchart.machines.core.codec import check_name
from turnchart.machines.core.wording import one_line
from turnchart.machines.errors import InvalidEvent, unknown
from turnchart.machines.note import Create, Edited, cadence
from turnchart.machines.note.data import LEVELS, STATES, TITLE_LENGTH
from turnchart.machines.note.secrets import refuse_secret
from turnchart.runtime.notes import tracking
from turnchart.runtime.notes.archive import Archive
from turnchart.runtime.notes.listing import rebuild_listing, update_listings
from turnchart.runtime.notes.results import Changed
from turnchart.store.archive import writer
from turnchart.store.archive.layout import INDEX, TAGS
from turnchart.store.archive.reader import TYPES, StoredNote, read_note
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.markdown import fold, heading, unbullet
from turnchart.store.workspace.textfile import TextFile

ELSEWHERE = {
    "transient": "today's daily note, memory/YYYY-MM-DD.md",
    "frequent": "MEMORY.md",
    "tooling": "TOOLS.md",
    "unvalidated": ".learnings/",
    "behaviour": "AGENTS.md or SOUL.md",
}
SCOPES = ("lasting", *ELSEWHERE)
ARCHIVE_GUIDANCE = (
    "Archive a note only if it will matter in 30 days, can be reused, would improve a later answer, or the user "
    "asked for it. What matters only today goes in the daily note, facts that are needed often in MEMORY.md, "
    "paths and set-up in TOOLS.md, and untested lessons in .learnings/. If unsure, ask. Never include a key, a "
    "token or a password. Give triggers in the words that the user would say."
)


class BelongsElsewhere(InvalidEvent):
    """It is not for the archive (M9). The message names the file that it is for."""


def check_new(title: str, texts: Mapping[str, Sequence[str]], content: str, scope: str) -> None:
    # Secrets come first, as the other messages quote what they refuse.
    parts = {"title": [title], **texts, "content": [content], "scope": [scope]}
    for field, items in parts.items():
        if not all(isinstance(item, str) for item in items):
            raise InvalidEvent(f"the note's {field} must be text")
        refuse_secret("\n".join(items), f"the note's {field}")
    if len(title) > TITLE_LENGTH:
        raise InvalidEvent(f"the title has {len(title)} characters, and the limit is {TITLE_LENGTH}")
    if texts["type"][0] not in TYPES:
        raise InvalidEvent(unknown("type", texts["type"][0], TYPES))
    if scope not in SCOPES:
        raise InvalidEvent(unknown("scope", scope, SCOPES))
    if scope in ELSEWHERE:
        raise BelongsElsewhere(f"a note of scope {scope!r} is not for the archive (M9): put it in {ELSEWHERE[scope]}")


def create(archive: Archive, event: Create, texts: Mapping[str, Sequence[str]], content: str) -> Changed:
    """The file comes first: one that a kill leaves without a chart is adopted like any other."""
    file = _free_file(archive, event.title)
    if not texts["tldr"] and (lines := [line for line in content.splitlines() if line.strip()]):
        first = next((unbullet(line) for line in lines if not heading(line)), lines[0].lstrip("# "))
        texts, content = {**texts, "tldr": [one_line(first, 300)]}, "" if lines == [one_line(first, 300)] else content
    file = file.rewrite(writer.new_note(cadence.begun(event, archive.today), texts, content))
    refuse_secret(file.text, "the note")
    note = read_note(file)
    key = check_name("key", tracking.key_of(note.name))
    archive.layout.cold.save(file)
    if tracking.charted(archive, note.name) is None:
        result = archive.send(key, event)
    else:
        # A note of this name was removed by hand once.
        result = archive.send(key, tracking.file_event(Edited, note.record.values()), before_timers=True)
    tracking.track(archive, note)
    update_listings(archive, [note])
    return Changed(note, {}, archive.problems, result)


def merge(archive: Archive, target: StoredNote, sources: Sequence[StoredNote]) -> Changed:
    """Each source's file goes only once its whole text is safe in the target, so it can be run again."""
    cold = archive.layout.cold
    if any(cold.path(source.name) == cold.path(target.name) for source in sources):
        raise InvalidEvent(f"{target.slug} cannot be merged into itself")
    before = target.record
    for source in {source.name: source for source in sources}.values():
        theirs = cold.read(source.name)

        def edit(file: TextFile, theirs: TextFile = theirs) -> TextFile:
            both = [read_note(each).record for each in (file, theirs)]
            # Otherwise merging into a dormant note would put a live one to sleep.
            state = min((each.state for each in both), key=STATES.index)
            importance = min((each.importance for each in both), key=LEVELS.index)
            raised = attrs.evolve(both[0], state=state, importance=importance).changes_from(both[0])
            return writer.with_values(writer.merged(file, theirs), raised)

        tracking.track(archive, target)
        target = read_note(cold.edit(target.name, edit))
        tracking.track(archive, source)
        cold.delete(theirs)
        archive.send(tracking.key_of(source.name), Edited(state="dormant"), before_timers=True)
    tracking.track(archive, target)
    saved = tracking.save(archive, target, listings=False)
    for name in (INDEX, TAGS):
        rebuild_listing(archive, name)
    changes = saved.note.record.changes_from(before)
    return attrs.evolve(saved, changes={name: (getattr(before, name), value) for name, value in changes.items()})


def _free_file(archive: Archive, title: str) -> TextFile:
    slug = writer.slug_for(title)
    for number in count(1):
        name = f"{slug}.md" if number == 1 else f"{slug}-{number}.md"
        if not os.path.lexists(archive.layout.cold.root / name):
            break
        try:
            same = fold(read_note(archive.layout.cold.read(name)).title) == fold(title)
        except FileError:
            continue
        if same:
            raise FileError(name, "a note with this title exists already; edit it, or choose another title")
    return TextFile(name)
