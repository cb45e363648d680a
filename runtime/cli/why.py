"""`turnchart why`."""

import click

from turnchart.runtime.cli.options import Options, common, moment
from turnchart.runtime.cli.results import print_report, table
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
    nothing = f"No message is coming in the next {HORIZON.days} days"
    print_report(
        options.json,
        found.to_dict(),
        f"{subject}, at {found.at:{_TIME}} ({found.at.tzinfo})",
        f"{f'Next message: {found.next_at:{_TIME}}' if found.next_at else nothing}, if the user stays silent.",
        table("In the way now", [[each] for each in found.holds]) if found.holds else None,
        table("Last chances", [_row(each) for each in found.past]),
        table("Next chances", [_row(each) for each in found.ahead]),
    )


def _row(chance: Chance) -> list[str]:
    cause = " ".join(filter(None, (chance.rule, chance.reason)))
    return [f"{chance.at:{_TIME}}", f"{chance.machine} {chance.event}", chance.outcome, cause]
