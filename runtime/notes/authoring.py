"""Making notes, and making one of two."""

import os
from collections.abc import Sequence
from functools import partial
from itertools import count
from typing import Any

import attrs

from turnchart.machines.core.wording import one_line
from turnchart.machines.errors import InvalidEvent, unknown
from turnchart.machines.note import Edited, cadence
from turnchart.machines.note.data import TITLE_LENGTH
from turnchart.machines.note.secrets import refuse_secret
from turnchart.runtime.notes import tracking
from turnchart.runtime.notes.archive import Archive
from turnchart.runtime.notes.listings import write_listings
from turnchart.runtime.notes.lookup import checked_text, find_note
from turnchart.runtime.notes.results import Changed
from turnchart.runtime.notes.upkeep import create_missing
from turnchart.store.archive import writer
from turnchart.store.archive.reader import TYPES, read_note, split_items
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.markdown import fold, heading, unbullet
from turnchart.store.workspace.textfile import TextFile

Items = str | Sequence[str]
"""A list, or a text with an item on each line."""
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


def create(
    archive: Archive,
    title: str,
    *,
    tldr: Items = (),
    content: str = "",
    context: str = "",
    triggers: Items = (),
    use_when: Items = (),
    tags: Items = (),
    type: str = "experience",
    importance: str = "medium",
    state: str = "warm",
    confidence: str = "medium",
    scope: str = "lasting",
) -> Changed:
    """Archive a note. With no `tldr`, the first line of `content` is its summary."""
    given = {"tldr": tldr, "type": [type], "semantic_context": context, "triggers": triggers, "scenarios": use_when}
    texts = {field: _items(field, items) for field, items in (given | {"tags": tags}).items()}
    _check_new(title, content, type, scope)
    texts["tags"] = [tag for item in texts["tags"] for tag in split_items(item)]
    if not texts["tldr"] and (lines := [line for line in content.splitlines() if line.strip()]):
        first = next((unbullet(line) for line in lines if not heading(line)), lines[0].lstrip("# "))
        texts["tldr"], content = [one_line(first, 300)], "" if lines == [one_line(first, 300)] else content
    event = checked_event(archive, "create", title=title, importance=importance, state=state, confidence=confidence)
    text = writer.new_note(cadence.first_record(event, archive.today), texts, content)
    refuse_secret(text, "the note")
    # The file comes first: one that a kill leaves without a chart is adopted like any other.
    note = read_note(file := _free_file(archive, event.title).rewrite(text))
    archive.layout.cold.save(file)
    if tracking.chart_of(archive, note.name) is None:
        result = archive.send(tracking.key_of(note.name), event)
    else:
        # A note of this name was removed by hand once.
        result = tracking.tell_chart(archive, note.name, Edited, note.record.values())
    tracking.track(archive, note)
    write_listings(archive, changed=[note.name])
    create_missing(archive)
    return Changed(note, {}, result, problems=archive.problems)


def merge(archive: Archive, target: str, *sources: str) -> Changed:
    """Move all the text of `sources` into `target`, and remove their files. Name each by slug or title."""
    cold, (note, *others) = archive.layout.cold, (find_note(archive, n, by_keywords=False) for n in (target, *sources))
    if any(cold.path(source.name) == cold.path(note.name) for source in others):
        raise InvalidEvent(f"{note.slug} cannot be merged into itself")
    # Each source's file goes only once its whole text is safe in the target, so a merge can be run again.
    for source in {source.name: source for source in others}.values():
        tracking.track(archive, read_note(cold.read(note.name)))
        tracking.track(archive, source)
        cold.edit(note.name, partial(writer.merged, source=(theirs := cold.read(source.name))))
        cold.delete(theirs)
        tracking.tell_chart(archive, source.name, Edited, {"state": "dormant"})
    saved = tracking.save(archive, read_note(cold.read(note.name)))
    write_listings(archive, changed=[note.name])
    return attrs.evolve(saved, changes=tracking.before_and_after(note, saved.note.record.changes_from(note.record)))


def checked_event(archive: Archive, name: str, **fields: Any) -> Any:
    """Make an event of the note chart. Secrets are refused first, as other refusals quote the value."""
    for field, value in fields.items():
        refuse_secret(str(value), f"the note's {field}")
    return archive.runtime.registry.event("note", name, fields)


def _items(field: str, given: Items) -> list[str]:
    is_list = isinstance(given, Sequence) and not isinstance(given, str)
    items = [checked_text(item) for item in given] if is_list else checked_text(given).splitlines()  # type: ignore[arg-type]
    refuse_secret("\n".join(items), f"the note's {field}")
    return [item for item in items if item.strip()]


def _check_new(title: str, content: str, type: str, scope: str) -> None:
    for field, text in {"title": title, "content": content, "scope": scope}.items():
        refuse_secret(checked_text(text), f"the note's {field}")
    if len(title) > TITLE_LENGTH:
        raise InvalidEvent(f"the title has {len(title)} characters, and the limit is {TITLE_LENGTH}")
    if type not in TYPES:
        raise InvalidEvent(unknown("type", type, TYPES))
    if scope not in SCOPES:
        raise InvalidEvent(unknown("scope", scope, SCOPES))
    if scope in ELSEWHERE:
        raise BelongsElsewhere(f"a note of scope {scope!r} is not for the archive (M9): put it in {ELSEWHERE[scope]}")


def _free_file(archive: Archive, title: str) -> TextFile:
    """Return an empty file for a new note. Raises `FileError` if the name's holder has the same title."""
    slug, cold = writer.slug_for(title), archive.layout.cold
    names = (f"{slug}.md" if number == 1 else f"{slug}-{number}.md" for number in count(1))
    while os.path.lexists(cold.root / (name := next(names))):
        if any(fold(note.title) == fold(title) for note in archive.fresh().notes([name])):
            raise FileError(name, "a note with this title exists already; edit it, or choose another title")
    return TextFile(name)
