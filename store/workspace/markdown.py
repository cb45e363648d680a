"""The ways people type headings, bullets, labels and dates, and how to write words that stay words."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import date

from attrs import frozen

# "1.5 kg", "-3" and "**bold**" are not bullets; "-蛋白质" and "1.最近" are.
BULLET = re.compile(r"\s*(?:[-*+](?:\s+|$)|[-*](?=[^\x00-\x7f])(?!.*\*)|[•·●]\s*|\d{1,3}[.)、．）](?!\d)\s*)?")
# Not the colon of 7:30 or of a URL.
COLON = re.compile(r"：|(?<!\d):(?!//)|(?<=\d):(?![0-5]\d(?![\d,]))")
DATE = re.compile(r"(?<!\d)(\d{4})\s*[-/.年]\s*(\d{1,2})\s*[-/.月]\s*(\d{1,2})(?!\d)(?:\s*[日号])?")

_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s+|(?=[^\x00-\x7f])|(?<=##)(?=[A-Za-z]))(.*)")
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


@frozen
class Heading:
    """`lines[index]` is the heading, and `lines[index + 1 : stop]` its body, subsections included."""

    level: int
    title: str
    index: int
    stop: int


def fold(text: str) -> str:
    """A name as it is compared: without letter case, character width, emphasis, spaces or a closing colon."""
    return re.sub(r"[\s*_`\u200b\ufeff]+", "", unicodedata.normalize("NFKC", text)).casefold().rstrip(":")


def name_key(text: str) -> str:
    """Like `fold`, and without the numbering or emoji in front."""
    return _DECORATION.sub("", fold(_NUMBERING.sub("", text))) or fold(text)


def indent(line: str) -> int:
    """The width of the space before a line's text; 0 for a blank line."""
    wide = line.expandtabs(4).rstrip()
    return len(wide) - len(wide.lstrip())


def unbullet(line: str) -> str:
    """A line's text without its indent and bullet, if it has one."""
    return line[len(bullet(line)) :].strip()


def bullet(line: str) -> str:
    """A line's indent and bullet, with the space after it."""
    match = BULLET.match(line)
    return match.group() if match else ""


def labelled(line: str) -> tuple[str, str] | None:
    """The two halves of `label: value`, bulleted, bold or bare, with either colon."""
    text = unbullet(line)
    colon = COLON.search(text)
    if not colon:
        return None
    label, value = text[: colon.start()], text[colon.end() :].strip()
    for mark in ("**", "__"):
        if label.count(mark) == 1:
            value = value.removeprefix(mark) if value.startswith(mark) else value.removesuffix(mark)
    label = label.strip().strip("*_").strip()
    return (label, value.strip()) if label else None


def heading(line: str) -> tuple[int, str] | None:
    """The level and title of a `#` heading."""
    match = _HEADING.match(line)
    if not match:
        return None
    title = match[2].strip()
    bare = title.rstrip("#")
    return len(match[1]), bare.rstrip() if bare.endswith(" ") else title


def unfenced(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The lines, with their indexes, that are outside code fences. A comment gives only its first line."""
    closer = ""
    for index, line in enumerate(lines):
        if closer:
            if closer in line if closer == "-->" else line.strip().startswith(closer):
                closer = ""
        elif fence := _FENCE.match(line):
            closer = fence[1]
        else:
            closer = "-->" if line.lstrip().startswith("<!--") and "-->" not in line else ""
            yield index, line


def content(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The lines, with their indexes, that are outside code fences and comments."""
    return ((index, line) for index, line in unfenced(lines) if not line.lstrip().startswith("<!--"))


def is_rule(line: str) -> bool:
    """Whether it is a horizontal rule, or a heading's underline."""
    return bool(re.fullmatch(r"([-*_=])\1{2,}", line.strip().replace(" ", "")))


def headings(lines: Sequence[str]) -> list[Heading]:
    found = [(index, *parts) for index, line in content(lines) if (parts := heading(line))]
    result: list[Heading] = []
    stops = [len(lines)] * 7
    for index, level, title in reversed(found):
        result.append(Heading(level, title, index, stops[level]))
        stops[level:] = [index] * (7 - level)
    return result[::-1]


def parse_date(text: str) -> date | None:
    """`2026-03-02`, `2026/3/2` or `2026年3月2日`; None for anything else, or an impossible day."""
    match = DATE.fullmatch(unicodedata.normalize("NFKC", text).strip())
    try:
        return date(*map(int, match.groups())) if match else None
    except ValueError:
        return None


def inline(text: str, *, replacing: str = "") -> str:
    """Escape words so that they cannot start a line, a comment, a tag or a link, unless `replacing` had that link."""
    text = " ".join(_UNPRINTABLE.sub(" ", text).split())
    own = set(_LINK.findall(replacing))
    if _LINK_MARK.search(_LINK.sub(lambda link: " " if link[0] in own else link[0], text)):
        text = _LINK_MARK.sub(lambda mark: f"&#{ord(mark[0])};", text)
    return re.sub(r"<(?=[!/?A-Za-z]|[^\s<>@]{1,64}@)", "&lt;", text).replace("-->", "--&gt;")


def quoted(text: str) -> str:
    """Like `inline`, and with no label in it that a reader who searches the whole text could mistake for ours."""
    return _OUR_LABELS.sub(r"\1 ", inline(text)).strip()


def one_line(text: str) -> str:
    """Words made safe to follow a bullet too, where they could otherwise be a heading, a fence or a list."""
    text = inline(text)
    return "\\" + text if _STRUCTURE.match(text) else text


def plain(text: str) -> str:
    """The words that `one_line` was given, apart from their spacing."""
    if text.startswith("\\") and _STRUCTURE.match(text, 1):
        text = text[1:]
    return re.sub("|".join(_ESCAPES), lambda escape: _ESCAPES[escape[0]], text)
