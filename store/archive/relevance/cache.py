"""The archive as SQLite has it: parsed notes and their FTS5 index. It can always be rebuilt from the files."""

import json
import os
import sqlite3
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from turnchart.machines.core.codec import from_plain, to_plain
from turnchart.machines.errors import StoreError
from turnchart.store.archive.layout import Layout
from turnchart.store.archive.reader import StoredNote, read_body, read_note
from turnchart.store.archive.relevance.scoring import NoteTerms
from turnchart.store.workspace.errors import FileError, FileUnavailable

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how many are done, and of how many."""

VERSION = 3
"""Raise it when notes are read or cut into terms differently: a cache of another version is rebuilt."""
_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS notes (
        id INTEGER PRIMARY KEY, name BLOB NOT NULL UNIQUE, stamp TEXT NOT NULL, note TEXT, problem TEXT) STRICT;
    CREATE INDEX IF NOT EXISTS broken ON notes (name) WHERE problem IS NOT NULL;
    CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5 (phrases, about, body, tokenize = 'ascii');
    CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab (terms, row);
    CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB NOT NULL) STRICT;
    CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
    PRAGMA user_version = {VERSION};
    COMMIT;
"""
_BATCH = 500
_SMALL = 500
_GLANCED_AT = 50


class CacheDamaged(StoreError):
    """The cache was damaged and has been removed. Doing the same again rebuilds it."""


