"""What the review and outreach should hear of MEMORY.md (W9, O2). Nothing here writes."""

import hashlib
from collections.abc import Iterator
from typing import Any

from turnchart.machines.companion import memory_sections
from turnchart.machines.core.wording import one_line
from turnchart.machines.errors import SnapshotError
from turnchart.machines.outreach.data import MOST_CLUES
from turnchart.machines.outreach.events import Clue
from turnchart.machines.weekly_review.events import MemoryRead
from turnchart.runtime.engine.result import Request
from turnchart.runtime.engine.subject import Subject
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.memory import MEMORY, Memory, load_memory


def memory_requests(subject: Subject, folder: Folder, problems: list[FileError]) -> list[Request]:
    """The events that would bring the charts up to date. What could not be read is added to `problems`."""
    try:
        memory, failed = load_memory(folder), False
    except FileError as error:
        problems.append(error)
        memory, failed = Memory(), True
    requests = []
    try:
        if "weekly_review" in subject.registry:
            review = subject.instance("weekly_review").data
            if (review.memory_has_history, review.memory_failed) != (memory.has_bullets, failed):
                requests.append(_request(subject, "weekly_review", MemoryRead(memory.has_bullets, failed)))
        if "outreach" in subject.registry:
            requests += [_request(subject, "outreach", clue, id) for id, clue in _new_clues(subject, memory)]
    except SnapshotError as error:
        problems.append(FileError(MEMORY, str(error)))
    return requests


def _request(subject: Subject, machine: str, event: Any, id: str | None = None) -> Request:
    return Request(subject.name, machine, "", subject.registry.event(machine, event, None), id, before_timers=True)


def _new_clues(subject: Subject, memory: Memory) -> Iterator[tuple[str, Clue]]:
    oldest = (subject.now - subject.policy.clue_window).astimezone(subject.zone).date()
    today = subject.now.astimezone(subject.zone).date()
    recent = [(day, words) for day, words in memory.latest(MOST_CLUES, _holds_events) if day >= oldest]
    known = {lead.text for lead in subject.instance("outreach").data.clues} if recent else set()
    for day, words in recent:
        text = one_line(words)
        id = "memory:" + hashlib.sha256(f"{day} {text}".encode()).hexdigest()[:20]
        if text in known or subject.ledger.entry_with_id(subject.name, "outreach", "", id):
            continue
        # A date still to come can only be the event's own.
        yield id, Clue("event", text, day, when=day if day > today else None, noted=True)


def _holds_events(section: str) -> bool:
    """The other sections hold what the agent thinks of the user, which must never be read out to them."""
    return any(title.casefold() in section.casefold() for title in memory_sections.titles(memory_sections.MILESTONES))
