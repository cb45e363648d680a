"""Nearness of meaning, from sentence embeddings. It needs the `semantic` extra."""

import hashlib
import os
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

from turnchart.machines.errors import InvalidSetting
from turnchart.store.archive.reader import StoredNote
from turnchart.store.archive.relevance.cache import Cache, Progress

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_BATCH = 256
_QUERY_PIECE = 300
_QUERY_PIECES = 32


def installed() -> bool:
    return find_spec("sentence_transformers") is not None


def model_name() -> str:
    return os.environ.get("TURNCHART_SEMANTIC_MODEL") or MODEL


@cache
def load_model(name: str) -> Any:
    if not installed():
        raise InvalidSetting("recall by meaning needs an extra: pip install 'turnchart[semantic]'")
    from sentence_transformers import SentenceTransformer

    try:
        try:
            return SentenceTransformer(name, local_files_only=True)
        except (OSError, ValueError):
            return SentenceTransformer(name)
    except Exception as error:
        raise InvalidSetting(f"cannot load the embedding model {name!r}: {str(error)[:200]}") from None


class Meanings:
    """The archive's embeddings. Each is cached by its text, so feedback and renaming compute none."""

    def __init__(self, cache: Cache, name: str) -> None:
        self._cache = cache
        self._name = name
        self._model = load_model(name)
        self._contents: str | None = None
        self._names: list[str] = []
        self._matrix: Any = None

    def refresh(self, progress: Progress | None = None) -> None:
        import numpy

        if self._contents and self._contents == self._cache.fact("contents"):
            return
        self._contents = self._cache.fact("contents") or os.urandom(8).hex()
        self._cache.set_fact("contents", self._contents)
        contents, self._contents = self._contents, None
        notes = self._cache.notes()
        digests = [[self._digest(text) for text in passages(note)] for note in notes]
        texts = {self._digest(text): text for note in notes for text in passages(note)}
        vectors = dict(self._cache.rows("SELECT digest, vector FROM vectors"))
        missing = [digest for digest in texts if digest not in vectors]
        for done in range(0, len(missing), _BATCH):
            batch = missing[done : done + _BATCH]
            made = self._encode([texts[digest] for digest in batch])
            with self._cache.writing():
                for digest, vector in zip(batch, made, strict=True):
                    vectors[digest] = vector.tobytes()
                    self._cache.rows("INSERT OR REPLACE INTO vectors VALUES (?, ?)", digest, vectors[digest])
            if progress:
                progress("Embedding notes", done + len(batch), len(missing))
        with self._cache.writing():
            for digest in vectors.keys() - texts.keys():
                self._cache.rows("DELETE FROM vectors WHERE digest = ?", digest)
        flat = numpy.frombuffer(b"".join(vectors[d] for each in digests for d in each), dtype="float32")
        self._matrix = flat.reshape(len(notes), len(digests[0]), -1) if notes else None
        self._names, self._contents = [note.name for note in notes], contents

    def nearness(self, text: str) -> dict[str, float]:
        """For each note, how near the nearest part of `text` is to it, as a cosine."""
        if self._matrix is None or not text.strip():
            return {}
        # The model reads only the beginning of a long text.
        text = text.encode(errors="replace").decode()
        pieces = [text[start : start + _QUERY_PIECE] for start in range(0, len(text), _QUERY_PIECE)]
        flat = self._matrix.reshape(-1, self._matrix.shape[2]) @ self._encode(pieces[-_QUERY_PIECES:]).T
        cosines = flat.reshape(*self._matrix.shape[:2], -1)
        blended = (cosines.max(axis=1) + cosines.mean(axis=1)) / 2
        return dict(zip(self._names, blended.max(axis=1).tolist(), strict=True))

    def _encode(self, texts: Sequence[str]) -> Any:
        return self._model.encode(texts, normalize_embeddings=True, show_progress_bar=False).astype("float32")

    def _digest(self, text: str) -> bytes:
        return hashlib.sha256(f"{self._name}\n{text}".encode()).digest()[:16]


def passages(note: StoredNote) -> tuple[str, str, str]:
    """What it says, when it applies, and both."""
    says = ". ".join([note.title, *note.tldr])
    applies = ". ".join(filter(None, [*note.triggers, note.semantic_context, *note.scenarios])) or note.title
    return says, applies, f"{note.title}. {applies}"
