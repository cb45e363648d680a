"""The cold memory archive, on the note chart. See docs/notes.md."""

from turnchart.machines.note.secrets import SecretRefused
from turnchart.runtime.notes.authoring import ARCHIVE_GUIDANCE, BelongsElsewhere
from turnchart.runtime.notes.caches import erase_cache
from turnchart.runtime.notes.lookup import AmbiguousNote, NoSuchNote
from turnchart.runtime.notes.notes import Notes
from turnchart.runtime.notes.tracking import following_file
from turnchart.runtime.notes.turn import FEEDBACK_TOOL, Recall, note_feedback, recall_for_turn
from turnchart.runtime.notes.worker import run_schedules

__all__ = [
    "ARCHIVE_GUIDANCE",
    "FEEDBACK_TOOL",
    "AmbiguousNote",
    "BelongsElsewhere",
    "NoSuchNote",
    "Notes",
    "Recall",
    "SecretRefused",
    "erase_cache",
    "following_file",
    "note_feedback",
    "recall_for_turn",
    "run_schedules",
]
