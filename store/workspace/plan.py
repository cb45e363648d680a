"""Changing the named fields of PLAN.md, and changing them back to the byte."""

import difflib
import re
from collections.abc import Collection, Mapping, Sequence

from turnchart.store.workspace import amounts, markdown
from turnchart.store.workspace.instructions import is_instruction
from turnchart.store.workspace.plan_fields import Field, Fields, readings, titles_meant
from turnchart.store.workspace.textfile import TextFile

PLAN = "PLAN.md"

Values = dict[str, str | None]
"""None stands for a field that is not in the plan."""


def find(file: TextFile, name: str, *, required: bool = False) -> Field | None:
    """Return the field of this name. Raises `FileError` if there are several, or none and it is `required`."""
    if not file.exists:
        raise file.error("there is no such file")
    found = file.parsed(Fields).named(name)
    if len(found) > 1:
        cause = f"the field {name!r} is on lines {', '.join(str(field.index + 1) for field in found[:10])}"
        raise file.error(f"{cause}; name it as 'Section / {_name(found[0])}'", found[0].index)
    if required and not found:
        raise file.error(f"there is no field {name!r}{_hint(file, name)}")
    return found[0] if found else None


def values(file: TextFile, names: Collection[str]) -> Values:
    """Return what these fields say."""
    return {name: field.value if (field := find(file, name)) else None for name in names}


def holding(file: TextFile, values: Mapping[str, str]) -> set[str]:
    """Return the fields that already have these values."""
    return {name for name in values if _says(find(file, name), values[name])}


def apply(file: TextFile, changes: Mapping[str, str], added: Collection[str] = ()) -> TextFile:
    """Make every change, or raise `FileError`. Only the fields in `added` may be missing from the plan."""
    found = {name: field for name in changes if (field := find(file, name, required=name not in added))}
    edits: list[tuple[Field, str | None]] = []
    names: dict[tuple[int, int], str] = {}
    for name, field in found.items():
        if (first := names.setdefault((field.index, field.value_at.start), name)) != name:
            raise file.error(f"{first!r} and {name!r} are the same field", field.index)
        if not _says(field, changes[name]):
            # A sign may be meant, as in `0 → -300`.
            if is_instruction(changes[name].lstrip("-−+"), field.value.lstrip("-−+")):
                raise file.error(f"{changes[name]!r:.60} is an instruction, not a value for {name!r}", field.index)
            edits.append((field, _written(changes[name], field.in_table, field.value)))
    edited = _edited(file, edits)
    for name in (name for name in changes if name not in found):
        edited = _add(edited, name, changes[name], list(found.values()))
    edited.encode()
    # A value such as `**` can change how its line reads. Nothing is written that could not be undone.
    for name, value in changes.items():
        if not (markdown.escape(value) and _says(find(edited, name), value)):
            raise file.error(
                f"{name!r} would not read back as {value!r:.60}", found[name].index if name in found else None
            )
    if revert(edited, values(file, changes), changes)[0].text != file.text:
        raise file.error(f"the change to {', '.join(map(repr, changes))} could not be undone exactly")
    return edited


def revert(file: TextFile, previous: Mapping[str, str | None], applied: Mapping[str, str]) -> tuple[TextFile, Values]:
    """Put `previous` back wherever the plan still says `applied`. Repeating it changes nothing.

    Return the plan, and what it says in the fields that someone has changed since.
    """
    differing = {name: now for name, now in values(file, previous).items() if now != previous[name]}
    ours = {name: field for name in differing if name in applied and _says(field := find(file, name), applied[name])}
    edits = [(field, (old := previous[name]) and re.sub("[\r\n]", " ", old)) for name, field in ours.items() if field]
    return _edited(file, edits), {name: now for name, now in differing.items() if name not in ours}


def diff(before: TextFile, after: TextFile) -> str:
    """Return a unified diff, which is empty when nothing changed."""
    rows = difflib.unified_diff(before.lines, after.lines, before.name, after.name, n=1, lineterm="")
    return "".join(row + "\n" for row in rows)


def _edited(file: TextFile, edits: list[tuple[Field, str | None]]) -> TextFile:
    """Give each field its value, or remove its line for None. It works from the end, so that no edit moves another."""
    lines = list(file.lines)
    for field, value in sorted(edits, key=lambda edit: -edit[0].value_at.start):
        line = lines[field.index]
        lines[field.index] = line[: field.value_at.start] + (value or "") + line[field.value_at.stop :]
    file = file.splice(0, len(lines), lines)
    for index in sorted({field.index for field, value in edits if value is None}, reverse=True):
        file = file.splice(index, index + 1, [])
    return file


