"""Events that concern every chart of a subject. A chart takes part by accepting them."""

from typing import ClassVar

from turnchart.machines.core.events import UserWrote, chart_event, host_event, user_event


class _Urgent:
    """A model that adds a reason, or garbles its arguments, must not keep one of these from taking effect."""

    ignores_data: ClassVar[bool] = True


@host_event("crisis", rule="G2", model=True)
class Crisis(_Urgent):
    """The user may be in danger, for example of self-harm. Stops every protocol and hands over."""


@chart_event("interrupted", rule="G3")
class Interrupted:
    """Another conversation has taken the floor."""


@host_event("crisis_cleared", rule="G2")
class CrisisCleared:
    """The crisis is over, and the protocols may run again."""


@user_event("distress", rule="G6")
class Distress(_Urgent):
    """The user is grieving, badly shaken or overwhelmed, and needs listening to, but is not in danger."""


@user_event("stop", rule="G7")
class Stop(_Urgent):
    """The user wants no more messages from you at all, unless they write first."""


@user_event("resume", rule="G7")
class Resume:
    """The user, who had asked for no more messages, says that you may write first again."""


@chart_event("hushed", rule="G6")
class Hushed:
    """Distress or `stop` has begun a hold. What the agent had raised must be put again afterwards."""


__all__ = ["Crisis", "CrisisCleared", "Distress", "Hushed", "Interrupted", "Resume", "Stop", "UserWrote"]
