"""`turnchart verify --system`."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import attrs
import click

from turnchart.machines.core.codec import to_json
from turnchart.runtime.cli.options import Options, print_json
from turnchart.runtime.cli.results import printable
from turnchart.runtime.testing.system import scenarios
from turnchart.runtime.testing.system.scenarios import Failure
from turnchart.runtime.testing.traces.format import write_trace
from turnchart.runtime.testing.verification.cores import shared
from turnchart.runtime.testing.verification.verify import Bounds


def verify_system(options: Options, bounds: Bounds, out: Path, replay_command: Callable[[Path], str]) -> int:
    """Each of `bounds.walks` is a run. A promise that breaks in several is reported once."""
    engine, runs, moves = options.engine(), 0, 0
    failures: dict[str, Failure] = {}
    with shared(partial(scenarios.run, engine, bounds.seed), bounds.walks, bounds.jobs) as results:
        for played, failure in results:
            runs, moves = runs + 1, moves + played
            if failure:
                failures.setdefault(failure.promise, failure)
            if failure and bounds.first:
                break

    shrunk = [scenarios.shrink(engine, each) for each in failures.values()]
    files = [out / f"system-{'-'.join(re.findall(r'[a-z]+', each.promise)[:10])}.jsonl" for each in shrunk]
    for failure, file in zip(shrunk, files, strict=True):
        write_trace(file, scenarios.lines_of(engine, failure))
    if options.json:
        violations = [attrs.asdict(each) | {"file": str(file)} for each, file in zip(shrunk, files, strict=True)]
        print_json({"passed": not shrunk, "runs": runs, "moves": moves, "seed": bounds.seed, "violations": violations})
        return int(bool(shrunk))

    lines: list[str] = []
    for failure, file in zip(shrunk, files, strict=True):
        lines += [f"VIOLATED: {failure.promise}", f"  happened    {failure.happened}"]
        lines += [f"  {'' if place else 'on the way':<12}{to_json(move)}" for place, move in enumerate(failure.moves)]
        lines += [f"  replay      {replay_command(file)}", ""]
    verdict = f"{len(shrunk)} violation{'s' * (len(shrunk) != 1)}" if shrunk else "No violation"
    click.echo(printable("\n".join([*lines, f"{runs} runs with seed {bounds.seed} took {moves:,} moves. {verdict}."])))
    return int(bool(shrunk))