class Cache:
    """One archive's cache. With no `path`, or one that cannot be written, it lives in memory. Threads may share it."""

    def __init__(self, layout: Layout, path: Path | None = None) -> None:
        self.layout, self.lock, self._path = layout, threading.RLock(), path
        self.embeddings: Any = None
        """What `semantic.embed` last loaded from it."""
        self._connection: sqlite3.Connection | None = None

    def close(self) -> None:
        with self.lock:
            if self._connection:
                self._connection.close()
            self._connection = self.embeddings = None

    __del__ = close

    def refresh(self, progress: Progress | None = None, *, everything: bool = False, quickly: bool = False) -> None:
        """Read the notes that are new or were changed, or `everything`, and forget those that are gone.

        `quickly` costs no more in a larger archive. Adding, removing or replacing a file shows on its folder, so only
        for an edit in place do the files take turns to be looked at.
        """
        if self._path and not self._path.exists():
            self.close()
        folders = self.fact("folders", {"": None})
        if quickly and self.is_large() and all(self.layout.stamp(name) == stamp for name, stamp in folders.items()):
            rows = self.rows("SELECT id, name FROM notes WHERE id > ? LIMIT ?", self.fact("glanced", 0), _GLANCED_AT)
            self.check(os.fsdecode(name) for _, name in rows)
            self.set_fact("glanced", rows[-1][0] if len(rows) == _GLANCED_AT else 0)
            return
        stamps, folders = self.layout.scan()
        known = {os.fsdecode(name): stamp for name, stamp in self.rows("SELECT name, stamp FROM notes")}
        stale = [name for name in stamps | known if everything or known.get(name) != stamps.get(name)]
        for done in range(0, len(stale), _BATCH):
            self._store({name: stamps.get(name) for name in stale[done : done + _BATCH]})
            if progress:
                progress("Reading notes", min(done + _BATCH, len(stale)), len(stale))
        self.set_fact("folders", folders or {"": None})

    def check(self, names: Iterable[str]) -> bool:
        """Read those of these notes again that have changed, and say whether any had."""
        sql = "SELECT 1 FROM notes WHERE name = ? AND stamp != ?"
        stamps = ((name, self.layout.stamp(name)) for name in names)
        if changed := {name: stamp or None for name, stamp in stamps if self.rows(sql, os.fsencode(name), stamp)}:
            self._store(changed)
        return bool(changed)

    def notes(self, names: Iterable[str] | None = None) -> list[StoredNote]:
        """Return those of these notes that can be read, or of all notes, by name."""
        if names is not None:
            return [note for note, _ in self.named(sorted(names))]
        return [_restored(note) for (note,) in self.rows("SELECT note FROM notes WHERE note NOT NULL ORDER BY name")]

    def names(self) -> list[str]:
        """Return the name of every note, even of one that cannot be read."""
        return [os.fsdecode(name) for (name,) in self.rows("SELECT name FROM notes")]

    def size(self) -> int:
        return int(self.rows("SELECT count(*) FROM notes")[0][0])

    def is_large(self) -> bool:
        """Say whether going through every note would hold up a turn."""
        return self.size() > _SMALL

    def problems(self) -> list[FileError]:
        """Return an error for each note that cannot be read."""
        rows = self.rows("SELECT problem FROM notes WHERE problem IS NOT NULL ORDER BY name")
        return [FileError(*json.loads(problem)) for (problem,) in rows]

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        """Count the notes that have each term. Terms that none has are left out."""
        return dict(row for term in terms for row in self.rows("SELECT term, doc FROM vocabulary WHERE term = ?", term))

    def matching(self, terms: Sequence[str], limit: int, *, full_text: bool) -> list[tuple[StoredNote, NoteTerms]]:
        """Return the notes that have any of the terms, up to the best `limit` by BM25."""
        either = " OR ".join('"' + term.replace('"', '""') + '"' for term in terms) or '""'
        best = "SELECT rowid FROM terms WHERE terms MATCH ? ORDER BY bm25(terms, 4, 2, 0.5) LIMIT ?"
        return self._with_terms(f"id IN ({best})", either if full_text else f"{{phrases about}}: ({either})", limit)

    def named(self, names: Iterable[str]) -> list[tuple[StoredNote, NoteTerms]]:
        """Return those of these notes that can be read, with their terms."""
        return [found for name in names for found in self._with_terms("name = ?", os.fsencode(name))]

    def fact(self, name: str, default: Any = None) -> Any:
        """Return a JSON value that `set_fact` stored."""
        return next((json.loads(row[0]) for row in self.rows("SELECT value FROM facts WHERE name = ?", name)), default)

    def set_fact(self, name: str, value: Any) -> None:
        self.rows("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, json.dumps(value))

    def rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        """Run one statement. Raises `StoreError`."""
        try:
            with self.lock:
                self._connection = self._connection or self._connect()
                return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self._discard()
                raise CacheDamaged(f"the search cache {self._path} was damaged, and has been removed") from None
            raise StoreError(f"cannot use the search cache {self._path}: {error}") from None

    def _with_terms(self, condition: str, *parameters: object) -> list[tuple[StoredNote, NoteTerms]]:
        sql = f"SELECT note, phrases, about, body FROM notes CROSS JOIN terms ON terms.rowid = id WHERE {condition}"
        return [(_restored(note), NoteTerms(*terms)) for note, *terms in self.rows(sql, *parameters)]

    def _store(self, stamps: Mapping[str, str | None]) -> None:
        """Read these notes, and drop each that has no stamp, in one transaction."""
        with self.lock:
            self.rows("BEGIN IMMEDIATE")
            try:
                self.set_fact("contents", os.urandom(8).hex())
                for name, stamp in stamps.items():
                    for (old,) in self.rows("DELETE FROM notes WHERE name = ? RETURNING id", os.fsencode(name)):
                        self.rows("DELETE FROM terms WHERE rowid = ?", old)
                    if stamp is not None:
                        self._add(name, stamp)
                self.rows("COMMIT")
            finally:
                if self._connection:
                    self._connection.rollback()

    def _add(self, name: str, stamp: str) -> None:
        insert = "INSERT INTO notes (name, stamp, note, problem) VALUES (?, ?, ?, ?) RETURNING id"
        try:
            if any(char < " " or "\ud800" <= char <= "\udfff" for char in name):
                raise FileError(name, "its name has a control character or is not UTF-8; rename it")
            note = read_note(file := self.layout.cold.read(name))
        except FileError as error:
            problem = json.dumps([os.fsencode(name).decode(errors="replace"), error.cause, error.line])
            self.rows(
                insert, os.fsencode(name), "try again" if isinstance(error, FileUnavailable) else stamp, None, problem
            )
        else:
            [(row,)] = self.rows(insert, os.fsencode(name), stamp, json.dumps(to_plain(note), ensure_ascii=False), None)
            terms = NoteTerms.of(note, read_body(file))
            self.rows("INSERT INTO terms (rowid, phrases, about, body) VALUES (?, ?, ?, ?)", row, *terms)

    def _connect(self) -> sqlite3.Connection:
        """Open the file. If that fails, start it afresh, and failing that do without one."""
        for _ in range(2):
            with suppress(OSError, sqlite3.Error):
                return _open(self._path)
            self._discard()
        self._path = None
        return _open(None)

    def _discard(self) -> None:
        self.close()
        for suffix in ("", "-journal") if self._path else ():
            with suppress(OSError):
                os.unlink(f"{self._path}{suffix}")


def _open(path: Path | None) -> sqlite3.Connection:
    if path and not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
    connection = sqlite3.connect(path or ":memory:", timeout=60, isolation_level=None, check_same_thread=False)
    try:
        if (version := connection.execute("PRAGMA user_version").fetchone()[0]) not in (0, VERSION):
            raise sqlite3.DatabaseError(f"{path} is of version {version}")
        connection.executescript(f"PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; {'' if version else _SCHEMA}")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _restored(stored: str) -> StoredNote:
    return from_plain(json.loads(stored), StoredNote)
