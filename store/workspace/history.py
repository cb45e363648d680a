"""negotiation-history.md: one entry for each outcome, only ever appended."""

from collections.abc import Mapping

from turnchart.store.workspace import markdown
from turnchart.store.workspace.textfile import TextFile

HISTORY = "negotiation-history.md"


def entries_about(file: TextFile, intervention_at: str) -> list[dict[str, str]]:
    """Return the entries of one case, each with its heading as `when`. Any other text is passed over."""
    entries: list[dict[str, str]] = []
    for line in file.lines:
        if title := markdown.heading(line):
            entries.append({"when": title[1]})
        elif entries and (pair := markdown.labelled(line)):
            entries[-1].setdefault(pair[0].casefold().replace(" ", "_"), pair[1])
    return [entry for entry in entries if entry.get("intervention_at") == markdown.escape_value(intervention_at)]


def append_entry(file: TextFile, when: str, values: Mapping[str, str]) -> TextFile:
    """Add an entry, unless it is its case's last one. The same entry further up means a change of mind."""
    lines = [f"## {when}", *(f"- {label}: {markdown.escape_value(text)}".rstrip() for label, text in values.items())]
    added = file.append(lines, apart=True)
    *earlier, new = entries_about(added, values["intervention_at"])
    return file if earlier[-1:] == [new] else added
