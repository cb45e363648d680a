"""A handle on one instance: one subject's copy of a chart."""

from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any, Protocol

import attrs

from turnchart.machines.core.codec import check_name
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.questions import Unread
from turnchart.machines.core.times import check_moment
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.result import Request, Result
from turnchart.runtime.engine.subject import Subject


class Host(Protocol):
    """What a handle needs of its runtime."""

    engine: Engine

    def send(self, request: Request) -> Result: ...

    def stored_key(self, subject: str, machine: str, key: str) -> str: ...

    def view(self, subject: str) -> AbstractContextManager[Subject]: ...


@attrs.frozen(slots=False)
class Machine:
    """A handle on one instance. It holds no state of its own, so it is cheap to make and never out of date."""

    runtime: Host = attrs.field(repr=False)
    name: str
    subject: str
    key: str | None

    def send(self, event: Any, data: Any = None, *, id: str | None = None, at: datetime | None = None) -> Result:
        """Send an event, by name with its data or as a typed object. When this returns, it is stored."""
        return self.runtime.send(self.request(event, data, id=id, at=at))

    def request(self, event: Any, data: Any = None, *, id: str | None = None, at: datetime | None = None) -> Request:
        """Check an event without sending it. Raises `InvalidEvent`."""
        checked = self.runtime.engine.registry.event(self.name, event, data)
        return Request(
            self.subject,
            self.name,
            self.key or "",
            checked,
            None if id is None else check_name("id", id),
            None if at is None else check_moment(at),
            # What went unread came before any deadline that has since fallen due.
            before_timers=isinstance(checked, Unread),
        )

    @property
    def state(self) -> str:
        """The active leaf, of the first region where there are several. Reading it fires no timer."""
        return self._instance().state

    @property
    def states(self) -> tuple[str, ...]:
        """Every active state, parents too."""
        return self._instance().states

    @property
    def data(self) -> Any:
        """A copy of the chart's data."""
        return self._instance().data

    @property
    def timers(self) -> dict[str, datetime]:
        return self._instance().timers

    def _repr_svg_(self) -> str:
        from turnchart.diagrams import Overlay, describe, draw

        chart = describe(self.runtime.engine.registry[self.name].chart, self.runtime.engine.settings.policy)
        return draw(chart, overlay=Overlay(active=self.states))

    def _instance(self) -> Instance:
        key = self.runtime.stored_key(self.subject, self.name, self.key or "")
        with self.runtime.view(self.subject) as subject:
            return subject.instance(self.name, key)
