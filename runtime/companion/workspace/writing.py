"""Performing a subject's queued file effects. Each is safe to repeat, so a kill at any point loses nothing."""

import json
from collections.abc import Iterator
from copy import deepcopy
from datetime import tzinfo
from functools import partial

import attrs

from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.codec import to_json
from turnchart.machines.core.consent import authorise
from turnchart.machines.core.effects import Remember, read_effect
from turnchart.machines.core.questions import UNKNOWN_MESSAGE, UserMessage
from turnchart.machines.core.times import from_micros
from turnchart.machines.errors import InvalidEvent, SnapshotError
from turnchart.machines.negotiation import DeleteFile, History, PlanFailed, PlanUpdated, Progress, UpdatePlan
from turnchart.machines.negotiation.data import Case
from turnchart.machines.negotiation.opener import OPENER, conversation_of
from turnchart.runtime.companion.workspace.case_files import MACHINE, CaseFile, belongs_to
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.result import Request, Result
from turnchart.runtime.engine.subject import Subject
from turnchart.store.records import Queued
from turnchart.store.workspace import plan
from turnchart.store.workspace.errors import FileChanged, FileError, FileUnavailable
from turnchart.store.workspace.folder import Folder, retrying
from turnchart.store.workspace.history import HISTORY, append_entry
from turnchart.store.workspace.memory import MEMORY, remember
from turnchart.store.workspace.textfile import TextFile

SHARED_FILES = {"update_plan": plan.PLAN, "history": HISTORY, "remember": MEMORY}
OWN_FILE = ("progress", "delete_file")


def answer_id(seq: int, position: int) -> str:
    """Return the id of the event that answers an `update_plan`, so that it is answered once."""
    return f"update_plan:{seq}:{position}"


def waiting(runtime: BaseRuntime, subject: str) -> list[Queued]:
    """Return the subject's file effects that are still to be performed."""
    with runtime.store.reading() as transaction:
        rows = transaction.queued(subject=subject, statuses=["pending", "dead"], limit=100_000)
    return [row for row in rows if row.effect["type"] in (*SHARED_FILES, *OWN_FILE)]


