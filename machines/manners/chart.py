"""The class that charts are written on: the framework's, with guards and actions for the G rules."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from turnchart.machines.core.base_chart import BaseChart
from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.callbacks import Refusal, action, guard
from turnchart.machines.manners import defaults
from turnchart.machines.manners.policy import MannersPolicy
from turnchart.machines.manners.profile import IN_CRISIS, MannersProfile
from turnchart.machines.manners.signals import Crisis, Hushed, Interrupted

D = TypeVar("D")


class Chart(BaseChart[D]):
    """Subclass it as `Chart[YourData]`. Only a chart that names one of these guards or actions needs the pack."""

    pack: ClassVar[str | None] = "manners"
    policy_type: ClassVar[type[BasePolicy]] = MannersPolicy
    rules = Path(__file__).parent
    without_manners: ClassVar[Sequence[str]] = ()
    """Those of `defaults.MANNERS` that the chart does without, or "all"."""
    floor_limit: ClassVar[timedelta] = timedelta(hours=12)
    """How long a conversation with no timeout of its own waits for the user."""

    policy: MannersPolicy
    profile: MannersProfile

    @guard("no crisis", rule="G2", otherwise=IN_CRISIS.reason)
    def no_crisis(self) -> bool:
        return not self.profile.crisis

    @guard("no crisis, distress or stop", rule="G6")
    def nothing_holds(self) -> bool | Refusal:
        """For whatever the agent starts or brings up by itself. Unprompted, it also waits out `after_crisis`."""
        return self.profile.hold(self.now, proactive=self.world.proactive) or True

    @guard("not in quiet hours", rule="G1", otherwise="it is quiet hours ({quiet_from} to {quiet_until})")
    def daytime(self) -> bool:
        return not self.policy.is_quiet(self.now, self.zone)

    @guard("nothing else is under way", rule="G3", otherwise="another conversation is under way")
    def floor_is_free(self) -> bool:
        return all(other is self._step.instance for other in self.world.talking())

    @guard("no crisis, distress or stop", rule="G6")
    def _holds_allow_it(self) -> bool | Refusal:
        return (defaults.must_wait(self) and self.profile.hold(self.now, proactive=self.world.proactive)) or True

    @guard("nothing else is under way", rule="G3", otherwise="another conversation is under way")
    def _floor_allows_it(self) -> bool:
        return not (defaults.must_wait(self) and self.world.talking())

    @action("tell:interrupted", rule="G3")
    def take_floor(self) -> None:
        """End or park whatever else is under way, in silence."""
        self._tell_all(Interrupted())

    @action("handoff:crisis", "tell:crisis", rule="G2")
    def hold_subject(self) -> None:
        """Hold every chart of the subject, and hand over once."""
        if self._step.event is not _TOLD_CRISIS:
            self.profile.crisis, self.profile.held = True, self.world.moment
            self.mark("crisis")
            self.hand_off("crisis")
            self._tell_all(_TOLD_CRISIS)

    @action(rule="G2")
    def release_subject(self) -> None:
        """End the crisis. Nothing is said unprompted for {after_crisis}."""
        self.profile.crisis = False
        if self.policy.after_crisis:
            self.profile.recovering_until = self.now + self.policy.after_crisis

    @action("handoff:listen", "tell:hushed", "tell:interrupted", rule="G6")
    def comfort_subject(self) -> None:
        """Hand over to listening, and open nothing for {distress_hold}."""
        # Listening must not take the user away from whoever is handling a crisis.
        if not self.profile.crisis:
            self.hand_off("listen")
        if self.policy.distress_hold:
            self.profile.distress_until = self.now + self.policy.distress_hold
            self._hush()

    @action("tell:hushed", "tell:interrupted", rule="G7")
    def silence_subject(self) -> None:
        """Start nothing, in any chart."""
        self.profile.stopped = True
        self._hush()

    @action(rule="G7")
    def end_silence(self) -> None:
        """Let every chart speak again."""
        self.profile.stopped = False

    def missed(self, timer: Any, refusal: Refusal, due: datetime) -> None:
        """Try a one-off timer again at the next allowed time. Override this to decide otherwise."""
        defaults.retry(self, timer, refusal)

    @classmethod
    def _extend(cls, outline: Any) -> None:
        defaults.add_to(outline)

    def _tell_all(self, event: Any) -> None:
        super()._tell_all(event)
        defaults.ask_to_give_way(self, event)

    def _hush(self) -> None:
        self.profile.held = self.world.moment
        self._tell_all(Hushed())
        self._tell_all(Interrupted())


_TOLD_CRISIS = Crisis()
