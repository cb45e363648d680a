"""`turnchart doctor`."""

from collections.abc import Iterator
from typing import Any

import attrs
import click

from turnchart.runtime import operations
from turnchart.runtime.agent.models import OpenAIModel
from turnchart.runtime.agent.trial import try_model
from turnchart.runtime.cli.model_options import model_flags, model_named
from turnchart.runtime.cli.options import Options, common, moment
from turnchart.runtime.cli.prune import duration
from turnchart.runtime.cli.results import print_report, styled
from turnchart.runtime.operations.checkup import Health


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
    counts = ", ".join(f"{name} {count:,}" for name, count in health.counts.items())
    heading = f"{runtime.store.location}: {counts or 'damaged'}"
    print_report(options.json, {"ok": health.ok} | attrs.asdict(health), heading, *_lines(health))
    return int(not health.ok)


def _lines(health: Health) -> Iterator[str]:
    for check, count in health.checks.items():
        yield _marked(not count, check)
        shown = [each for each in health.findings if each.check == check]
        yield from (f"        {f'{each.subject}: ' if each.subject else ''}{each.problem}" for each in shown)
        if count > len(shown):
            yield f"        and {count - len(shown):,} more"
    yield from (styled(f"warn  {warning}", fg="yellow") for warning in health.warnings)


def _try(model: OpenAIModel, as_json: bool) -> int:
    trials = try_model(model)
    ok = all(each.ok for each in trials)
    lines = (_marked(each.ok, f"{each.name} ({each.seconds:.1f} s): {each.outcome}") for each in trials)
    print_report(as_json, {"ok": ok, "format": model.format, "checks": [*map(attrs.asdict, trials)]}, *lines)
    return int(not ok)


def _marked(ok: bool, text: str) -> str:
    return styled(f"ok    {text}", fg="green") if ok else styled(f"FAIL  {text}", fg="red")
