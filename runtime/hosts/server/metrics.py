"""The runtime's metrics hook, for Prometheus."""

import threading
from collections.abc import Mapping

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.5, 2, 10, 60, 600, 3600)


class Prometheus:
    """A name that ends in `_seconds` is a histogram, and any other a counter."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self._families: dict[str, Counter | Histogram] = {}
        self._lock = threading.Lock()

    def __call__(self, name: str, value: float, labels: Mapping[str, str]) -> None:
        with self._lock:
            if name not in self._families:
                about = (f"turnchart_{name}", name.replace("_", " "), list(labels))
                self._families[name] = (
                    Histogram(*about, registry=self.registry, buckets=_BUCKETS)
                    if name.endswith("_seconds")
                    else Counter(*about, registry=self.registry)
                )
        metric = self._families[name].labels(**labels) if labels else self._families[name]
        (metric.observe if isinstance(metric, Histogram) else metric.inc)(value)
