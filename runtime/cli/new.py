"""`turnchart new`."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

import click

from turnchart.machines.errors import InvalidChart
from turnchart.machines.yaml_charts.document import SCHEMA
from turnchart.runtime.cli.options import Options, common
from turnchart.runtime.cli.results import print_report


@click.command()
@click.argument("name")
@common
def new(options: Options, name: str) -> None:
    """Write a working chart, NAME.yaml, and a trace to start from."""
    name = name.removesuffix(".yaml")
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", name):
        raise InvalidChart(f"{name!r:.70} must be a name in lower case, of letters, digits and _, such as cooling_off")
    if name in options.registry:
        raise InvalidChart(f"a chart named {name!r} is loaded already; choose another name")
    chart, trace = Path(f"{name}.yaml"), Path(f"{name}_traces", "first.jsonl")
    starters = {chart: "starter.yaml", trace: "starter.jsonl"}
    for path in filter(Path.exists, starters):
        raise InvalidChart(f"{path} exists, so nothing was written; move it, or choose another name")
    trace.parent.mkdir(exist_ok=True)
    for path, starter in starters.items():
        text = files("turnchart.machines.yaml_charts").joinpath(starter).read_text("utf-8")
        path.write_text(Template(text).safe_substitute(name=name), "utf-8")
    Path(SCHEMA.name).write_bytes(SCHEMA.read_bytes())
    commands = ("chat", f"diagram {name}", f"replay {trace.parent}", f"verify {name}")
    print_report(
        options.json,
        {"written": [str(chart), str(trace), SCHEMA.name]},
        f"Wrote {chart}, {trace}, and {SCHEMA.name} for your editor. Now try:\n",
        *(f"  turnchart {command} --machines {chart}" for command in commands),
    )
