"""The store on one SQLite file."""

from turnchart.store.sqlite.store import SqliteStore

__all__ = ["SqliteStore"]
