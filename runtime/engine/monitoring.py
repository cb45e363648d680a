"""What a runtime tells its operator: log lines and metrics. Neither holds anything that a user said."""

import logging
import time
from collections.abc import Callable, Mapping

from turnchart.machines.errors import TurnchartError
from turnchart.runtime.engine.engine import Done
from turnchart.runtime.engine.subject import gist, log

Metrics = Callable[[str, float, Mapping[str, str]], None]
"""Takes a metric's name, a value to count or observe, and labels."""

_REPEAT_AFTER = 600.0
_MOST_REMEMBERED = 10_000


class Monitor:
    def __init__(self, metrics: Metrics | None = None) -> None:
        self.metrics = metrics
        self._complained: dict[tuple[str, ...], float] = {}

    def measure(self, name: str, value: float = 1, /, **labels: str) -> None:
        """Pass a number to the metrics hook, if there is one."""
        if self.metrics:
            try:
                self.metrics(name, value, labels)
            except Exception:
                if self._is_news("metrics"):
                    log.exception("the metrics hook failed")

    def committed(self, done: Done) -> None:
        for (machine, key), error in done.failures.items():
            self.timer_failed(done.subject, error, machine, key)
        if self.metrics is None and not log.isEnabledFor(logging.DEBUG):
            return
        if done.result and done.result.duplicate:
            self.measure("duplicates", machine=done.result.machine)
        for entry in (each.entry for each in done.outcomes):
            outcome = "accepted" if entry.accepted else "refused"
            log.debug(
                "%r #%d: %s %s %s, now %s", done.subject, entry.seq, entry.machine, entry.event, outcome, entry.state
            )
            labels = {"machine": entry.machine, "event": entry.event}
            self.measure("events", **labels, source=entry.source, outcome=outcome, rule=entry.rule or "")
            if entry.due is not None:
                self.measure("timer_lateness_seconds", (entry.at - entry.due) / 1e6, **labels)

    def timer_failed(self, subject: str, error: TurnchartError, machine: str = "", key: str = "") -> None:
        self.measure("timer_failures", machine=machine)
        if self._is_news(subject, machine, key):
            log.error(
                "%s, subject %r, cannot fire a timer or take an event (%s); `turnchart doctor` says why",
                *(machine or "some chart", subject, gist(error)),
            )

    def _is_news(self, *what: str) -> bool:
        """Whether this has not been logged lately. A failing timer stays due, so every tick meets it again."""
        now = time.monotonic()
        if now < self._complained.get(what, 0):
            return False
        if len(self._complained) >= _MOST_REMEMBERED:
            self._complained.clear()
        self._complained[what] = now + _REPEAT_AFTER
        return True
