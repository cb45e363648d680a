"""`turnchart turn`: a turn in four commands, for hosts in other languages."""

from collections.abc import Callable
from typing import Any

import click

from turnchart.runtime.cli.options import Options, common, moment, print_json
from turnchart.runtime.cli.results import effect_text, print_table, printable, result_lines
from turnchart.runtime.cli.stdin import read_words
from turnchart.runtime.hosts import views
from turnchart.runtime.turns import BadCall, Turn, tool_result
from turnchart.runtime.turns.schema import Schema

_subject = click.option("--subject", required=True, help="The end user.")
_at = click.option("--at", metavar="TIME", help="ISO time with an offset.  [default: now]")
_shape = click.option(
    "--tools", "shape", type=click.Choice(["plain", "openai", "anthropic"]), default="plain", help="The tools' shape."
)


def _in_a_turn(command: Callable[..., Any]) -> Callable[..., Any]:
    return _subject(click.option("--id", "id_", required=True, help="The id that `turn start` gave.")(_at(command)))


@click.group()
def turn() -> None:
    """Handle one user message: start, call, finish, delivered."""


@turn.command()
@_subject
@click.option("--id", "id_", help="The message's id; repeated, it counts once.  [default: a new one]")
@click.option("--text", default="", metavar="TEXT|-", help="The message, for recall; - reads standard input.")
@_at
@_shape
@common
def start(options: Options, subject: str, id_: str | None, text: str, at: str | None, shape: str) -> None:
    """Count a message, and print the prompt and the tools."""
    words, when = read_words(text, "--text"), moment(at)
    with options.open() as runtime:
        begun = Turn(runtime, subject, id=id_, at=when, text=words)
        if options.json:
            print_json(views.started(begun) | {"tools": _tools(begun, shape)})
            return
        click.echo(printable(f"Turn {begun.id}{' (duplicate)' * begun.duplicate}\n\n{begun.prompt}"), nl=False)
        print_table("Tools", [[_signature(each), each["description"]] for each in begun.tools])


@turn.command()
@click.argument("tool")
@_in_a_turn
@click.option("--data", default="", metavar="JSON|-", help="The arguments; - reads standard input.")
@click.option("--nth", type=click.IntRange(1), default=1, help="2 for this tool's second use in the turn, and so on.")
@_shape
@common
def call(options: Options, tool: str, subject: str, id_: str, at: str | None, data: str, nth: int, shape: str) -> int:
    """Send a tool call. A bad one exits 2, with an error for the model."""
    arguments = read_words(data, "--data")
    with options.open(create=False) as runtime:
        resumed = Turn.resume(runtime, subject, id_, at=moment(at))
        result = resumed.call(tool, arguments, nth=nth)
        if options.json:
            print_json(result.to_dict() | {"for_model": tool_result(result), "tools": _tools(resumed, shape)})
        elif not isinstance(result, BadCall):
            click.echo("\n".join(result_lines(result)))
    if isinstance(result, BadCall):
        click.echo(printable(f"Error: {result.error}"), err=True)
        return 2
    return 0


@turn.command()
@_in_a_turn
@common
def finish(options: Options, subject: str, id_: str, at: str | None) -> None:
    """Bring up what is pending, and print all of the turn's effects."""
    with options.open(create=False) as runtime:
        resumed = Turn.resume(runtime, subject, id_, at=moment(at))
        effects = resumed.finish()
    if options.json:
        print_json(views.finished(resumed, effects) | {"effects": [each.to_dict() for each in effects]})
    else:
        lines = [f"{each.label}  {effect_text(each)}".rstrip() for each in effects]
        click.echo(printable("\n".join(lines)) or "Nothing to add to the reply.")


@turn.command()
@_in_a_turn
@common
def delivered(options: Options, subject: str, id_: str, at: str | None) -> None:
    """Confirm that all that `finish` gave has reached the user."""
    with options.open(create=False) as runtime:
        results = Turn.resume(runtime, subject, id_, at=moment(at)).delivered()
    if options.json:
        print_json({"id": id_, "results": [each.to_dict() for each in results]})
    else:
        click.echo("\n".join(line for each in results for line in result_lines(each)) or "Nothing to confirm.")


def _tools(current: Turn, shape: str) -> list[Schema]:
    return current.tools if shape == "plain" else current.openai_tools if shape == "openai" else current.anthropic_tools


def _signature(tool: Schema) -> str:
    parameters = tool["parameters"]
    fields = ", ".join(name + "?" * (name not in parameters["required"]) for name in parameters["properties"])
    return f"{tool['name']}({fields})"