def _name(field: Field) -> str:
    return f"{field.label} / {field.column}" if field.is_cell else field.label


def _hint(file: TextFile, name: str) -> str:
    """Say what in the plan comes nearest to a name that no field has."""
    label, names = readings(name)[-1][1], {_name(field): field for field in reversed(file.parsed(Fields))}
    cells = [
        each for each, field in names.items() if field.is_cell and markdown.fold(field.label) == markdown.fold(label)
    ]
    if near := cells[-1:] or difflib.get_close_matches(label, names, 1, 0.5) or difflib.get_close_matches(name, names):
        return f" (the nearest is {near[0]!r}, on line {names[near[0]].index + 1})"
    line = next((n for n, line in enumerate(file.lines, 1) if markdown.fold(label) in markdown.fold(line)), None)
    return f" (line {line} mentions it, but not as 'label: value' or a table's row)" if line else ""


def _written(value: str, in_table: bool, old: str = "") -> str:
    """Return a value as it is to stand in the plan."""
    value = markdown.escape(value, replacing=old)
    value = value[markdown.locate_value(value, 0, len(value))].strip()
    return re.sub(r"(?<!\\)\|", r"\\|", value) if in_table else value


def _says(field: Field | None, value: str) -> bool:
    return field is not None and field.value in (value, _written(value, field.in_table, field.value))


def _add(file: TextFile, name: str, value: str, changed: Sequence[Field]) -> TextFile:
    """Add a field to the section that its name gives, or else to the most closely related list."""
    everything, headings = file.parsed(Fields), markdown.headings(file.lines)
    # A remark such as `> Note: …` reads as a field too, but is no list to join.
    fields = [each for each in everything if each.value and not each.is_cell and (each.style[0] or each.style[2])]
    label, models, index = name, fields, len(file.lines)
    for sections, rest in readings(name)[1:]:
        inside = everything.under(sections, fields)
        meant = titles_meant(
            sections[-1], {*(title for *_, title in headings), *(t for f in inside for t in f.sections)}
        )
        if len(set(map(markdown.name_key, meant))) > 1:
            raise file.error(f"{name!r} could be under {' or '.join(map(repr, sorted(meant)))}")
        ends = [markdown.section_end(file.lines, start, level) for start, level, title in headings if title in meant]
        if inside or ends:
            label, models, index = (
                rest,
                [each for each in inside if meant.intersection(each.sections)],
                [index, *ends][-1],
            )
    if label == name and " / " in name:
        raise file.error(f"there is no section {name.partition(' / ')[0]!r} to add {name!r} to")
    if models:
        return _add_like(file, _neighbour(models, label, value, changed), label, value)
    while index and file.lines[index - 1].strip()[:1] in ("", ">"):
        index -= 1
    colon = ": " if label.isascii() else "："
    return file.splice(index, index, [f"- {markdown.escape_line(label)}{colon}{_written(value, False)}"])


def _neighbour(fields: Sequence[Field], label: str, value: str, changed: Sequence[Field]) -> Field:
    """Return the last field of the list that has most in common with a new field, or with those changed beside it."""
    lists: dict[object, list[Field]] = {}
    for field in fields:
        lists.setdefault((field.sections, field.style), []).append(field)

    def closeness(members: list[Field]) -> tuple[int, ...]:
        last = members[-1]
        return (
            *last.style,
            len(_words(" ".join([*last.sections[-1:], *(each.label for each in members)])) & _words(label)),
            any(each.sections == last.sections for each in changed),
            any(_words(each.value) & _words(value) for each in members),
            sum(bool(amounts.NUMBER.search(each.value)) for each in members),
        )

    return max(lists.values(), key=closeness)[-1]


def _words(text: str) -> set[str]:
    """Return its Latin words without a plural's s, and each pair of its other letters."""
    pairs = re.findall(r"(?=([^\W\d_a-z]{2}))", text.casefold())
    return {*pairs, *(word.removesuffix("s") or word for word in re.findall(r"[a-z]+", text.casefold()))}


def _add_like(file: TextFile, model: Field, label: str, value: str) -> TextFile:
    """Add a field in the style of `model`, after it and whatever is indented below it."""
    line, index = re.sub(r"\s*<!--.*", "", model.line), model.index + 1
    added = (
        re.sub(r"\[[xX]\]", "[ ]", markdown.next_bullet(line[: model.label_at.start]))
        + _written(markdown.escape_line(label), model.in_table)
        + line[model.label_at.stop : model.value_at.start]
        + _written(value, model.in_table)
        + line[model.value_at.stop :]
    )
    while index < len(file.lines) and markdown.indent(file.lines[index]) > markdown.indent(line):
        index += 1
    return file.splice(index, index, [added])
