"""What the five charts have in common."""

from typing import TYPE_CHECKING, Any, TypeVar

import attrs

from turnchart.machines.companion.policy import Policy
from turnchart.machines.core.effects import Say
from turnchart.machines.manners.chart import Chart

D = TypeVar("D")


class CompanionChart(Chart[D]):
    pack = "companion"
    policy_type = Policy
    without_manners = ("all",)

    if TYPE_CHECKING:

        @property
        def policy(self) -> Policy: ...

    def say_varied(self, intent: str, variant: str, /, *, first: bool, options: bool = False, **details: Any) -> None:
        """`say`, in the words of `variant`, `variant_2` or `variant_3`. After the first time, the date picks."""
        self.say(intent, variant, options=options, **details)
        if not first:
            lines = [self.fitting(intent, variant, f"{variant}_{number}") for number in (2, 3)]
            choices = list(dict.fromkeys([variant, *lines]))
            said = self._step.effects.pop()
            assert isinstance(said, Say)
            text = self.phrase(f"{intent}.{choices[self.today.toordinal() % len(choices)]}", **details)
            self.emit(attrs.evolve(said, text=text))

    def fitting(self, intent: str, usual: str, special: str) -> str:
        """The `special` variant, unless a designer has reworded only the `usual` one: theirs is then the voice."""
        worded = self._step.instance.outline.catalogue.find(f"{intent}.{special}", self.locale, self.policy)
        in_step = self._is_reworded(f"{intent}.{special}") or not self._is_reworded(f"{intent}.{usual}")
        return special if worded and in_step else usual

    def _is_reworded(self, name: str) -> bool:
        if not self.policy.wording:
            return False
        catalogue = self._step.instance.outline.catalogue
        built_in = (catalogue.own(each).get(name) for each in catalogue.languages())
        return catalogue.find(name, self.locale, self.policy) not in built_in
