"""Where each subject's search cache is kept, and how it is erased."""

import hashlib
import os
import shutil
import threading
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.store.archive.layout import Layout
from turnchart.store.archive.relevance.cache import Cache

_KEPT_OPEN = 32
_open: WeakKeyDictionary[BaseRuntime, dict[tuple[str, Path], Cache]] = WeakKeyDictionary()
_opening = threading.Lock()


def open_cache(runtime: BaseRuntime, subject: str, layout: Layout) -> Cache:
    """Return the cache of a subject's archive. Those that were used last stay open."""
    folder, root = _folder(runtime, subject), layout.cold.root
    with _opening:
        caches = _open.setdefault(runtime, {})
        found = caches.pop((subject, root), None) or Cache(layout, folder / f"{digest(root)}.db" if folder else None)
        caches[subject, root] = found
        if len(caches) > _KEPT_OPEN:
            del caches[next(iter(caches))]
        return found


def erase_cache(runtime: BaseRuntime, subject: str) -> None:
    """Remove the text, terms and embeddings of a subject's notes from the search cache. Their files stay."""
    for (owner, _), cache in _open.get(runtime, {}).copy().items():
        if owner == subject:
            cache.close()
    if folder := _folder(runtime, subject):
        with suppress(FileNotFoundError):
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
