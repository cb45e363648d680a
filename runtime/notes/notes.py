"""The archive from Python. Each method is one `turnchart notes` command."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from typing import Any

import attrs

from turnchart.machines.core.codec import check_name
from turnchart.machines.errors import InvalidEvent, InvalidSetting
from turnchart.machines.note import Seen
from turnchart.machines.note.secrets import refuse_secret
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.notes import authoring, cooling, recall, report, tracking, upkeep
from turnchart.runtime.notes.archive import (
    LONE_SUBJECT,
    Archive,
    collecting_problems,
    people,
    workspace_layout,
)
from turnchart.runtime.notes.lookup import NoSuchNote, find_note
from turnchart.runtime.notes.offering import Runner, ScheduleRun, load_schedules
from turnchart.runtime.notes.results import Changed, Found
from turnchart.store.archive.layout import Layout
from turnchart.store.archive.reader import StoredNote, split_items
from turnchart.store.archive.relevance.cache import Progress
from turnchart.store.archive.timing.bridge import (
    BridgeConfig,
    bridged_layout,
    find_bridge_config,
    read_bridge_config,
)
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.textfile import read_text

Items = str | Sequence[str]
Place = str | os.PathLike[str]


@attrs.frozen
class Notes:
    """A subject's archive: `memory/cold` in their workspace, else in the current folder, or `memory_root`.

    A `note` argument is a slug, a title or keywords. `semantic` says whether to use embeddings; left out, they are
    used if the extra is installed. `at` stands in for the runtime's clock.
    """

    runtime: BaseRuntime = attrs.field(repr=False)
    subject: str | None = None
    memory_root: Place | None = attrs.field(default=None, kw_only=True)
    semantic: bool | None = attrs.field(default=None, kw_only=True)
    progress: Progress | None = attrs.field(default=None, kw_only=True, repr=False)
    at: datetime | None = attrs.field(default=None, kw_only=True)

    def init(self) -> upkeep.Repaired:
        """Make what is missing, repair what is malformed, and adopt every note as it stands."""
        return upkeep.init(self._archive())

    def create(
        self,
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
        texts = {"tldr": _items(tldr), "type": [type], "semantic_context": _items(context)}
        texts |= {"triggers": _items(triggers), "scenarios": _items(use_when), "tags": _items(tags)}
        authoring.check_new(title, texts, content, scope)
        texts["tags"] = [tag for item in texts["tags"] for tag in split_items(item)]
        event = self._event("create", title=title, importance=importance, state=state, confidence=confidence)
        with self._open() as archive:
            changed = authoring.create(archive, event, texts, content)
            upkeep.create_missing(archive)
            return changed

    def get(self, note: str) -> StoredNote:
        with self._open() as archive:
            return find_note(archive, _text(note))

    def validate(self, *, strict: bool = False) -> upkeep.Checked:
        """With `strict`, a warning fails the check too."""
        with (archive := self._archive()).opened.lock:
            return upkeep.validate(archive, strict=strict)

    def rebuild(self) -> upkeep.Repaired:
        """Read every note again, and write index.md, tags.json and the search cache from them."""
        return upkeep.rebuild(self._archive())

    def verify(self, note: str, confidence: str | None = None) -> Changed:
        """Record that a note's content was checked today and still holds (M6)."""
        event = self._event("verify", confidence=confidence)
        with self._open() as archive:
            return tracking.apply(archive, find_note(archive, _text(note)), event)

    def seen(self, note: str) -> Changed:
        """Record that a note's subject came up today, which puts off its cooling."""
        with self._open() as archive:
            return tracking.apply(archive, find_note(archive, _text(note)), Seen())

    def decay(self, *, rebuild: bool = False, dry_run: bool = False) -> upkeep.Decayed:
        """Cool what has been left alone, and lower the confidence of what is long unverified (M5, M6)."""
        return upkeep.decay(self._archive(), dry_run=dry_run, listings=rebuild)

    def cool_scan(self) -> cooling.Cooling:
        with self._open() as archive:
            return cooling.scan(archive)

    def cool_status(self) -> cooling.Cooling:
        with self._open() as archive:
            return cooling.status(archive)

    def cool_done(
        self, *, archived: int = 0, merged: int = 0, summary: str = "", through: date | None = None
    ) -> cooling.Cooling:
        """Record that the daily notes up to today, or up to `through`, have been gone through."""
        with self._open() as archive:
            return cooling.done(archive, archived, merged, summary, through)

    def search(self, query: str, *, full_text: bool = False, limit: int = 20) -> Found:
        """Notes with any of the query's words, dormant ones too, the most relevant first."""
        with self._open() as archive:
            matches = archive.finder().search(_text(query), recall.check_limit(limit), full_text=full_text)
            return Found(matches, archive.all_problems())

    def due(self) -> Found:
        with self._open() as archive:
            return recall.due(archive)

    def resurface(self, text: str, *, limit: int | None = None) -> Found:
        """The notes worth offering for a query or a piece of conversation (M7, M8). It is logged."""
        with self._open() as archive:
            return recall.resurface(archive, _text(text), limit)

    def feedback(self, note: str, helpful: bool, *, query: str = "", id: str | None = None) -> Changed:
        """Record whether a recall helped (M2-M4). A repeated `id` counts once."""
        event = self._event("feedback", helpful=helpful)
        with self._open() as archive:
            return recall.feedback(archive, find_note(archive, _text(note)), event, _text(query), id=id)

    def session(self, ask: Callable[[StoredNote], str]) -> recall.ReviewSession:
        """Go through the due notes. `ask` returns y, n, s (skip) or q (quit); each answer is stored at once."""
        due = self.due()
        reviewed, skipped = [], []
        for match in due:
            if (answer := ask(match.note)) == "q":
                break
            if answer not in ("y", "n", "s"):
                raise InvalidEvent(f"an answer is y, n, s or q, not {answer!r}")
            try:
                if answer == "s":
                    skipped.append(match.note.slug)
                else:
                    reviewed.append(self.feedback(match.note.name, answer == "y", query="review session"))
            except (FileError, NoSuchNote) as error:
                due.problems.append(error if isinstance(error, FileError) else FileError(match.note.name, "it is gone"))
        with self._open() as archive, collecting_problems(archive):
            if reviewed:
                cooling.note_sweep(archive)
        problems = [*due.problems, *archive.problems, *(p for each in reviewed for p in each.problems)]
        return recall.ReviewSession(reviewed, skipped, len(due) - len(reviewed) - len(skipped), problems)

    def report(self) -> report.Report:
        with self._open() as archive:
            return report.report(archive)

    def merge(self, target: str, *sources: str) -> Changed:
        """Move all the text of `sources` into `target`, and remove their files. Name each by slug or title."""
        with self._open() as archive:
            first, *rest = (find_note(archive, _text(note), by_keywords=False) for note in (target, *sources))
            return authoring.merge(archive, first, rest)

    def schedule(self, schedule_id: str | None = None, *, preview: bool = False, context: str = "") -> ScheduleRun:
        """Run the schedules whose time it is, or one by its id. The offers count as made: the caller delivers them."""
        with self._open(speaking=not preview) as archive:
            return Runner(archive, load_schedules(archive.layout, None), None, _text(context), preview).run(schedule_id)

    def bridge(
        self, config: Place | None = None, *, dry_run: bool = False, schedule_id: str | None = None, context: str = ""
    ) -> ScheduleRun:
        """Run the schedules, and deliver under the bridge's policy. In `stdout` mode, the caller prints."""
        layout = self._layout(self._subject())
        found = find_bridge_config(layout.workspace) if config is None else read_bridge_config(read_text(config))
        bridge = found or BridgeConfig()
        dry_run = dry_run or bridge.dry_run
        layout = bridged_layout(layout, bridge) if self.memory_root is None else layout
        with self._open(layout, speaking=not (dry_run or bridge.preview)) as archive:
            schedules = load_schedules(layout, bridge)
            return Runner(archive, schedules, bridge, _text(context), bridge.preview, dry_run).run(schedule_id)

    @contextmanager
    def _open(self, layout: Layout | None = None, *, speaking: bool = False) -> Iterator[Archive]:
        with (archive := self._archive(layout, speaking=speaking)).exclusively():
            yield archive

    def _archive(self, layout: Layout | None = None, *, speaking: bool = False) -> Archive:
        subject = self._subject(speaking=speaking)
        archive = Archive.open(self.runtime, subject, layout or self._layout(subject), self.at)
        archive.semantic, archive.progress = self.semantic, self.progress
        return archive

    def _subject(self, *, speaking: bool = False) -> str:
        if self.subject is not None:
            return check_name("subject", self.subject)
        if self.runtime.workspace and self.runtime.workspace.pattern.per_subject:
            raise InvalidSetting("each subject has a workspace of their own, so name one (--subject)")
        known = people(self.runtime)
        if speaking and len(known) > 1:
            raise InvalidSetting("the database has several subjects, so name the one to offer notes to (--subject)")
        return known[0] if len(known) == 1 else LONE_SUBJECT

    def _layout(self, subject: str) -> Layout:
        layout = workspace_layout(self.runtime, subject) if self.memory_root is None else Layout.at(self.memory_root)
        return layout or Layout.of_workspace(".")

    def _event(self, name: str, **fields: Any) -> Any:
        for field, value in fields.items():
            refuse_secret(str(value), f"the note's {field}")
        return self.runtime.registry.event("note", name, fields)


def _items(given: Items) -> list[str]:
    if isinstance(given, str):
        return [line for line in given.splitlines() if line.strip()]
    if not isinstance(given, Sequence):
        raise InvalidEvent(f"expected text or a list of texts, got {type(given).__name__}")
    return list(given)


def _text(given: str) -> str:
    if not isinstance(given, str):
        raise InvalidEvent(f"expected text, got {type(given).__name__}")
    return given.encode(errors="replace").decode()
