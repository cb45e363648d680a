"""The settings that every runtime has. A pack adds its own in a subclass."""

import re
from collections.abc import Mapping
from datetime import timedelta
from functools import cached_property
from typing import Any, Self, TypeAlias, TypeVar

import attrs

from turnchart.machines.core.codec import read_object, to_full
from turnchart.machines.core.setting_kinds import as_typed, duration, flatten, language_tag, setting, table
from turnchart.machines.errors import InvalidSetting, unknown

T = TypeVar("T")

UNDETERMINED = "und"
"""BCP 47's tag for a language that nobody has named."""
_PLACEHOLDER = re.compile(r"\{(\{[^{}]*\})\}|\{(\w+)(?::([^{}\s]*))?\}")


def _custom(value: Any) -> dict[str, Any]:
    for name, item in table(value).items():
        if not isinstance(item, str | int | float):
            raise ValueError(f"expected text, a number, true or false for {name!r}")
    return dict(value)


def _wording(value: Any) -> dict[str, dict[str, Any]]:
    return {language_tag(locale): flatten(table(entries)) for locale, entries in table(value).items()}


def _tables(value: Any) -> dict[str, dict[str, Any]]:
    return {machine: table(fields) for machine, fields in table(value).items()}


@attrs.frozen(kw_only=True, slots=False)
class BasePolicy:
    locale: str = setting(language_tag, UNDETERMINED)
    keep_text: timedelta = setting(duration, "30d")
    """How long the text of a message is stored. With 0, only while its turn needs it."""
    wording: dict[str, dict[str, Any]] = setting(_wording, {})
    """Overrides of the charts' catalogues: locale, then "machine.entry"."""
    custom: dict[str, Any] = setting(_custom, {})
    """Untyped numbers for your own charts."""
    settings: dict[str, dict[str, Any]] = setting(_tables, {})
    """For each chart with a `settings_type`, its values."""

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> Self:
        known = attrs.fields_dict(cls)
        for name in settings:
            if name not in known:
                raise InvalidSetting(unknown("policy setting", name, known))
        return cls(**settings)

    def check(self) -> None:
        """Raise `InvalidSetting` if settings defeat each other. A logged policy is not asked; it must replay."""

    def to_dict(self) -> dict[str, Any]:
        """Return every setting, as a TOML or JSON file would give it."""
        values = attrs.asdict(self, recurse=False)
        return {name: as_typed(value) for name, value in values.items() if value or name != "settings"}

    def overrides(self) -> dict[str, Any]:
        """Return the settings that differ from the defaults."""
        defaults = type(self)().to_dict()
        return {name: value for name, value in self.to_dict().items() if value != defaults.get(name)}

    def changed(self, settings: Mapping[str, Any]) -> Self:
        """Return a copy with some settings replaced. A chart's own that are not named stay as they are."""
        given = type(self).from_dict({"settings": settings.get("settings", {})}).settings
        merged = {name: self.settings.get(name, {}) | given.get(name, {}) for name in self.settings | given}
        return self.from_dict({**self.to_dict(), **settings, "settings": merged})

    def settings_of(self, machine: str, kind: type[T]) -> T:
        """Return a chart's own settings, typed. Raises `InvalidSetting`."""
        if (machine, kind) not in self.memo:
            given = self.settings.get(machine, {})
            self.memo[machine, kind] = read_object(kind, given, label=f"settings.{machine}", error=InvalidSetting)
        return self.memo[machine, kind]  # type: ignore[no-any-return]

    def with_defaults(self, kinds: Mapping[str, type]) -> Self:
        """Return a copy that spells out these charts' settings, so that a log does not depend on their defaults."""
        full = {machine: to_full(self.settings_of(machine, kind)) for machine, kind in kinds.items()}
        return attrs.evolve(self, settings=self.settings | full) if full else self

    def fill(self, text: str, machine: str = "") -> str:
        """Put the numbers into a description such as "{pause} have passed". Other braces are part of the words."""

        def value(match: re.Match[str]) -> str:
            name, own = match[2], self.settings.get(machine, {})
            try:
                return match[1] or format(own[name] if name in own else self._quotable.get(name, name), match[3] or "")
            except (TypeError, ValueError):
                return match[0]

        return _PLACEHOLDER.sub(value, text) if "{" in text else text

    @cached_property
    def _quotable(self) -> dict[str, Any]:
        charts = {name: value for fields in self.settings.values() for name, value in fields.items()}
        return charts | self.custom | self.to_dict()

    @cached_property
    def memo(self) -> dict[object, Any]:
        """What has been worked out from this policy, for as long as it lives."""
        return {}


PacksPolicy: TypeAlias = Any
"""A `BasePolicy` with the fields of whichever packs were loaded, which a type checker cannot know."""
