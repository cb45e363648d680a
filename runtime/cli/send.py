"""`turnchart send`."""

import sys
from typing import Any

import click

from turnchart.machines.core.codec import MAX_EVENT_BYTES, read_json
from turnchart.machines.errors import InvalidEvent
from turnchart.runtime.cli.options import Options, common, moment
from turnchart.runtime.cli.results import print_report, result_lines


def _read_data(text: str | None) -> Any:
    """Read JSON from the flag, or from standard input if it is "-"."""
    if text != "-":
        return None if text is None else read_json(text, label="--data")
    # JSON's escapes can make a payload six times as long as it is.
    raw = sys.stdin.buffer.read(6 * MAX_EVENT_BYTES + 1)
    if len(raw) > 6 * MAX_EVENT_BYTES:
        raise InvalidEvent("--data: the data is too large; the limit is 64 KiB an event")
    return read_json(raw, label="--data")


@click.command()
@click.argument("machine")
@click.argument("event")
@click.option("--subject", required=True, help="The end user.")
@click.option("--key", help="Which instance, for a chart that has many.")
@click.option("--data", metavar="JSON|-", help="The event's fields; - reads them from standard input.")
@click.option("--id", "id_", help="Sent again with the same id, it counts once.")
@click.option("--at", metavar="TIME", help="ISO time with an offset.  [default: now]")
@common
def send(
    options: Options,
    machine: str,
    event: str,
    subject: str,
    key: str | None,
    data: str | None,
    id_: str | None,
    at: str | None,
) -> None:
    """Send an event to a chart."""
    payload, when = _read_data(data), moment(at)
    with options.open() as runtime:
        result = runtime.machine(machine, subject, key).send(event, payload, id=id_, at=when)
    print_report(options.json, result.to_dict(), *result_lines(result))
