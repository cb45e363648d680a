"""What the review and outreach should hear of MEMORY.md (W9, O2). Nothing here writes."""

import hashlib
from collections.abc import Iterator
from datetime import date
from typing import Any

from turnchart.machines.companion import memory_sections
from turnchart.machines.core.wording import one_line
from turnchart.machines.outreach.data import MOST_CLUES
from turnchart.machines.outreach.events import Clue
from turnchart.machines.weekly_review.events import MemoryRead
from turnchart.runtime.engine.subject import Subject
from turnchart.store.workspace.errors import FileError, collecting
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.markdown import name_key
from turnchart.store.workspace.memory import MEMORY, read_memory
from turnchart.store.workspace.textfile import TextFile


def memory_events(subject: Subject, folder: Folder, problems: list[FileError]) -> Iterator[tuple[str, Any, str | None]]:
    """Yield the chart, event and id of what the charts have yet to hear. An unreadable file is added to `problems`."""
    file, failed = TextFile(MEMORY), True
    with collecting(problems):
        file, failed = folder.read(MEMORY), False
    if "weekly_review" in subject.registry:
        review, has_history = subject.instance("weekly_review").data, bool(file.parsed(read_memory))
        if (review.memory_has_history, review.memory_failed) != (has_history, failed):
            yield "weekly_review", MemoryRead(has_history, failed), None
    if "outreach" in subject.registry:
        yield from (("outreach", clue, id) for id, clue in _new_clues(subject, file))


def _milestones(file: TextFile) -> list[tuple[date, str]]:
    """Return the latest dated events. Other sections hold the agent's view of the user, and are never read out."""
    titles = tuple(map(name_key, memory_sections.titles(memory_sections.MILESTONES)))
    events = (each for each in file.parsed(read_memory) if each.day and name_key(each.section).startswith(titles))
    return sorted({(each.day, each.text) for each in events if each.day and each.text})[-MOST_CLUES:]


def _new_clues(subject: Subject, file: TextFile) -> Iterator[tuple[str, Clue]]:
    oldest = (subject.now - subject.policy.clue_window).astimezone(subject.zone).date()
    today = subject.now.astimezone(subject.zone).date()
    recent = [(day, words) for day, words in file.parsed(_milestones) if day >= oldest]
    known = {lead.text for lead in subject.instance("outreach").data.clues} if recent else set()
    for day, words in recent:
        text = one_line(words)
        id = "memory:" + hashlib.sha256(f"{day} {text}".encode()).hexdigest()[:20]
        if text in known or subject.ledger.entry_with_id(subject.name, "outreach", "", id):
            continue
        # A date still to come can only be the event's own.
        yield id, Clue("event", text, day, when=day if day > today else None, noted=True)
