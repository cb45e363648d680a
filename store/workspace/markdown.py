"""The ways people type headings, bullets, labels and dates, and how to write words that stay words."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import date

# "1.5 kg", "-3" and "**bold**" are not bullets; "-蛋白质" and "1.最近" are.
_BULLET = re.compile(r"\s*(?:[-*+](?:\s+|$)|[-*](?=[^\x00-\x7f])(?!.*\*)|[•·●]\s*|\d{1,3}[.)、．）](?!\d)\s*)?")
# Not the colon of 7:30 or of a URL.
_COLON = re.compile(r"：|(?<!\d):(?!//)|(?<=\d):(?![0-5]\d(?![\d,]))")
DATE = re.compile(r"(?<!\d)(\d{4})\s*[-/.年]\s*(\d{1,2})\s*[-/.月]\s*(\d{1,2})(?!\d)(?:\s*[日号])?")

_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s+|(?=[^\x00-\x7f])|(?<=##)(?=[A-Za-z]))(.*)")
_BOLD = re.compile(r"(\*\*|__)((?:(?!\1).)+)\1")
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_NUMBERING = re.compile(r"^\s*(?:\d{1,2}[.)、．](?!\d)|[一二三四五六七八九十]+、)")
_DECORATION = re.compile(r"^[^\w(<>%+-]+")
_STRUCTURE = re.compile(r"[#>|]|[-*+•](?:\s|$)|[-*_=]{3}|```|~~~|\*\*|__")
_OUR_LABELS = re.compile(r"(status|intervention_at|user_response|updated_at|连续无问题次数)\s*[:：]\s*", re.IGNORECASE)
_LINK = re.compile(r"!?\[[^\[\]]*\]\([^()]*\)")
# What a link, an image, a link's definition or a wiki link cannot do without.
_LINK_MARK = re.compile(r"(?<=[!\[\]])\[|(?<=\])[(:]")
_ESCAPES = {"&lt;": "<", "--&gt;": "-->", "&#91;": "[", "&#40;": "(", "&#58;": ":"}
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff\u202a-\u202e\u2066-\u2069]")


def fold(text: str) -> str:
    """Return a name as it is compared: without letter case, character width, emphasis, spaces or a closing colon."""
    return re.sub(r"[\s*_`\u200b\ufeff]+", "", unicodedata.normalize("NFKC", text)).casefold().rstrip(":")


def name_key(text: str) -> str:
    """Fold a name, and remove the numbering or emoji in front of it."""
    return _DECORATION.sub("", fold(_NUMBERING.sub("", text))) or fold(text)


def indent(line: str) -> int:
    """Return the width of the space before a line's text, or 0 for a blank line."""
    wide = line.expandtabs(4).rstrip()
    return len(wide) - len(wide.lstrip())


def unbullet(line: str) -> str:
    """Return a line's text without its indent and bullet, if it has one."""
    return line[len(bullet(line)) :].strip()


def bullet(line: str) -> str:
    """Return a line's indent and bullet, with the space after it."""
    return match[0] if (match := _BULLET.match(line)) else ""


def is_bulleted(line: str) -> bool:
    return bool(bullet(line).strip())


def next_bullet(mark: str) -> str:
    """Return the bullet that follows this one in a list."""
    return re.sub(r"\d+", lambda number: str(int(number[0]) + 1), mark, count=1)


def labelled(line: str) -> tuple[str, str] | None:
    """Return the two halves of `label: value`, bulleted, bold or bare, with either colon."""
    found = locate_labelled(line, len(bullet(line)))
    return found and (line[found[0]], line[found[1]])


def locate_labelled(line: str, start: int) -> tuple[slice, slice] | None:
    """Return where the halves of a `label: value` stand, without their emphasis or a comment after them."""
    end = len(line.partition("<!--")[0])
    colon = _COLON.search(line, start, end)
    if not colon or not line[label := locate_label(line, start, colon.start())]:
        return None
    after, opened = colon.end(), line[start : label.start].strip()
    if opened not in line[label.stop : colon.start()]:
        # The emphasis closes after the colon, or after the value.
        if line.startswith(opened, after):
            after += len(opened)
        elif line[after:end].rstrip().endswith(opened):
            end = line.rindex(opened, after, end)
    return label, locate_value(line, after, end)


