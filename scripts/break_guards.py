"""Break the built-in charts in one place at a time, in a scratch copy, and see whether the traces or `verify` notice.

Each guard is made always true and always false, each reset and each timer is dropped, and each bound and count is
moved by one. It exits 1 if a break goes unnoticed. From a checkout: python scripts/break_guards.py [CHART[.METHOD]]...
"""

import argparse
import compileall
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random

from breaks import KINDS, Break, breaks_of

import turnchart.machines
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.traces.format import trace_files
from turnchart.runtime.traces.replay import replay_file

TRACES = Path(__file__).resolve().parents[1] / "tests" / "traces"
EFFORTS = {"a tenth of verify": 0.1, "verify": 1}
"""A shorter search is the beginning of a longer one, and finds most breaks."""
MACHINES = Path(turnchart.machines.__file__).parent


def likeliest_traces(engine: Engine) -> dict[tuple[str, str, str], list[Path]]:
    """For each break of a guard, the traces in which that guard gives the other answer."""
    found: dict[tuple[str, str, str], list[Path]] = defaultdict(list)
    for path in trace_files([TRACES]):
        steps = (step for played in replay_file(path, engine) for outcome in played.outcomes for step in outcome.steps)
        for machine, name, passed in {(step.instance.machine, *each) for step in steps for each in step.guards}:
            found[machine, name, f"always {str(not passed).lower()}"].append(path)
    return found


@contextmanager
def broken(each: Break, scratch: Path) -> Iterator[None]:
    path = scratch / "turnchart" / "machines" / each.path.relative_to(MACHINES)
    source = path.read_bytes()
    path.write_text(each.source, "utf-8")
    try:
        yield
    finally:
        path.write_bytes(source)


def fails(scratch: Path, *arguments: object) -> str:
    """The command's report if it fails, and else nothing."""
    # Without bytecode, two breaks of one file within a second cannot be taken for each other.
    environment = os.environ | {"PYTHONPATH": str(scratch), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-m", "turnchart.runtime", *map(str, arguments)]
    done = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, text=True)
    # Python exits 1 for reasons of its own, so only a run that got as far as its verdict has noticed anything.
    if not any(verdict in done.stdout for verdict in ("traces passed", "properties tested", "VIOLATED")):
        sys.exit(f"{' '.join(command)} could not run:\n{done.stderr}")
    return done.stdout + done.stderr if done.returncode else ""


def notices(check: str, chart: str, likeliest: list[Path], scratch: Path) -> str:
    if check == "traces":
        return (likeliest and fails(scratch, "replay", *likeliest[:8])) or fails(scratch, "replay", TRACES)
    return fails(scratch, "verify", chart, "--first", "--jobs", 1, "--effort", EFFORTS[check])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CHART[.METHOD]")
    parser.add_argument("--only", choices=["traces", "verify"], help="see what one of the two notices by itself")
    parser.add_argument("--kind", choices=KINDS, action="append", help="only breaks of this kind; repeatable")
    parser.add_argument("--sample", type=int, metavar="N", help="only this many, chosen at random")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the sample")
    options = parser.parse_args()
    checks = ["traces"] * (options.only != "verify") + [*EFFORTS] * (options.only != "traces")
    registry = Registry()
    every = [
        each
        for outline in registry
        for each in breaks_of(outline)
        if each.kind in (options.kind or KINDS)
        and (not options.names or {each.chart, f"{each.chart}.{each.method}"} & set(options.names))
    ]
    if not every:
        parser.error(f"there is no such break in {' or '.join(options.names)}")
    chosen = Random(options.seed).sample(every, min(options.sample, len(every))) if options.sample else every
    likeliest = likeliest_traces(Engine(registry, Settings())) if "traces" in checks else {}
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        # turnchart is a namespace package, so this one folder takes the place of the installed one.
        shutil.copytree(MACHINES, scratch / "turnchart" / "machines", ignore=shutil.ignore_patterns("__pycache__"))
        compileall.compile_dir(scratch, quiet=1)
        left = chosen
        for check in checks:
            trusted, survivors = set(), []
            for each in left:
                with broken(each, scratch):
                    noticed = notices(
                        check, each.chart, likeliest.get((each.chart, each.method, each.what), []), scratch
                    )
                print(f"{each}: {'noticed' if noticed else 'not noticed'} by {check}", flush=True)
                if not noticed:
                    survivors.append(each)
                    continue
                tally[f"noticed by {check}"] += 1
                if (scope := check == "traces" or each.chart) not in trusted:
                    if report := notices(check, each.chart, [], scratch):
                        sys.exit(f"{check} fails with nothing broken:\n{report}")
                    trusted.add(scope)
            left = survivors
    tally["UNNOTICED"] = len(left)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in tally.most_common())
    print(f"{len(chosen)} of {len(every)} breaks: {counts}")
    return int(bool(left))


if __name__ == "__main__":
    sys.exit(main())
