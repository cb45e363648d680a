"""What a negotiation asks of the workspace's files, or of the host where there is no workspace."""

from datetime import datetime
from typing import Literal

import attrs

from turnchart.machines.core.effects import Effect, effect

Status = Literal["applied", "declined", "closed", "collected"]


@effect("update_plan", queue="file")
class UpdatePlan(Effect):
    """Answer it with `plan_updated` or `plan_failed`."""

    changes: dict[str, str | None]
    """None removes a field that the change had added."""
    intervention_at: datetime
    revert: bool = False
    expected: dict[str, str] = attrs.field(factory=dict)
    """For a revert: the values that were written. A field that now holds another must be left alone (N9)."""
    added: list[str] = attrs.field(factory=list)
    """The fields to add if the plan lacks them. Any other that is missing fails the change."""


@effect("history", queue="file")
class History(Effect):
    status: Status
    intervention_at: datetime
    summary: str
    user_response: str
    at: datetime


@effect("progress", queue="file")
class Progress(Effect):
    routine = True

    status: str
    intervention_at: datetime
    file: str
    obtained: list[str]
    missing: list[str]
    done: str
    next: str
    deferred: list[str]
    updated_at: datetime
    watch: str | None = None
    """The last five are set under observation."""
    watching_since: datetime | None = None
    seen: list[str] = attrs.field(factory=list)
    clear_rounds: int | None = None
    rounds_needed: int | None = None


@effect("delete_file", queue="file")
class DeleteFile(Effect):
    intervention_at: datetime
    file: str
