"""Events that concern every chart of a subject. A chart takes part by accepting them."""

from datetime import date, time, timedelta
from typing import Any, ClassVar

from turnchart.machines.core.events import about, chart_event, host_event, timer_event, user_event
from turnchart.machines.core.times import on_day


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


@user_event(
    "stop",
    rule="G7",
    examples={
        "en": ["don't message me until {until}", "no messages until {until}", "nothing until {until}"],
        "zh": ["{until}之前别给我发消息", "{until}之前不要给我发消息", "{until}之前别找我"],
        "es": ["no me escribas hasta {until}"],
    },
)
class Stop(_Urgent):
    """The user wants no more messages from you at all, unless they write first."""

    until: date | None = about("The day from which you may write again, if they named one.", default=None)

    def set_end(self, chart: Any) -> date | None:
        """Set the chart's timer for the day on which the silence ends, and return that day if there is one.

        A day in the past, or over ten years off, is a misreading, and the silence then has no end.
        """
        chart.cancel_timer(SilenceOver)
        if self.until is None or not 0 <= (self.until - chart.today).days <= 3653:
            return None
        day: date = max(self.until, chart.today + timedelta(days=1))
        chart.start_timer(SilenceOver, on_day(day, time.min, chart.zone))
        return day


@timer_event("silence_over", rule="G7")
class SilenceOver:
    """The day has come until which the user asked for silence."""


@user_event(
    "resume",
    rule="G7",
    examples={"en": ["resume", "you can message me again"], "zh": ["可以给我发消息了", "恢复消息"]},
)
class Resume:
    """The user, who had asked for no more messages, says that you may write first again."""


@chart_event("hushed", rule="G6")
class Hushed:
    """Distress or `stop` has begun a hold. What the agent had raised must be put again afterwards."""
