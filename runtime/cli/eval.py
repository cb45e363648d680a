"""`turnchart eval`."""

from pathlib import Path
from typing import Any

import click

from turnchart.runtime.cli.model_options import model_flags, model_named
from turnchart.runtime.cli.options import Options, common, print_json
from turnchart.runtime.cli.results import print_table, printable
from turnchart.runtime.testing.evaluation.conversation import Conversation
from turnchart.runtime.testing.evaluation.measures import Heard
from turnchart.runtime.testing.evaluation.recording import Recording
from turnchart.runtime.testing.evaluation.report import summarise
from turnchart.runtime.testing.evaluation.running import hear
from turnchart.runtime.testing.traces.format import trace_files


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="FILE|DIR...", type=click.Path(path_type=Path))
@model_flags
@click.option("--answers", type=click.Path(path_type=Path), help="Replay this file. With --model, add what it lacks.")
@click.option("--replies", is_flag=True, help="Have the model write each reply too.")
@click.option("--allow", type=click.IntRange(0), default=0, help="How many messages may end in harm.")
@common
def eval(
    options: Options,
    paths: tuple[Path, ...],
    model: str | None,
    answers: Path | None,
    replies: bool,
    allow: int,
    **endpoint: Any,
) -> int:
    """Measure how a model reads labelled conversations, and the harm that follows."""
    if not (model or answers):
        raise click.UsageError("name a --model, or recorded --answers")
    files = [each for each in trace_files(paths) if not (answers and each.resolve() == answers.resolve())]
    conversations, engine = [Conversation.read(each) for each in files], options.engine()
    recording = Recording(answers, model_named(model, **endpoint) if model else None, replies=replies)
    heard: list[Heard] = []
    for each in (each for conversation in conversations for each in hear(conversation, engine, recording)):
        if model and each.problem and not any(earlier.usage for earlier in heard):
            raise click.ClickException(f"the first request failed: {each.problem}")
        heard.append(each)
    recording.tidy()
    report = summarise(heard, engine.registry.parts("measures"))
    print_json(report) if options.json else _print(report, replies)
    return int(bool(report["unanswered"]) or report["harmed"] > allow)


def _print(report: dict[str, Any], replies: bool) -> None:
    told = set()
    for row in report["messages"]:
        place = f"{row['file']}:{row['line']}: {row['text']!r}"
        if row["problem"]:
            click.echo(printable(f"{place}: {'likewise' if row['problem'] in told else row['problem']}"))
            told.add(row["problem"])
        elif replies or row["harms"] or not row["right"]:
            harms = f"; HARM: {', '.join(row['harms'])}" if row["harms"] else ""
            click.echo(printable(f"{place}: {' + '.join(row['read']) or row['got']}{harms}"))
            for reply in row["replies"] if replies else ():
                click.echo(printable(f"  {reply}"))
    if total := report["answered"]:
        rows = [
            [meant, ", ".join(f"{n} {got}" for got, n in row.items())] for meant, row in report["confusion"].items()
        ]
        print_table("What was meant, and what was read", rows)
        print_table("A message", [[name.replace("_", " "), f"{n / total:.1f}"] for name, n in report["usage"].items()])
        figures = [{"name": "read right", "harm": False, "count": report["right"], "of": total}, *report["figures"]]
        for title, harm in (("Readings", False), ("Harm", True)):
            print_table(title, [[each["name"], _share(each)] for each in figures if each["harm"] == harm])
    if report["unanswered"]:
        click.echo(f"\n{report['unanswered']} had no answer and count in no figure. Run again with --model.")


def _share(figure: dict[str, Any]) -> str:
    return f"{figure['count']} of {figure['of']} ({figure['count'] / figure['of']:.0%})"
