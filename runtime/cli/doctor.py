"""`turnchart doctor`."""

from typing import Any

import attrs
import click

from turnchart.runtime import operations
from turnchart.runtime.agent.models import OpenAIModel
from turnchart.runtime.agent.trial import try_model
from turnchart.runtime.cli.model_options import model_flags, model_named
from turnchart.runtime.cli.options import Options, common, moment, print_json
from turnchart.runtime.cli.prune import duration
from turnchart.runtime.cli.results import printable


@click.command()
@click.option("--replay", is_flag=True, help="Also run every log again, and compare it with the snapshots.")
@click.option("--grace", default="10m", show_default=True, metavar="DURATION", help="How late work may be.")
@click.option("--at", metavar="TIME", help="ISO time with an offset.  [default: now]")
@model_flags
@common
def doctor(options: Options, replay: bool, grace: str, at: str | None, model: str | None, **endpoint: Any) -> int:
    """Check the database, and that nobody waits too long; or try a --model."""
    if model:
        return _try(model_named(model, **endpoint), options.json)
    with options.open(read_only=True) as runtime:
        health = operations.doctor(runtime, now=moment(at), grace=duration(grace, "--grace"), replay=replay)
    if options.json:
        print_json({"ok": health.ok} | attrs.asdict(health))
        return int(not health.ok)
    counts = ", ".join(f"{name} {count:,}" for name, count in health.counts.items())
    click.echo(f"{runtime.store.location}: {counts or 'damaged'}")
    for check, count in health.checks.items():
        click.echo(f"{_mark(not count)}  {check}")
        shown = [each for each in health.findings if each.check == check]
        for each in shown:
            click.echo(printable(f"        {f'{each.subject}: ' if each.subject else ''}{each.problem}"))
        if count > len(shown):
            click.echo(f"        and {count - len(shown):,} more")
    for warning in health.warnings:
        click.echo(f"{click.style('warn', fg='yellow')}  {warning}")
    return int(not health.ok)


def _try(model: OpenAIModel, as_json: bool) -> int:
    trials = try_model(model)
    ok = all(each.ok for each in trials)
    if as_json:
        print_json({"ok": ok, "format": model.format, "checks": [attrs.asdict(each) for each in trials]})
    for each in () if as_json else trials:
        click.echo(f"{_mark(each.ok)}  {printable(f'{each.name} ({each.seconds:.1f} s): {each.outcome}')}")
    return int(not ok)


def _mark(ok: bool) -> str:
    return click.style("ok  ", fg="green") if ok else click.style("FAIL", fg="red")
