"""`turnchart notes`: the cold memory archive."""

import click

from turnchart.runtime.companion.cli.notes import recall, timed, upkeep


@click.group()
def notes() -> None:
    """Keep, search and recall the notes in memory/cold."""


for _command in (*upkeep.COMMANDS, *recall.COMMANDS, *timed.COMMANDS):
    notes.add_command(_command)
