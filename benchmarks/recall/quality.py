"""How often recall offers the right note, and how often it offers one when none fits.

    python benchmarks/recall/quality.py [--queries tune|translated]

Never tune on `test`, the default. The rows with embeddings need the `semantic` extra.
"""

import argparse
import math
import tempfile
from pathlib import Path

from labelled import NOW, queries, table, write_notes

from turnchart.runtime import Runtime
from turnchart.runtime.notes import Notes
from turnchart.store.archive.relevance import semantic
from turnchart.store.archive.relevance.terms import term_set


def keyword_matcher(rows, least):
    """The note that shares most words or character pairs with the query, filler words aside."""
    fields = ("title", "summary", "context", "triggers", "tags")
    words = {row["slug"]: term_set(" ".join(row[field] for field in fields)) for row in rows}

    def first(query):
        wanted = {term for term in term_set(query) if len(term) > 1}
        best = max(words, key=lambda slug: len(words[slug] & wanted))
        return best if len(words[best] & wanted) >= least else ""

    return first


def recaller(notes):
    return lambda query: next((match.note.slug for match in notes.resurface(query)), "")


def share(hits, total):
    """With its 95% Wilson interval."""
    if not total:
        return "-"
    p, z = hits / total, 1.96
    spread = z * math.sqrt(p * (1 - p) / total + z**2 / (4 * total**2))
    low, high = ((p + z**2 / (2 * total) + sign * spread) / (1 + z**2 / total) for sign in (-1, 1))
    return f"{hits}/{total}, {p:.0%} ({abs(low):.0%} to {high:.0%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", choices=("test", "tune", "translated"), default="test")
    labelled, rows = queries(parser.parse_args().queries), table("notes.tsv")
    with tempfile.TemporaryDirectory() as folder, Runtime.open(":memory:", timezone="UTC") as runtime:
        cold = Path(folder, "memory", "cold")
        write_notes(cold, rows)
        methods = {
            "any shared keyword": keyword_matcher(rows, 1),
            "two shared keywords": keyword_matcher(rows, 2),
            "turnchart": recaller(Notes(runtime, memory_root=cold, semantic=False, at=NOW)),
        }
        if semantic.installed():
            methods["turnchart with embeddings"] = recaller(Notes(runtime, memory_root=cold, semantic=True, at=NOW))
        print("| method | right note first | a wrong note | an offer when none fits |\n|---|---|---|---|")
        for name, first in methods.items():
            answers = [(first(query), slug) for query, slug in labelled]
            fitting = [(got, slug) for got, slug in answers if slug]
            right = share(sum(got == slug for got, slug in fitting), len(fitting))
            wrong = sum(got not in ("", slug) for got, slug in fitting)
            false = share(sum(bool(got) for got, slug in answers if not slug), len(answers) - len(fitting))
            print(f"| {name} | {right} | {wrong}/{len(fitting)} | {false} |")


if __name__ == "__main__":
    main()
