"""The `## 进度` block of an intervention file, which the console reads and turnchart rewrites."""

import re
from collections.abc import Sequence

from attrs import frozen

from turnchart.machines.negotiation import Progress
from turnchart.machines.negotiation.progress import OBSERVING, PENDING, TALKING, WAITING
from turnchart.store.workspace import markdown
from turnchart.store.workspace.sections import Section, only, read_sections
from turnchart.store.workspace.textfile import TextFile

HEADING = "## 进度（每轮回写，勿向用户展示）"

# Earlier agents wrote the block freehand, so a status is known by its telling word. The first match wins.
_STATUS_WORDS = (
    (OBSERVING, "观察中|observing"),
    (TALKING, "沟通中|协商中|negotiating|collecting"),
    (PENDING, "待发起|未发起|pending"),
    (WAITING, "等待回应|^已发起$|^raised"),
)
_NOTHING = {"", "无", "暂无", "-", "—", "none", "(无)"}


@frozen
class Block:
    status: str
    gathered: tuple[str, ...] = ()
    wanted: tuple[str, ...] | None = None
    """None where the block does not say."""
    deferred: tuple[str, ...] = ()
    watch: str = ""
    seen: tuple[str, ...] = ()
    clear_rounds: int = 0


def has_progress(file: TextFile) -> bool:
    return any(section.role == "progress" for section in read_sections(file))


def read_progress(file: TextFile) -> Block:
    """Where a case stands. A file with no block, or no status, has not been raised."""
    entries = _entries(only(file, read_sections(file), "progress"))

    def listed(label: str) -> tuple[str, ...]:
        parts = (part.strip() for _, text in entries.get(label, []) for part in re.split("[；;]", text))
        return tuple(markdown.plain(part) for part in parts if markdown.fold(part) not in _NOTHING)

    return Block(
        status=_status(file, entries.get("status") or entries.get("状态", [])),
        gathered=listed("已获取"),
        wanted=listed("待获取") if "待获取" in entries else None,
        deferred=listed("待补"),
        watch="；".join(listed("观察点")),
        seen=listed("已观察"),
        clear_rounds=_count(file, entries.get("连续无问题次数", [])),
    )


def entries_of(progress: Progress) -> list[tuple[str, str]]:
    """The block's lines, in the console's order."""
    entries = [
        ("status", progress.status),
        ("已获取", _joined(progress.obtained)),
        ("待获取", _joined(progress.missing)),
        ("已做", progress.done),
        ("下一步", progress.next),
        *(("待补", task) for task in progress.deferred),
    ]
    if progress.watching_since:
        until = f"直到连续 {progress.rounds_needed} 次没有问题"
        entries += [
            ("观察点", progress.watch or ""),
            ("观察时长", f"自 {progress.watching_since.date()} 起，{until}"),
            ("已观察", _joined(progress.seen)),
            ("连续无问题次数", str(progress.clear_rounds)),
        ]
    return [*entries, ("updated_at", progress.updated_at.isoformat(timespec="seconds"))]


def write_progress(file: TextFile, entries: Sequence[tuple[str, str]]) -> TextFile:
    """Replace the block's list, or add the block. Its heading and whatever follows the list stay."""
    lines = [f"- {label}: {markdown.quoted(text) if label != 'status' else text}" for label, text in entries]
    section = only(file, read_sections(file), "progress")
    if not section:
        gap = [""] if file.lines and file.lines[-1].strip() else []
        added = file.append([*gap, HEADING, *lines])
        if not has_progress(added):
            raise file.error("a code fence or comment is never closed", len(file.lines) - 1)
        return added
    body = [(index, line) for index, line in section.body if index > section.index]
    listed = [index for index, line in body if markdown.bullet(line) or markdown.labelled(line)]
    start, stop = (listed[0], listed[-1] + 1) if listed else (section.index + 1,) * 2
    return file.splice(start, stop, lines)


def _joined(items: Sequence[str]) -> str:
    return "；".join(items) or "无"


def _entries(section: Section | None) -> dict[str, list[tuple[int, str]]]:
    entries: dict[str, list[tuple[int, str]]] = {}
    for index, line in section.body if section else []:
        if pair := markdown.labelled(line):
            entries.setdefault(markdown.fold(pair[0]), []).append((index, pair[1]))
    return entries


def _status(file: TextFile, lines: list[tuple[int, str]]) -> str:
    found = None
    for index, text in lines:
        word = markdown.fold(text)
        status = next((status for status, words in _STATUS_WORDS if re.search(words, word)), None)
        if not status:
            known = ", ".join((PENDING, WAITING, TALKING, OBSERVING))
            raise file.error(f"the status {text!r:.40} is none of {known}", index)
        if found not in (None, status):
            raise file.error(f"this status disagrees with the one on line {lines[0][0] + 1}", index)
        found = status
    return found or PENDING


def _count(file: TextFile, lines: list[tuple[int, str]]) -> int:
    if not lines:
        return 0
    index, text = lines[-1]
    number = re.match(r"\d{1,4}(?![\d.])", markdown.fold(text))
    if not number:
        raise file.error(f"连续无问题次数 is {text!r:.40}, not a whole number", index)
    return int(number[0])
