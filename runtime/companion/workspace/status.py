"""Lists the status of every case, as an expert wants to see it. Nothing here writes."""

from collections.abc import Iterator
from datetime import datetime, timedelta

import attrs

from turnchart.machines.core.consent import Grant, authorise
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.times import show_duration
from turnchart.machines.errors import InvalidSetting, SnapshotError
from turnchart.machines.negotiation import Negotiation, Open, Restored, Revised, Withdraw
from turnchart.machines.negotiation.data import Case
from turnchart.machines.negotiation.opener import OPENER, conversation_of, terms_of
from turnchart.runtime.companion.workspace.case_files import MACHINE
from turnchart.runtime.companion.workspace.preview import preview_case
from turnchart.runtime.companion.workspace.reading import WorkspaceReader
from turnchart.runtime.companion.workspace.writing import waiting
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.notes.archive import LONE_SUBJECT
from turnchart.store.workspace.folder import Folder

NOBODY = "-"
"""Stands for the subject of a single workspace that has had no case yet."""

_UNSEEN: dict[type, str] = {
    Revised: "the file was edited, and will be raised again",
    Withdraw: "the file is gone, so it will be withdrawn",
    Restored: "the file is back, so it will carry on",
}
_PROPOSAL = ("kind", "summary", "questions", "changes", "added", "prose", "watch")
_KEPT_IS_NEWS = timedelta(days=7)
_TIMER_GRACE = timedelta(hours=1)


@attrs.define
class CaseStatus:
    """Where one case, or one file that cannot be used, stands."""

    subject: str
    key: str | None
    file: str
    state: str
    case: Case | None = None
    next: str = ""
    stuck: list[str] = attrs.Factory(list)

    @property
    def is_over(self) -> bool:
        return self.state in Negotiation.finished and not self.stuck


def case_statuses(runtime: BaseRuntime, only: str | None = None, at: datetime | None = None) -> Iterator[CaseStatus]:
    """Yield the status of each case and unusable file, of every subject or of `only` one."""
    link = runtime.workspace
    shared = link is not None and not link.pattern.per_subject
    known = {*runtime.store.subjects(), *(link.pattern.subjects() if link else ())} if only is None else {only}
    if shared and only is None:
        known = {each for each in known if each != LONE_SUBJECT or link.owners.is_owner(each)}
    for subject in sorted(known) or [NOBODY] * (shared and link.owners.admits(NOBODY)):
        try:
            if link and not (link.owners.is_owner if len(known) > 1 else link.owners.admits)(subject):
                raise link.owners.refusal(subject)
            yield from _statuses_of(runtime, subject, link.files(subject) if link else None, at)
        except (SnapshotError, InvalidSetting) as error:
            yield CaseStatus(subject, None, "", "unreadable", stuck=[str(error)])


def _statuses_of(runtime: BaseRuntime, name: str, folder: Folder | None, at: datetime | None) -> list[CaseStatus]:
    found: dict[str, CaseStatus] = {}
    others: list[CaseStatus] = []
    with runtime.view(name, at) as subject:
        for snapshot in subject.ledger.snapshots(name, MACHINE, list(subject.registry[MACHINE].nodes)):
            try:
                found[snapshot.key] = _status(subject, subject.instance_from(snapshot))
            except SnapshotError as error:
                found[snapshot.key] = CaseStatus(name, snapshot.key, "", snapshot.state, stuck=[str(error)])
        reading = WorkspaceReader(subject, folder).read() if folder else None
        for request in reading.requests if reading else ():
            if isinstance(request.event, Open):
                found[request.key] = _unopened(subject, request.key, request.event)
            elif (note := _UNSEEN.get(type(request.event))) and request.key in found:
                _expect_event(found[request.key], request.event, note)
    for problem in reading.problems if reading else ():
        live = [each for each in found.values() if each.file == problem.name and each.state not in Negotiation.finished]
        if live:
            live[0].stuck.append(str(problem))
        else:
            others.append(CaseStatus(name, None, problem.name, "unreadable", stuck=[str(problem)]))
    for row in waiting(runtime, name):
        if row.note and row.machine == MACHINE and row.key in found:
            found[row.key].stuck.append(row.note)
        elif row.note and not any(row.note in each.stuck for each in others):
            others.append(CaseStatus(name, None, "MEMORY.md", "unwritable", stuck=[row.note]))
    for each in found.values():
        undecided = each.case and not each.case.in_force and each.state not in Negotiation.finished
        failure = preview_case(each.case, folder).error if folder and each.case and undecided else None
        if failure and failure not in each.stuck:
            each.stuck.append(f"accepting it would fail: {failure}")
        each.stuck = list(dict.fromkeys(each.stuck))
    return [*sorted(found.values(), key=lambda each: each.case.filed_at.timestamp() if each.case else 0), *others]


