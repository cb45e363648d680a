"""What the page can ask for: the charts, their changes, simulations, traces, and perhaps a database."""

import base64
import io
import json
import os
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import attrs

from turnchart.diagrams import Description, Overlay, compare, draw
from turnchart.diagrams.model.changes import Comparison, drawn_as
from turnchart.diagrams.model.description import Comment, SignOff
from turnchart.diagrams.model.edits import compare_all, edits_in
from turnchart.diagrams.model.saved import read_descriptions
from turnchart.diagrams.studio.page import page
from turnchart.diagrams.studio.pictures import picture_of, pictures_of
from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.codec import check_name
from turnchart.machines.core.decoding import decode, read_toml
from turnchart.machines.core.times import to_micros
from turnchart.machines.errors import TurnchartError, unknown
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.studio.edits import CHART, Edits, as_toml, chart_files, policy_files, policy_table, replace_files
from turnchart.runtime.studio.frames import recording, stored_notes
from turnchart.runtime.studio.impact import find_traces
from turnchart.runtime.studio.preview import Preview
from turnchart.runtime.studio.simulator import Simulation, simulate
from turnchart.runtime.studio.usage import usage_of
from turnchart.runtime.testing.evaluation.recording import Recording
from turnchart.runtime.testing.traces.export import export_trace
from turnchart.runtime.testing.traces.format import TraceError, parse_trace, read_lines
from turnchart.store.base import Store

SUGGESTED_SUBJECTS = 50


def named_traces(traces: Iterable[Path]) -> dict[str, Path]:
    """Name each trace by its path below the folder that they share, so that an export reveals no more of it."""
    for path in (path for path in traces if not path.is_file()):
        raise TraceError(path, None, "no such file")
    paths = [path.absolute() for path in traces]
    root = os.path.commonpath([path.parent for path in paths]) if paths else ""
    return {path.relative_to(root).as_posix(): path for path in paths}


