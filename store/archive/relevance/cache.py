"""The archive as SQLite has it: parsed notes and their FTS5 index. It can always be rebuilt from the files."""

import hashlib
import json
import marshal
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Any

from turnchart.machines.errors import StoreError
from turnchart.machines.note.data import DATES, Record
from turnchart.store.archive.layout import Layout, Stamp
from turnchart.store.archive.reader import StoredNote, read_with_body
from turnchart.store.archive.relevance.scoring import NoteTerms
from turnchart.store.workspace.errors import FileError, FileUnavailable

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how many are done, and of how many."""

VERSION = 2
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
    CREATE TABLE IF NOT EXISTS unwritten (key TEXT PRIMARY KEY, only_listings INTEGER NOT NULL) STRICT;
    PRAGMA user_version = {VERSION};
    COMMIT;
"""
_BATCH = 500
_SMALL = 500
"""Up to this many notes, `glance` looks at every file."""
_GLANCED_AT = 50
_CLOCK_TICK_NS = 20_000_000


class Cache:
    """With no `path`, or one that cannot be written, it lives in memory. Callers keep to one thread at a time."""

    def __init__(self, layout: Layout, path: Path | None = None) -> None:
        self.layout = layout
        self._path = path
        self._connection: sqlite3.Connection | None = None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def __del__(self) -> None:
        self.close()

    def refresh(self, progress: Progress | None = None, *, everything: bool = False) -> None:
        """Read the notes that are new or were changed, and forget those that are gone."""
        if self._path and not self._path.exists():
            self.close()
        folders: dict[str, Stamp] = {}
        stamps = self.layout.scan(folders)
        seen = json.dumps(folders) if all(map(_is_settled, folders.values())) else ""
        digest = hashlib.sha256(marshal.dumps(stamps, 2)).hexdigest()
        if not everything and self.fact("scan") == digest:
            if len(stamps) > _SMALL:
                self.set_fact("folders", seen)
            return
        known = {os.fsdecode(name): stamp for name, stamp in self.rows("SELECT name, stamp FROM notes")}
        stale = [name for name, stamp in stamps.items() if everything or known.get(name) != str(stamp)]
        stale += known.keys() - stamps.keys()
        settled = True
        for done in range(0, len(stale), _BATCH):
            with self.writing():
                for name in stale[done : done + _BATCH]:
                    settled &= self._read(name, stamps.get(name))
            if progress:
                progress("Reading notes", min(done + _BATCH, len(stale)), len(stale))
        self.set_fact("scan", digest if settled else "")
        self.set_fact("folders", seen)

    def glance(self, progress: Progress | None = None) -> None:
        """`refresh`, at a cost that does not grow with the archive.

        Adding, removing or replacing a file shows on its folder. Only for an edit in place do the files take turns.
        """
        folders = json.loads(self.fact("folders") or "{}")
        moved = not folders or any(self.layout.stamp(name) != tuple(stamp) for name, stamp in folders.items())
        if moved or (self._path and not self._path.exists()) or self.size() <= _SMALL:
            self.refresh(progress)
            return
        sql = "SELECT id, name, stamp FROM notes WHERE id > ? ORDER BY id LIMIT ?"
        rows = self.rows(sql, int(self.fact("glanced") or 0), _GLANCED_AT)
        self._reread_changed([row[1:] for row in rows])
        self.set_fact("glanced", str(rows[-1][0] if len(rows) == _GLANCED_AT else 0))

    def check(self, names: Iterable[str]) -> bool:
        """Read those of these notes again that have changed, and say whether any had."""
        sql = "SELECT name, stamp FROM notes WHERE name = ?"
        return self._reread_changed([row for name in names for row in self.rows(sql, os.fsencode(name))])

    def _reread_changed(self, rows: Sequence[tuple[Any, ...]]) -> bool:
        changed = [name for raw, stamp in rows if str(self.layout.stamp(name := os.fsdecode(raw))) != stamp]
        for name in changed:
            self.reread(name)
        return bool(changed)

    def reread(self, name: str) -> None:
        with self.writing():
            self._read(name, self.layout.stamp(name))

    def notes(self) -> list[StoredNote]:
        return [_restored(row[0]) for row in self.rows("SELECT note FROM notes WHERE note NOT NULL ORDER BY name")]

    def names(self) -> list[str]:
        """Those of the notes that cannot be read too."""
        return [os.fsdecode(row[0]) for row in self.rows("SELECT name FROM notes")]

    def size(self) -> int:
        return int(self.rows("SELECT count(*) FROM notes")[0][0])

    def problems(self) -> list[FileError]:
        """One for each note that cannot be read."""
        rows = self.rows("SELECT problem FROM notes WHERE problem IS NOT NULL ORDER BY name")
        return [FileError(*json.loads(row[0])) for row in rows]

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        """How many notes have each term. Terms that none has are left out."""
        found = (self.rows("SELECT term, doc FROM vocabulary WHERE term = ?", term) for term in terms)
        return dict(row for rows in found for row in rows)

    def matching(self, terms: Sequence[str], limit: int, *, full_text: bool) -> list[tuple[StoredNote, NoteTerms]]:
        """The notes that have any of the terms, best first by BM25."""
        if not terms:
            return []
        either = " OR ".join('"' + term.replace('"', '""') + '"' for term in terms)
        best = "SELECT rowid FROM terms WHERE terms MATCH ? ORDER BY bm25(terms, 4, 2, 0.5) LIMIT ?"
        return self._with_terms(f"id IN ({best})", either if full_text else f"{{phrases about}}: ({either})", limit)

    def named(self, names: Sequence[str]) -> list[tuple[StoredNote, NoteTerms]]:
        return [found for name in names for found in self._with_terms("name = ?", os.fsencode(name))]

    def everything(self) -> list[tuple[StoredNote, NoteTerms]]:
        return self._with_terms("1")

    def fact(self, name: str) -> str | None:
        return next((str(row[0]) for row in self.rows("SELECT value FROM facts WHERE name = ?", name)), None)

    def set_fact(self, name: str, value: str) -> None:
        self.rows("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, value)

    def rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        try:
            return self._connected().execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            if _is_damage(error):
                self._discard()
                raise CacheDamaged(f"the search cache {self._path} was damaged, and has been removed") from None
            raise StoreError(f"cannot use the search cache {self._path}: {error}") from None

    @contextmanager
    def writing(self) -> Iterator[None]:
        self.rows("BEGIN IMMEDIATE")
        try:
            yield
            self.rows("COMMIT")
        finally:
            if self._connection and self._connection.in_transaction:
                self._connection.rollback()

    def _with_terms(self, condition: str, *parameters: object) -> list[tuple[StoredNote, NoteTerms]]:
        sql = f"SELECT note, phrases, about, body FROM notes CROSS JOIN terms ON terms.rowid = id WHERE {condition}"
        return [(_restored(note), NoteTerms(*terms)) for note, *terms in self.rows(sql, *parameters)]

    def _read(self, name: str, stamp: Stamp | None) -> bool:
        """Returns False if the file must be read again next time, whatever its stamp."""
        key = os.fsencode(name)
        for (old,) in self.rows("DELETE FROM notes WHERE name = ? RETURNING id", key):
            self.rows("DELETE FROM terms WHERE rowid = ?", old)
        self.rows("DELETE FROM facts WHERE name IN ('scan', 'contents')")
        if stamp is None:
            return True
        settled = _is_settled(stamp)
        insert = "INSERT INTO notes (name, stamp, note, problem) VALUES (?, ?, ?, ?) RETURNING id"
        try:
            note, body = self._parsed(name)
        except FileError as error:
            settled &= not isinstance(error, FileUnavailable)
            problem = json.dumps([key.decode(errors="replace"), error.cause, error.line])
            self.rows(insert, key, str(stamp) if settled else "", None, problem)
        else:
            [(row,)] = self.rows(insert, key, str(stamp) if settled else "", _stored(note), None)
            terms = NoteTerms.of(note, body)
            self.rows("INSERT INTO terms (rowid, phrases, about, body) VALUES (?, ?, ?, ?)", row, *terms)
        return settled

    def _parsed(self, name: str) -> tuple[StoredNote, str]:
        if not name.isprintable() and any(char < " " or "\ud800" <= char <= "\udfff" for char in name):
            raise FileError(name, "its name has a control character or is not UTF-8; rename it")
        file = self.layout.cold.read(name)
        if not file.exists:
            raise FileError(name, "it is a link to a file that is not there")
        return read_with_body(file)

    def _connected(self) -> sqlite3.Connection:
        if self._connection is None:
            try:
                self._connection = _open(self._path)
            except (OSError, sqlite3.Error, CacheDamaged):
                self._discard()
                try:
                    self._connection = _open(self._path)
                except (OSError, sqlite3.Error, CacheDamaged):
                    self._path, self._connection = None, _open(None)
        return self._connection

    def _discard(self) -> None:
        self.close()
        for suffix in ("", "-journal") if self._path else ():
            with suppress(OSError):
                os.unlink(f"{self._path}{suffix}")


class CacheDamaged(StoreError):
    """Doing the same again rebuilds it."""


def _is_settled(stamp: Stamp) -> bool:
    """A second edit within one tick of the file system's clock would leave the same stamp."""
    return abs(time.time_ns() - stamp[0]) > _CLOCK_TICK_NS


def _is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _open(path: Path | None) -> sqlite3.Connection:
    if path:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
    connection = sqlite3.connect(path or ":memory:", timeout=60, isolation_level=None, check_same_thread=False)
    try:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version not in (0, VERSION):
            raise CacheDamaged(f"{path} is of version {version}")
        connection.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;")
        if version == 0:
            connection.executescript(_SCHEMA)
    except BaseException:
        connection.close()
        raise
    return connection


def _stored(note: StoredNote) -> str:
    texts = [note.type, note.tldr, note.semantic_context, note.triggers, note.scenarios, note.tags, note.flaws]
    return json.dumps([note.name, note.record.values(), *texts], ensure_ascii=False, default=str)


def _restored(stored: str) -> StoredNote:
    name, values, *texts = json.loads(stored)
    values |= {field: date.fromisoformat(values[field]) for field in DATES if values[field]}
    return StoredNote(name, Record(**values), *texts)
