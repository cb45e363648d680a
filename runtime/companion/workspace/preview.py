"""What a proposal would do to PLAN.md, or why it could not. Nothing here writes."""

from collections.abc import Iterator
from datetime import UTC
from functools import lru_cache

import attrs

from turnchart.machines.core.codec import read_event, to_plain
from turnchart.machines.core.wording import one_line
from turnchart.machines.errors import InvalidEvent
from turnchart.machines.negotiation import Open
from turnchart.machines.negotiation.data import Case
from turnchart.runtime.companion.workspace.case_files import CaseFile
from turnchart.store.workspace import amounts, plan, terms
from turnchart.store.workspace.changes import Change
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.intervention import read_intervention
from turnchart.store.workspace.plan_fields import Field
from turnchart.store.workspace.textfile import TextFile


@attrs.frozen
class Preview:
    diff: str = ""
    error: str | None = None
    warnings: list[str] = attrs.Factory(list)


def preview_file(file: TextFile, folder: Folder, other_plan: TextFile | None = None) -> Preview:
    """Try an intervention file on the folder's plan, or on another one."""
    try:
        content = file.parsed(read_intervention)
        before = other_plan or (folder.read(plan.PLAN) if content.changes else TextFile(plan.PLAN))
        filed = read_event(Open, to_plain(CaseFile(file, before).opening(folder, UTC)), label=file.name)
        spelt = terms.spell_out(content, before, {}, {})
        after = plan.apply(before, {change.field: change.new for change in spelt.changes}, filed.added)
    except (FileError, InvalidEvent) as error:
        return Preview(error=str(error))
    if spelt.prose:
        return Preview(warnings=["the changes give no certain values, so the model names the fields; a list is surer"])
    changed = ((change, plan.find(before, change.field)) for change in spelt.changes)
    doubts = (doubt for change, field in changed if field for doubt in _doubts(before, after, change, field))
    return Preview(plan.diff(before, after), warnings=[str(before.error(cause, index)) for index, cause in doubts])


def _doubts(before: TextFile, after: TextFile, change: Change, field: Field) -> Iterator[tuple[int, str]]:
    """Yield what an expert may have overlooked in a change, each with the index of its line."""
    name, now = change.field, field.value
    if plan.holding(before, {name: change.new}):
        yield field.index, f"{name!r} already says {now!r}"
        return
    quoted = change.old if change.old and amounts.find(change.old, now) else None
    if change.added:
        yield field.index, f"{name!r} is not new: its value {now!r} will be replaced"
    elif change.old and not quoted:
        yield field.index, f"{name!r} says {now!r}, not {change.old!r}; it will be replaced all the same"
    elif not change.old and amounts.count_parts(change.new) < amounts.count_parts(now):
        yield field.index, f"all of {now!r} will be replaced; 'old → new' replaces one part"
    # A long number counts without its unit, and another line that changes too has been thought of.
    old = number[0] if (number := amounts.only_number(quoted or now)) and len(number[0]) > 2 else quoted or now
    for index, line in enumerate(before.lines):
        rest = line[: field.value_at.start] + line[field.value_at.stop :] if index == field.index else line
        if len(old) > 1 and amounts.find(old, rest) and (index == field.index or line in after.lines):
            yield index, f"the old value of {name!r} stands here too, and will stay: {one_line(line, 80)}"


def preview_case(case: Case, folder: Folder) -> Preview:
    """Show what the case has done to the plan if it is in force, and else what it would do, with any counter-offer."""
    if not (case.changes or case.in_force):
        return Preview()
    try:
        now = folder.read(plan.PLAN)
        if not case.in_force:
            return _applying(now, tuple(case.terms.items()), tuple(case.added))
        undone, kept = plan.revert(now, case.previous, case.applied)
    except FileError as error:
        return Preview(error=str(error))
    changed = [f"{field!r} has been changed since, and a revert would leave it alone" for field in kept]
    return Preview(plan.diff(undone, now), warnings=changed)


@lru_cache(maxsize=256)
def _applying(before: TextFile, terms: tuple[tuple[str, str], ...], added: tuple[str, ...]) -> Preview:
    """Try terms on the plan. Every send does so for each waiting case, and the plan seldom changes in between."""
    return Preview(plan.diff(before, plan.apply(before, dict(terms), added)))
