"""Writing a new intervention file that is sure to be read as it was meant."""

import re
from collections.abc import Mapping, Sequence

from turnchart.machines.errors import TurnchartError
from turnchart.machines.negotiation.progress import PENDING
from turnchart.store.workspace.changes import FORMS
from turnchart.store.workspace.intervention import SUFFIX, read_intervention
from turnchart.store.workspace.markdown import escape, escape_line
from turnchart.store.workspace.progress import HEADING
from turnchart.store.workspace.sections import ARROW
from turnchart.store.workspace.textfile import TextFile


def draft(
    name: str,
    marker: Mapping[str, object],
    *,
    summary: str,
    changes: Sequence[str] = (),
    questions: Sequence[str] = (),
    rationale: str = "",
    watch: str = "",
) -> TextFile:
    """Compose a file, with headings in the language of its summary. The name `sleep` gives SLEEP-INTERVENTION.md."""
    stem = name[: -len(SUFFIX)] if name.lower().endswith(SUFFIX.lower()) else name.upper()
    if not re.fullmatch(r"\w[\w .-]{0,59}", stem):
        raise TurnchartError(f"the name {name!r:.80} must be 1 to 60 letters, digits, spaces, dots or dashes")
    options = "".join(f" {key}={escape(str(value))}" for key, value in marker.items() if value)
    file = TextFile(stem + SUFFIX).append(
        [f"<!-- intervention kind={'plan-change' if changes else 'checkin'}{options} -->"]
    )
    sections = {
        ("Summary", "想调整的点") if changes else ("Purpose", "采集目的"): [escape_line(summary)],
        ("Changes", "具体调整"): [f"- {escape(ARROW.sub('→', change))}" for change in changes],
        ("Questions", "要问清的内容"): [f"- {escape_line(question)}" for question in questions],
        ("Rationale", "理由"): [escape_line(rationale)],
        ("Watch", "观察点"): [escape_line(watch)],
    }
    for (english, chinese), lines in sections.items():
        if any(lines):
            file = file.append([f"## {english if summary.isascii() else chinese}", *lines], apart=True)
    read = read_intervention(file := file.append([HEADING, f"- status: {PENDING}"], apart=True))
    if (len(read.changes), len(read.questions)) != (len(changes), len(questions)):
        cause = f"is not a change, or is given twice; write it as {FORMS}" if changes else "is blank, or is a lead-in"
        raise file.error(f"an item {cause}")
    return file
