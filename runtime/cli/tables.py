"""A command's own table in turnchart.toml."""

from collections.abc import Mapping
from typing import Any

from turnchart.machines.errors import InvalidSetting, unknown
from turnchart.runtime.cli.options import CONFIG, Options


def settings_of(options: Options, table: str, kinds: Mapping[str, type], **flags: Any) -> dict[str, Any]:
    """The table's settings, with each flag that was given in place of its own."""
    found = options.config.get(table, {})
    for name, value in found.items():
        if name not in kinds:
            raise InvalidSetting(f"{CONFIG}: [{table}]: {unknown('setting', name, kinds)}")
        if type(value) is not kinds[name]:
            expected = {str: "text in quotes", int: "a whole number", bool: "true or false"}[kinds[name]]
            raise InvalidSetting(f"{CONFIG}: [{table}] {name}: expected {expected}, got {value!r}")
    return {**found, **{name: value for name, value in flags.items() if value is not None}}
