"""Recall and feedback in a large archive, without embeddings.

    python benchmarks/recall/speed.py [--notes 10000]

The labelled notes are joined by made-up ones, whose words follow Zipf's law and include the labelled notes' own.
"""

import argparse
import itertools
import random
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from labelled import NOW, TODAY, queries, table, write_notes

from turnchart.runtime import Runtime
from turnchart.runtime.notes import Notes
from turnchart.store.archive.layout import Layout, is_note
from turnchart.store.archive.reader import read_body, read_note
from turnchart.store.archive.relevance.cache import Cache
from turnchart.store.archive.relevance.finder import Finder
from turnchart.store.archive.relevance.scoring import NoteTerms, SearchText


def made_up(rows, count):
    rng, text = random.Random(7), " ".join(value for row in rows for value in row.values())
    english, chinese = sorted(set(re.findall("[a-z]{3,}", text))), sorted(set(re.findall("[一-龥]{2}", text)))
    characters = sorted(set("".join(chinese)))
    english += ["".join(rng.choices("abcdefghiklmnoprstu", k=7)) for _ in range(10_000)]
    chinese += ["".join(rng.choices(characters, k=2)) for _ in range(10_000)]
    rng.shuffle(english)
    rng.shuffle(chinese)
    weights = list(itertools.accumulate(1 / (rank + 20) for rank in range(10_000)))

    def words(number, length):
        vocabulary, gap = (english, " ") if number % 2 else (chinese, "")
        return gap.join(rng.choices(vocabulary[:10_000], cum_weights=weights, k=length))

    for n in range(count):
        texts = {"title": words(n, 6), "summary": words(n, 16), "context": words(n, 10), "tags": words(n, 1)}
        yield rng.choice(rows) | texts | {"slug": f"made-up-{n}", "triggers": f"{words(n, 2)};{words(n, 3)}"}


def median_ms(work, inputs):
    times = []
    for each in inputs:
        start = time.perf_counter()
        work(each)
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)


def score_files(layout, text):
    """Recall with no cache at all."""
    notes = [(read_note(file), read_body(file)) for file in map(layout.cold.read, layout.scan()[0])]
    query = SearchText(text, lambda terms: dict.fromkeys(terms, 1), len(notes))
    return max(query.evidence(note, NoteTerms.of(note, body)).strength for note, body in notes)


def compare(notes, finder, texts):
    """Each query runs both ways in turn, so that a busy machine slows both alike."""
    finder.cache.refresh()
    times, same = [], 0
    for text in texts:
        start = time.perf_counter()
        found = notes.resurface(text)
        middle = time.perf_counter()
        with mock.patch.multiple(sys.modules[Finder.__module__], _CANDIDATES=10**9, _LOOKUP_TERMS=10**9):
            same += finder.worth_offering(text) == found.notes
        end = time.perf_counter()
        finder.cache.refresh()
        times.append((middle - start, end - middle, time.perf_counter() - end))
    warm, every, check = (statistics.median(column) * 1000 for column in zip(*times, strict=True))
    print(f"warm resurface: {warm:.0f} ms, of which {check:.0f} ms look for edits by hand")
    print(f"scoring every note that shares a term, from the cache: {every:.0f} ms, {every / warm:.1f} times as long")
    plain = median_ms(lambda text: score_files(finder.cache.layout, text), texts[:1])
    print(f"scoring every note from its file: {plain:.0f} ms, {plain / warm:.0f} times as long")
    print(f"queries for which both offer the same: {same} of {len(texts)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=10_000)
    rows, texts = table("notes.tsv"), [query for query, _ in queries("test")]
    rows += list(made_up(rows, parser.parse_args().notes - len(rows)))
    with tempfile.TemporaryDirectory() as folder, Runtime.open(Path(folder, "a.db"), timezone="UTC") as runtime:
        cold = Path(folder, "memory", "cold")
        write_notes(cold, rows)
        notes = Notes(runtime, memory_root=cold, semantic=False, at=NOW)
        print(f"{len(rows)} notes")
        print(f"first search, which reads and indexes them all: {median_ms(notes.search, ['visa']):.0f} ms")
        print(f"first rebuild, which adopts them all: {median_ms(lambda _: notes.rebuild(), [0]):.0f} ms")
        compare(notes, Finder(Cache(Layout.at(cold)), TODAY, runtime.policy), texts)

        opened = set()
        sys.addaudithook(lambda event, details: opened.add(str(details[0])) if event == "open" else None)
        feedback = median_ms(lambda row: notes.feedback(row["slug"], True), rows[:9])
        each = sum(is_note(Path(path).name) for path in opened) / 9
        print(f"feedback: {feedback:.0f} ms; note files opened by each: {each:g}")


if __name__ == "__main__":
    main()
