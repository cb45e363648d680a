"""retrieval-log.md: a row for each recall, miss and piece of feedback (M8)."""

import re
from collections.abc import Sequence
from datetime import date

import attrs

from turnchart.machines.core.wording import one_line as shortened
from turnchart.machines.note.secrets import find_secret
from turnchart.store.archive.layout import LOG
from turnchart.store.workspace.errors import FileUnavailable
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.markdown import DATE, fold, one_line, parse_date, plain
from turnchart.store.workspace.textfile import TextFile

HEADER = ["| Date | Query | Matched | Useful | Action |", "|---|---|---|---|---|"]
WITHHELD = "(withheld: it held a secret)"
_NO_MATCH = ("", "-", "—", "none", "(none)", "nomatch", "n/a", "无")
_USEFUL = {"yes": True, "y": True, "是": True, "no": False, "n": False, "否": False}


@attrs.frozen
class Retrieval:
    day: date
    query: str
    matched: list[str]
    useful: bool | None
    action: str


def printable(query: str) -> str:
    """A query as it may be logged and shown."""
    return WITHHELD if find_secret(query) else shortened(query)


def with_rows(file: TextFile, rows: Sequence[Retrieval]) -> TextFile:
    lines = [] if file.text.strip() else ["# Retrieval Log"]
    if not file.text.rstrip().endswith("|") and (rows or lines):
        lines += HEADER if re.search(r"\n\s*\n\Z", file.text) else ["", *HEADER]
    for row in rows:
        useful = {True: "yes", False: "no", None: "-"}[row.useful]
        cells = (str(row.day), printable(row.query) or "-", ", ".join(row.matched) or "none", useful, row.action)
        lines.append(
            "| " + " | ".join(one_line(cell).replace("|", "&#124;") if cell != "-" else cell for cell in cells) + " |"
        )
    ended = file.text.rstrip().endswith("|") and file.text.rstrip("\r\n") + file.newline != file.text
    if ended and rows:
        # A blank line would end the table, so rows go before any that follow it.
        last = max(index for index, line in enumerate(file.lines) if line.strip())
        return file.splice(last + 1, last + 1, lines)
    return file.append(lines) if lines else file


def add_row(folder: Folder, row: Retrieval) -> None:
    """In place where it can be: replacing the file would change its folder, and the next turn would list every note."""
    file = folder.read(LOG)
    grown, path = with_rows(file, [row]).encode(), folder.path(LOG)
    if not (file.original and grown.startswith(file.original)):
        folder.edit(LOG, lambda file: with_rows(file, [row]))
        return
    try:
        with open(path, "ab") as stream:
            stream.write(grown[len(file.original) :])
    except OSError as error:
        raise FileUnavailable(LOG, f"cannot write it: {error.strerror}") from None


def read_rows(file: TextFile, last: int = 0) -> list[Retrieval]:
    rows = []
    for line in file.lines[-last:]:
        cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", _row(line))]
        found = DATE.match(cells[0])
        if len(cells) >= 5 and found and (day := parse_date(found.group())):
            # Other tools write a query's own bars as they are.
            query, (matched, useful, action) = " | ".join(cells[1:-3]), cells[-3:]
            names = [] if fold(matched) in _NO_MATCH else re.split(r"(?<=\.md)`?\s*[,;，]\s*", _text(matched))
            rows.append(Retrieval(day, _text(query), [n.strip("` ") for n in names], _USEFUL.get(fold(useful)), action))
    return rows


def _row(line: str) -> str:
    """Without its outer bars, or a remark after the last."""
    line = line.strip()
    return line[1 : line.rfind("|")] if line.startswith("|") and line.count("|") > 5 else line.strip("|")


def _text(cell: str) -> str:
    return " ".join(plain(cell.replace("&#124;", "|")).split())
