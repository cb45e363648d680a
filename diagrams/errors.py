"""The error of this package."""

from turnchart.machines.errors import TurnchartError


class DiagramError(TurnchartError):
    """A bad view, label or description file, or a picture that cannot be laid out here."""
