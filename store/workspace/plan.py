"""Changing the named fields of PLAN.md, and changing them back to the byte."""

import difflib
import re
from collections.abc import Collection, Mapping, Sequence

from attrs import evolve, frozen

from turnchart.store.workspace import amounts, markdown
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.instructions import is_instruction
from turnchart.store.workspace.plan_fields import Field, Fields, named, read_fields, readings, titles_meant, under
from turnchart.store.workspace.textfile import TextFile

PLAN = "PLAN.md"

Values = dict[str, str | None]
"""None stands for a field that is not in the plan."""


@frozen
class Applied:
    file: TextFile
    previous: Values


@frozen
class Reverted:
    file: TextFile
    kept: Values
    """The fields that someone has changed since, with what they say now."""


def apply(file: TextFile, changes: Mapping[str, str], added: Collection[str] = ()) -> Applied:
    """Make every change or none. Only the fields in `added` may be missing from the plan."""
    if not file.exists:
        raise file.error("there is no such file")
    fields = read_fields(file.lines)
    found = {name: _one(file, fields, name) for name in changes}
    if missing := [name for name, field in found.items() if field is None and name not in added]:
        raise file.error("; ".join(_missing(file, fields, name) for name in missing))
    _refuse_double_names(file, found)
    edits: list[tuple[Field, str | None]] = []
    for name, field in found.items():
        if field and not _says(field, changes[name]):
            # A sign may be meant, as in `0 → -300`.
            if is_instruction(changes[name].lstrip("-−+"), field.value.lstrip("-−+")):
                raise file.error(f"{changes[name]!r:.60} is an instruction, not a value for {name!r}", field.index)
            edits.append((field, _written(changes[name], field.in_table, field.value)))
    edited = _edited(file, edits)
    for name, field in found.items():
        if not field:
            edited = _add(edited, name, changes[name], [each for each in found.values() if each])
    edited.encode()
    previous = {name: field.value if field else None for name, field in found.items()}
    _require_reversible(file, edited, changes, previous)
    return Applied(edited, previous)


def revert(file: TextFile, previous: Mapping[str, str | None], applied: Mapping[str, str]) -> Reverted:
    """Put `previous` back wherever the plan still says `applied`. Repeating it changes nothing."""
    if not file.exists:
        raise file.error("there is no such file")
    fields, kept, edits = read_fields(file.lines), Values(), list[tuple[Field, str | None]]()
    for name, before in previous.items():
        field = _one(file, fields, name)
        now = field.value if field else None
        if now == before:
            continue
        if not field or name not in applied or not _says(field, applied[name]):
            kept[name] = now
        else:
            edits.append((field, before and re.sub("[\r\n]", " ", before)))
    return Reverted(_edited(file, edits), kept)


def holding(file: TextFile, values: Mapping[str, str]) -> set[str]:
    """The fields that already have these values."""
    fields = read_fields(file.lines)
    return {name for name in values if (field := _one(file, fields, name)) and _says(field, values[name])}


def values(file: TextFile, names: Collection[str]) -> Values:
    fields = read_fields(file.lines)
    return {name: field.value if (field := _one(file, fields, name)) else None for name in names}


def line_of(file: TextFile, name: str) -> int | None:
    """The index of a field's line, if exactly one has this name."""
    found = named(read_fields(file.lines), name)
    return found[0].index if len(found) == 1 else None


def absence(file: TextFile, name: str) -> FileError:
    """Why no one field has this name."""
    fields = read_fields(file.lines)
    _one(file, fields, name)
    return file.error(_missing(file, fields, name) if file.exists else "there is no such file")


def other_mentions(file: TextFile, name: str, value: str) -> list[int]:
    """The lines where a field's value stands outside the field, comments included. A long number counts alone."""
    field = _one(file, read_fields(file.lines), name)
    number = amounts.only_number(value)
    wanted = number[0] if number and len(number[0]) > 2 else value
    lines = [field.with_value("") if field and field.index == n else line for n, line in enumerate(file.lines)]
    return [n for n, line in enumerate(lines) if len(wanted) > 1 and amounts.find(wanted, line)]


def diff(before: TextFile, after: TextFile, context: int = 1) -> str:
    """A unified diff, empty when nothing changed."""
    rows = difflib.unified_diff(before.lines, after.lines, before.name, after.name, n=context, lineterm="")
    return "".join(row + "\n" for row in rows)


def _edited(file: TextFile, edits: list[tuple[Field, str | None]]) -> TextFile:
    """Give each field its value, or remove its line for None. It works from the end, so that no edit moves another."""
    lines = list(file.lines)
    edits = sorted(edits, key=lambda edit: (edit[0].index, edit[0].value_span), reverse=True)
    for field, value in edits:
        lines[field.index] = evolve(field, line=lines[field.index]).with_value(value or "")
    file = file.splice(0, len(lines), lines)
    for index in dict.fromkeys(field.index for field, value in edits if value is None):
        file = file.splice(index, index + 1, [])
    return file


def _one(file: TextFile, fields: Fields, name: str) -> Field | None:
    found = named(fields, name)
    if len(found) > 1:
        cause = f"the field {name!r} is on lines {_numbers([field.index for field in found])}"
        raise file.error(f"{cause}; name it as 'Section / {found[0].name}'", found[0].index)
    return found[0] if found else None


