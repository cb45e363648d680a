"""A standing wish that the host knows of, as from USER.md. Nothing is said, and it counts as no message."""

from turnchart.machines.core.events import host_event


@host_event("opt_out")
class OptOut:
    """The user's settings say that they do not want this."""


@host_event("opt_in")
class OptIn:
    """The user's settings no longer rule this out."""
