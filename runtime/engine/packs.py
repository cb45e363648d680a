"""Finding the packs that a runtime was asked for."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import Any

import attrs

from turnchart.machines.core.pack import Pack
from turnchart.machines.errors import InvalidChart, InvalidSetting, unknown
from turnchart.runtime.engine.importing import import_named

SHIPPED = ("manners", "companion")
"""The packs that come in the box, which are also the default. Each is `PACK` in turnchart.runtime.NAME.pack."""
NONE = "none"

PackSource = Iterable[Pack | str] | Pack | str | None


def load_packs(given: PackSource) -> list[Pack]:
    """Return each pack once, after those that it needs. "NAME:-CHART" leaves a chart out."""
    if not isinstance(given, Iterable | Pack | None):
        raise InvalidSetting(f"packs: expected a list of packs or their names, got {given!r:.60}")
    listed = SHIPPED if given is None else [given] if isinstance(given, str | Pack) else given
    named = {pack.name: pack for each in listed for pack in _found(each)}
    ordered: dict[str, Pack] = {}

    def add(pack: Pack, waiting: tuple[str, ...]) -> None:
        for name in pack.needs:
            if name not in ordered and name not in waiting:
                for needed in [named[name]] if name in named else _found(name):
                    add(needed, (*waiting, name))
        ordered.setdefault(pack.name, pack)

    for pack in named.values():
        add(pack, (pack.name,))
    return list(ordered.values())


def _found(given: object) -> list[Pack]:
    if isinstance(given, Pack):
        return [given]
    if not isinstance(given, str):
        raise InvalidSetting(f"packs: expected a pack or its name, got {given!r:.60}")
    wanted = (each.strip().split(":-") for each in given.split(","))
    return [_named(name).without(*left_out) for name, *left_out in wanted if name not in ("", NONE)]


def _named(name: str) -> Pack:
    try:
        module = import_module(f"turnchart.runtime.{name}.pack") if name in SHIPPED else import_named(name, "the pack")
    except InvalidChart as error:
        if getattr(error.__cause__, "name", None) == name:
            raise InvalidSetting(unknown("pack", name, (*SHIPPED, NONE)) + " Or name a module or a .py file.") from None
        raise
    if not isinstance(pack := getattr(module, "PACK", None), Pack):
        raise InvalidSetting(f"the pack {name}: it needs a line such as PACK = Pack(name=..., charts=[...])")
    return pack


@cache
def joined(kinds: tuple[type, ...], *, frozen: bool) -> type[Any]:
    """Return one attrs class with the fields of each."""
    last = [
        kind
        for kind in dict.fromkeys(kinds)
        if not any(other is not kind and issubclass(other, kind) for other in kinds)
    ]
    if len(last) == 1:
        return last[0]
    return attrs.define(type(last[0].__name__, tuple(reversed(last)), {}), frozen=frozen, kw_only=True, slots=False)