def locate_label(line: str, start: int, end: int) -> slice:
    """Narrow a part of a line to the label in it."""
    text, around = line[start:end], "*_` \t\u3000\xa0"
    return slice(end - len(text.lstrip(around)), start + len(text.rstrip(around + ":：")))


def locate_value(line: str, start: int, end: int) -> slice:
    """Narrow a part of a line to the value in it. An empty value stands after the first space."""
    value = line[start:end].strip()
    words = bold[2] if (bold := _BOLD.fullmatch(value)) and bold[2].strip() else value
    start = line.index(value, start) + (len(value) - len(words)) // 2 if value else min(start + 1, end)
    return slice(start, start + len(words))


def heading(line: str) -> tuple[int, str] | None:
    """Return the level and title of a `#` heading."""
    match = _HEADING.match(line)
    return (len(match[1]), re.sub(r" #+$", "", match[2].strip()).rstrip()) if match else None


def headings(lines: Sequence[str]) -> list[tuple[int, int, str]]:
    """Return the index, level and title of each heading."""
    return [(index, *found) for index, line in content(lines) if (found := heading(line))]


def section_end(lines: Sequence[str], index: int, level: int = 6) -> int:
    """Return where the text under the heading at `index` ends. The next heading of up to `level` ends it."""
    stop = next((start for start, own, _ in headings(lines) if start > index and own <= level), len(lines))
    return next((n for n in range(stop, index, -1) if lines[n - 1].strip() and not is_rule(lines[n - 1])), index + 1)


def content(lines: Sequence[str], *, comments: bool = False) -> Iterator[tuple[int, str]]:
    """Yield the lines outside code fences and comments, with their indexes. `comments` adds each one's first line."""
    closer = ""
    for index, line in enumerate(lines):
        is_comment = line.lstrip().startswith("<!--")
        if closer:
            if closer in line if closer == "-->" else line.strip().startswith(closer):
                closer = ""
        elif fence := _FENCE.match(line):
            closer = fence[1]
        else:
            closer = "-->" if is_comment and "-->" not in line else ""
            if comments or not is_comment:
                yield index, line


def is_rule(line: str) -> bool:
    """Say whether it is a horizontal rule, or a heading's underline."""
    return bool(re.fullmatch(r"([-*_=])\1{2,}", line.strip().replace(" ", "")))


def parse_date(text: str) -> date | None:
    """Read a text that starts with `2026-03-02`, `2026/3/2` or `2026年3月2日`. An impossible day gives None too."""
    match = DATE.match(unicodedata.normalize("NFKC", text).strip())
    try:
        return date(*map(int, match.groups())) if match else None
    except ValueError:
        return None


def escape(text: str, *, replacing: str = "") -> str:
    """Escape words so that they cannot start a line, a comment, a tag or a link, unless `replacing` had that link."""
    text = " ".join(_UNPRINTABLE.sub(" ", text).split())
    own = set(_LINK.findall(replacing))
    if _LINK_MARK.search(_LINK.sub(lambda link: " " if link[0] in own else link[0], text)):
        text = _LINK_MARK.sub(lambda mark: f"&#{ord(mark[0])};", text)
    return re.sub(r"<(?=[!/?A-Za-z]|[^\s<>@]{1,64}@)", "&lt;", text).replace("-->", "--&gt;")


def escape_value(text: str) -> str:
    """Escape words as `escape` does, and leave no label that a search of the whole text could mistake for ours."""
    return _OUR_LABELS.sub(r"\1 ", escape(text)).strip()


def escape_line(text: str) -> str:
    """Escape words that follow a bullet, where they could otherwise be a heading, a fence or a list."""
    text = escape(text)
    return "\\" + text if _STRUCTURE.match(text) else text


def unescape(text: str) -> str:
    """Return the words that `escape_line` was given, apart from their spacing."""
    if text.startswith("\\") and _STRUCTURE.match(text, 1):
        text = text[1:]
    return re.sub("|".join(_ESCAPES), lambda found: _ESCAPES[found[0]], text)
