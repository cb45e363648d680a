"""`turnchart verify --system`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import attrs

from turnchart.machines.core.codec import to_json
from turnchart.runtime.cli.options import Options
from turnchart.runtime.cli.results import print_report
from turnchart.runtime.cli.violations import counted, replay_command, save_traces, violation_lines
from turnchart.runtime.testing.system import scenarios
from turnchart.runtime.testing.system.record import Broken
from turnchart.runtime.testing.verification.cores import in_parallel
from turnchart.runtime.testing.verification.verify import Bounds


def verify_system(options: Options, bounds: Bounds, out: Path) -> int:
    """Make `bounds.walks` runs, and report once each promise that broke."""
    engine, runs, moves = options.engine(), 0, 0
    failures: dict[str, Broken] = {}
    with in_parallel(partial(scenarios.run, engine, bounds.seed), bounds.walks, bounds.jobs) as results:
        for played, failure in results:
            runs, moves = runs + 1, moves + played
            if failure:
                failures.setdefault(failure.promise, failure)
            if failure and bounds.first:
                break

    shrunk = [scenarios.shrink(engine, each) for each in failures.values()]
    files = save_traces(out, [(f"system {each.promise}", scenarios.lines_of(engine, each)) for each in shrunk])
    violations = [attrs.asdict(each) | {"file": str(file)} for each, file in zip(shrunk, files, strict=True)]
    print_report(
        options.json,
        {"passed": not shrunk, "runs": runs, "moves": moves, "seed": bounds.seed, "violations": violations},
        *(
            line
            for each, file in zip(shrunk, files, strict=True)
            for line in _lines(each, replay_command(file, options))
        ),
        f"{runs} runs with seed {bounds.seed} took {moves:,} moves. {counted(len(shrunk))}.",
    )
    return int(bool(shrunk))


def _lines(failure: Broken, command: str) -> Iterator[str]:
    story = [to_json(move) for move in failure.moves]
    return violation_lines(f"VIOLATED: {failure.promise}", {"happened": failure.happened}, story, command)
