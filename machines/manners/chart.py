"""The class that charts are written on: the framework's, with guards and actions for the G rules."""

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, TypeVar

from turnchart.machines.core.base_chart import BaseChart
from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.callbacks import action, guard
from turnchart.machines.manners.policy import MannersPolicy
from turnchart.machines.manners.profile import MannersProfile
from turnchart.machines.manners.signals import Crisis, Interrupted

D = TypeVar("D")


class Chart(BaseChart[D]):
    """Subclass it as `Chart[YourData]`. Only a chart that names one of these guards or actions needs the pack."""

    pack: ClassVar[str | None] = "manners"
    policy_type: ClassVar[type[BasePolicy]] = MannersPolicy
    rules = Path(__file__).parent

    if TYPE_CHECKING:

        @property
        def policy(self) -> MannersPolicy: ...

        @property
        def profile(self) -> MannersProfile: ...

    @guard("no crisis", rule="G2", otherwise="a crisis holds everything until the host clears it")
    def no_crisis(self) -> bool:
        return not self.profile.crisis

    @guard("not in quiet hours", rule="G1", otherwise="it is quiet hours ({quiet_from} to {quiet_until})")
    def daytime(self) -> bool:
        return not self.policy.is_quiet(self.now, self.zone)

    @guard("nothing else is under way", rule="G3", otherwise="another conversation is under way")
    def floor_is_free(self) -> bool:
        return all(other is self._step.instance for other in self.world.talking())

    @action("tell:interrupted", rule="G3")
    def take_floor(self) -> None:
        """End or park whatever else is under way, in silence."""
        self._tell_all(Interrupted())

    @action("handoff:crisis", "tell:crisis", rule="G2")
    def hold_subject(self) -> None:
        """Hold every chart of the subject, and hand over once."""
        if self._step.event is not _TOLD_CRISIS:
            self.profile.crisis = True
            self.mark("crisis")
            self.hand_off("crisis")
            self._tell_all(_TOLD_CRISIS)


_TOLD_CRISIS = Crisis()
