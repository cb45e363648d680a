"""Where an archive's files are."""

import os
from contextlib import ExitStack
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
NOT_NOTES = frozenset({INDEX, LOG, TEMPLATE})
_GENERATED_LIMIT = 256 * 1024 * 1024

Stamp = tuple[int, int, int]
"""A file's time of last change, time of last write and size. An edit moves at least the first."""
_UNREADABLE = (0, 0, 0)
"""It is listed all the same, so that reading it fails and is reported."""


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
        top = Folder(workspace)
        return cls._made(top.path("."), top.path(cold))

    @classmethod
    def at(cls, root: str | os.PathLike[str]) -> "Layout":
        """The archive in `root`, which may also be its `memory` folder or its whole workspace."""
        path = Path(os.path.abspath(os.path.expanduser(root)))
        if (path / "memory" / "cold").is_dir():
            path = path / "memory" / "cold"
        elif path.name == "memory":
            path = path / "cold"
        return cls._made(path.parent.parent if path.parent.name == "memory" else path.parent, path)

    @classmethod
    def _made(cls, workspace: Path, cold: Path) -> "Layout":
        if os.path.exists(cold) and not os.path.isdir(cold):
            raise FileError(cold, "it is a file, and the archive must be a folder")
        memory = workspace if cold == workspace else cold.parent
        prefix = "" if cold == workspace else cold.relative_to(workspace).as_posix() + "/"
        return cls(Folder(workspace), Folder(memory), Folder(cold), Folder(cold, _GENERATED_LIMIT), prefix)

    def scan(self, folders: dict[str, Stamp] | None = None) -> dict[str, Stamp]:
        """Every note's name and stamp. No file is opened. `folders` is filled with those of the folders."""
        stamps: dict[str, Stamp] = {}
        try:
            _walk(str(self.cold.root), "", stamps, {} if folders is None else folders)
        except FileNotFoundError:
            pass
        except OSError as error:
            raise FileError(self.cold.root, f"cannot list it: {error.strerror}") from None
        return stamps

    def stamp(self, name: str) -> Stamp | None:
        try:
            return _stamp(os.stat(f"{self.cold.root}/{name}"))
        except (OSError, ValueError):
            return None


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size


def is_note(name: str) -> bool:
    # Editors and macOS keep their lock and resource files under names that start with a dot.
    base = name[name.rfind("/") + 1 :].lower()
    return base.endswith(".md") and base not in NOT_NOTES and base[0] != "."


def _walk(directory: str, prefix: str, stamps: dict[str, Stamp], walked: dict[str, Stamp]) -> None:
    """Looking files up from an open folder spares the kernel each one's whole path."""
    folders = []
    with ExitStack() as stack:
        place: str | int = directory
        if os.scandir in os.supports_fd:
            place = os.open(directory, os.O_RDONLY)
            stack.callback(os.close, place)
        walked[prefix] = _stamp(os.stat(place))
        for entry in stack.enter_context(os.scandir(place)):
            name = entry.name
            if name[0] == ".":
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(name)
            elif (lower := name.lower())[-3:] == ".md" and lower not in NOT_NOTES:
                try:
                    stamps[prefix + name] = _stamp(entry.stat())
                except OSError:
                    stamps[prefix + name] = _UNREADABLE
    for name in folders:
        try:
            _walk(os.path.join(directory, name), f"{prefix}{name}/", stamps, walked)
        except OSError:
            stamps[prefix + name] = _UNREADABLE
