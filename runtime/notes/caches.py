"""Where each subject's search cache is kept, and how it is erased."""

import hashlib
import os
import shutil
import threading
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

import attrs

from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.store.archive.layout import Layout
from turnchart.store.archive.relevance.cache import Cache
from turnchart.store.archive.relevance.semantic import Meanings

_KEPT_OPEN = 32


@attrs.define
class OpenCache:
    cache: Cache
    meanings: Meanings | None = None
    lock: threading.RLock = attrs.Factory(threading.RLock)


_open: WeakKeyDictionary[BaseRuntime, dict[tuple[str, Path], OpenCache]] = WeakKeyDictionary()
_opening = threading.Lock()


def open_cache(runtime: BaseRuntime, subject: str, layout: Layout) -> OpenCache:
    with _opening:
        caches = _open.setdefault(runtime, {})
        found = caches.pop((subject, layout.cold.root), None)
        if found is None:
            folder = _folder(runtime, subject)
            path = folder / f"{_digest(layout.cold.root)}.db" if folder else None
            found = OpenCache(Cache(layout, path))
        caches[subject, layout.cold.root] = found
        if len(caches) > _KEPT_OPEN:
            del caches[next(iter(caches))]
        return found


def erase_cache(runtime: BaseRuntime, subject: str) -> None:
    """Remove the text, terms and embeddings of a subject's notes from the search cache. Their files stay."""
    with _opening:
        caches = _open.get(runtime, {})
        dropped = [caches.pop(address) for address in list(caches) if address[0] == subject]
    for each in dropped:
        with each.lock:
            each.meanings = None
            each.cache.close()
    if folder := _folder(runtime, subject):
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)


def _folder(runtime: BaseRuntime, subject: str) -> Path | None:
    location = runtime.store.location
    if location == ":memory:":
        return None
    if "://" not in location:
        return Path(f"{os.path.realpath(location)}.notes", _digest(subject))
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "turnchart" / _digest(location) / _digest(subject)


def _digest(name: str | Path) -> str:
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:24]
