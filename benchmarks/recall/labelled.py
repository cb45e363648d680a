"""The model-labelled set: its notes as files, and its queries."""

import csv
from datetime import UTC, datetime, timedelta
from pathlib import Path

from turnchart.machines.note.data import Record
from turnchart.store.archive.writer import new_note

HERE = Path(__file__).parent
NOW = datetime(2026, 3, 2, 12, tzinfo=UTC)
TODAY = NOW.date()


def table(name):
    with open(HERE / name, encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))


def queries(half):
    """Pairs of a query and its note's slug, which is empty where no note should be offered."""
    return [(row["query"], row["note"]) for row in table(f"queries-{half}.tsv")]


def note_text(row, number):
    """Review dates and counts vary, so that priority is not relevance alone."""
    record = Record(row["title"], row["importance"], state=row["state"], last_verified=TODAY, last_seen=TODAY)
    record.next_review = TODAY + timedelta(days=number * 7 % 60 - 30)
    record.review_count = record.review_success = number % 4
    texts = {
        "tldr": [row["summary"]],
        "type": ["experience"],
        "semantic_context": [row["context"]],
        "triggers": row["triggers"].split(";"),
        "tags": row["tags"].split(";"),
    }
    return new_note(record, texts)


def write_notes(folder, rows):
    folder.mkdir(parents=True, exist_ok=True)
    for number, row in enumerate(rows):
        (folder / f"{row['slug']}.md").write_text(note_text(row, number), "utf-8")
