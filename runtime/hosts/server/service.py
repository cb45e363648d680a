"""What every route is given: the runtime, the clock and the agent."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

import attrs
from fastapi import Depends

from turnchart.runtime.agent.agent import Agent
from turnchart.runtime.conversation.delivery.outbox import Outbox
from turnchart.runtime.hosts.server.metrics import Prometheus
from turnchart.runtime.runtime import Runtime


class MovableClock:
    """The clock of a service that was started for testing. It runs on from wherever it is set."""

    _ahead = timedelta(0)

    def __call__(self) -> datetime:
        return datetime.now(UTC) + self._ahead

    def set(self, moment: datetime) -> None:
        self._ahead = moment - datetime.now(UTC)


@attrs.frozen
class Service:
    runtime: Runtime
    agent: Agent
    metrics: Prometheus
    outbox: Outbox
    test_clock: MovableClock | None
    fires_timers: bool
    """If this is false, a client says when timers fire."""


Served = Annotated[Service, Depends(lambda: None)]
"""The type of a route's first parameter, which `Application` supplies and the OpenAPI document leaves out."""
