"""Break the built-in charts in one place at a time, and see whether the traces or `verify` notice.

Each guard is made always true and always false, each reset and each timer is dropped, and each bound and count is
moved by one. It exits 1 if a break goes unnoticed. From a checkout: python scripts/break_guards.py [CHART[.METHOD]]...
"""

import argparse
import multiprocessing
import sys
from collections import Counter
from collections.abc import Callable, Hashable
from pathlib import Path
from random import Random
from typing import Any

from breaks import KINDS, Break, breaks_of, signs

from turnchart.machines.errors import InvalidChart
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.testing.traces.format import TraceError, trace_files
from turnchart.runtime.testing.traces.replay import replay_file
from turnchart.runtime.testing.verification.verify import Bounds, Work, report_on

TRACES = Path(__file__).resolve().parents[1] / "tests" / "traces"
SHARES = (0.02, 0.15, 1)
"""Of each search. A shorter search is the beginning of a longer one, and finds most breaks."""


class Pieces:
    """Traces or searches, run once with nothing broken. A break cannot change one that never met its code."""

    def __init__(self, do: Callable[[int], Any], count: int, breaks: list[Break]) -> None:
        self.sound: list[Any] = []
        self._signs: list[Counter[Hashable]] = []
        for number in range(count):
            with signs(breaks) as seen:
                self.sound.append(do(number))
            self._signs.append(seen)

    def meeting(self, each: Break) -> list[int]:
        """The likeliest first."""
        shares = {number: seen[each.sign] / seen.total() for number, seen in enumerate(self._signs) if seen[each.sign]}
        return sorted(shares, key=lambda number: -shares[number])


class Traces:
    def __init__(self, engine: Engine, breaks: list[Break]) -> None:
        self.engine, self.files = engine, trace_files([TRACES])
        self.pieces = Pieces(self._failure, len(self.files), breaks)
        if failure := next(filter(None, self.pieces.sound), None):
            sys.exit(f"{failure} fails with nothing broken")

    def notices(self, each: Break) -> str:
        return next(filter(None, map(self._failure, self.pieces.meeting(each))), "")

    def _failure(self, number: int) -> str:
        try:
            fails = any(played.mismatches for played in replay_file(self.files[number], self.engine))
        except TraceError:
            fails = True
        return self.files[number].name * fails


class Verify:
    def __init__(self, engine: Engine, breaks: list[Break], effort: float, outlines: list[Any]) -> None:
        self.works = [Work(engine, outlines, Bounds(effort * share, first=True)) for share in SHARES]
        self.pieces = Pieces(self.works[-1].do, self.works[-1].size, breaks)
        if report_on(self.works[-1], iter(self.pieces.sound)).failures:
            sys.exit("verify fails with nothing broken")

    def notices(self, each: Break) -> str:
        results, left = list(self.pieces.sound), self.pieces.meeting(each)
        for work in self.works:
            for number in left:
                results[number] = work.do(number)
                for breach in results[number].breaches:
                    return f"{breach}, in “{work.plans[number].search.name}”"
            left = [number for number in left if not results[number].extent.complete]
        return "a state or a timer is never reached" * bool(report_on(self.works[-1], iter(results)).failures)


_checks: dict[str, Traces | Verify] = {}
_chosen: list[Break] = []


def judge(number: int) -> tuple[str, str]:
    """Which check notices a break, and how. It runs in a process of its own, so nothing need be mended."""
    each = _chosen[number]
    each.function.__code__ = each.code
    try:
        return next(((name, how) for name, check in _checks.items() if (how := check.notices(each))), ("", ""))
    except InvalidChart as error:
        return "", f"a property failed to give an answer: {error}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CHART[.METHOD]", help="break and verify only these charts")
    parser.add_argument("--only", choices=["traces", "verify"], help="see what one of the two notices by itself")
    parser.add_argument("--kind", choices=KINDS, action="append", help="only breaks of this kind; repeatable")
    parser.add_argument("--sample", type=int, metavar="N", help="only this many, chosen at random")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the sample")
    parser.add_argument("--effort", type=float, default=1, help="as for verify")
    parser.add_argument("--jobs", type=int, help="how many processes; by default one a core")
    options = parser.parse_args()
    engine, charts = Engine(Registry(), Settings()), {name.partition(".")[0] for name in options.names}
    outlines = [each for each in engine.registry if not charts or each.name in charts]
    every = [
        each
        for outline in outlines
        for each in breaks_of(outline)
        if each.kind in (options.kind or KINDS) and (not charts or {each.chart, each.name} & set(options.names))
    ]
    if not every:
        parser.error(f"there is no such break in {' or '.join(options.names)}")
    _chosen[:] = Random(options.seed).sample(every, min(options.sample, len(every))) if options.sample else every
    if options.only != "verify":
        _checks["traces"] = Traces(engine, _chosen)
    if options.only != "traces":
        _checks["verify"] = Verify(engine, _chosen, options.effort, outlines)
    tally: Counter[str] = Counter()
    with multiprocessing.get_context("fork").Pool(options.jobs, maxtasksperchild=1) as pool:
        for each, (check, how) in zip(_chosen, pool.imap(judge, range(len(_chosen))), strict=True):
            tally[verdict := f"noticed by {check}" if check else "UNNOTICED"] += 1
            print(f"{each}: {verdict}" + f" ({how})" * bool(how), flush=True)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in tally.most_common())
    print(f"{len(_chosen)} of {len(every)} breaks: {counts}")
    return int("UNNOTICED" in tally)


if __name__ == "__main__":
    sys.exit(main())
