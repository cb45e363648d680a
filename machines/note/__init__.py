"""A note of the cold memory archive: hot, warm, cold, dormant (M1-M10)."""

from turnchart.machines.note.chart import Note
from turnchart.machines.note.data import NoteData
from turnchart.machines.note.events import (
    Adopt,
    Create,
    Decay,
    Doubt,
    Edited,
    Feedback,
    Offer,
    Offered,
    Saved,
    Seen,
    Verify,
)

__all__ = [
    "Adopt",
    "Create",
    "Decay",
    "Doubt",
    "Edited",
    "Feedback",
    "Note",
    "NoteData",
    "Offer",
    "Offered",
    "Saved",
    "Seen",
    "Verify",
]
