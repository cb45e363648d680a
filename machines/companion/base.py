"""What the five charts have in common: the companion's policy, and lines that vary."""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

from turnchart.machines.companion import memory_sections
from turnchart.machines.companion.policy import Policy
from turnchart.machines.core.outline import outline_of
from turnchart.machines.manners.chart import Chart

D = TypeVar("D")


class CompanionChart(Chart[D]):
    pack = "companion"
    policy_type = Policy
    # These charts name the guards and transitions of manners themselves, so that their pictures show each one.
    without_manners = ("all",)
    gives_way_to: ClassVar[Mapping[str, str]] = {}
    """From a variant to the usual line that replaces it once a designer has reworded only the usual one.

    A line for a painful moment is never listed, so that a cheerful rewording cannot take its place.
    """

    policy: Policy

    @classmethod
    def silenced_by(cls, name: str, locale: str, policy: Policy) -> str | None:
        """Return the reworded entry that is said in place of the entry `name`, or None if `name` is in force."""
        usual = cls.gives_way_to.get(name) or name.removesuffix("_2").removesuffix("_3")
        if usual == name or not policy.wording:
            return None
        catalogue = outline_of(cls).catalogue

        def is_reworded(entry: str) -> bool:
            built_in = (catalogue.own(each).get(entry) for each in catalogue.languages())
            return catalogue.find(entry, locale, policy) not in built_in

        replaced = is_reworded(usual) and not is_reworded(name)
        return cls.silenced_by(usual, locale, policy) or (usual if replaced else None)

    def fitting(self, intent: str, usual: str, special: str) -> str:
        """Return the `special` variant of an intent if it is worded and in force, and otherwise the `usual` one."""
        return special if self._is_in_force(f"{intent}.{special}") else usual

    def phrase(self, name: str, /, **fields: Any) -> str:
        """Word an entry. After the first time, the date picks between it and its alternatives `_2` and `_3`."""
        others = () if self.is_first_time() else filter(self._is_in_force, (f"{name}_2", f"{name}_3"))
        lines = [name, *others]
        return super().phrase(lines[self.today.toordinal() % len(lines)] if lines[1:] else name, **fields)

    def is_first_time(self) -> bool:
        """Whether the user is new to this chart's lines, and so gets each in its first wording."""
        return True

    def remember(self, section: str, text: str) -> None:
        """Add a line to MEMORY.md, under the section's heading in the subject's language."""
        super().remember(memory_sections.title(section, self.locale), text)

    def _is_in_force(self, name: str) -> bool:
        return bool(self.wording_entry(name)) and not self.silenced_by(name, self.locale, self.policy)
