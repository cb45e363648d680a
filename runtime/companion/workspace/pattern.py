"""Which folder is a subject's."""

import glob
import hashlib
import os
import re
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote

from turnchart.machines.errors import InvalidSetting

_SUBJECT = "{subject}"
_UNSAFE = re.compile(r"^\.|[%/\\\x00-\x1f]" + (r'|[:*?"<>|]|[. ]$' if os.name == "nt" else ""))
_LONGEST = 200


class Pattern:
    """A folder, or a path with `{subject}` in it."""

    def __init__(self, text: str) -> None:
        if not text.strip() or "\0" in text:
            raise InvalidSetting('the workspace must be a folder, or a pattern such as "agents/{subject}"')
        self.text = os.path.abspath(os.path.expanduser(text))
        self.per_subject = _SUBJECT in self.text
        if os.path.isfile(self.text):
            raise InvalidSetting(f"workspace {text}: it is a file, not a folder")
        other = re.search(r"\{\w*\}", text.replace(_SUBJECT, ""))
        if other and not os.path.isdir(self.text.partition(_SUBJECT)[0]):
            raise InvalidSetting(f"workspace {text}: {other[0]} means nothing; the only placeholder is {_SUBJECT}")

    def folder(self, subject: str) -> Path:
        """Return the subject's folder. Their name becomes one path component, which no other subject has."""
        name = _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", subject)
        if len(name.encode()) > _LONGEST:
            name = f"{name[:32]}%%{hashlib.sha256(subject.encode()).hexdigest()[:32]}"
        return Path(self.text.replace(_SUBJECT, name))

    def is_anothers(self, subject: str) -> bool:
        """Say whether the file system ignores case, and takes the subject's folder for one that is spelt otherwise."""
        own = Path(*self.folder(subject).parts[: len(Path(self.text.partition(_SUBJECT)[0] + "x").parts)])
        swapped = own.with_name(own.name.swapcase())
        return swapped.name != own.name and os.path.exists(swapped) and own.exists() and not _is_listed(own)

    def subjects(self) -> list[str]:
        """List the subjects that have a folder."""
        if not self.per_subject:
            return []
        parts = self.text.split(_SUBJECT)
        shape = re.compile("(.+)".join(map(re.escape, parts)))
        matches = (shape.fullmatch(path) for path in glob.glob("*".join(map(glob.escape, parts))))
        found = ((unquote(match[1]), Path(match[0])) for match in matches if match)
        return sorted(subject for subject, path in found if path.is_dir() and self.folder(subject) == path)


def _is_listed(path: Path) -> bool:
    return normalize("NFC", path.name) in (normalize("NFC", each) for each in os.listdir(path.parent))
