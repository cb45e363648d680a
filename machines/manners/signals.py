"""Events that concern every chart of a subject. A chart takes part by accepting them."""

from turnchart.machines.core.events import UserWrote, chart_event, host_event


@host_event("crisis", rule="G2", model=True)
class Crisis:
    """The user may be in danger, for example of self-harm. Stops every protocol and hands over."""


@chart_event("interrupted", rule="G3")
class Interrupted:
    """Another conversation has taken the floor."""


@host_event("crisis_cleared", rule="G2")
class CrisisCleared:
    """The crisis is over, and the protocols may run again."""


__all__ = ["Crisis", "CrisisCleared", "Interrupted", "UserWrote"]
