"""What a proposal would do to PLAN.md, or why it could not. Nothing here writes."""

import attrs

from turnchart.machines.companion.negotiation.data import Case
from turnchart.store.companion.workspace import markdown, plan
from turnchart.store.companion.workspace.errors import FileError
from turnchart.store.companion.workspace.folder import Folder
from turnchart.store.companion.workspace.intervention import Intervention
from turnchart.store.companion.workspace.textfile import TextFile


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
        return Preview(warnings=["the changes are prose, so the model names the fields; a list of changes is surer"])
    try:
        before = source.read(plan.PLAN) if isinstance(source, Folder) else source
        changes = {change.field: change.new for change in content.changes}
        applied = plan.apply(before, changes, [change.field for change in content.changes if change.added])
    except FileError as error:
        return Preview(error=str(error))
    warnings = []
    done = plan.holding(before, changes)
    for change in content.changes:
        now = applied.previous[change.field]
        if change.field in done:
            cause = f"{change.field!r} already says {now!r}"
        elif now is not None and change.added:
            cause = f"{change.field!r} is not new: its value {now!r} will be replaced"
        elif now is not None and change.old and markdown.fold(change.old) != markdown.fold(now):
            cause = f"{change.field!r} says {now!r}, not {change.old!r}; it will be replaced all the same"
        else:
            continue
        warnings.append(str(before.error(cause, plan.line_of(before, change.field))))
    return Preview(plan.diff(before, applied.file), warnings=warnings)


def preview_case(case: Case, folder: Folder) -> Preview:
    """What the case has done to the plan if it is in force, and else what it would do, with any counter-offer."""
    if not case.changes:
        return Preview()
    try:
        now = folder.read(plan.PLAN)
        if not case.in_force:
            return Preview(plan.diff(now, plan.apply(now, case.terms, case.added).file))
        undone = plan.revert(now, case.previous, case.applied)
    except FileError as error:
        return Preview(error=str(error))
    changed = [f"{field!r} has been changed since, and a revert would leave it alone" for field in undone.kept]
    return Preview(plan.diff(undone.file, now), warnings=changed)
