"""Prints a command's report as JSON or as text, and words results and effects for a terminal."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import click

from turnchart.machines.core.codec import to_json
from turnchart.machines.core.effects import Effect, Remember, Say
from turnchart.machines.core.instance import instance_name
from turnchart.runtime.engine.result import Result

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class Styled(str):
    """Text whose only control characters are our own colours and weights."""


def printable(text: str) -> str:
    """Escape whatever a terminal would obey, since text may come from users."""
    return text if isinstance(text, Styled) else _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def styled(text: str, **style: Any) -> Styled:
    """Escape the text, and give it a style of `click.style`."""
    return Styled(click.style(printable(text), **style))


def print_lines(*lines: str | None) -> None:
    """Print each line, escaped. None stands for a line that does not apply."""
    for line in lines:
        if line is not None:
            click.echo(printable(line))


def print_report(as_json: bool, data: Any, *lines: str | None) -> None:
    """Print either the data, as JSON, or the lines."""
    if as_json:
        click.echo(json.dumps(data, ensure_ascii=False))
    else:
        print_lines(*lines)


def table(title: str, rows: Sequence[Sequence[str]]) -> Styled:
    """Align columns under a title. They are wrapped to a terminal, and left whole in a pipe."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    rows = rows or [["none"]]
    for column in range(len(rows[0])):
        grid.add_column(no_wrap=column < len(rows[0]) - 1, overflow="fold")
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(highlight=False)
    console.width = console.width if console.is_terminal else 1000
    with console.capture() as capture:
        console.print(Text(f"\n{title}", style="bold"), grid)
    return Styled("\n".join(line.rstrip() for line in capture.get().splitlines()))


def result_lines(result: Result) -> Iterator[str]:
    name = instance_name(result.machine, result.key)
    reason = " ".join(filter(None, (result.rule, result.reason)))
    verdict = f"-> {result.state}" if result.accepted else f"refused, still {result.state}"
    yield printable(
        f"{name} {result.event} {verdict}{f': {reason}' if reason else ''}{' (duplicate)' * result.duplicate}"
    )
    if result.sentence:
        yield printable(f"  {result.rule}: {result.sentence}")
    for effect in result.effects:
        yield printable(f"  {effect.label}  {effect_text(effect)}".rstrip().replace("\n", "\n      "))


def effect_text(effect: Effect) -> str:
    if isinstance(effect, Say):
        options = f"  [{' | '.join(effect.options)}]" if effect.options else ""
        return (effect.text or f"(for a model to word: {effect.brief})") + options
    if isinstance(effect, Remember):
        return f"{effect.section}: {effect.text}"
    shown = {name: value for name, value in effect.to_dict().items() if value and name not in ("type", "to", "status")}
    return to_json(shown) if shown and not effect.routine else ""