@attrs.define(eq=False, slots=False)
class Studio:
    """Each method answers under `edits`, which the page holds and has not yet saved."""

    registry: Registry
    policy: BasePolicy
    """As the files have it, without the defaults of the charts' own settings."""
    traces: dict[str, Path] = attrs.field(default=(), converter=named_traces)
    diff: Sequence[Path] = ()
    """Descriptions to compare with, or folders of them. Without any, those that were signed off serve."""
    signed_off: Path = Path("signed-off")
    timezone: str | None = None
    """Without one, a simulation begins in the browser's."""
    store: Store | None = None
    policy_file: Path | None = None
    model: Recording | None = None

    def __attrs_post_init__(self) -> None:
        self._previews = lru_cache(8)(
            lambda edits: Preview(self.registry, self.policy, self.timezone or "UTC", json.loads(edits))
        )
        self._signed = read_descriptions(sorted(self.signed_off.glob("*.json")))
        self._old = read_descriptions(self.diff) or self._signed
        if not self._under({}).described:
            raise TurnchartError("there is no chart to show. Name yours with --machines.")

    def page(self, version: str) -> str:
        return page(self.content({}) | {"version": version}, served=True)

    def content(self, edits: Edits, *, complete: bool = False) -> dict[str, Any]:
        """Its `edits` are those that change something, each with the value that the files have."""
        base, preview, location = self._under({}), self._under(edits), self.store.location if self.store else ""
        return preview.content(complete=complete) | {
            "edits": {name: base.value(name) for name in edits if base.value(name) != preview.value(name)},
            "traces": [{"name": name} for name in self.traces],
            "timezone": self.timezone,
            "names_locale": "locale"
            in {
                *edits,
                *self.policy.overrides(),
                *(policy_table(read_toml(self.policy_file)) if self.policy_file else ()),
            },
            "database": "" if complete else location if "://" in location else Path(location).name,
            "policy_file": self.policy_file and self.policy_file.name,
            "model": self.model and self.model.live and self.model.live.name,
            "signed_off": self.signed_off.name,
            "signatures": {
                name: attrs.asdict(old.sign_off) | {"current": not compare(old, preview.described[name]).changes}
                for name, old in self._signed.items()
                if old.sign_off and name in preview.described
            },
        }

    def export(self, edits: Edits, comments: dict[str, list[Comment]]) -> str:
        """Return the review file. It holds nothing from a database."""
        traces = [self.trace(edits, name) for name in self.traces]
        for error in filter(None, (each["error"] for each in traces)):
            raise TurnchartError(error)
        held = {"traces": traces, "changes": self.changes(edits, complete=True) if self._old or edits else None}
        held |= {"edits": {}, "comments": {name: [*map(attrs.asdict, each)] for name, each in comments.items()}}
        return page(self.content(edits, complete=True) | held, served=False)

    def changes(self, edits: Edits, *, complete: bool = False) -> dict[str, Any]:
        preview, charts = self._under(edits), self._compared(edits)
        found = edits_in(charts)
        unexplained = find_traces(found, charts, preview.engine, self.traces)
        return {
            "since": [path.absolute().name for path in self.diff or [self.signed_off] * bool(self._signed)],
            "undescribed": [name for name in preview.described if name not in self._old],
            "failing": unexplained,
            "charts": [
                attrs.evolve(each.chart, code={}).to_dict()
                | {"pictures": pictures_of(each.chart, preview.locales, Overlay(marks=each.marks), complete=complete)}
                for each in charts.values()
            ],
            "edits": [
                attrs.asdict(edit)
                | {"drawn": {name: drawn_as(change, charts[name].chart) for name, change in edit.charts.items()}}
                for edit in found
            ],
        }

    def save(self, edits: Edits) -> dict[str, Any]:
        """Write the edits into their files. Without a file for the policy, its `text` is returned instead."""
        base, preview = self._under({}), self._under(edits)
        files = chart_files({name: text for name, text in edits.items() if name.startswith(CHART) and base.value(name)})
        policy = {name: value for name, value in edits.items() if not name.startswith(CHART)}
        files |= policy_files(self.policy_file, policy) if self.policy_file else {}
        return {
            "files": replace_files(files),
            "text": as_toml(preview.policy) if policy and not self.policy_file else None,
        }

    def sign(self, edits: Edits, machine: str, by: str, comments: list[Comment]) -> list[str]:
        """Write a chart's description into the folder of those that were signed off, and return the file's name."""
        if edits or not by.strip():
            raise TurnchartError("save or discard the edits first" if edits else "a sign-off needs your name")
        signed = attrs.evolve(self._described({}, machine), sign_off=SignOff(by.strip(), str(date.today()), comments))
        return replace_files({self.signed_off / f"{machine}.json": draw(signed, format="json")})

    def simulate(self, edits: Edits, simulation: Simulation) -> dict[str, Any]:
        return simulate(simulation, self._under(edits).engine, self.model)

    def trace(self, edits: Edits, name: str) -> dict[str, Any]:
        if name not in self.traces:
            raise TurnchartError(unknown("trace", name, self.traces))
        return recording(parse_trace(read_lines(self.traces[name]), name), self._under(edits).engine, name, {})

    def upload(self, edits: Edits, name: str, content: str) -> dict[str, Any]:
        """Replay a trace file whose bytes are given in base64."""
        try:
            lines = io.StringIO(decode(base64.b64decode(content, validate=True)), newline=None)
        except ValueError as error:
            raise TraceError(name, None, error) from None
        return recording(parse_trace(lines, name), self._under(edits).engine, name, {})

    def history(self, edits: Edits, subject: str) -> dict[str, Any]:
        """Run what is stored through today's charts. A step that would now go differently is marked as failed."""
        lines = map(json.dumps, export_trace(self._database(), check_name("subject", subject)))
        notes = stored_notes(self._database(), subject, to_micros(datetime.now(UTC) - self.policy.keep_text))
        return recording(parse_trace(lines, subject), self._under(edits).engine, subject, notes)

    def subjects(self, edits: Edits, start: str) -> list[str]:
        """Return the first few subjects whose names begin so."""
        with self._database().reading() as transaction:
            exact = [start] if start.strip() and transaction.subject_row(check_name("subject", start)) else []
            following = transaction.subjects(after=start if start.strip() else "", limit=SUGGESTED_SUBJECTS)
        return exact + [name for name in following if name.startswith(start)]

    def picture(self, edits: Edits, machine: str, view: str, locale: str, counts: dict[str, int] | None) -> str:
        """Draw a view of a chart, or its changes for the view "diff". With no machine, draw the map."""
        if view == "diff" and (found := self._compared(edits).get(machine)):
            return picture_of(found.chart, view, locale, Overlay(marks=found.marks))
        if not machine:
            return self._under(edits).map(locale)
        return picture_of(self._described(edits, machine), view, locale, Overlay(counts=counts))

    def usage(self, edits: Edits) -> dict[str, Any]:
        return usage_of(self._database(), self._under(edits).registry)

    def _under(self, edits: Edits) -> Preview:
        return self._previews(json.dumps(edits, sort_keys=True))

    def _described(self, edits: Edits, machine: str) -> Description:
        preview = self._under(edits)
        return preview.described[preview.registry[machine].name]

    def _compared(self, edits: Edits) -> dict[str, Comparison]:
        """A chart with no saved description is compared with its files, unless --diff names a folder that lacks it."""
        in_files = {} if any(path.is_dir() for path in self.diff) else self._under({}).described
        return compare_all(in_files | self._old, self._under(edits).described)

    def _database(self) -> Store:
        if self.store is None:
            raise TurnchartError("the studio was started without a database. Name one with --db.")
        return self.store
