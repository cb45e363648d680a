"""Nearness of meaning, from sentence embeddings. It needs the `semantic` extra."""

import hashlib
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from typing import Any

import attrs

from turnchart.machines.errors import InvalidSetting, needing
from turnchart.store.archive.reader import StoredNote
from turnchart.store.archive.relevance.cache import Cache, Progress

_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_BATCH = 256
_QUERY_PIECE = 300
_QUERY_PIECES = 32


def installed() -> bool:
    return find_spec("sentence_transformers") is not None


def model_name() -> str:
    return os.environ.get("TURNCHART_SEMANTIC_MODEL") or _MODEL


def usable() -> bool:
    """Say whether to use embeddings where nobody has chosen: they are not turned off, and the model loads."""
    return os.environ.get("TURNCHART_SEMANTIC", "").lower() not in ("0", "false", "off", "no") and _loads(model_name())


@cache
def _loads(name: str) -> bool:
    try:
        return installed() and load_model(name) is not None
    except InvalidSetting as error:
        logging.getLogger("turnchart").warning("notes are matched by their words alone: %s", error)
        return False


@cache
def load_model(name: str) -> Any:
    """Load a model, downloading it if need be. Raises `InvalidSetting`."""
    with needing("semantic"):
        from sentence_transformers import SentenceTransformer

    try:
        with suppress(OSError, ValueError):
            return SentenceTransformer(name, local_files_only=True)
        return SentenceTransformer(name)
    except Exception as error:
        raise InvalidSetting(f"cannot load the embedding model {name!r}: {str(error)[:200]}") from None


@attrs.frozen
class Embeddings:
    """The vectors of every note, as the cache was at one moment."""

    contents: str | None
    names: list[str]
    matrix: Any
    """Three rows for each note, one for each of its passages."""

    def nearness(self, text: str) -> dict[str, float]:
        """Return for each note how near the nearest part of `text` is to it, as a cosine."""
        if not (self.names and text.strip()):
            return {}
        # The model reads only the beginning of a long text.
        text = text.encode(errors="replace").decode()
        pieces = [text[start : start + _QUERY_PIECE] for start in range(0, len(text), _QUERY_PIECE)]
        cosines = (self.matrix @ _encode(pieces[-_QUERY_PIECES:]).T).reshape(len(self.names), 3, -1)
        blended = (cosines.max(axis=1) + cosines.mean(axis=1)) / 2
        return dict(zip(self.names, blended.max(axis=1).tolist(), strict=True))


def embed(cache: Cache, progress: Progress | None = None) -> Embeddings:
    """Return the archive's embeddings. Each is cached by its text, so feedback and renaming compute none."""
    load_model(model_name())
    with cache.lock:
        if not (cache.embeddings and cache.embeddings.contents == cache.fact("contents")):
            cache.embeddings = _embedded(cache, progress)
        return cache.embeddings  # type: ignore[no-any-return]


def _embedded(cache: Cache, progress: Progress | None) -> Embeddings:
    import numpy

    contents, notes = cache.fact("contents"), cache.notes()
    passages = [text for note in notes for text in _passages(note)]
    digests = [hashlib.sha256(f"{model_name()}\n{text}".encode()).digest()[:16] for text in passages]
    texts, vectors = dict(zip(digests, passages, strict=True)), dict(cache.rows("SELECT digest, vector FROM vectors"))
    missing = [digest for digest in texts if digest not in vectors]
    for done in range(0, len(missing), _BATCH):
        batch = missing[done : done + _BATCH]
        for digest, vector in zip(batch, _encode([texts[digest] for digest in batch]), strict=True):
            vectors[digest] = vector.tobytes()
            cache.rows("INSERT OR REPLACE INTO vectors VALUES (?, ?)", digest, vectors[digest])
        if progress:
            progress("Embedding notes", done + len(batch), len(missing))
    for digest in vectors.keys() - texts.keys():
        cache.rows("DELETE FROM vectors WHERE digest = ?", digest)
    matrix = numpy.array([numpy.frombuffer(vectors[digest], dtype="float32") for digest in digests])
    return Embeddings(contents, [note.name for note in notes], matrix)


def _encode(texts: Sequence[str]) -> Any:
    return load_model(model_name()).encode(texts, normalize_embeddings=True, show_progress_bar=False).astype("float32")


def _passages(note: StoredNote) -> tuple[str, str, str]:
    """Return what it says, when it applies, and both."""
    applies = ". ".join(filter(None, [*note.triggers, note.semantic_context, *note.scenarios])) or note.title
    return ". ".join([note.title, *note.tldr]), applies, f"{note.title}. {applies}"