def _expect_event(status: CaseStatus, event: object, note: str) -> None:
    status.next, status.stuck = note, []
    if isinstance(event, Revised) and status.case:
        status.case = attrs.evolve(status.case, **{name: getattr(event, name) for name in _PROPOSAL})


def _unopened(subject: Subject, key: str, filed: Open) -> CaseStatus:
    case = Case(at=filed.at, file=filed.file, **{name: getattr(filed, name) for name in _PROPOSAL})
    upcoming = "resumes at the next turn" if filed.resume else "comes up at the next turn or evening reminder"
    return CaseStatus(
        subject.name, key, filed.file, "new", case, upcoming, [] if filed.resume else _unraised(subject, case)
    )


def _status(subject: Subject, instance: Instance) -> CaseStatus:
    case: Case = instance.data
    if case.at is None:
        return CaseStatus(subject.name, instance.key, "", instance.state)
    stuck = [case.problem] if case.problem and (case.in_force or case.gone != "withdrawn") else []
    if case.change and case.change.undone_at and subject.now - case.change.undone_at < _KEPT_IS_NEWS:
        for field, found in case.change.kept.items():
            stuck.append(f"the user took it back, but {field!r} was not restored: it said {found or 'nothing'}")
    opener = instance.questions.get(OPENER)
    if instance.state == "pending" and not (
        opener and (opener.replies.waiting_since or opener.status == "handed_over")
    ):
        stuck += _unraised(subject, case)
    if instance.due and subject.now - instance.due > _TIMER_GRACE:
        stuck.append(f"its timer was due at {_local(subject, instance.due)}: is `turnchart worker` running?")
    if case.prose and not case.changes and opener and opener.arrived and "undecided" in instance.states:
        stuck.append("the changes are prose, and the model has named no field: write them as a list")
    if subject.profile.crisis and "undecided" in instance.states:
        stuck.append("a crisis holds this subject until the host clears it")
    return CaseStatus(subject.name, instance.key, case.file, instance.state, case, _next(subject, instance), stuck)


def _unraised(subject: Subject, case: Case) -> list[str]:
    limit = subject.policy.default_after
    if subject.now - case.filed_at <= limit:
        return []
    return [f"not raised, though it was filed over {show_duration(limit)} ago"]


def _next(subject: Subject, instance: Instance) -> str:
    case: Case = instance.data
    due, opener = _local(subject, instance.due), instance.questions.get(OPENER)
    rests_until = _local(subject, opener.not_before if opener else None)
    if case.obstacle and instance.state in ("pending", "parked"):
        return "is not raised until the plan can take it"
    if instance.state == "raised" and instance.due:
        verdict = authorise(terms_of(case), conversation_of(subject, opener), instance.due, subject.policy)
        return f"{'accepted by default' if isinstance(verdict, Grant) else 'parked'} at {due} if unanswered"
    is_out = opener and opener.status in ("queued", "said", "handed_over")
    return {
        "pending": "awaits delivery" if is_out else "comes up at the next turn or evening reminder",
        "collecting": f"{len(case.open_questions)} left to ask",
        "negotiating": f"parked at {due} if unanswered",
        "parked": f"comes up again from {rests_until}" if rests_until else "comes up again",
        "applying": "the plan is to be written",
        "reverting": "the plan is to be restored",
        "observing": f"{case.clear_rounds} of {case.rounds_needed or subject.policy.clear_rounds} clear rounds",
    }.get(instance.state, "")


def _local(subject: Subject, moment: datetime | None) -> str:
    return moment.astimezone(subject.zone).strftime("%Y-%m-%d %H:%M") if moment else ""
