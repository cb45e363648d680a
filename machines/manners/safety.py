"""Where the holds begin and end, in a runtime that has no other chart for them."""

from pathlib import Path

from statemachine import State

from turnchart.machines.core.callbacks import action, guard
from turnchart.machines.core.outline import NoData
from turnchart.machines.core.states import stay
from turnchart.machines.manners.chart import Chart
from turnchart.machines.manners.signals import Crisis, CrisisCleared, Distress, Resume, SilenceOver, Stop


class Safety(Chart[NoData]):
    """Holds every chart of a subject who may be in danger, is in distress, or has asked for silence."""

    machine = "safety"
    accepts = (Crisis, CrisisCleared, Distress, Stop, Resume, SilenceOver)
    wording = Path(__file__).parent

    # The hold is in the profile, where every chart sees it, and it may date from a runtime with other charts.
    watching = State(initial=True)

    crisis = stay(watching, on="hold_subject")
    crisis_cleared = stay(watching, cond="is_held", on="release_subject")
    distress = stay(watching, on="comfort_subject")
    stop = stay(watching, on=["silence_subject", "confirm_stop"])
    resume = stay(watching, cond="is_stopped", on="end_silence")
    silence_over = stay(watching, on="end_silence")

    @guard("a crisis holds the subject", rule="G2", otherwise="there is no crisis to clear")
    def is_held(self) -> bool:
        return self.profile.crisis

    @guard("the user has asked for silence", rule="G7", otherwise="the user has not asked for silence")
    def is_stopped(self) -> bool:
        return self.profile.stopped

    @action("say:stopped", rule="G7", timers=[SilenceOver])
    def confirm_stop(self, stop: Stop) -> None:
        """Wait for the day that they named, if any, and say for how long the agent will be quiet."""
        day = stop.set_end(self)
        if not self.profile.crisis:
            self.say("stopped", "until" if day else "text", day=str(day))
