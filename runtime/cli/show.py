"""`turnchart show`."""

from collections.abc import Iterator
from datetime import datetime, tzinfo
from typing import Any

import attrs
import click

from turnchart.machines.core.codec import to_full, to_json
from turnchart.machines.core.effects import labels_of
from turnchart.machines.core.instance import instance_name
from turnchart.machines.core.profile import Profile
from turnchart.machines.core.times import from_micros, zone_named
from turnchart.machines.core.wording import one_line
from turnchart.machines.errors import SnapshotError, TurnchartError, unknown
from turnchart.runtime.cli.options import Options, common, print_json
from turnchart.runtime.cli.results import print_table, printable
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.runtime import Runtime
from turnchart.store.records import Entry, Snapshot


@click.command()
@click.argument("subject")
@click.option("--limit", default=15, show_default=True, type=click.IntRange(1), help="How many recent events.")
@common
def show(options: Options, subject: str, limit: int) -> None:
    """Show a subject's states, timers, recent events and refusals."""
    with options.open(read_only=True) as runtime:
        report = _report(runtime, subject, limit)
    if options.json:
        print_json(report)
        return
    profile = report["profile"]
    # A pack's flags are what an operator must not miss.
    flags = [name for name, value in profile.items() if value is True and name not in attrs.fields_dict(Profile)]
    held = "".join(f", HELD BY A {name.upper()}" for name in flags)
    click.echo(
        printable(f"{subject}: {profile['timezone']}, {profile['locale']}, {profile['messages']} messages{held}")
    )
    print_table(
        "States", [(_name(each), each.get("error") or ", ".join(each["states"])) for each in report["instances"]]
    )
    print_table("Timers", [(_minute(each["due"]), _name(each), each["timer"]) for each in report["timers"]])
    print_table("Recent events", [(_minute(e["at"]), _name(e), e["event"], _what_came(e)) for e in report["events"]])


def _report(runtime: Runtime, name: str, limit: int) -> dict[str, Any]:
    with runtime.store.reading() as transaction:
        subject = runtime.engine.session(transaction, name, runtime.now())
        if subject.row is None:
            nearest = unknown("subject", name, transaction.subjects(after="", limit=1000))
            raise TurnchartError(f"database {runtime.store.location}: {nearest}")
        instances = [_instance(subject, snapshot) for snapshot in transaction.all_snapshots(name)]
        entries = transaction.entries(name, after=subject.row.seq - limit, limit=limit)
        # The zone and locale that the subject last ran under, whatever this command was given.
        stored = transaction.settings(entries[-1].settings) if entries else None
        settings = Settings.from_dict(stored, runtime.registry) if stored else subject.settings
    profile = to_full(subject.profile) | {
        "timezone": subject.profile.timezone or settings.timezone,
        "locale": subject.profile.locale or settings.policy.locale,
    }
    zone = zone_named(profile["timezone"])
    return {
        "subject": name,
        "profile": profile,
        "instances": instances,
        "timers": list(_timers(subject, zone)),
        "events": [_event(entry, zone) for entry in entries],
    }


def _instance(subject: Subject, snapshot: Snapshot) -> dict[str, Any]:
    shown = {"machine": snapshot.machine, "key": snapshot.key or None, "state": snapshot.state}
    if snapshot.machine not in subject.registry:
        return shown | {"error": f"{snapshot.state} (load its chart with --machines to see more)"}
    try:
        instance = subject.adopt(snapshot)
    except SnapshotError as error:
        return shown | {"error": str(error)}
    return shown | {"states": instance.leaves, "data": to_full(instance.data)}


def _timers(subject: Subject, zone: tzinfo) -> Iterator[dict[str, Any]]:
    instances = filter(None, subject.loaded.values())
    for due, machine, key, timer in sorted((d, i.machine, i.key, n) for i in instances for n, d in i.timers.items()):
        yield {"due": due.astimezone(zone).isoformat(), "machine": machine, "key": key or None, "timer": timer}


def _event(entry: Entry, zone: tzinfo) -> dict[str, Any]:
    names = ("machine", "event", "source", "data", "id", "accepted", "state", "rule", "reason", "effects")
    shown = {"at": from_micros(entry.at).astimezone(zone).isoformat(), "key": entry.key or None}
    return shown | {name: getattr(entry, name) for name in names}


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
