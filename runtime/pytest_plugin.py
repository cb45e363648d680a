"""The pytest plugin: trace files as tests, and fixtures for a runtime and its clock.

pytest loads it in every project whose environment has turnchart, so it imports the rest only on use.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from turnchart.runtime.cli.options import Options
    from turnchart.runtime.runtime import Runtime
    from turnchart.runtime.testing.host import VirtualHost

_HEADER_KEYS = {"title", "timezone", "rules", "subject", "policy", "timers", "start", "properties", "note"}
_TYPED = re.compile(r'^\s*\{(?:[^{}\n]*,)?\s*"user"\s*:', re.MULTILINE)
"""A step of a conversation, which is for `turnchart eval`."""
_OPTIONS: "pytest.StashKey[Options]" = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("turnchart_traces", "Folders in which every *.jsonl file is a trace.", type="paths")
    parser.addini("turnchart_machines", "Modules or .py files with your own charts.", type="args")
    parser.addini("turnchart_packs", 'The packs to load in place of the usual ones, or "none".', type="args")
    parser.addini("turnchart_policy", "The policy file for traces and for turnchart_runtime.")
    parser.addini("turnchart_timezone", "The zone for turnchart_runtime, and for traces that name none.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "turnchart_trace: a trace file, replayed as a test")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix != ".jsonl":
        return None
    declared = any(file_path.is_relative_to(folder.resolve()) for folder in parent.config.getini("turnchart_traces"))
    if declared or _opens_like_a_trace(file_path):
        return TraceFile.from_parent(parent, path=file_path)
    return None


def _opens_like_a_trace(path: Path) -> bool:
    from turnchart.machines.core.decoding import text_stream

    try:
        with path.open("rb", buffering=0) as file:
            head = text_stream(file, "replace").read(1 << 20)
        first = json.JSONDecoder().raw_decode(head.lstrip("\ufeff").lstrip())[0]
    except (OSError, ValueError, RecursionError):
        return False
    if not isinstance(first, dict) or _TYPED.search(head):
        return False
    if "trace" not in first:
        return first.keys() >= {"at", "machine"} and isinstance(first.get("expect"), dict)
    # A header with one misspelt key is still ours, and should fail aloud.
    others = first.keys() - {"trace"}
    return type(first["trace"]) is int and len(others & _HEADER_KEYS) >= max(1, len(others - _HEADER_KEYS))


class TraceFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        item = TraceItem.from_parent(self, name=self.path.stem)
        item.add_marker("turnchart_trace")
        yield item


class TraceItem(pytest.Item):
    def runtest(self) -> None:
        from turnchart.machines.errors import TurnchartError
        from turnchart.runtime.testing.traces.replay import replay_file

        try:
            steps = replay_file(self.path, _options(self.config).engine())
            problems = [*map(str, next((step.mismatches for step in steps if step.mismatches), []))]
        except TurnchartError as error:
            problems = [str(error)]
        if problems:
            pytest.fail("\n".join(problems), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"trace {self.name}"


@pytest.fixture
def turnchart_clock() -> "VirtualHost":
    """The clock of `turnchart_runtime`. It stands at 10:00 on Monday 2 March 2026 until you move it."""
    from turnchart.runtime.testing.host import VirtualHost

    return VirtualHost()


@pytest.fixture
def turnchart_runtime(pytestconfig: pytest.Config, turnchart_clock: "VirtualHost") -> Iterator["Runtime"]:
    """A runtime in memory, with the project's charts and policy, on `turnchart_clock`."""
    options = _options(pytestconfig)
    with turnchart_clock.open(
        timezone=options.timezone or "UTC", policy=options.policy, machines=options.machines, packs=options.packs
    ) as runtime:
        yield runtime


def _options(config: pytest.Config) -> "Options":
    """Read the ini settings, and behind them the project's turnchart.toml, so that pytest and `replay` agree."""
    from turnchart.runtime.cli.options import CONFIG, resolve

    if _OPTIONS not in config.stash:
        root, ini = config.rootpath, config.getini
        flags = {
            "packs": ini("turnchart_packs"),
            "timezone": ini("turnchart_timezone"),
            "policy": ini("turnchart_policy") and str(root / ini("turnchart_policy")),
            "machines": [str(root / each) if each.endswith(".py") else each for each in ini("turnchart_machines")],
        }
        config.stash[_OPTIONS] = resolve(flags, str(root / CONFIG) if (root / CONFIG).exists() else None)
    return config.stash[_OPTIONS]
