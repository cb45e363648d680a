"""Who may use a workspace. A folder with no `{subject}` in its name belongs to its first subject."""

import shutil
from pathlib import Path

import attrs

from turnchart.machines.errors import InvalidSetting
from turnchart.runtime.companion.workspace.pattern import Pattern
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.store.sql import digest_of
from turnchart.store.upkeep import Upkeep


@attrs.frozen
class Owners:
    """The database keeps a digest of the owner's name, which outlasts `forget` for as long as the folder is left."""

    runtime: BaseRuntime
    pattern: Pattern

    def is_owner(self, subject: str) -> bool:
        return self.admits(subject) if self.pattern.per_subject else self._owner() == digest_of(subject)

    def admits(self, subject: str) -> bool:
        """Say whether the folder is theirs, or nobody's yet."""
        pattern = self.pattern
        return not pattern.is_anothers(subject) if pattern.per_subject else self._owner() in (None, digest_of(subject))

    def check(self, subject: str) -> None:
        """Raise `InvalidSetting` if the folder is someone else's."""
        if not self.admits(subject):
            raise self.refusal(subject)

    def claim(self, subject: str) -> None:
        """Make the folder theirs if it is nobody's yet, and raise `InvalidSetting` if it is someone else's."""
        if self.pattern.per_subject:
            self.check(subject)
        elif self._stored() != digest_of(subject):
            self.check(subject)
            with self.runtime.store.writing() as transaction:
                transaction.add_settings(self._id, {"owner": digest_of(subject)})
            self.check(subject)

    def leave(self, subject: str, *, delete: bool) -> None:
        """Keep the folder of someone who is being forgotten from everyone else, or `delete` it and so free it."""
        if not self.is_owner(subject):
            return
        self.claim(subject)
        if delete:
            self._delete(self.pattern.folder(subject).resolve())
            with self.runtime.store.writing() as transaction:
                Upkeep(transaction).delete_settings(self._id)

    def refusal(self, subject: str) -> InvalidSetting:
        if self.pattern.per_subject:
            return InvalidSetting(
                f"this file system ignores case, so {self.pattern.folder(subject)} leads to a folder that may be "
                f"another subject's. If it is that of {subject!r}, rename it to match. If not, use another name."
            )
        return InvalidSetting(
            f"the workspace {self.pattern.text} is one person's, and it is not that of {subject!r}. Give each subject "
            'a folder, with a workspace such as "agents/{subject}", and move this one there under its owner\'s name.'
        )

    def _delete(self, folder: Path) -> None:
        for other in (Path(self.runtime.store.location).resolve(), Path.cwd(), Path.home()):
            if other.exists() and other.is_relative_to(folder):
                raise InvalidSetting(f"{folder} holds {other}, so nothing was deleted: remove their files by hand")
        if folder.exists():
            shutil.rmtree(folder)

    @property
    def _id(self) -> str:
        return f"owner of {digest_of(ascii(Path(self.pattern.text).resolve()))}"

    def _stored(self) -> str | None:
        with self.runtime.store.reading() as transaction:
            return (transaction.settings(self._id) or {}).get("owner")

    def _owner(self) -> str | None:
        """Until someone has claimed the folder, it belongs to the database's subject if there is only one."""
        if stored := self._stored():
            return stored
        from turnchart.runtime.notes.archive import people  # The notes are slow to import, and this is rare.

        known = people(self.runtime)
        return digest_of(known[0]) if len(known) == 1 else None
