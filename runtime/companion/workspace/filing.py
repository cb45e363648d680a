"""Writing a new intervention file that is sure to be read as it was meant."""

import re
from collections.abc import Sequence

from turnchart.machines.errors import TurnchartError
from turnchart.store.workspace.changes import FORMS, Change, read_change
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.intervention import SUFFIX, Intervention, compose, read_intervention
from turnchart.store.workspace.markdown import inline
from turnchart.store.workspace.textfile import TextFile


def file_name(name: str) -> str:
    """`sleep` gives SLEEP-INTERVENTION.md."""
    stem = name[: -len(SUFFIX)] if name.lower().endswith(SUFFIX.lower()) else name.upper()
    if not re.fullmatch(r"\w[\w .-]{0,59}", stem):
        raise TurnchartError(f"the name {name!r:.80} must be 1 to 60 letters, digits, spaces, dots or dashes")
    return stem + SUFFIX


def typed_changes(texts: Sequence[str]) -> tuple[Change, ...]:
    changes = []
    for text in texts:
        try:
            change = read_change(f"- {inline(text)}")
        except ValueError as error:
            raise TurnchartError(f"--change: {error}") from None
        if not change:
            raise TurnchartError(f"--change {text!r:.80} is not a change; write it as {FORMS}")
        changes.append(change)
    return tuple(changes)


def draft(folder: Folder, name: str, case: Intervention, rationale: str) -> tuple[TextFile, Intervention]:
    """The file, unsaved, and what turnchart will read in it."""
    if folder.path(name).exists():
        raise FileError(name, "a case of that name is there already; edit it, or choose another name")
    file = TextFile(name).append(compose(case, rationale))
    read = read_intervention(file)
    if (read.changes, len(read.questions)) != (case.changes, len(case.questions)):
        raise FileError(name, "an item would not read back as it was given; it may be blank or look like a heading")
    return file, read