@attrs.define
class WorkspaceWriter:
    """Makes one pass over the outbox. The caller holds the folder's lock."""

    runtime: BaseRuntime
    subject: str
    folder: Folder
    sent: tuple[Request, Result] | None = None
    problems: list[FileError] = attrs.Factory(list)
    _held: set[str] = attrs.Factory(set)

    def run(self) -> Iterator[Result]:
        """Perform all that can be done, and yield the answers to `update_plan`, each of which may have queued more."""
        while answer := self._until_an_answer(waiting(self.runtime, self.subject)):
            yield answer

    def _until_an_answer(self, rows: list[Queued]) -> Result | None:
        """Perform rows until one has an answer. A failed one holds up only its file's, and its case's deletion."""
        held_files: set[str] = set()
        held_cases: set[str] = set()
        latest = {row.key: row for row in rows if row.effect["type"] in OWN_FILE}
        for row in rows:
            kind = row.effect["type"]
            is_outdated = kind == "progress" and latest[row.key] is not row
            is_blocked = SHARED_FILES.get(kind) in held_files or (kind == "delete_file" and row.key in held_cases)
            if not (is_blocked or row.status == "dead" or (row.id in self._held and not is_outdated)):
                try:
                    answer = None if is_outdated else retrying(partial(self._perform, row))
                except FileError as error:
                    self._hold(row, error)
                except (SnapshotError, InvalidEvent) as error:
                    self._hold(row, FileError(SHARED_FILES.get(kind, row.key), str(error)))
                else:
                    self._store(attrs.evolve(row, status="done", note=None, memo=None))
                    if answer:
                        return answer
                    continue
            if kind in SHARED_FILES:
                held_files.add(SHARED_FILES[kind])
                held_cases.add(row.key)
        return None

    def _perform(self, row: Queued) -> Result | None:
        folder, effect = self.folder, read_effect(row.effect)
        if isinstance(effect, Remember):
            folder.save(remember(folder.read(MEMORY), effect.section, effect.text))
            return None
        with self.runtime.view(self.subject) as subject:
            case: Case = subject.instance(MACHINE, row.key).data
            zone = subject.zone
            lapsed = _lapsed(subject, row, effect) if isinstance(effect, UpdatePlan) else None
            answered = subject.ledger.entry_with_id(self.subject, MACHINE, row.key, answer_id(row.seq, row.position))
        if case.file and not folder.root.is_dir():
            raise FileUnavailable(folder.root, "the workspace is missing")
        if isinstance(effect, UpdatePlan):
            if answered:
                return Result.of(answered)
            # A write that was begun is finished, or its answer would not tell what the plan says.
            reason = None if effect.revert or row.memo else lapsed or self._obstacle(case, zone)
            return self._answer(row, PlanFailed(reason) if reason else self._update_plan(row, effect))
        if isinstance(effect, History):
            entry = {
                "status": effect.status,
                "intervention_at": case.at_text or effect.intervention_at.isoformat(),
                "summary": effect.summary,
                "user_response": effect.user_response,
            }
            folder.save(append_entry(folder.read(HISTORY), effect.at.isoformat(timespec="seconds"), entry))
        elif case.file and belongs_to(file := folder.read(case.file), case, zone):
            if isinstance(effect, DeleteFile):
                folder.delete(file)
            elif isinstance(effect, Progress) and (found := CaseFile.read(folder, case.file)):
                if found.file != file:
                    raise FileChanged(case.file, "it changed while it was being read")
                folder.save(found.with_progress(effect, case))
        return None

    def _update_plan(self, row: Queued, effect: UpdatePlan) -> PlanUpdated | PlanFailed:
        """Change or revert the plan. That fails if it cannot be understood, and waits if it cannot be written."""
        try:
            before = self.folder.read(plan.PLAN)
            if not effect.revert:
                return PlanUpdated(self._apply(row, effect, before))
            unknown = {field: value for field, value in effect.expected.items() if field not in effect.changes}
            reverted, kept = plan.revert(before, effect.changes, effect.expected)
            return PlanUpdated(kept=kept | plan.values(self.folder.save(reverted), unknown))
        except FileUnavailable:
            raise
        except FileError as error:
            return PlanFailed(str(error)[:1000])

    def _obstacle(self, case: Case, zone: tzinfo) -> str | None:
        """Return why the plan must not be written, if so. Silence accepts only what the file still says (N11)."""
        if case.gone == "withdrawn":
            return "the case was withdrawn before the plan could be written"
        if not case.by_default or not case.file or case.gone:
            return None
        try:
            found = CaseFile.read(self.folder, case.file)
            current = found and belongs_to(found.file, case, zone) and not found.revision(case)
        except FileError as error:
            raise FileUnavailable(error.name, error.cause, error.line) from None
        return None if current else f"{case.file} was edited or removed before the plan could be written"

    def _apply(self, row: Queued, effect: UpdatePlan, before: TextFile) -> plan.Values:
        """Write the changes, and return the previous values. Those are stored in the row first, in case of a kill."""
        changes = {field: value or "" for field, value in effect.changes.items()}
        holding = plan.holding(before, changes)
        # The write is atomic, so one field that it changed shows that all of it happened.
        if row.memo and holding & set((memo := json.loads(row.memo))["changing"]):
            return dict(memo["previous"])
        after, previous = plan.apply(before, changes, effect.added), plan.values(before, changes)
        # What the answer could not carry could never be reverted.
        self.runtime.registry.event(MACHINE, PlanUpdated(previous), None)
        memo = {"version": 1, "previous": previous, "changing": sorted(changes.keys() - holding)}
        self._store(attrs.evolve(row, memo=to_json(memo)))
        self.folder.save(after)
        return previous

    def _answer(self, row: Queued, event: PlanUpdated | PlanFailed) -> Result:
        # As of the request, so that recovery writes the same times as a clean run.
        id, at = answer_id(row.seq, row.position), from_micros(row.queued_at)
        request = Request(self.subject, MACHINE, row.key, event, id, at, before_timers=True)
        if self.sent and row.seq >= self.sent[1].seq and not self.sent[1].duplicate:
            request = attrs.evolve(request, in_reply=True, turn=self.sent[0].turn)
        return self.runtime.submit(request)

    def _hold(self, row: Queued, error: FileError) -> None:
        self._held.add(row.id)
        self.problems.append(error)
        # This also drops the memo of a write that did not happen.
        if row.note != str(error) or row.effect["type"] == "update_plan":
            self._store(attrs.evolve(row, note=str(error)))

    def _store(self, row: Queued) -> None:
        with self.runtime.store.writing() as transaction:
            transaction.update_queued(row)


def _lapsed(subject: Subject, row: Queued, update: UpdatePlan) -> str | None:
    """Ask `authorise` again, now that the folder is locked. Return why the consent no longer stands, if it does not."""
    case, wrote_at = subject.instance(MACHINE, row.key), subject.profile.wrote_at
    if (opener := deepcopy(case.questions.get(OPENER))) and wrote_at and wrote_at > from_micros(row.queued_at):
        # The user has written while the write was held up, and the case was no longer listening.
        opener.replies.unread = [UNKNOWN_MESSAGE]
    yes = UserMessage(opener.answered) if opener and opener.answered and case.data.stance == "agree" else None
    terms = {field: value or "" for field, value in update.changes.items()}
    verdict = authorise(terms, conversation_of(subject, opener, yes), subject.now, subject.policy)
    return f"consent had lapsed before the plan was written: {verdict.reason}" if isinstance(verdict, Refusal) else None
