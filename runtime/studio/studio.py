"""What one run of the studio has to show: charts, the traces that were named, and perhaps a database."""

import tempfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs

from turnchart.diagrams import Description, Overlay, describe, read_description
from turnchart.diagrams.studio.comparison import comparison_of
from turnchart.diagrams.studio.page import page
from turnchart.diagrams.studio.pictures import picture_of, pictures_of
from turnchart.diagrams.studio.table import table_of
from turnchart.machines.companion.policy import Policy
from turnchart.machines.core.codec import check_name, read_object
from turnchart.machines.core.outline import Outline
from turnchart.machines.errors import TurnchartError, unknown
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.studio.frames import recording
from turnchart.runtime.studio.usage import usage_of
from turnchart.runtime.traces.export import export_trace
from turnchart.runtime.traces.format import Header, TraceError, TraceStep, read_trace
from turnchart.runtime.turns.schema import schema_of
from turnchart.store.base import Store

SUGGESTED_SUBJECTS = 50


@attrs.frozen
class Wanted:
    """A picture that the page did not come with."""

    machine: str
    view: str
    locale: str
    counts: dict[str, int] | None = None


class Studio:
    def __init__(
        self, engine: Engine, traces: Sequence[Path] = (), saved: Sequence[Path] = (), *, timezone: str | None = None
    ) -> None:
        """`saved` are descriptions to compare with. Without `timezone`, a simulation begins in the browser's."""
        self.engine, self.timezone = engine, timezone
        self.store: Store | None = None
        self.traces = _named(traces)
        self._comparisons = dict(map(self._compare, saved))

    def page(self) -> str:
        policy = self.engine.settings.policy
        settings = policy.to_dict()
        simulation = {
            "timezone": self.timezone,
            "policy": settings | {f"custom.{name}": value for name, value in policy.custom.items()},
            "overrides": policy.overrides(),
            "numbers": [
                {"name": field.name, "rule": field.metadata["rule"]}
                for field in attrs.fields(Policy)
                if field.metadata["rule"] and not isinstance(settings[field.name], dict)
            ]
            + [{"name": f"custom.{name}", "rule": None} for name in policy.custom],
        }
        database = self.store and (
            self.store.location if "://" in self.store.location else Path(self.store.location).name
        )
        traces = [{"name": name} for name in self.traces]
        charts = self._charts(complete=False)
        return page({"charts": charts, "traces": traces, "database": database} | simulation, served=True)

    def export(self) -> str:
        """It holds nothing from a database."""
        traces = [*map(self.trace, self.traces)]
        for error in filter(None, (each["error"] for each in traces)):
            raise TurnchartError(error)
        return page({"charts": self._charts(complete=True), "traces": traces}, served=False)

    def trace(self, name: str) -> dict[str, Any]:
        """Read anew each time, so that an edit shows."""
        if name not in self.traces:
            raise TurnchartError(unknown("trace", name, self.traces))
        return recording(read_trace(self.traces[name]), self.engine, name)

    def upload(self, name: str, content: bytes) -> dict[str, Any]:
        # Through a file, so that it is decoded just as `turnchart replay` would.
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "trace")
            path.write_bytes(content)
            try:
                found = recording(read_trace(path), self.engine, name)
            except TraceError as error:
                raise TurnchartError(str(error).replace(str(path), name)) from None
        return found | {"error": found["error"] and found["error"].replace(str(path), name)}

    def history(self, subject: str) -> dict[str, Any]:
        """What is stored, run through today's charts: a step that would now go otherwise is marked as failed."""
        lines = enumerate(export_trace(self._database(), check_name("subject", subject)), 1)
        items = ((n, read_object(Header if n == 1 else TraceStep, line, label="history")) for n, line in lines)
        return recording(items, self.engine, subject)  # type: ignore[arg-type]

    def subjects(self, start: str) -> list[str]:
        """The first few whose names begin so."""
        with self._database().reading() as transaction:
            exact = [start] if start.strip() and transaction.subject_row(check_name("subject", start)) else []
            following = transaction.subjects(after=start if start.strip() else "", limit=SUGGESTED_SUBJECTS)
        return exact + [name for name in following if name.startswith(start)]

    def picture(self, wanted: Wanted) -> str:
        description = self._described[self.engine.registry[wanted.machine].name]
        return picture_of(description, wanted.view, wanted.locale, Overlay(counts=wanted.counts))

    def usage(self) -> dict[str, Any]:
        usage = usage_of(self._database(), self.engine.registry)
        used = {name: Overlay(counts=chart.edges) for name, chart in usage.charts.items() if chart.edges}
        pictures = {name: pictures_of(self._described[name], used[name], complete=False) for name in used}
        return usage.to_dict() | {"pictures": pictures}

    @cached_property
    def _described(self) -> dict[str, Description]:
        return {each.name: describe(each.chart, self.engine.settings.policy) for each in self.engine.registry}

    def _compare(self, path: Path) -> tuple[str, dict[str, Any]]:
        old = read_description(path)
        if old.machine not in self._described:
            raise TurnchartError(f"{path}: {unknown('machine', old.machine, self._described)}")
        return old.machine, comparison_of(old, self._described[old.machine], path.name)

    def _charts(self, *, complete: bool) -> list[dict[str, Any]]:
        """A user's own come first: they are what that user came to see."""
        outlines = sorted(self.engine.registry, key=lambda each: each.chart.__module__.startswith("turnchart."))
        return [self._chart(outline, complete) for outline in outlines]

    def _chart(self, outline: Outline, complete: bool) -> dict[str, Any]:
        description = self._described[outline.name]
        sendable = {name: kind for name, kind in outline.events.items() if outline.info(name).sendable}
        return description.to_dict() | {
            "pictures": pictures_of(description, complete=complete),
            "comparison": self._comparisons.get(outline.name),
            "table": table_of(outline),
            "forms": {name: schema_of(kind, for_model=False) for name, kind in sendable.items()},
        }

    def _database(self) -> Store:
        if self.store is None:
            raise TurnchartError("the studio was started without a database. Name one with --db.")
        return self.store


def _named(traces: Sequence[Path]) -> dict[str, Path]:
    """Each trace by its path below the folder that they share: an export should not tell where its author works."""
    paths = list(dict.fromkeys(path.absolute() for path in traces))
    for path in traces:
        if not path.is_file():
            raise TraceError(path, None, "no such file")
    root = next((each for each in paths[0].parents if all(each in p.parents for p in paths)), None) if paths else None
    return {(path.relative_to(root) if root else path).as_posix(): path for path in paths}
