"""`turnchart trace`."""

import json

import click

from turnchart.runtime.cli.options import Options, common
from turnchart.runtime.traces.export import export_trace


@click.group()
def trace() -> None:
    """Make traces."""


@trace.command()
@click.argument("subject")
@common
def export(options: Options, subject: str) -> None:
    """Write a subject's history as a trace that replays identically."""
    with options.open(read_only=True) as runtime:
        for line in export_trace(runtime.store, subject):
            click.echo(json.dumps(line, ensure_ascii=False))
