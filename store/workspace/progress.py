"""The `## 进度` block of an intervention file, which the console reads and turnchart rewrites."""

import re
from collections.abc import Sequence

from turnchart.machines.negotiation import Progress
from turnchart.machines.negotiation.progress import OBSERVING, PENDING, TALKING, WAITING
from turnchart.store.workspace import markdown
from turnchart.store.workspace.sections import find_section
from turnchart.store.workspace.textfile import TextFile

HEADING = "## 进度（每轮回写，勿向用户展示）"

# Earlier agents wrote the block freehand, so a status is known by its telling word. The first match wins.
_STATUS_WORDS = (
    (OBSERVING, "观察中|observing"),
    (TALKING, "沟通中|协商中|negotiating|collecting"),
    (PENDING, "待发起|未发起|pending"),
    (WAITING, "等待回应|^已发起$|^raised"),
)


class Block:
    """What a file's block says. A file with no block, or no status, has not been raised."""

    def __init__(self, file: TextFile) -> None:
        self._file, self._section = file, find_section(file, "progress")

    def lines(self, *labels: str) -> dict[int, str]:
        """Return the text of each line with one of these labels, by its index."""
        pairs = ((index, markdown.labelled(line)) for index, line in (self._section.body if self._section else ()))
        return {
            index: pair[1] for index, pair in pairs if pair and markdown.fold(pair[0]) in map(markdown.fold, labels)
        }

    def items(self, label: str) -> list[str]:
        """Return what the lines with this label list."""
        parts = (part.strip() for text in self.lines(label).values() for part in re.split("[；;]", text))
        nothing = ("", "无", "暂无", "-", "—", "none", "(无)")
        return [markdown.unescape(part) for part in parts if markdown.fold(part) not in nothing]

    def status(self) -> str:
        """Return the status. Raises `FileError` for one that is unknown, or for two that disagree."""
        found: dict[str, int] = {}
        for index, text in (self.lines("status") or self.lines("状态")).items():
            if not (status := next((s for s, words in _STATUS_WORDS if re.search(words, markdown.fold(text))), None)):
                raise self._file.error(f"the status {text!r:.40} is none of {', '.join(dict(_STATUS_WORDS))}", index)
            found.setdefault(status, index)
            if len(found) > 1:
                raise self._file.error(f"this status disagrees with the one on line {min(found.values()) + 1}", index)
        return next(iter(found), PENDING)

    def clear_rounds(self) -> int:
        """Return the count of clear rounds. Raises `FileError` if it is no whole number."""
        index, text = max(self.lines("连续无问题次数").items(), default=(0, "0"))
        if not (number := re.match(r"\d{1,4}(?![\d.])", markdown.fold(text))):
            raise self._file.error(f"连续无问题次数 is {text!r:.40}, not a whole number", index)
        return int(number[0])


def entries_of(progress: Progress) -> list[tuple[str, str]]:
    """Return the block's lines, in the console's order."""
    entries = [
        ("status", progress.status),
        ("已获取", _joined(progress.obtained)),
        ("待获取", _joined(progress.missing)),
        ("已做", progress.done),
        ("下一步", progress.next),
        *(("待补", task) for task in progress.deferred),
    ]
    if progress.watching_since:
        entries += [
            ("观察点", progress.watch or ""),
            ("观察时长", f"自 {progress.watching_since.date()} 起，直到连续 {progress.rounds_needed} 次没有问题"),
            ("已观察", _joined(progress.seen)),
            ("连续无问题次数", str(progress.clear_rounds)),
        ]
    return [*entries, ("updated_at", progress.updated_at.isoformat(timespec="seconds"))]


def write_progress(file: TextFile, entries: Sequence[tuple[str, str]]) -> TextFile:
    """Replace the block's list, or add the block. Its heading and whatever follows the list stay."""
    lines = [f"- {label}: {markdown.escape_value(text)}" for label, text in entries]
    if not (section := find_section(file, "progress")):
        if not find_section(added := file.append([HEADING, *lines], apart=True), "progress"):
            raise file.error("a code fence or comment is never closed", len(file.lines) - 1)
        return added
    listed = [n for n, line in section.body if n > section.index and (markdown.bullet(line) or markdown.labelled(line))]
    return file.splice(min(listed, default=section.index + 1), max(listed, default=section.index) + 1, lines)


def _joined(items: Sequence[str]) -> str:
    return "；".join(items) or "无"
