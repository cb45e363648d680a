"""What a proposal would do to PLAN.md, or why it could not. Nothing here writes."""

from collections.abc import Iterator
from functools import lru_cache

import attrs

from turnchart.machines.core.wording import one_line
from turnchart.machines.negotiation.data import Case
from turnchart.store.workspace import amounts, plan, terms
from turnchart.store.workspace.changes import Change
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.intervention import Intervention
from turnchart.store.workspace.textfile import TextFile

_PROSE = "the changes are prose, so the model names the fields; a list of changes is surer"


@attrs.frozen
class Preview:
    diff: str = ""
    error: str | None = None
    warnings: list[str] = attrs.Factory(list)


def preview_file(content: Intervention, source: Folder | TextFile) -> Preview:
    """`source` is the plan, or the workspace that holds it."""
    if content.questions:
        return Preview()
    if content.prose:
        return Preview(warnings=[_PROSE])
    try:
        before = source.read(plan.PLAN) if isinstance(source, Folder) else source
        spelt = terms.spell_out(content, before, {}, {})
        if spelt.prose:
            return Preview(warnings=[f"no item gives a certain new value: {_PROSE}"])
        changes = {change.field: change.new for change in spelt.changes}
        applied = plan.apply(before, changes, [change.field for change in spelt.changes if change.added])
    except FileError as error:
        return Preview(error=str(error))
    warnings = [warning for change in spelt.changes for warning in _warnings(before, change, applied)]
    return Preview(plan.diff(before, applied.file), warnings=warnings)


def _warnings(before: TextFile, change: Change, applied: plan.Applied) -> Iterator[str]:
    name, now = change.field, applied.previous[change.field]
    if now is None:
        return
    line = plan.line_of(before, name)
    if plan.holding(before, {name: change.new}):
        yield str(before.error(f"{name!r} already says {now!r}", line))
        return
    quoted = change.old if change.old and amounts.find(change.old, now) else None
    if change.added:
        yield str(before.error(f"{name!r} is not new: its value {now!r} will be replaced", line))
    elif change.old and not quoted:
        yield str(before.error(f"{name!r} says {now!r}, not {change.old!r}; it will be replaced all the same", line))
    elif not change.old and amounts.count_parts(change.new) < amounts.count_parts(now):
        yield str(before.error(f"all of {now!r} will be replaced; 'old → new' replaces one part", line))
    for index in plan.other_mentions(before, name, quoted or now):
        # A line that changes too has been thought of.
        if index == line or before.lines[index] in applied.file.lines:
            cause = f"the old value of {name!r} stands here too, and will stay: {one_line(before.lines[index], 80)}"
            yield str(before.error(cause, index))


@lru_cache(maxsize=256)
def _applying(before: TextFile, terms: tuple[tuple[str, str], ...], added: tuple[str, ...]) -> Preview:
    """Every send tries each waiting case on the plan, which seldom changes in between."""
    return Preview(plan.diff(before, plan.apply(before, dict(terms), added).file))


def preview_case(case: Case, folder: Folder) -> Preview:
    """What the case has done to the plan if it is in force, and else what it would do, with any counter-offer."""
    if not case.changes:
        return Preview()
    try:
        now = folder.read(plan.PLAN)
        if not case.in_force:
            return _applying(now, tuple(case.terms.items()), tuple(case.added))
        undone = plan.revert(now, case.previous, case.applied)
    except FileError as error:
        return Preview(error=str(error))
    changed = [f"{field!r} has been changed since, and a revert would leave it alone" for field in undone.kept]
    return Preview(plan.diff(undone.file, now), warnings=changed)
