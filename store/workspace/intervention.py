"""Reading `*-INTERVENTION.md`: an expert's question or plan change."""

import os

from attrs import frozen

from turnchart.store.workspace import markdown
from turnchart.store.workspace.changes import Change, items, read_changes
from turnchart.store.workspace.errors import FileUnavailable
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.marker import Marker, read_marker
from turnchart.store.workspace.sections import Role, Section, find_section
from turnchart.store.workspace.textfile import TextFile

SUFFIX = "-INTERVENTION.md"

_NOTHING = {"无", "暂无", "没有", "不需要", "无需观察", "none", "no", "n/a", "nothing", "false"}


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
    """List a folder's intervention files, without editors' drafts and locks. A folder that is absent holds none."""
    try:
        names = os.listdir(folder.root)
    except FileNotFoundError:
        return []
    except OSError as error:
        raise FileUnavailable(folder.root, f"cannot list it: {error.strerror}") from None
    return sorted(name for name in names if name.lower().endswith(SUFFIX.lower()) and name[0] not in ".~")


def read_intervention(file: TextFile) -> Intervention:
    """Read a file. Raises `FileError` for one that is incomplete, or could mean two things."""
    marker = file.parsed(read_marker)
    if marker.kind == "checkin":
        summary, asked = _required(file, "summary", "采集目的"), _required(file, "questions", "要问清的内容")
        questions = tuple(markdown.unescape(markdown.unbullet(line)) for _, line in items(asked))
        return Intervention(marker, _words(summary), questions or (_words(asked),))
    summary, detail = _required(file, "summary", "想调整的点"), _required(file, "changes", "具体调整")
    changes, watch = tuple(read_changes(file, detail)), _words(find_section(file, "watch"))
    return Intervention(
        marker,
        _words(summary),
        changes=changes,
        prose="" if changes else "\n".join(line.strip() for _, line in detail.body),
        watch=False if markdown.fold(watch).rstrip("。.") in _NOTHING else watch or None,
    )


def _required(file: TextFile, role: Role, title: str) -> Section:
    if not (section := find_section(file, role)):
        raise file.error(f"the file ends without a section {title} (or {role.title()})", len(file.lines) - 1)
    if not _words(section):
        raise file.error(f"the section {section.title!r} is empty", section.index)
    return section


def _words(section: Section | None) -> str:
    lines = (markdown.unescape(markdown.unbullet(line)) for _, line in (section.body if section else ()))
    return " ".join(" ".join(lines).split())
