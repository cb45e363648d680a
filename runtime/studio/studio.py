"""What one run of the studio has to show: charts, the traces that were named, and perhaps a database."""

import json
import tempfile
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import attrs

from turnchart.diagrams import Overlay, read_description
from turnchart.diagrams.studio.comparison import Differences
from turnchart.diagrams.studio.page import page
from turnchart.diagrams.studio.pictures import picture_of, pictures_of
from turnchart.machines.core.codec import check_name
from turnchart.machines.errors import TurnchartError, unknown
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.studio.edition import Edition
from turnchart.runtime.studio.edits import Edits, PolicyFile, as_toml, edited
from turnchart.runtime.studio.frames import Fates, recording
from turnchart.runtime.studio.impact import Impact
from turnchart.runtime.studio.simulator import Sketch, simulate
from turnchart.runtime.studio.usage import usage_of
from turnchart.runtime.testing.traces.export import export_trace
from turnchart.runtime.testing.traces.format import TraceError, parse_trace, read_trace
from turnchart.store.base import Store

SUGGESTED_SUBJECTS = 50


@attrs.frozen
class Wanted:
    """A picture that the page did not come with. With no machine, it is the map."""

    view: str
    locale: str
    machine: str | None = None
    counts: dict[str, int] | None = None
    diff: bool = False


