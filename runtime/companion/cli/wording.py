"""`turnchart wording`."""

from pathlib import Path

import click

from turnchart.runtime.cli.options import Options, common
from turnchart.runtime.cli.results import print_report
from turnchart.runtime.cli.stdin import read_words
from turnchart.runtime.companion.wording import check_wording


@click.command()
@click.argument("messages", nargs=-1)
@click.option("--intent", help="The intent of the say that it words.")
@click.option("--user-text", default="", help="The user's message that it answers.")
@click.option("--file", type=click.Path(path_type=Path), help="A file that holds a draft.")
@common
def wording(options: Options, messages: tuple[str, ...], intent: str | None, user_text: str, file: Path | None) -> int:
    """Check drafts against the rules on wording. With none given, one is read from standard input."""
    drafts = [read_words(each, "the draft") for each in messages or ([] if file else ["-"])]
    drafts += [read_words("", "the draft", file)] if file else []
    findings = check_wording(drafts, intent=intent, user_text=user_text)
    lines = [f"{each.rule} {each.check}: {each.excerpt}\n  {each.advice}" for each in findings] or ["No findings."]
    print_report(options.json, {"ok": not findings, "findings": [each.to_dict() for each in findings]}, *lines)
    return int(bool(findings))
