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

    if TYPE_CHECKING:

        @property
        def policy(self) -> Policy: ...

    def say_varied(self, intent: str, variant: str, /, *, options: bool = False, **details: Any) -> None:
        """`say`, in the words of `variant`, `variant_2` or `variant_3`. The date picks, so a replay picks the same."""
        self.say(intent, variant, options=options, **details)
        name, catalogue = f"{intent}.{variant}", self._step.instance.outline.catalogue
        # A designer who has reworded a line must not find ours in between.
        names = [
            each
            for each in (name, f"{name}_2", f"{name}_3")
            if catalogue.find(each, self.locale, self.policy) and self._is_reworded(each) == self._is_reworded(name)
        ]
        said = self._step.effects.pop()
        assert isinstance(said, Say)
        self.emit(attrs.evolve(said, text=self.phrase(names[self.today.toordinal() % len(names)], **details)))

    def _is_reworded(self, name: str) -> bool:
        language = self.locale.partition("-")[0]
        tables = (entries for locale, entries in self.policy.wording.items() if locale.partition("-")[0] == language)
        return any(f"{self.machine}.{name}" in entries for entries in tables)
