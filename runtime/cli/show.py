"""`turnchart show`."""

from datetime import datetime
from typing import Any

import attrs
import click

from turnchart.machines.core.codec import to_json
from turnchart.machines.core.effects import labels_of
from turnchart.machines.core.instance import instance_name
from turnchart.machines.core.profile import Profile
from turnchart.machines.core.wording import one_line
from turnchart.runtime.cli.options import Options, common
from turnchart.runtime.cli.results import print_report, table
from turnchart.runtime.operations.overview import overview


@click.command()
@click.argument("subject")
@click.option("--limit", default=15, show_default=True, type=click.IntRange(1), help="How many recent events.")
@common
def show(options: Options, subject: str, limit: int) -> None:
    """Show a subject's states, timers, recent events and refusals."""
    # The zone and language are those that the subject runs under, whatever this command was given.
    with attrs.evolve(options, timezone=None, has_policy=False).open(read_only=True) as runtime:
        report = overview(runtime, subject, limit)
    profile = report["profile"]
    # A pack's flags are what an operator must not miss.
    flags = [name for name, value in profile.items() if value is True and name not in attrs.fields_dict(Profile)]
    held = "".join(f", HELD BY A {name.upper()}" for name in flags)
    print_report(
        options.json,
        report,
        f"{subject}: {profile['timezone']}, {profile['locale']}, {profile['messages']} messages{held}",
        table("States", [(_name(e), e.get("error") or ", ".join(e["states"])) for e in report["instances"]]),
        table("Timers", [(_minute(each["due"]), _name(each), each["timer"]) for each in report["timers"]]),
        table("Recent events", [(_minute(e["at"]), _name(e), e["event"], _what_came(e)) for e in report["events"]]),
    )


def _what_came(event: dict[str, Any]) -> str:
    reason = " ".join(filter(None, (event["rule"], event["reason"])))
    if not event["accepted"]:
        return f"refused: {reason}"
    effects = ", ".join(labels_of(event["effects"]))
    data = to_json(event["data"]) if event["data"] else ""
    return " ".join(filter(None, (one_line(data, 60), f"-> {event['state']}", effects and f"({effects})", reason)))


def _name(shown: dict[str, Any]) -> str:
    return instance_name(shown["machine"], shown["key"])


def _minute(moment: str) -> str:
    return datetime.fromisoformat(moment).strftime("%a %Y-%m-%d %H:%M")
