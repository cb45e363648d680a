"""As many subjects as one transaction has time for."""

from collections.abc import Callable
from datetime import datetime
from time import perf_counter

import attrs

from turnchart.machines.errors import StoreError, TurnchartError
from turnchart.runtime.engine.engine import Done, Engine
from turnchart.runtime.engine.result import Request
from turnchart.store.sql import Transaction


@attrs.frozen
class Batch:
    """A send or a tick that raises has written nothing, so the others can still be committed."""

    engine: Engine
    seconds: float
    observed: bool
    """Whether anyone will look at the outcomes' steps, which hold on to all that was loaded for them."""

    def send(
        self, requests: list[Request], clock: Callable[[], datetime], transaction: Transaction
    ) -> tuple[list[Done], TurnchartError | None]:
        """Stops at the first that raises, and returns that error too."""
        dones: list[Done] = []
        ids = [(request.subject, request.id) for request in requests if request.id]
        with transaction.batch([request.subject for request in requests], ids) as ledger:
            deadline = perf_counter() + self.seconds
            for request in requests:
                try:
                    dones.append(self._kept(self.engine.send(ledger, request, request.at or clock())))
                except StoreError:
                    raise
                except TurnchartError as error:
                    return dones, error
                if perf_counter() > deadline:
                    break
        return dones, None

    def tick(self, subjects: list[str], at: datetime, transaction: Transaction) -> tuple[dict[str, Done], str | None]:
        """Also returns the first subject that there was no time for. One that another worker holds is passed over."""
        dones: dict[str, Done] = {}
        claimed = transaction.claim(subjects)
        with transaction.batch(claimed) as ledger:
            deadline = perf_counter() + self.seconds
            for subject in claimed:
                if dones and perf_counter() > deadline:
                    return dones, subject
                try:
                    dones[subject] = self._kept(self.engine.tick(ledger, subject, at))
                except StoreError:
                    raise
                except TurnchartError as error:
                    dones[subject] = Done(None, [], {("", ""): error})
        return dones, None

    def _kept(self, done: Done) -> Done:
        for outcome in () if self.observed else done.outcomes:
            outcome.steps.clear()
        return done
