"""A pack's link to the world outside the database."""

from collections.abc import Callable, Collection, Iterator
from datetime import datetime

from turnchart.runtime.engine.result import Request, Result

Send = Callable[[Request], Result]
Tick = Callable[[str, datetime], list[Result]]


class Connector:
    """Reads facts before a send, and performs the effects that it claims. `onward` does the rest of the work."""

    claims: Collection[str] = ()
    """Types of effect with queue="file" that it performs. The host is never given those."""

    def send(self, request: Request, onward: Send) -> Result:
        return onward(request)

    def tick(self, subject: str, now: datetime, onward: Tick) -> list[Result]:
        """Around the firing of one subject's timers."""
        return onward(subject, now)

    def key(self, subject: str, machine: str, key: str) -> str:
        """The stored key that a caller's key stands for."""
        return key

    def recover(self, now: datetime, skip: Collection[str] = ()) -> Iterator[Result]:
        """After each sweep of timers: try again what a kill or a fault left undone. `skip` names subjects to leave."""
        return iter(())

    def work(self, now: datetime | None, skip: Collection[str] = ()) -> Iterator[Result]:
        """Upkeep that a worker, or `turnchart tick`, gives it time for."""
        return iter(())
