"""Reading the items of a proposal: `field：old → new`, `field：new` and `新增 field：value`."""

import re
from collections.abc import Callable
from contextlib import suppress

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

    def __str__(self) -> str:
        return f"{'add ' * self.added}{self.field}: {f'{self.old} → ' if self.old else ''}{self.new}"


def read_changes(file: TextFile, section: Section) -> list[Change]:
    """Read a section's changes; prose has none. A list that is only partly changes is refused, not half applied."""
    changes: dict[str, tuple[int, Change]] = {}
    unread = []
    for index, line in items(section, keep=_may_be_change):
        with file.blaming(index):
            change = read_change(line)
        if not change:
            unread.append(index)
        elif (first := changes.setdefault(markdown.name_key(change.field), (index, change)))[1] != change:
            raise file.error(f"{change.field!r} is already changed on line {first[0] + 1}", index)
    if changes and unread:
        cause = f"this item is not a change, as the others are; write it as {FORMS}, or move it to the rationale"
        raise file.error(cause, unread[0])
    return [change for _, change in changes.values()]


def read_change(line: str) -> Change | None:
    """Read one item, or return None for prose. Raises `ValueError` for a change that could mean two things."""
    text = markdown.unbullet(line)
    if add := _ADD.match(text):
        text = "**" * (add[0].count("**") == 1) + text[add.end() :]
    name, value = markdown.labelled("- " + text) or ("", "")
    *old, new = (part.strip() for part in ARROW.split(value))
    reads_as_a_sentence = (COMMA.search(name) and "/" not in name) or (
        new.endswith(("。", ".")) and not markdown.is_bulleted(line)
    )
    if not value or _SENTENCE.search(name) or ARROW.search(name) or (reads_as_a_sentence and not (old or add)):
        return None
    if len(old) > 1:
        raise ValueError(f"{name!r} has more than one arrow; write one change a line")
    if not _bare(new):
        raise ValueError(f"{name!r} has no value{' after its arrow' * len(old)}")
    return Change(name, _bare(new), _bare("".join(old)) or None, bool(add))


def items(section: Section, keep: Callable[[str], bool] = lambda _: False) -> list[tuple[int, str]]:
    """Return a section's items, without the lead-ins and remarks around the list, apart from those to `keep`."""
    below = [line for _, line in section.body[1:]] + [""]
    lines = [entry for entry, after in zip(section.body, below, strict=False) if not _leads_in(entry[1], after)]
    depths = [markdown.indent(line) for _, line in lines if markdown.is_bulleted(line)]
    if not depths:
        return lines
    found: list[tuple[int, str]] = []
    depth = max(depths)
    for index, line in lines:
        bulleted = markdown.is_bulleted(line)
        follows = bool(found) and index == found[-1][0] + 1
        if bulleted and markdown.indent(line) <= depth:
            depth = markdown.indent(line)
            found.append((index, line))
        elif keep(line) or ((follows or index == section.index) and markdown.indent(line) <= depth):
            found.append((index, line))
        elif follows and not bulleted and not markdown.labelled(line):
            found[-1] = found[-1][0], f"{found[-1][1].rstrip()} {line.strip()}"
    return found


def _leads_in(line: str, after: str) -> bool:
    text = markdown.unbullet(line).rstrip("*_")
    has_children = markdown.indent(after) > markdown.indent(line) or not markdown.is_bulleted(line)
    return not text or (text.endswith((":", "：")) and has_children)


def _may_be_change(line: str) -> bool:
    """Say whether a line beside the list looks like a change, and so must not be dropped as a remark."""
    is_marked = ARROW.search(line) or _ADD.match(markdown.unbullet(line))
    with suppress(ValueError):
        return bool(is_marked or (not markdown.indent(line) and read_change(line)))
    return True  # It is a faulty one, which is reported with its line.


def _bare(value: str) -> str:
    """Remove the punctuation after a value, and the emphasis around it."""
    marked = re.fullmatch(r"(\*\*|`|~~)((?:(?!\1).)*)\1", value := value.rstrip("。；; "))
    return _bare(marked[2].strip()) if marked else value
