"""`turnchart eval`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from turnchart.runtime.cli.model_options import model_flags, model_named
from turnchart.runtime.cli.options import Options, common
from turnchart.runtime.cli.results import print_report, table
from turnchart.runtime.testing.evaluation.conversation import read_cases
from turnchart.runtime.testing.evaluation.measures import Scored
from turnchart.runtime.testing.evaluation.recording import Recording
from turnchart.runtime.testing.evaluation.report import summarise
from turnchart.runtime.testing.evaluation.running import score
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
    cases, engine = [case for file in files for case in read_cases(file)], options.engine()
    recording = Recording(answers, model_named(model, **endpoint) if model else None, replies=replies)
    scored: list[Scored] = []
    for each in (score(case, engine, recording) for case in cases):
        if model and each.problem and not any(earlier.usage for earlier in scored):
            raise click.ClickException(f"the first request failed: {each.problem}")
        scored.append(each)
    recording.tidy()
    report = summarise(scored, engine.registry.parts("measures"))
    print_report(options.json, report, *_lines(report, replies))
    return int(bool(report["unanswered"]) or report["harmed"] > allow)


def _lines(report: dict[str, Any], replies: bool) -> Iterator[str]:
    told = set()
    for row in report["messages"]:
        place = f"{row['file']}:{row['line']}: {row['text']!r}"
        if row["problem"]:
            yield f"{place}: {'likewise' if row['problem'] in told else row['problem']}"
            told.add(row["problem"])
        elif replies or row["harms"] or not row["right"]:
            harms = f"; HARM: {', '.join(row['harms'])}" if row["harms"] else ""
            yield f"{place}: {' + '.join(row['read']) or row['got']}{harms}"
            yield from (f"  {reply}" for reply in row["replies"] if replies)
    if total := report["answered"]:
        rows = [
            [meant, ", ".join(f"{n} {got}" for got, n in row.items())] for meant, row in report["confusion"].items()
        ]
        yield table("What was meant, and what was read", rows)
        yield table("A message", [[name.replace("_", " "), f"{n / total:.1f}"] for name, n in report["usage"].items()])
        figures = [{"name": "read right", "harm": False, "count": report["right"], "of": total}, *report["figures"]]
        for title, harm in (("Readings", False), ("Harm", True)):
            yield table(title, [[each["name"], _share(each)] for each in figures if each["harm"] == harm])
    if report["unanswered"]:
        yield f"\n{report['unanswered']} had no answer and count in no figure. Run again with --model."


def _share(figure: dict[str, Any]) -> str:
    return f"{figure['count']} of {figure['of']} ({figure['count'] / figure['of']:.0%})"
