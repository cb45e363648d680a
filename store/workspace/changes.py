"""Reading the items of a proposal: `field：old → new`, `field：new` and `新增 field：value`."""

import re
from collections.abc import Callable

from attrs import frozen

from turnchart.store.workspace import markdown
from turnchart.store.workspace.sections import ARROW, Section
from turnchart.store.workspace.textfile import TextFile

FORMS = "'field: old → new', 'field: new' or '新增 field: value'"

_ADD = re.compile(r"[*_\[【(（]*(?:新增|add(?:ed)?\b(?=[*_\])]*[\s:：]))[*_\]】)）]*[\s:：]*", re.IGNORECASE)
_SENTENCE = re.compile("[。；！？]|[;!?] ")
COMMA = re.compile("，|, ")


@frozen
class Change:
    field: str
    new: str
    old: str | None = None
    added: bool = False


def read_changes(file: TextFile, section: Section) -> list[Change]:
    """Empty where the section is prose. A list that is only partly changes is refused, not half applied."""
    changes: dict[str, tuple[int, Change]] = {}
    unread = []
    for index, line in items(section, keep=_may_be_change):
        try:
            change = read_change(line)
        except ValueError as error:
            raise file.error(str(error), index) from None
        if not change:
            unread.append(index)
        elif (first := changes.setdefault(markdown.name_key(change.field), (index, change)))[1] != change:
            raise file.error(f"{change.field!r} is already changed on line {first[0] + 1}", index)
    if changes and unread:
        cause = f"this item is not a change, as the others are; write it as {FORMS}, or move it to the rationale"
        raise file.error(cause, unread[0])
    return [change for _, change in changes.values()]


def read_change(line: str) -> Change | None:
    """None for prose. Raises ValueError for a change that could mean two things."""
    text = markdown.unbullet(line)
    add = _ADD.match(text)
    if add and text[: add.end()].count("**") == 1:
        text = "**" + text[add.end() :]
    elif add:
        text = text[add.end() :]
    pair = markdown.labelled("- " + text)
    if not pair or not pair[1] or _SENTENCE.search(pair[0]) or ARROW.search(pair[0]):
        return None
    *old, new = (part.strip() for part in ARROW.split(pair[1]))
    if COMMA.search(pair[0]) and not (old or add or "/" in pair[0]):
        return None
    if not old and not add and not markdown.bullet(line).strip() and new.endswith(("。", ".")):
        return None
    if len(old) > 1:
        raise ValueError(f"{pair[0]!r} has more than one arrow; write one change a line")
    if not (new := _bare(new)):
        raise ValueError(f"{pair[0]!r} has no value after its arrow")
    return Change(pair[0], new, _bare(old[0]) or None if old else None, bool(add))


def items(section: Section, keep: Callable[[str], bool] = lambda _: False) -> list[tuple[int, str]]:
    """A section's items, without the lead-ins and remarks around the list, apart from those to `keep`."""
    below = [line for _, line in section.body[1:]] + [""]
    lines = [entry for entry, after in zip(section.body, below, strict=False) if not _leads_in(entry[1], after)]
    depths = [markdown.indent(line) for _, line in lines if markdown.bullet(line).strip()]
    if not depths:
        return lines
    found: list[tuple[int, str]] = []
    depth = max(depths)
    for index, line in lines:
        bulleted = bool(markdown.bullet(line).strip())
        follows = bool(found) and index == found[-1][0] + 1
        if bulleted and markdown.indent(line) <= depth:
            depth = markdown.indent(line)
            found.append((index, line))
        elif keep(line):
            found.append((index, line))
        elif follows and not bulleted and markdown.indent(line) > depth and not markdown.labelled(line):
            found[-1] = found[-1][0], f"{found[-1][1].rstrip()} {line.strip()}"
        elif not bulleted and (follows or index == section.index) and markdown.indent(line) <= depth:
            found.append((index, line))
    return found


def _leads_in(line: str, after: str) -> bool:
    text = markdown.unbullet(line).rstrip("*_")
    has_children = markdown.indent(after) > markdown.indent(line) or not markdown.bullet(line).strip()
    return not text or (text.endswith((":", "：")) and has_children)


def _may_be_change(line: str) -> bool:
    """Beside a list, a line that looks like a change is not dropped as a remark."""
    if ARROW.search(line) or _ADD.match(markdown.unbullet(line)):
        return True
    return not markdown.indent(line) and read_change(line) is not None


def _bare(value: str) -> str:
    value = value.rstrip("。；; ")
    for mark in ("**", "`", "~~"):
        if value.startswith(mark) and value.endswith(mark) and value.count(mark) == 2:
            value = value[len(mark) : -len(mark)].strip()
    return value
