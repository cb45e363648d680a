"""Plays the story in a folder, and leaves there what an engineer, a designer and QA would each look at."""

import tomllib
from collections.abc import Callable
from pathlib import Path

from turnchart.diagrams import NoGraphviz, describe, write_pictures
from turnchart.machines.companion.policy import Policy
from turnchart.runtime.companion.demo.stage import SUBJECT, Line, Stage
from turnchart.runtime.companion.demo.story import play
from turnchart.runtime.testing.traces.export import export_trace
from turnchart.runtime.testing.traces.format import write_trace


def run_demo(folder: Path, locale: str, timezone: str, policy: Policy, show: Callable[[Line], None]) -> dict[str, Path]:
    """Returns what it left in `folder`, by name."""
    words = tomllib.loads((Path(__file__).parent / f"{locale}.toml").read_text("utf-8"))
    (folder / "workspace").mkdir(parents=True)
    (folder / "workspace" / "PLAN.md").write_text(words["plan"], encoding="utf-8")
    stage = Stage(folder, timezone, policy, words["asides"], show)
    trace, diagrams = folder / "trace.jsonl", folder / "diagrams"
    try:
        play(stage, words, locale)
        write_trace(trace, export_trace(stage.runtime.store, SUBJECT))
    finally:
        stage.runtime.close()
    for outline in stage.runtime.registry:
        chart = describe(outline.chart, policy)
        try:
            write_pictures(chart, diagrams, ("svg",), locale=locale)
        except NoGraphviz:
            write_pictures(chart, diagrams, ("dot", "mermaid"), locale=locale)
    return {"database": stage.db, "trace": trace, "diagrams": diagrams, "workspace": stage.workspace}
