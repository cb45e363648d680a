"""Where the holds begin and end, in a runtime that has no other chart for them."""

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

    # The hold is in the profile, where every chart sees it, and it may date from a runtime with other charts.
    watching = State(initial=True)

    crisis = stay(watching, on="hold_subject")
    crisis_cleared = stay(watching, cond="is_held", on="release_subject")
    distress = stay(watching, on="comfort_subject")
    stop = stay(watching, on=["silence_subject", "time_silence"])
    resume = stay(watching, cond="is_stopped", on="end_silence")
    silence_over = stay(watching, on="end_silence")

    @guard("a crisis holds the subject", rule="G2", otherwise="there is no crisis to clear")
    def is_held(self) -> bool:
        return self.profile.crisis

    @guard("the user has asked for silence", rule="G7", otherwise="the user has not asked for silence")
    def is_stopped(self) -> bool:
        return self.profile.stopped

    @action(rule="G7", timers=[SilenceOver])
    def time_silence(self, stop: Stop) -> None:
        """Wait for the day that they named, if any."""
        stop.set_end(self)
