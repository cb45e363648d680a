"""What the note chart asks of the workspace."""

from turnchart.machines.core.effects import Effect, effect


@effect("archive_round", queue="upkeep")
class ArchiveRound(Effect):
    """Bring the archive's files up to date, and run the schedules whose time has come."""
