"""MEMORY.md: what is worth keeping about a person, a bullet each."""

from datetime import date

from attrs import frozen

from turnchart.machines.companion.memory_sections import titles
from turnchart.store.workspace import markdown
from turnchart.store.workspace.textfile import TextFile

MEMORY = "MEMORY.md"

_AROUND_DATE = " \t*_[]【】()（）:：-—–,，|"


@frozen
class Bullet:
    section: str
    text: str
    day: date | None = None
    """The date that opens or closes the bullet, which is then left out of `text`."""


def read_memory(file: TextFile) -> list[Bullet]:
    """Return its bullets. Lines without a bullet count too, except for remarks above the first section."""
    bullets = []
    section = ""
    for _, line in markdown.content(file.lines):
        if title := markdown.heading(line):
            section = title[1] if title[0] > 1 else ""
        elif (text := markdown.unbullet(line)) and not markdown.is_rule(line) and not text.startswith(">"):
            found = _dated(section, markdown.unescape(text))
            if section or found.day or markdown.is_bulleted(line):
                bullets.append(found)
    return bullets


def remember(file: TextFile, section: str, text: str) -> TextFile:
    """Add a bullet at the end of its section, in the style of the one before it, unless it is there."""
    words, title = markdown.escape_line(text), markdown.escape(section)
    if not words or _gist(f"- {words}") in {_gist(line) for line in file.lines}:
        return file
    for index, level, heading in markdown.headings(file.lines):
        if level > 1 and _title_key(heading) in map(_title_key, titles(title)):
            stop = markdown.section_end(file.lines, index)
            marks = [markdown.bullet(line).strip() for line in file.lines[index:stop] if not markdown.indent(line)]
            mark = next(filter(None, reversed(marks)), "-")
            return file.splice(stop, stop, [f"{markdown.next_bullet(mark)} {words}"])
    return file.append([f"## {title}", f"- {words}"], apart=True)


def _title_key(title: str) -> str:
    return markdown.name_key(title).partition("(")[0]


def _gist(line: str) -> tuple[date | None, str]:
    """Return what stays the same when a line is typed with another bullet, colon or form of date."""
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
