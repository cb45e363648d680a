"""Where each subject's search cache is kept, and how it is erased."""

import hashlib
import os
import shutil
from functools import lru_cache
from pathlib import Path
from weakref import ref

from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.store.archive.layout import Layout
from turnchart.store.archive.relevance.cache import Cache


def open_cache(runtime: BaseRuntime, subject: str, layout: Layout) -> Cache:
    """Return the cache of a subject's archive. Those that were used last stay open."""
    return _opened(ref(runtime), subject, layout, _folder(runtime, subject))


@lru_cache(maxsize=32)
def _opened(_runtime: object, _subject: str, layout: Layout, folder: Path | None) -> Cache:
    return Cache(layout, folder and folder / f"{digest(layout.cold.root)}.db")


def erase_cache(runtime: BaseRuntime, subject: str) -> None:
    """Remove the text, terms and embeddings of a subject's notes from the search cache. Their files stay."""
    _opened.cache_clear()
    if (folder := _folder(runtime, subject)) and folder.exists():
        shutil.rmtree(folder)


def digest(text: str | Path) -> str:
    """Return a short, fixed name for any text."""
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]


def _folder(runtime: BaseRuntime, subject: str) -> Path | None:
    location = runtime.store.location
    if "://" not in location:
        return None if location == ":memory:" else Path(f"{os.path.realpath(location)}.notes", digest(subject))
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "turnchart" / digest(location) / digest(subject)