def _missing(file: TextFile, fields: Sequence[Field], name: str) -> str:
    cause = f"there is no field {name!r}"
    label = list(readings(name))[-1][1]
    row = next((field for field in fields if field.is_cell and field.key == markdown.name_key(label)), None)
    if row:
        return f"{cause} (line {row.index + 1} has several values; name one, as in {row.name!r})"
    names = {field.name: field.index for field in reversed(fields)}
    for wanted in (label, name):
        if near := difflib.get_close_matches(wanted, names, n=1, cutoff=0.5):
            return f"{cause} (the nearest is {near[0]!r}, on line {names[near[0]] + 1})"
    if mentions := [n for n, line in enumerate(file.lines) if markdown.fold(label) in markdown.fold(line)]:
        return f"{cause} (line {_numbers(mentions)} mentions it, but not as 'label: value' or a table's row)"
    return cause


def _numbers(indexes: list[int]) -> str:
    return ", ".join(str(index + 1) for index in indexes[:10]) + (", …" if len(indexes) > 10 else "")


def _refuse_double_names(file: TextFile, found: Mapping[str, Field | None]) -> None:
    names: dict[object, str] = {}
    for name, field in found.items():
        if field and (first := names.setdefault((field.index, field.value_span), name)) != name:
            raise file.error(f"{first!r} and {name!r} are the same field", field.index)


def _written(value: str, in_table: bool, old: str = "") -> str:
    value = markdown.inline(value, replacing=old)
    if len(value) > 4 and value.startswith("**") and value.endswith("**") and value.count("**") == 2:
        value = value[2:-2].strip()
    return re.sub(r"(?<!\\)\|", r"\\|", value) if in_table else value


def _says(field: Field, value: str) -> bool:
    return field.value in (value, _written(value, field.in_table, field.value))


def _add(file: TextFile, name: str, value: str, changed: Sequence[Field]) -> TextFile:
    """Add a field to the section that its name gives, or else to the most closely related list."""
    fields = [field for field in read_fields(file.lines) if field.value and not field.is_cell]
    headings = markdown.headings(file.lines)
    label, models, index = name, fields, len(file.lines)
    for sections, rest in list(readings(name))[1:]:
        inside = under(fields, sections)
        meant = titles_meant(sections[-1], {*(h.title for h in headings), *(t for f in inside for t in f.sections)})
        if len(set(map(markdown.name_key, meant))) > 1:
            raise file.error(f"{name!r} could be under {' or '.join(map(repr, sorted(meant)))}")
        titles = [heading for heading in headings if heading.title in meant]
        if inside or titles:
            inside = [field for field in inside if meant.intersection(field.sections)]
            label, models, index = rest, inside, titles[-1].stop if titles else index
    if label == name and " / " in name:
        raise file.error(f"there is no section {name.partition(' / ')[0]!r} to add {name!r} to")
    # A remark such as `> Note: …` reads as a field too, so a list goes before it.
    if models := [field for field in models if field.is_listed or not field.is_quoted]:
        return _add_like(file, _neighbour(models, label, value, changed), label, value)
    while index and file.lines[index - 1].strip()[:1] in ("", ">"):
        index -= 1
    colon = ": " if label.isascii() else "："
    return file.splice(index, index, [f"- {markdown.one_line(label)}{colon}{_written(value, False)}"])


def _neighbour(fields: Sequence[Field], label: str, value: str, changed: Sequence[Field]) -> Field:
    """Return the last field of the list that has most in common with a new field, or with those changed beside it."""
    lists: dict[tuple[object, ...], list[Field]] = {}
    for field in fields:
        lists.setdefault((field.sections, field.is_quoted, field.is_listed, field.is_task), []).append(field)

    def closeness(members: list[Field]) -> tuple[int, ...]:
        last = members[-1]
        names = _words(" ".join([*last.sections[-1:], *(each.label for each in members)]))
        return (
            not last.is_quoted,
            not last.is_task,
            last.is_listed,
            len(names & _words(label)),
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
    line = model.line.partition("<!--")[0].rstrip() if "<!--" in model.line else model.line
    lead = re.sub(r"\d+", lambda number: str(int(number[0]) + 1), line[: model.label_span[0]], count=1)
    added = (
        re.sub(r"\[[xX]\]", "[ ]", lead)
        + _written(markdown.one_line(label), model.in_table)
        + line[model.label_span[1] : model.value_span[0]]
        + _written(value, model.in_table)
        + line[model.value_span[1] :]
    )
    index = model.index + 1
    while index < len(file.lines) and markdown.indent(file.lines[index]) > markdown.indent(line):
        index += 1
    return file.splice(index, index, [added])


def _require_reversible(file: TextFile, edited: TextFile, changes: Mapping[str, str], previous: Values) -> None:
    """A value such as `**` can change how its line reads. Nothing is written that could not be undone."""
    fields = read_fields(edited.lines)
    for name, value in changes.items():
        found = named(fields, name)
        if not (markdown.inline(value) and len(found) == 1 and _says(found[0], value)):
            raise file.error(f"{name!r} would not read back as {value!r:.60}", line_of(file, name))
    if revert(edited, previous, changes).file.text != file.text:
        raise file.error(f"the change to {', '.join(map(repr, changes))} could not be undone exactly")
