"""Data that could not be read back is refused before it is stored, though only what has changed is tried."""

from datetime import UTC, datetime, time
from typing import Literal

import attrs
import pytest

from turnchart.machines import Chart, State, host_event, stay
from turnchart.machines.core.instance import Instance, restore
from turnchart.machines.core.outline import outline_of


@host_event("poke")
class Poke:
    pass


@attrs.define
class Item:
    size: int = 0


@attrs.define
class Loose:
    count: int = 0
    side: Literal["left", "right"] | None = None
    at: datetime | None = None
    items: list[Item] = attrs.Factory(list)
    by_number: dict[int, str] = attrs.Factory(dict)


@attrs.define(on_setattr=attrs.setters.NO_OP)
class Checked(Loose):
    most: int = attrs.field(default=5)

    @most.validator
    def _(self, _field, most):
        if self.count > most:
            raise ValueError("count is over most")


def stored(kind, **changes):
    class Keeper(Chart[kind]):
        machine = "keeper"
        accepts = (Poke,)
        idle = State(initial=True)
        poke = stay(idle)

    outline = outline_of(Keeper)
    instance = restore(outline, "mei", "", Instance(outline, "", outline.initial, kind(items=[Item(1)])).dump())
    for name, value in changes.items():
        setattr(instance.data, name, value)
    body = instance.dump()
    return lambda: restore(outline, "mei", "", body).data


@pytest.mark.parametrize("kind", [Loose, Checked])
def test_sound_changes_read_back(kind):
    changes = {"count": 2, "side": "left", "at": datetime(2026, 3, 2, tzinfo=UTC), "items": [Item(1), Item(2)]}
    assert stored(kind, **changes, by_number={1: "one"})() == kind(**changes, by_number={1: "one"})


@pytest.mark.parametrize("kind", [Loose, Checked])
@pytest.mark.parametrize(
    ("name", "value", "place"),
    [
        ("count", "many", "count"),
        ("count", None, "count"),
        ("side", "up", "side"),
        ("at", time(9), "at"),
        ("items", [Item(1), Item("big")], "items.1.size"),
        ("items", [Item("big")], "items.0.size"),
        ("by_number", {"one": "one"}, "by_number.one"),
    ],
)
def test_an_unsound_change_is_refused_with_its_place(kind, name, value, place):
    with pytest.raises(ValueError, match=f"field '{place}'"):
        stored(kind, **{name: value})


def test_a_validator_sees_the_fields_that_have_not_changed():
    with pytest.raises(ValueError, match="count is over most"):
        stored(Checked, count=6)
