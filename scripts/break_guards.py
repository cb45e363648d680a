"""Break each guard in turn, in a scratch copy, and report whether the traces or `verify` notice.

Each guard of each built-in chart is made always true, and then always false. It exits 1 if a break goes unnoticed.
Run it from a checkout: python scripts/break_guards.py [CHART[.GUARD]]...
"""

import argparse
import ast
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
from typing import NamedTuple

import turnchart.machines
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.traces.format import trace_files
from turnchart.runtime.traces.replay import replay_file

TRACES = Path(__file__).resolve().parents[1] / "tests" / "traces"
MACHINES = Path(turnchart.machines.__file__).parent


class Break(NamedTuple):
    chart: str
    guard: str
    always: bool


CHANGES_NOTHING: dict[Break, str] = {}


def breaks(registry: Registry) -> Iterator[Break]:
    for outline in registry:
        for guard in dict.fromkeys(each.guard.name for edge in outline.edges for each in edge.conditions):
            yield from (Break(outline.name, guard, always) for always in (True, False))


def likeliest_traces(engine: Engine) -> dict[Break, list[Path]]:
    """For each break, the traces in which that guard gives the other answer."""
    found: dict[Break, list[Path]] = defaultdict(list)
    for path in trace_files([TRACES]):
        steps = (step for played in replay_file(path, engine) for outcome in played.outcomes for step in outcome.steps)
        for each in {Break(step.instance.machine, name, not passed) for step in steps for name, passed in step.guards}:
            found[each].append(path)
    return found


@contextmanager
def broken(each: Break, registry: Registry, scratch: Path) -> Iterator[None]:
    """A guard that charts share is broken for one of them at a time."""
    code = getattr(registry[each.chart].chart, each.guard).__method__.__code__
    path = scratch / "turnchart" / "machines" / Path(code.co_filename).relative_to(MACHINES)
    source = path.read_text("utf-8")
    functions = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef))
    first = next(node for node in functions if node.name == each.guard).body[0]
    lines = source.split("\n")
    lines.insert(first.lineno - 1, f"{' ' * first.col_offset}if self.machine == {each.chart!r}: return {each.always}")
    path.write_text("\n".join(lines), "utf-8")
    try:
        yield
    finally:
        path.write_text(source, "utf-8")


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


def who_notices(each: Break, likeliest: list[Path], scratch: Path, checks: list[str]) -> str | None:
    if "traces" in checks and (
        (likeliest and fails(scratch, "replay", *likeliest[:8])) or fails(scratch, "replay", TRACES)
    ):
        return "traces"
    return "verify" if "verify" in checks and fails(scratch, "verify", each.chart, "--first") else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CHART[.GUARD]")
    parser.add_argument("--only", choices=["traces", "verify"], help="see what one of the two notices by itself")
    options = parser.parse_args()
    checks = [options.only] if options.only else ["traces", "verify"]
    registry = Registry()
    chosen = [
        each
        for each in breaks(registry)
        if not options.names or {each.chart, f"{each.chart}.{each.guard}"} & set(options.names)
    ]
    if not chosen:
        parser.error(f"no guard is named {' or '.join(options.names)}")
    likeliest = likeliest_traces(Engine(registry, Settings())) if "traces" in checks else {}
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        # turnchart is a namespace package, so this one folder takes the place of the installed one.
        shutil.copytree(MACHINES, scratch / "turnchart" / "machines", ignore=shutil.ignore_patterns("__pycache__"))
        compileall.compile_dir(scratch, quiet=1)
        if "traces" in checks and (report := fails(scratch, "replay", TRACES)):
            sys.exit(f"The traces fail with no guard broken:\n{report}")
        verified: set[str] = set()
        for each in chosen:
            with broken(each, registry, scratch):
                noticed = who_notices(each, likeliest.get(each, []), scratch, checks)
            if noticed == "verify" and each.chart not in verified:
                if report := fails(scratch, "verify", each.chart, "--first"):
                    sys.exit(f"verify {each.chart} fails with no guard broken:\n{report}")
                verified.add(each.chart)
            verdict = f"noticed by {noticed}" if noticed else "harmless" if each in CHANGES_NOTHING else "UNNOTICED"
            tally[verdict] += 1
            why = f": {CHANGES_NOTHING[each]}" if verdict == "harmless" else ""
            print(f"{each.chart}.{each.guard} always {str(each.always).lower()}: {verdict}{why}", flush=True)
    print(f"{len(chosen)} breaks: {', '.join(f'{count} {verdict}' for verdict, count in tally.most_common())}")
    return int("UNNOTICED" in tally)


if __name__ == "__main__":
    sys.exit(main())
