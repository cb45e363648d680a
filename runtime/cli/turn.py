"""`turnchart turn`: a turn as a command a step, for hosts that can only run commands."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click

from turnchart.runtime.cli.options import Options, common, moment, print_json, with_flags
from turnchart.runtime.cli.results import effect_text, print_report, printable, result_lines, table
from turnchart.runtime.cli.stdin import read_words
from turnchart.runtime.conversation import BadCall, Turn
from turnchart.runtime.conversation.schema import Schema
from turnchart.runtime.engine.result import Result
from turnchart.runtime.hosts import views

_FILE = click.Path(path_type=Path, dir_okay=False)
_subject = click.option("--subject", required=True, help="The end user.")
_at = click.option("--at", metavar="TIME", help="ISO time with an offset.  [default: now]")
_shape = click.option(
    "--tools",
    "shape",
    type=click.Choice(["plain", "openai", "anthropic", "none"]),
    default="plain",
    help="The tools' shape.",
)
_data_file = click.option("--data-file", type=_FILE, help="A file in place of --data.")
_bubbles = click.argument("bubbles", nargs=-1, metavar="[BUBBLE]...")
_in_a_turn = partial(
    with_flags, flags=(_subject, click.option("--id", "id_", required=True, help="The id that `turn start` gave."), _at)
)


@click.group()
def turn() -> None:
    """Handle one user message: start, call or report, finish, said, delivered or failed."""


@turn.command()
@_subject
@click.option("--id", "id_", help="The message's id; repeated, it counts once.  [default: a new one]")
@click.option("--text", metavar="TEXT|-", help="The message, without which no yes counts; - reads standard input.")
@click.option("--text-file", type=_FILE, help="A file in place of --text.")
@click.option("--reading", is_flag=True, help="With --json, add the request that `turn report` takes the answer to.")
@_at
@_shape
@common
def start(
    options: Options,
    subject: str,
    id_: str | None,
    text: str | None,
    text_file: Path | None,
    reading: bool,
    at: str | None,
    shape: str,
) -> None:
    """Count a message, and print the prompt and the tools."""
    words = None if text is None and text_file is None else read_words(text or "", "--text", text_file)
    when = moment(at)
    if reading and not (options.json and words):
        raise click.UsageError("--reading needs the message's text, and --json")
    with options.open() as runtime:
        begun = Turn(runtime, subject, id=id_, at=when, text=words)
        print_report(
            options.json,
            views.started(begun, shape) | ({"reading": begun.reading.to_dict()} if reading else {}),
            f"Turn {begun.id}{' (duplicate)' * begun.duplicate}\n\n{begun.prompt}".rstrip(),
            None if options.json else table("Tools", [[_signature(e), e["description"]] for e in begun.tools]),
            views.NO_TEXT if words is None else None,
        )


@turn.command()
@click.argument("tool")
@_in_a_turn
@click.option("--data", default="", metavar="JSON|-", help="The arguments; - reads standard input.")
@_data_file
@click.option("--nth", type=click.IntRange(1), default=1, help="2 for this tool's second use in the turn, and so on.")
@_shape
@common
def call(options: Options, tool: str, data: str, data_file: Path | None, nth: int, shape: str, **which: Any) -> int:
    """Send a tool call. A bad one exits 2, with an error for the model."""
    arguments = read_words(data, "--data", data_file)
    with _resumed(options, **which) as resumed:
        result = resumed.call(tool, arguments, nth=nth)
        lines = () if isinstance(result, BadCall) else result_lines(result)
        print_report(options.json, views.called(resumed, result, shape), *lines)
    if isinstance(result, BadCall):
        click.echo(printable(f"Error: {result.error}"), err=True)
        return 2
    return 0


@turn.command()
@_in_a_turn
@click.option("--data", default="", metavar="JSON|-", help="The model's answer; - reads standard input.")
@_data_file
@click.option("--text", help="The user's message, if the turn began without it.")
@common
def report(options: Options, data: str, data_file: Path | None, **which: Any) -> None:
    """Apply a model's answer to the reading. What is malformed or unclear changes nothing, and exits 0."""
    answer = read_words(data, "--data", data_file)
    with _resumed(options, **which) as resumed:
        _show(options, resumed, resumed.report(answer), "Nothing to report.")


@turn.command()
@_in_a_turn
@click.option("--brief", is_flag=True, help="With --json, add how a model with no tools should write its reply.")
@click.option("--no-bring-up", "bring_up", flag_value=False, default=True, help="If no model understood the message.")
@common
def finish(options: Options, brief: bool, bring_up: bool, **which: Any) -> None:
    """Bring up what is pending, and print all of the turn's effects."""
    with _resumed(options, **which) as resumed:
        if options.json:
            print_json(views.finish(resumed, bring_up=bring_up) | ({"brief": resumed.brief} if brief else {}))
        else:
            lines = [
                f"{each.label}  {effect_text(each)}".rstrip() for each in views.effects(resumed, bring_up=bring_up)
            ]
            click.echo(printable("\n".join(lines)) or "Nothing to add to the reply.")


@turn.command()
@_in_a_turn
@click.option("--text", default="", metavar="TEXT|-", help="The words; - reads standard input.")
@click.option("--text-file", type=_FILE, help="A file in place of --text.")
@common
def said(options: Options, text: str, text_file: Path | None, **which: Any) -> None:
    """Record words of your own that have reached the user. A later yes may be an answer to them."""
    if not (words := read_words(text, "--text", text_file)):
        raise click.UsageError("give the words with --text or --text-file")
    with _resumed(options, **which) as resumed:
        resumed.said(words)
        _show(options, resumed, [], "Recorded.")


@turn.command()
@_bubbles
@_in_a_turn
@common
def delivered(options: Options, bubbles: tuple[str, ...], **which: Any) -> None:
    """Confirm that these ids of `outgoing`, or all that `finish` gave, have reached the user."""
    with _resumed(options, **which) as resumed:
        _show(options, resumed, resumed.delivered(bubbles or None), "Nothing to confirm.")


@turn.command()
@_bubbles
@_in_a_turn
@common
def failed(options: Options, bubbles: tuple[str, ...], **which: Any) -> None:
    """Say that these ids of `outgoing`, or all that are left, could not be sent."""
    with _resumed(options, **which) as resumed:
        _show(options, resumed, resumed.failed(bubbles or None), "No chart was waiting for them.")


@contextmanager
def _resumed(options: Options, subject: str, id_: str, at: str | None, text: str | None = None) -> Iterator[Turn]:
    with options.open(create=False) as runtime:
        yield Turn.resume(runtime, subject, id_, at=moment(at), text=text)


def _show(options: Options, current: Turn, results: list[Result], otherwise: str) -> None:
    shown = ([f"Unread: {each.error}"] if isinstance(each, BadCall) else result_lines(each) for each in results)
    lines = [line for each in shown for line in each] or [otherwise]
    print_report(options.json, views.confirmed(current.id, results), *lines)


def _signature(tool: Schema) -> str:
    parameters = tool["parameters"]
    fields = ", ".join(name + "?" * (name not in parameters["required"]) for name in parameters["properties"])
    return f"{tool['name']}({fields})"
