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

    @property
    def text(self) -> str:
        return "\n".join(line.strip() for _, line in self.body)


def read_sections(file: TextFile) -> list[Section]:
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
    return [section for section in sections if section.role != "other" and _is_meant(section)]


def only(file: TextFile, sections: list[Section], role: Role) -> Section | None:
    """The one section with this role. A heading goes before a label, such as one in a list of instructions."""
    found = [section for section in sections if section.role == role]
    found = [section for section in found if section.body] or found[-1:]
    best = min((_rank(file.lines[section.index]) for section in found), default=None)
    found = [section for section in found if _rank(file.lines[section.index]) == best]
    if len(found) > 1:
        cause = f"{found[1].title!r} repeats the section on line {found[0].index + 1}; keep one of them"
        raise file.error(cause, found[1].index)
    return found[0] if found else None


def _role(title: str) -> Role | None:
    key = markdown.name_key(title).replace("-", "")
    role = _ROLES.get(re.split(r"[(/\[【]", key)[0])
    return role or ("progress" if key.startswith(("进度", "progress")) else None)


def _rank(line: str) -> tuple[bool, bool, bool]:
    return not markdown.heading(line), not _is_marked(line), bool(markdown.bullet(line).strip())


def _is_marked(line: str) -> bool:
    return bool(markdown.heading(line) or _BOLD.match(markdown.unbullet(line)))


def _is_meant(section: Section) -> bool:
    """`## 进度回顾` may be part of the rationale, which is not ours to rewrite."""
    if section.role != "progress":
        return True
    labels = [markdown.fold(pair[0]) for _, line in section.body if (pair := markdown.labelled(line))]
    exact = markdown.name_key(section.title).partition("(")[0] in _ROLES
    return "status" in labels or "状态" in labels or (exact and section.level < _LABEL_LEVEL)


def _opened(index: int, line: str, current: Section) -> Section | None:
    """The section that this line starts, if it starts one."""
    level, text = markdown.heading(line) or (_LABEL_LEVEL, markdown.unbullet(line))
    title, rest = markdown.labelled(text) or (text.strip("*_ "), "")
    if level == _LABEL_LEVEL and (bold := _BOLD.match(text)) and not _role(title):
        title, rest = bold[2].rstrip(":："), bold[3].lstrip(":： ")
    role = _role(title)
    if level < _LABEL_LEVEL:
        opens = role is not None or level <= current.level or current.role == "progress"
    else:
        opens = _label_opens(line, role, current)
    return Section(role or "other", title, index, level, [(index, rest)] if rest else []) if opens else None


def _label_opens(line: str, role: Role | None, current: Section) -> bool:
    bulleted, bold = bool(markdown.bullet(line).strip()), _is_marked(line)
    if current.role == "progress":
        return role is not None and bold and not bulleted and not _has_only_bare_lines(current)
    if role:
        # Under a heading, "Goal: 60 kg" is a field. The Chinese names are never anything else.
        unmistakable = role != "other" and not markdown.unbullet(line).lstrip("*_")[:1].isascii()
        among_labels = current.level == _LABEL_LEVEL or current.role == "other"
        if bold:
            return unmistakable or (not ARROW.search(line) and (among_labels or not bulleted))
        return not bulleted and (unmistakable or (among_labels and not ARROW.search(line)))
    if not bold or bulleted or current.level < _LABEL_LEVEL or not current.body:
        return False
    return current.role != "changes" or not (ARROW.search(line) or _is_marked_bare(current.body[-1][1]))


def _has_only_bare_lines(section: Section) -> bool:
    return bool(section.body) and not any(markdown.bullet(line).strip() for _, line in section.body)


def _is_marked_bare(line: str) -> bool:
    return _is_marked(line) and not markdown.bullet(line).strip()
