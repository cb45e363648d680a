"""Where an archive's files are."""

import os
import time
from pathlib import Path

import attrs

from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.folder import Folder

INDEX = "index.md"
TAGS = "tags.json"
COLD = "memory/cold"
LOG = "retrieval-log.md"
TEMPLATE = "_template.md"
SCHEDULE = "schedule.json"
_GENERATED_LIMIT = 256 * 1024 * 1024
_CLOCK_TICK_NS = 20_000_000


@attrs.frozen
class Layout:
    workspace: Folder
    memory: Folder
    cold: Folder
    generated: Folder
    """The same folder as `cold`, for the files that grow with the archive."""
    prefix: str
    """What tags.json puts before a note's name."""

    @classmethod
    def of_workspace(cls, workspace: str | os.PathLike[str], cold: str = COLD) -> "Layout":
        """Return the layout of the archive at `cold`, inside a workspace."""
        return cls._made(Folder(workspace).path("."), Folder(workspace).path(cold))

    @classmethod
    def at(cls, root: str | os.PathLike[str]) -> "Layout":
        """Return the layout of the archive in `root`, which may also be its `memory` folder or its whole workspace."""
        path = Path(os.path.abspath(os.path.expanduser(root)))
        path = path / COLD if (path / COLD).is_dir() else path / "cold" if path.name == "memory" else path
        return cls._made(path.parent.parent if path.parent.name == "memory" else path.parent, path)

    @classmethod
    def _made(cls, workspace: Path, cold: Path) -> "Layout":
        if os.path.exists(cold) and not os.path.isdir(cold):
            raise FileError(cold, "it is a file, and the archive must be a folder")
        memory, prefix = (
            (cold, "") if cold == workspace else (cold.parent, f"{cold.relative_to(workspace).as_posix()}/")
        )
        return cls(Folder(workspace), Folder(memory), Folder(cold), Folder(cold, _GENERATED_LIMIT), prefix)

    def scan(self) -> tuple[dict[str, str], dict[str, str]]:
        """Return the stamp of every note, and of every folder. No file is opened.

        A broken link, or a folder that cannot be listed, counts as a note, so that reading it fails and is reported.
        """
        notes, folders, waiting = {}, {}, [""] if os.path.isdir(self.cold.root) else []
        for folder in waiting:
            folders[folder] = self.stamp(folder)
            try:
                entries = [each for each in os.scandir(self.cold.root / folder) if each.name[0] != "."]
            except OSError as error:
                if not folder:
                    raise FileError(self.cold.root, f"cannot list it: {error.strerror}") from None
                notes[folder[:-1]], entries = "", []
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(f"{folder}{entry.name}/")
                elif is_note(entry.name):
                    notes[folder + entry.name] = self.stamp(folder + entry.name)
        return notes, folders

    def stamp(self, name: str) -> str:
        """Return a text that changes whenever the file or folder does. It is empty if there is none."""
        try:
            status = os.stat(f"{self.cold.root}/{name}")
        except (OSError, ValueError):
            return ""
        # A second edit within one tick of the file system's clock would leave the same times.
        settled = abs(time.time_ns() - status.st_ctime_ns) > _CLOCK_TICK_NS
        return f"{status.st_ctime_ns} {status.st_mtime_ns} {status.st_size}" if settled else os.urandom(8).hex()


def is_note(name: str) -> bool:
    """Say whether a path below the archive can be a note's. Editors keep their own files under names with a dot."""
    parts = name.lower().split("/")
    return (
        parts[-1].endswith(".md") and parts[-1] not in (INDEX, LOG, TEMPLATE) and all(p[:1].strip(".") for p in parts)
    )


def note_name(path: str, prefix: str = "") -> str:
    """Return a note's name from its path, as a person or another tool wrote that."""
    return path.replace("\\", "/").removeprefix("./").removeprefix(prefix).rpartition(f"{COLD}/")[2]
