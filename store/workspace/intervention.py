"""Reading and composing `*-INTERVENTION.md`: an expert's question or plan change."""

import os
from collections.abc import Sequence

from attrs import frozen

from turnchart.machines.core.times import show_duration
from turnchart.machines.negotiation.progress import PENDING
from turnchart.store.workspace import markdown
from turnchart.store.workspace.changes import Change, items, read_changes
from turnchart.store.workspace.errors import FileUnavailable
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.marker import Marker, read_marker
from turnchart.store.workspace.progress import HEADING
from turnchart.store.workspace.sections import Section, only, read_sections
from turnchart.store.workspace.textfile import TextFile

SUFFIX = "-INTERVENTION.md"

_NOTHING = {"无", "暂无", "没有", "不需要", "无需观察", "none", "no", "n/a", "nothing", "false"}
_TITLES = {
    "plan-change": {"zh": ("想调整的点", "具体调整"), "en": ("Summary", "Changes")},
    "checkin": {"zh": ("采集目的", "要问清的内容"), "en": ("Purpose", "Questions")},
}


@frozen
class Intervention:
    marker: Marker
    summary: str
    questions: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    prose: str = ""
    """The text of the changes section, where it is not a list of changes."""
    watch: str | bool | None = None
    """False where the file says that there is nothing to watch, None where it does not say."""


def intervention_names(folder: Folder) -> list[str]:
    """Hidden files are editors' drafts and locks. A folder that is absent holds none."""
    try:
        names = os.listdir(folder.root)
    except FileNotFoundError:
        return []
    except OSError as error:
        raise FileUnavailable(folder.root, f"cannot list it: {error.strerror}") from None
    return sorted(name for name in names if name.lower().endswith(SUFFIX.lower()) and name[0] not in ".~")


def read_intervention(file: TextFile) -> Intervention:
    marker = read_marker(file)
    sections = read_sections(file)
    titles = _TITLES[marker.kind]
    asks = marker.kind == "checkin"
    summary = only(file, sections, "summary")
    detail = only(file, sections, "questions" if asks else "changes")
    summary = _required(file, summary, titles["zh"][0], titles["en"][0])
    detail = _required(file, detail, titles["zh"][1], titles["en"][1])
    if asks:
        questions = tuple(markdown.plain(markdown.unbullet(line)) for _, line in items(detail))
        return Intervention(marker, _words(summary), questions=questions or (_words(detail),))
    changes = tuple(read_changes(file, detail))
    watch = _words(section) if (section := only(file, sections, "watch")) else ""
    return Intervention(
        marker,
        _words(summary),
        changes=changes,
        prose="" if changes else detail.text,
        watch=False if markdown.fold(watch).rstrip("。.") in _NOTHING else watch or None,
    )


def compose(case: Intervention, rationale: str = "") -> list[str]:
    """The lines of a new file, with headings in the language of its summary."""
    marker = case.marker
    english = case.summary.isascii()
    options = f" timeout={show_duration(marker.timeout)}" if marker.timeout is not None else ""
    options += f" clear_rounds={marker.clear_rounds}" if marker.clear_rounds else ""
    summary, detail = _TITLES[marker.kind]["en" if english else "zh"]
    listed = [*case.questions, *(change_line(change, english) for change in case.changes)]
    watch = ("none" if english else "无") if case.watch is False else str(case.watch or "")
    return [
        f"<!-- intervention kind={marker.kind} at={marker.at_text}{options} -->",
        *_section(summary, [markdown.one_line(case.summary)]),
        *_section(detail, [f"- {markdown.one_line(item)}" for item in listed]),
        *_section("Rationale" if english else "理由", [markdown.one_line(rationale)]),
        *_section("Watch" if english else "观察点", [markdown.one_line(watch)]),
        *["", HEADING, f"- status: {PENDING}"],
    ]


def _required(file: TextFile, section: Section | None, chinese: str, english: str) -> Section:
    if not section:
        raise file.error(f"the file ends without a section {chinese} (or {english})", len(file.lines) - 1)
    if not _words(section):
        raise file.error(f"the section {section.title!r} is empty", section.index)
    return section


def _words(section: Section) -> str:
    lines = (markdown.plain(markdown.unbullet(line)) for _, line in section.body)
    return " ".join(" ".join(lines).split())


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return ["", f"## {title}", *lines] if any(lines) else []


def change_line(change: Change, english: bool = True) -> str:
    add = ("add " if english else "新增 ") if change.added else ""
    old = f"{change.old} → " if change.old else ""
    return f"{add}{change.field}{': ' if english else '：'}{old}{change.new}"
