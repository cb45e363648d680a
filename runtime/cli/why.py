"""`turnchart why`."""

import click

from turnchart.runtime.cli.options import Options, common, moment, print_json
from turnchart.runtime.cli.results import print_table, printable
from turnchart.runtime.operations.why import HORIZON, Chance, explain

_TIME = "%a %Y-%m-%d %H:%M"


@click.command()
@click.argument("subject")
@click.option("--at", metavar="TIME", help="ISO time with an offset.  [default: now]")
@common
def why(options: Options, subject: str, at: str | None) -> None:
    """Explain why nothing was sent, and when the next chance is."""
    with options.open(read_only=True) as runtime:
        found = explain(runtime, subject, moment(at))
    if options.json:
        print_json(found.to_dict())
        return
    click.echo(printable(f"{subject}, at {found.at:{_TIME}} ({found.at.tzinfo})"))
    if found.next_at:
        click.echo(f"Next message: {found.next_at:{_TIME}}, if the user stays silent.")
    else:
        click.echo(f"No message is coming in the next {HORIZON.days} days, if the user stays silent.")
    if found.holds:
        print_table("In the way now", [[each] for each in found.holds])
    print_table("Last chances", [_row(each) for each in found.past])
    print_table("Next chances", [_row(each) for each in found.ahead])


def _row(chance: Chance) -> list[str]:
    cause = " ".join(filter(None, (chance.rule, chance.reason)))
    return [f"{chance.at:{_TIME}}", f"{chance.machine} {chance.event}", chance.outcome, cause]
