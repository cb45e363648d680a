"""What every route needs: the runtime, the clock, and a way to run a call."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

import attrs
from starlette.exceptions import HTTPException
from starlette.responses import Response

from turnchart.machines.core.codec import to_json
from turnchart.machines.core.times import read_moment, show_duration
from turnchart.machines.errors import InvalidEvent
from turnchart.runtime.agent.agent import Agent
from turnchart.runtime.conversation.delivery.outbox import Retries
from turnchart.runtime.hosts.lanes import Lanes
from turnchart.runtime.runtime import Runtime

LEEWAY = timedelta(minutes=5)
"""How far ahead a client's clock may be. A later `at` would fire deadlines early, which cannot be undone."""


class MovableClock:
    """For a service that was started for testing. It runs on from wherever it is set."""

    def __init__(self) -> None:
        self._ahead = timedelta(0)

    def __call__(self) -> datetime:
        return datetime.now(UTC) + self._ahead

    def set(self, moment: datetime) -> None:
        self._ahead = moment - datetime.now(UTC)


@attrs.frozen
class Service:
    runtime: Runtime
    retries: Retries = attrs.Factory(Retries)
    test_clock: MovableClock | None = None
    lanes: Lanes = attrs.Factory(Lanes)
    fires_timers: bool = True
    """If not, a client says when."""
    agent: Agent | None = None
    """It answers whole messages. A service that is only described needs none."""

    async def answer(self, subject: str | None, work: Callable[[], Any]) -> Response:
        return await self.lanes.run(subject, lambda: json_response(work()))

    async def answer_about(self, subject: str, work: Callable[[], Any]) -> Response:
        """For a subject that must exist."""

        def if_known() -> Any:
            with self.runtime.store.reading() as transaction:
                if transaction.subject_row(subject) is None:
                    raise HTTPException(404, f"there is no subject {subject!r}; its first event adds one")
            return work()

        return await self.answer(subject, if_known)

    def moment(self, text: str | None, what: str = "at") -> datetime | None:
        if text is None:
            return None
        moment = read_moment(text, None, what)
        if self.test_clock is None and moment > self.runtime.now() + LEEWAY:
            raise InvalidEvent(
                f"{what}: {moment.isoformat()} is more than {show_duration(LEEWAY)} in the future. "
                "Leave it out, or start the service with --testing."
            )
        return moment


def json_response(value: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(to_json(value).encode("utf-8", "backslashreplace"), status, headers, "application/json")
