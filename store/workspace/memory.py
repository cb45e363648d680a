"""MEMORY.md: what is worth keeping about a person, a bullet each."""

import re
import threading
from collections.abc import Callable
from datetime import date

from attrs import Factory, frozen

from turnchart.machines.companion.memory_sections import titles
from turnchart.store.workspace import markdown
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.textfile import TextFile, read_bytes

MEMORY = "MEMORY.md"

_MOST_KEPT_BYTES = 16 << 20
_MOST_KEPT_FILES = 1024
_AROUND_DATE = " \t*_[]【】()（）:：-—–,，|"


@frozen
class Bullet:
    section: str
    text: str
    day: date | None = None
    """The date that opens or closes the bullet, which is then left out of `text`."""


@frozen
class Memory:
    raw: bytes = b""
    has_bullets: bool = False
    dated: dict[str, list[tuple[date, str]]] = Factory(dict)
    """Each section's dated bullets, oldest first."""

    def latest(self, count: int, sections: Callable[[str], bool]) -> list[tuple[date, str]]:
        """Oldest first, from the sections whose titles pass."""
        found = {each for title, dated in self.dated.items() if sections(title) for each in dated[-count:]}
        return sorted(found)[-count:]


_kept: dict[str, Memory] = {}
_keeping = threading.Lock()


def load_memory(folder: Folder) -> Memory:
    """Parsed once for each change. The bytes are compared, since a quick edit can leave the size and times alone."""
    path = folder.path(MEMORY)
    raw = read_bytes(path, MEMORY, folder.limit) or b""
    known = _kept.get(str(path))
    if known and known.raw == raw:
        return known
    bullets = read_memory(TextFile.decode(MEMORY, raw, folder.limit)) if raw else []
    memory = Memory(raw, bool(bullets))
    for section, day, text in sorted({(b.section, b.day, b.text) for b in bullets if b.day and b.text}):
        memory.dated.setdefault(section, []).append((day, text))
    with _keeping:
        _kept.pop(str(path), None)
        if raw:
            _kept[str(path)] = memory
            size = sum(len(each.raw) for each in _kept.values())
            while size > _MOST_KEPT_BYTES or len(_kept) > _MOST_KEPT_FILES:
                size -= len(_kept.pop(next(iter(_kept))).raw)
    return memory


def read_memory(file: TextFile) -> list[Bullet]:
    """Lines without a bullet count too, except for remarks above the first section."""
    bullets = []
    section = ""
    for _, line in markdown.content(file.lines):
        if title := markdown.heading(line):
            section = title[1] if title[0] > 1 else ""
        elif (text := markdown.unbullet(line)) and not markdown.is_rule(line) and not text.startswith(">"):
            found = _dated(section, markdown.plain(text))
            if section or found.day or markdown.bullet(line).strip():
                bullets.append(found)
    return bullets


def remember(file: TextFile, section: str, text: str) -> TextFile:
    """Add a bullet at the end of its section, in the style of the one before it, unless it is there."""
    words, title = markdown.one_line(text), markdown.inline(section)
    if not words or _gist(f"- {words}") in {_gist(line) for line in file.lines}:
        return file
    headings = markdown.headings(file.lines)
    own = next((h for h in headings if h.level > 1 and is_section(h.title, title)), None)
    if not own:
        gap = [""] if file.lines and file.lines[-1].strip() else []
        return file.append([*gap, f"## {title}", f"- {words}"])
    stop = next((h.index for h in headings if h.index > own.index), own.stop)
    while not file.lines[stop - 1].strip() or markdown.is_rule(file.lines[stop - 1]):
        stop -= 1
    marks = [markdown.bullet(line) for line in file.lines[own.index + 1 : stop] if not markdown.indent(line)]
    mark = next((mark.strip() for mark in reversed(marks) if mark), "-")
    mark = re.sub(r"\d+", lambda number: str(int(number[0]) + 1), mark)
    return file.splice(stop, stop, [f"{mark} {words}"])


def is_section(heading: str, section: str) -> bool:
    """Return whether a heading, as a person typed it, names the section in any language."""
    return _title_key(heading) in map(_title_key, titles(section))


def _title_key(title: str) -> str:
    return markdown.name_key(title).partition("(")[0]


def _gist(line: str) -> tuple[date | None, str]:
    """The same for one line typed with another bullet, colon or form of date."""
    found = _dated("", markdown.unbullet(line))
    return found.day, markdown.fold(found.text)


def _dated(section: str, text: str) -> Bullet:
    for match in markdown.DATE.finditer(text):
        before, after = text[: match.start()], text[match.end() :]
        day = markdown.parse_date(match[0])
        if day and not before.strip(_AROUND_DATE):
            return Bullet(section, after.lstrip(_AROUND_DATE).strip(), day)
        if day and not after.strip(_AROUND_DATE + "。."):
            return Bullet(section, before.rstrip(_AROUND_DATE).strip(), day)
    return Bullet(section, text)
