"""A proposal's changes as whole values, so that what the user is shown is what the plan will say."""

import re
from collections.abc import Mapping

from attrs import evolve

from turnchart.store.workspace import amounts, instructions
from turnchart.store.workspace.changes import COMMA, Change
from turnchart.store.workspace.intervention import Intervention, change_line
from turnchart.store.workspace.plan import Values, absence
from turnchart.store.workspace.plan_fields import Field, named, read_fields
from turnchart.store.workspace.textfile import TextFile

_MEASURES = (amounts.count_parts, amounts.count_numbers)


def spell_out(content: Intervention, plan: TextFile, previous: Values, shown: Mapping[str, str]) -> Intervention:
    """Each change with the whole new value of its field, or else prose. Raises `FileError` where the plan does not fit.

    `previous` stands in for the plan's own values once the change is in force. `shown` is what this gave before, and
    stands while a field is out of sight, as when an editor is saving the plan.
    """
    changes, unclear = [], []
    for change in content.changes:
        field = _field(plan, change.field)
        is_cell = field.is_cell if field else _cell_name(change.field) in {*shown, *previous}
        name = _cell_name(change.field) if is_cell else change.field
        current = previous.get(name, field.value if field else None)
        if current is None and not change.added and _instructs(change, change.old or ""):
            raise absence(plan, change.field)
        if current is None and not change.added and name not in shown and COMMA.search(name):
            unclear.append(change)  # No field has that name, so it is part of a sentence.
        elif current is None:
            kept = change.old and amounts.find(change.new, shown.get(name, ""))
            changes.append(evolve(change, field=name, new=shown[name] if kept else change.new))
        elif not _instructs(change, current):
            changes.append(evolve(change, field=name, new=_replaced(plan, field, change, current)))
        elif (value := instructions.follow(change.new, current)) is None:
            unclear.append(change)
        elif value != current:
            changes.append(Change(name, value, current))
        if current and changes and changes[-1].field == name:
            _refuse_backward_range(plan, field, change, current, changes[-1].new)
    if changes and unclear:
        first = unclear[0]
        cause = f"{first.new!r:.60} gives no certain value for {first.field!r}; write the change as 'old → new'"
        raise plan.error(cause, field.index if (field := _field(plan, first.field)) else None)
    if content.changes and not changes:
        return evolve(content, changes=(), prose="\n".join(f"- {change_line(each)}" for each in content.changes))
    return evolve(content, changes=tuple(changes))


def _refuse_backward_range(plan: TextFile, field: Field | None, change: Change, current: str, new: str) -> None:
    spelt_out = "" if instructions.is_instruction(change.new, "") else change.new
    if amounts.backward_ranges(new) > max(map(amounts.backward_ranges, (current, spelt_out))):
        cause = f"{change.field!r} would become {new!r:.60}, which ends before it starts; give the whole new range"
        raise plan.error(cause, field.index if field else None)


def values_before(content: Intervention, plan: TextFile) -> Values:
    """What the fields said before changes that the plan has already, as far as the proposal tells."""
    before: Values = {}
    for change in content.changes:
        field = _field(plan, change.field)
        name = _cell_name(change.field) if field and field.is_cell else change.field
        current = field.value if field else ""
        found = amounts.find(change.new, current)
        if change.old and len(found) == 1 and not amounts.is_whole(change.new, current):
            before[name] = amounts.replace(found[0], change.old)
        elif change.old or change.added:
            before[name] = change.old
        elif _instructs(change, current) and (value := instructions.undo(change.new, current)):
            before[name] = value
    return before


def _field(plan: TextFile, name: str) -> Field | None:
    found = named(read_fields(plan.lines), name)
    return found[0] if len(found) == 1 else None


def _cell_name(name: str) -> str:
    """The user hears what follows the last ` / `, and a column means nothing without its row."""
    return re.sub(r" / (?!.* / )", "/", name)


def _instructs(change: Change, current: str) -> bool:
    """What follows an arrow is a value unless it plainly is not, so an expert can always have their words."""
    if change.old:
        return change.new[0] not in "-−+" and instructions.is_instruction(change.new, current)
    return instructions.is_instruction(change.new, current) or instructions.may_instruct(change.new, current)


def _replaced(plan: TextFile, field: Field | None, change: Change, current: str) -> str:
    old, new = change.old, change.new
    if not old or amounts.is_whole(old, current) or amounts.is_whole(new, current):
        return new
    found = amounts.find(old, current)
    if amounts.find(new, current) and (not found or amounts.find(old, new)):
        return current
    # A proposal may name only the part that changes, and then spell out the whole new value.
    if found and amounts.count_parts(new) >= amounts.count_parts(current) > amounts.count_parts(old):
        return new
    if len(found) == 1:
        return amounts.replace(found[0], new)
    if not found and all(count(current) <= max(count(old), count(new)) for count in _MEASURES):
        return new
    problem = f"says {old!r:.60} more than once" if found else f"does not say {old!r:.60}"
    cause = f"{change.field!r} {problem}; quote the part to replace from {current!r:.120}"
    raise plan.error(cause, field.index if field else None)
