"""The runtime's metrics hook, for Prometheus."""

import threading
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.5, 2, 10, 60, 600, 3600)
_GAUGE, _HISTOGRAM, _COUNTER = (Gauge, "set"), (partial(Histogram, buckets=_BUCKETS), "observe"), (Counter, "inc")


class Prometheus:
    """A metrics hook. A name that begins with `attention` is a gauge, and any other of seconds a histogram."""

    def __init__(self) -> None:
        self.registry, self.next_survey = CollectorRegistry(), 0.0
        ProcessCollector(registry=self.registry)
        self._families: dict[str, Any] = {}
        self._lock, self._recorder = threading.Lock(), cache(self._make_recorder)

    def __call__(self, name: str, value: float, labels: Mapping[str, str]) -> None:
        self._recorder(name, **labels)(value)

    def _make_recorder(self, name: str, /, **labels: str) -> Any:
        kind, method = _GAUGE if name.startswith("attention") else _HISTOGRAM if name.endswith("_seconds") else _COUNTER
        with self._lock:
            if name not in self._families:
                self._families[name] = kind(
                    f"turnchart_{name}", name.replace("_", " "), list(labels), registry=self.registry
                )
        return getattr(self._families[name].labels(**labels) if labels else self._families[name], method)
