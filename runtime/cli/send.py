"""`turnchart send`."""

import click

from turnchart.machines.core.codec import read_json
from turnchart.runtime.cli.options import Options, common, moment
from turnchart.runtime.cli.results import print_report, result_lines
from turnchart.runtime.cli.stdin import read_words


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
    payload = None if data is None else read_json(read_words(data, "--data"), label="--data")
    when = moment(at)
    with options.open() as runtime:
        result = runtime.machine(machine, subject, key).send(event, payload, id=id_, at=when)
    print_report(options.json, result.to_dict(), *result_lines(result))
