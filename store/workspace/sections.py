"""Splitting an intervention file into the sections that mean something, written as headings or labels."""

import re
from typing import Literal

from attrs import Factory, define

from turnchart.store.workspace import markdown
from turnchart.store.workspace.textfile import TextFile

Role = Literal["summary", "changes", "questions", "watch", "progress", "other"]

_NAMES: dict[Role, str] = {
    "summary": "想调整的点, 采集目的, summary, purpose, goal, objective, what to adjust, what to change, "
    "point to adjust, points to adjust, collection purpose, purpose of collection",
    "changes": "具体调整, changes, change, adjustments, adjustment, specific changes, specific adjustments, "
    "proposed changes, plan changes",
    "questions": "要问清的内容, questions, question, what to ask, questions to ask, what to find out, "
    "what to clarify, things to ask",
    "watch": "观察点, watch, watch point, watch points, what to watch, observation, observation point, "
    "observation points",
    "progress": "进度, progress",
    "other": "理由, 原因, 依据, 调整理由, 背景, 备注, 说明, rationale, reason, reasons, why, background, note, notes",
}
_ROLES = {markdown.fold(name): role for role, names in _NAMES.items() for name in names.split(",")}
_BOLD = re.compile(r"(\*\*|__)(.+?)\1(.*)")
_LABEL_LEVEL = 7
ARROW = re.compile("→|⟶|➜|➡\ufe0f?|⇒|-{1,2}>|—>|=>|－＞")


@define
class Section:
    role: Role
    title: str
    index: int
    level: int
    body: list[tuple[int, str]] = Factory(list)
    """Its lines that are not blank, with their indexes. Text after the title's colon comes first."""


def read_sections(file: TextFile) -> list[Section]:
    """Split a file into sections."""
    sections = [Section("other", "", -1, _LABEL_LEVEL)]
    for index, line in markdown.content(file.lines):
        line = re.sub("<!--.*?(?:-->|$)", "", line)
        if markdown.is_rule(line):
            if sections[-1].body:
                sections.append(Section("other", "", index, _LABEL_LEVEL))
        elif section := _opened(index, line, sections[-1]):
            sections.append(section)
        elif line.strip() and not markdown.heading(line):
            sections[-1].body.append((index, line))
    return [section for section in sections if section.role != "progress" or _is_progress_block(section)]


def find_section(file: TextFile, role: Role) -> Section | None:
    """Return the one section with this role. A heading goes before a label, such as one in a list of instructions."""
    found = [section for section in file.parsed(read_sections) if section.role == role]
    found = [section for section in found if section.body] or found[-1:]
    best = min((_rank(file.lines[section.index]) for section in found), default=None)
    found = [section for section in found if _rank(file.lines[section.index]) == best]
    if len(found) > 1:
        raise file.error(
            f"{found[1].title!r} repeats the section on line {found[0].index + 1}; keep one", found[1].index
        )
    return found[0] if found else None


def _role(title: str) -> Role | None:
    key = markdown.name_key(title).replace("-", "")
    return _ROLES.get(re.split(r"[(/\[【]", key)[0]) or ("progress" if key.startswith(("进度", "progress")) else None)


def _rank(line: str) -> tuple[bool, bool, bool]:
    return not markdown.heading(line), not _BOLD.match(markdown.unbullet(line)), markdown.is_bulleted(line)


def _is_progress_block(section: Section) -> bool:
    """Say whether it is the block that we rewrite. `## 进度回顾` may be part of the rationale."""
    labels = [markdown.fold(pair[0]) for _, line in section.body if (pair := markdown.labelled(line))]
    exact = markdown.name_key(section.title).partition("(")[0] in _ROLES
    return "status" in labels or "状态" in labels or (exact and section.level < _LABEL_LEVEL)


def _opened(index: int, line: str, current: Section) -> Section | None:
    """Return the section that this line starts, if it starts one."""
    level, text = markdown.heading(line) or (_LABEL_LEVEL, markdown.unbullet(line))
    title, rest = markdown.labelled(text) or (text.strip("*_ "), "")
    if level == _LABEL_LEVEL and (bold := _BOLD.match(text)) and not _role(title):
        title, rest = bold[2].rstrip(":："), bold[3].lstrip(":： ")
    role = _role(title)
    heading_opens = role is not None or level <= current.level or current.role == "progress"
    opens = heading_opens if level < _LABEL_LEVEL else _label_opens(line, role, current)
    return Section(role or "other", title, index, level, [(index, rest)] if rest else []) if opens else None


def _label_opens(line: str, role: Role | None, current: Section) -> bool:
    """Say whether a line that is no heading starts a section, or is part of the current one."""
    bulleted, bold = markdown.is_bulleted(line), bool(_BOLD.match(markdown.unbullet(line)))
    if current.role == "progress":
        has_list = not current.body or any(markdown.is_bulleted(each) for _, each in current.body)
        return role is not None and bold and not bulleted and has_list
    if role:
        # Under a heading, "Goal: 60 kg" is a field. The Chinese names are never anything else.
        unmistakable = role != "other" and not markdown.unbullet(line).lstrip("*_")[:1].isascii()
        fits = current.level == _LABEL_LEVEL or current.role == "other" or (bold and not bulleted)
        return (bold or not bulleted) and (unmistakable or (fits and not ARROW.search(line)))
    if not bold or bulleted or current.level < _LABEL_LEVEL or not current.body:
        return False
    return current.role != "changes" or not (ARROW.search(line) or _BOLD.match(current.body[-1][1].strip()))
