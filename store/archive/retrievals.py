"""retrieval-log.md: a row for each recall, miss and piece of feedback (M8)."""

import re
from datetime import date

import attrs

from turnchart.machines.core.wording import one_line
from turnchart.machines.note.secrets import find_secret
from turnchart.store.archive.layout import LOG
from turnchart.store.workspace.errors import FileUnavailable
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.markdown import escape_line, fold, parse_date, unescape
from turnchart.store.workspace.textfile import TextFile

OFFERED, MISSED, REVIEWED = "offered", "no match", "feedback"
"""What turnchart writes in the Action column."""
_HEADER = ["", "| Date | Query | Matched | Useful | Action |", "|---|---|---|---|---|"]
EMPTY_LOG = "\n".join(["# Retrieval Log", *_HEADER, ""])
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
    """Return a query as it may be logged and shown."""
    return "(withheld: it held a secret)" if find_secret(query) else one_line(query)


def add_row(folder: Folder, row: Retrieval) -> None:
    """Add a row, in place if it can: replacing the file changes its folder, and the next turn lists every note."""
    file, useful = folder.read(LOG), {True: "yes", False: "no", None: "-"}[row.useful]
    query, matched = (
        escape_line(text).replace("|", "&#124;") for text in (printable(row.query), ", ".join(row.matched))
    )
    line = f"| {row.day} | {query or '-'} | {matched or 'none'} | {useful} | {row.action} |"
    # A blank line would end the table.
    grown = attrs.evolve(file, text=file.text.rstrip()) if file.text.strip() else file.rewrite(EMPTY_LOG)
    grown = grown.append([line] if grown.lines[-1].endswith("|") else [*_HEADER, line])
    if not (file.original and grown.encode().startswith(file.original)):
        folder.save(grown)
        return
    try:
        with open(folder.path(LOG), "ab") as stream:
            stream.write(grown.encode().removeprefix(file.original))
    except OSError as error:
        raise FileUnavailable(LOG, f"cannot write it: {error.strerror}") from None


def read_rows(file: TextFile, last: int = 0) -> list[Retrieval]:
    """Return the log's rows, or those in its `last` lines."""
    rows = []
    for line in map(str.strip, file.lines[-last:]):
        # A remark may follow the last bar.
        inner = line[1 : line.rfind("|")] if line.startswith("|") and line.count("|") > 5 else line.strip("|")
        cells = [
            " ".join(unescape(cell.strip().replace("&#124;", "|")).split()) for cell in re.split(r"(?<!\\)\|", inner)
        ]
        if len(cells) >= 5 and (day := parse_date(cells[0])):
            # Other tools write a query's own bars as they are.
            query, (matched, useful, action) = " | ".join(cells[1:-3]), cells[-3:]
            names = [] if fold(matched) in _NO_MATCH else re.split(r"(?<=\.md)`?\s*[,;，]\s*", matched)
            rows.append(Retrieval(day, query, [name.strip("` ") for name in names], _USEFUL.get(fold(useful)), action))
    return rows
