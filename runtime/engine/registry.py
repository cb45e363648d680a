"""The charts that a runtime runs, and the checking of what is sent to them."""

from collections.abc import Iterable, Iterator
from datetime import tzinfo
from typing import Any

import attrs

from turnchart.machines.companion.builtin import CHARTS
from turnchart.machines.companion.policy import Policy
from turnchart.machines.core.base_chart import BaseChart
from turnchart.machines.core.codec import check_name, read_event
from turnchart.machines.core.events import info_of
from turnchart.machines.core.outline import Outline, outline_of
from turnchart.machines.errors import InvalidChart, InvalidEvent, InvalidSetting, unknown
from turnchart.machines.manners.signals import UserWrote


class Registry:
    """The built-in charts and a user's own. One with a built-in's name takes its place."""

    def __init__(self, machines: Iterable[type[BaseChart[Any]]] = ()) -> None:
        own: dict[str, Outline] = {}
        for outline in map(outline_of, machines):
            if own.setdefault(outline.name, outline) is not outline:
                raise InvalidChart(f"two charts are named {outline.name!r}")
        self._outlines = {outline.name: outline for outline in map(outline_of, CHARTS)} | own
        self.conversations = [(each.name, tuple(each.chart.conversation)) for each in self if each.chart.conversation]
        """Each chart that can hold the floor, with the states in which it does."""
        self.readers = [(each, states) for each in self if (states := each.states_with(info_of(UserWrote).name))]
        """Each chart that wants to know when the user writes, with the states in which it does."""

    def __iter__(self) -> Iterator[Outline]:
        return iter(self._outlines.values())

    def __contains__(self, machine: object) -> bool:
        return machine in self._outlines

    def __getitem__(self, machine: str) -> Outline:
        try:
            return self._outlines[machine]
        except (KeyError, TypeError):
            raise InvalidEvent(unknown("machine", machine, self._outlines)) from None

    def check_key(self, machine: str, key: str | None) -> str:
        """The stored key: "" for a chart that has none."""
        if not self[machine].chart.keyed:
            if key:
                raise InvalidEvent(f"{machine} has one instance for each subject, and takes no key")
            return ""
        if key is None:
            raise InvalidEvent(f"{machine} has many instances for each subject, so it needs a key")
        return check_name("key", key)

    def event(self, machine: str, event: Any, data: Any = None, *, zone: tzinfo | None = None) -> Any:
        """A checked, typed event from a name and its data, or from a typed one. `zone` serves naive times."""
        outline = self[machine]
        if not isinstance(event, str):
            if isinstance(event, type) or info_of(event).name not in outline.events:
                event = info_of(event).name
            elif type(event) is not outline.events[info_of(event).name]:
                raise InvalidEvent(f"{type(event).__module__}.{type(event).__name__} is not an event of {machine}")
            elif data is not None:
                raise InvalidEvent("a typed event carries its own data: pass no other")
            else:
                event, data = info_of(event).name, attrs.asdict(event)
        kind = outline.events.get(event)
        if kind is None or not info_of(kind).sendable:
            if kind:
                raise InvalidEvent(f"{machine} {event} comes only from a {outline.info(event).source}")
            sendable = (name for name in outline.events if outline.info(name).sendable)
            raise InvalidEvent(f"{machine}: {unknown('event', event, sendable)}")
        return read_event(kind, {} if data is None else data, label=f"{machine} {event}", zone=zone)

    def message(self) -> tuple[str, Any] | None:
        """The machine and the event for a message that is no other chart's."""
        return next(((each.name, each.chart.message_event()) for each in self if each.chart.message_event), None)

    def check_wording(self, policy: Policy) -> None:
        for locale, entries in policy.wording.items():
            for name, entry in entries.items():
                machine, _, rest = name.partition(".")
                if machine not in self:
                    raise InvalidSetting(f"wording {locale}.{name}: {unknown('machine', machine, self._outlines)}")
                self[machine].catalogue.check_override(rest, locale, entry)
