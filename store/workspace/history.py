"""negotiation-history.md: one entry for each outcome, only ever appended."""

from attrs import frozen

from turnchart.store.workspace import markdown
from turnchart.store.workspace.textfile import TextFile

HISTORY = "negotiation-history.md"

_LABELS = ("status", "intervention_at", "summary", "user_response")


@frozen
class Entry:
    when: str
    status: str
    intervention_at: str
    summary: str
    user_response: str


def read_history(file: TextFile) -> list[Entry]:
    """Anything that is not an entry is passed over."""
    blocks: list[tuple[str, dict[str, str]]] = []
    for line in file.lines:
        if title := markdown.heading(line):
            blocks.append((title[1], {}))
        elif blocks and (pair := markdown.labelled(line)):
            blocks[-1][1].setdefault(markdown.fold(pair[0]), pair[1])
    return [
        Entry(when, values["status"].lower(), *(values.get(markdown.fold(name), "") for name in _LABELS[1:]))
        for when, values in blocks
        if "status" in values
    ]


def append_entry(file: TextFile, entry: Entry) -> TextFile:
    """Nothing is added if the case's last entry is this one. An earlier twin means a change of mind."""
    lines = [f"## {markdown.inline(entry.when)}"]
    lines += [f"- {label}: {markdown.quoted(getattr(entry, label))}".rstrip() for label in _LABELS]
    (written,) = read_history(TextFile(file.name).append(lines))
    if [e for e in read_history(file) if e.intervention_at == written.intervention_at][-1:] == [written]:
        return file
    return file.append(["", *lines] if file.lines and file.lines[-1].strip() else lines)
