"""A proposal's changes as whole values, so that what the user is shown is what the plan will say."""

import re
from collections.abc import Mapping

from attrs import evolve

from turnchart.store.workspace import amounts, instructions
from turnchart.store.workspace.changes import COMMA, Change
from turnchart.store.workspace.intervention import Intervention
from turnchart.store.workspace.plan import Values, find
from turnchart.store.workspace.plan_fields import Field, Fields
from turnchart.store.workspace.textfile import TextFile


def spell_out(content: Intervention, plan: TextFile, previous: Values, shown: Mapping[str, str]) -> Intervention:
    """Give each change its field's whole new value, or make them prose. Raises `FileError` if the plan does not fit.

    `previous` stands in for the plan's own values once the change is in force. `shown` is what this gave before, and
    stands while a field is out of sight, as when an editor is saving the plan.
    """
    changes, unclear = [], []
    for change in content.changes:
        field = _field(plan, change.field)
        is_cell = field.is_cell if field else any(_cell_name(change.field) in known for known in (shown, previous))
        name = _cell_name(change.field) if is_cell else change.field
        if (current := previous.get(name, field.value if field else None)) is None:
            if not change.added and _instructs(change, change.old or ""):
                find(plan, name, required=True)
            kept = change.old and amounts.find(change.new, shown.get(name, ""))
            # With a comma, a name that no field has is part of a sentence.
            is_sentence = not change.added and name not in shown and COMMA.search(name)
            spelt = None if is_sentence else evolve(change, field=name, new=shown[name] if kept else change.new)
        else:
            with plan.blaming(field.index if field else None, f"{change.field!r} "):
                spelt = _spelt(evolve(change, field=name), current)
        if spelt is None:
            unclear.append(change)
        elif spelt.new != current or not _instructs(change, spelt.new):
            changes.append(spelt)
    if changes and unclear:
        cause = f"{unclear[0].new!r:.60} gives no certain value for {unclear[0].field!r}; write it as 'old → new'"
        raise plan.error(cause, field.index if (field := _field(plan, unclear[0].field)) else None)
    prose = content.prose if changes or not content.changes else "\n".join(f"- {each}" for each in content.changes)
    return evolve(content, changes=tuple(changes), prose=prose)


def _spelt(change: Change, current: str) -> Change | None:
    """Return the change with its whole value, or None if that is not certain. Raises `ValueError` if it cannot fit."""
    instructs = _instructs(change, current)
    if (new := instructions.follow(change.new, current) if instructs else _replaced(change, current)) is None:
        return None
    given = "" if instructions.is_instruction(change.new, "") else change.new
    if amounts.backward_ranges(new) > max(map(amounts.backward_ranges, (current, given))):
        raise ValueError(f"would become {new!r:.60}, which ends before it starts; give the whole new range")
    return Change(change.field, new, current) if instructs else evolve(change, new=new)


def _replaced(change: Change, current: str) -> str:
    """Return the value with the change's old part replaced. Raises `ValueError` if that part is not there once."""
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
    measures = (amounts.count_parts, amounts.count_numbers)
    if not found and all(count(current) <= max(count(old), count(new)) for count in measures):
        return new
    problem = f"says {old!r:.60} more than once" if found else f"does not say {old!r:.60}"
    raise ValueError(f"{problem}; quote the part to replace from {current!r:.120}")


def values_before(content: Intervention, plan: TextFile) -> Values:
    """Return what the fields said before changes that the plan has already, as far as the proposal tells."""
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
    found = plan.parsed(Fields).named(name)
    return found[0] if len(found) == 1 else None


def _cell_name(name: str) -> str:
    """Join a cell's row and column. The user hears what follows the last ` / `, and a column alone means nothing."""
    return re.sub(r" / (?!.* / )", "/", name)


def _instructs(change: Change, current: str) -> bool:
    """Say whether it is an instruction. What follows an arrow is a value, unless it plainly is not."""
    if change.old:
        return change.new[0] not in "-−+" and instructions.is_instruction(change.new, current)
    return instructions.is_instruction(change.new, current) or instructions.may_instruct(change.new, current)
