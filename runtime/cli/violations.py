"""Saves and words the violations that `verify` finds, with or without `--system`."""

import re
import shlex
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from turnchart.runtime.cli.options import Options
from turnchart.runtime.testing.traces.format import write_trace

_WIDTH = 120
_LONGEST_STORY = 30


def save_traces(out: Path, traces: Sequence[tuple[str, list[dict[str, Any]]]]) -> list[Path]:
    """Write each trace to a file that is named after its title, and return the files."""
    files: list[Path] = []
    for title, lines in traces:
        stem = "-".join(re.findall(r"\w+", title.lower())[:8])[:80]
        files.append(out / (f"{stem}-{len(files)}.jsonl" if out / f"{stem}.jsonl" in files else f"{stem}.jsonl"))
        write_trace(files[-1], lines)
    return files


def violation_lines(heading: str, facts: Mapping[str, str | None], story: list[str], command: str) -> Iterator[str]:
    """Word one violation: what broke, what happened on the way, and the command that shows it again."""
    yield heading
    for name, text in facts.items():
        yield from textwrap.wrap(text or "", _WIDTH, initial_indent=f"  {name:<12}", subsequent_indent=" " * 14)
    if (more := len(story) - _LONGEST_STORY) > 0:
        story = [*story[: _LONGEST_STORY // 2], f"… {more} more, which --json lists", *story[-_LONGEST_STORY // 2 :]]
    yield from (f"  {'' if place else 'on the way':<12}{line}" for place, line in enumerate(story))
    yield f"  {'replay':<12}{command}\n"


def counted(violations: int) -> str:
    return f"{violations} violation{'s' * (violations != 1)}" if violations else "No violation"


def replay_command(path: Path, options: Options, *flags: str) -> str:
    """Return the command line that replays a file with the same charts."""
    machines = (word for module in options.modules for word in ("--machines", module))
    packs = (word for each in click.get_current_context().params["packs"] for word in ("--packs", each))
    return shlex.join(["turnchart", "replay", str(path), *flags, *machines, *packs])