class Studio:
    """Each answer is under `edits`: those that the page holds, and has not yet saved."""

    def __init__(
        self, engine: Engine, traces: Sequence[Path] = (), saved: Sequence[Path] = (), *, timezone: str | None = None
    ) -> None:
        """`saved` are descriptions to compare with, or folders of all that there were.

        Without `timezone`, a simulation begins in the browser's.
        """
        self.engine, self.timezone = engine, timezone
        self.store: Store | None = None
        self.policy_file: PolicyFile | None = None
        self.traces = _named(traces)
        self._saved = saved
        self._old = {each.machine: each for each in map(read_description, _description_files(saved))}
        self._editions = lru_cache(8)(self._edition)
        if not self._under({}).described:
            raise TurnchartError("there is no chart to show. Name yours with --machines.")

    def page(self, version: str) -> str:
        return page(self.content({}) | {"version": version}, served=True)

    def content(self, edits: Edits) -> dict[str, Any]:
        """Its `edits` are those that change something, each with the value that the files have."""
        base, edition, location = self._under({}), self._under(edits), self.store.location if self.store else ""
        return edition.content(complete=False) | {
            "edits": {name: base.value(name) for name in edits if base.value(name) != edition.value(name)},
            "traces": [{"name": name} for name in self.traces],
            "timezone": self.timezone,
            "database": location if "://" in location else Path(location).name,
            "policy_file": self.policy_file and self.policy_file.path.name,
        }

    def export(self) -> str:
        """It holds nothing from a database."""
        traces = [self.trace({}, name) for name in self.traces]
        for error in filter(None, (each["error"] for each in traces)):
            raise TurnchartError(error)
        changes = self.changes({}, complete=True) if self._old else None
        content = self._under({}).content(complete=True)
        return page(content | {"traces": traces, "changes": changes, "edits": {}}, served=False)

    def changes(self, edits: Edits, *, complete: bool = False) -> dict[str, Any]:
        edition, found = self._under(edits), self._differences(edits)
        impact = Impact(edition.engine, self.traces)
        charts = [
            each.chart.to_dict()
            | {"pictures": pictures_of(each.chart, edition.locales, Overlay(marks=each.marks), complete=complete)}
            for each in found.charts.values()
        ]
        listed = [found.listed(edit) | impact.of(edit) for edit in found.edits]
        return {"since": [path.absolute().name for path in self._saved], "charts": charts, "edits": listed}

    def save(self, edits: Edits) -> dict[str, Any]:
        """Into the policy's file. Without one, the page is given a file to keep."""
        policy = self._under(edits).engine.settings.policy
        if self.policy_file is None:
            return {"text": as_toml(policy)}
        return {"files": [path.name for path in self.policy_file.save(edits)]}

    def simulate(self, edits: Edits, sketch: Sketch) -> dict[str, Any]:
        return simulate(sketch, self._under(edits).engine)

    def trace(self, edits: Edits, name: str) -> dict[str, Any]:
        """Read anew each time, so that an edit shows."""
        if name not in self.traces:
            raise TurnchartError(unknown("trace", name, self.traces))
        return self._replayed(edits, self.traces[name], name)

    def upload(self, edits: Edits, name: str, content: bytes) -> dict[str, Any]:
        # Through a file, so that it is decoded just as `turnchart replay` would.
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "trace").write_bytes(content)
            return self._replayed(edits, Path(folder, "trace"), name)

    def history(self, edits: Edits, subject: str) -> dict[str, Any]:
        """What is stored, run through today's charts: a step that would now go otherwise is marked as failed."""
        lines = map(json.dumps, export_trace(self._database(), check_name("subject", subject)))
        return recording(
            parse_trace(lines, subject), self._under(edits).engine, subject, Fates(self._database(), subject)
        )

    def subjects(self, start: str) -> list[str]:
        """The first few whose names begin so."""
        with self._database().reading() as transaction:
            exact = [start] if start.strip() and transaction.subject_row(check_name("subject", start)) else []
            following = transaction.subjects(after=start if start.strip() else "", limit=SUGGESTED_SUBJECTS)
        return exact + [name for name in following if name.startswith(start)]

    def picture(self, edits: Edits, wanted: Wanted) -> str:
        edition = self._under(edits)
        if wanted.machine is None:
            return edition.map(wanted.locale)
        charts = self._differences(edits).charts if wanted.diff else {}
        if found := charts.get(wanted.machine):
            return picture_of(found.chart, wanted.view, wanted.locale, Overlay(marks=found.marks))
        if wanted.machine not in edition.described:
            raise TurnchartError(unknown("machine", wanted.machine, edition.described))
        return picture_of(edition.described[wanted.machine], wanted.view, wanted.locale, Overlay(counts=wanted.counts))

    def usage(self) -> dict[str, Any]:
        return usage_of(self._database(), self.engine.registry).to_dict()

    def _under(self, edits: Edits) -> Edition:
        return self._editions(json.dumps(edits, sort_keys=True))

    def _edition(self, edits: str) -> Edition:
        registry, settings = self.engine.registry, self.engine.settings
        policy = registry.fit(edited(settings.policy, json.loads(edits)))
        registry.check_wording(policy)
        return Edition(Engine(registry, Settings(settings.timezone, policy)))

    def _differences(self, edits: Edits) -> Differences:
        whole = any(path.is_dir() for path in self._saved)
        return Differences(self._old or self._under({}).described, self._under(edits).described, whole=whole)

    def _replayed(self, edits: Edits, path: Path, name: str) -> dict[str, Any]:
        try:
            found = recording(read_trace(path), self._under(edits).engine, name)
        except TraceError as error:
            raise TurnchartError(str(error).replace(str(path), name)) from None
        return found | {"error": found["error"] and found["error"].replace(str(path), name)}

    def _database(self) -> Store:
        if self.store is None:
            raise TurnchartError("the studio was started without a database. Name one with --db.")
        return self.store


def _description_files(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        found = sorted(path.glob("*.json")) if path.is_dir() else [path]
        if not found:
            raise TurnchartError(f"{path}: the folder holds no *.json description")
        files += found
    return files


def _named(traces: Sequence[Path]) -> dict[str, Path]:
    """Each trace by its path below the folder that they share: an export should not tell where its author works."""
    paths = list(dict.fromkeys(path.absolute() for path in traces))
    for path in traces:
        if not path.is_file():
            raise TraceError(path, None, "no such file")
    root = next((each for each in paths[0].parents if all(each in p.parents for p in paths)), None) if paths else None
    return {(path.relative_to(root) if root else path).as_posix(): path for path in paths}
