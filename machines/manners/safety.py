"""Where a crisis is reported and cleared, in a runtime that has no other chart for both."""

from statemachine import State

from turnchart.machines.core.callbacks import action, guard
from turnchart.machines.core.outline import NoData
from turnchart.machines.core.states import stay
from turnchart.machines.manners.chart import Chart
from turnchart.machines.manners.signals import Crisis, CrisisCleared


class Safety(Chart[NoData]):
    """Holds every chart of a subject who may be in danger, until the host says that it is over."""

    machine = "safety"
    accepts = (Crisis, CrisisCleared)

    # The hold is in the profile, where every chart sees it, and it may date from a runtime with other charts.
    watching = State(initial=True)

    crisis = stay(watching, on="hold_subject")
    crisis_cleared = stay(watching, cond="is_held", on="release")

    @guard("a crisis holds the subject", rule="G2", otherwise="there is no crisis to clear")
    def is_held(self) -> bool:
        return self.profile.crisis

    @action(rule="G2")
    def release(self) -> None:
        """Let the protocols run again."""
        self.profile.crisis = False
