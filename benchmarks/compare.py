"""One three-step conversation for each of 1,000 subjects, on turnchart, its peers and bare SQLite, interleaved.

uv run --with-requirements benchmarks/peers.txt benchmarks/compare.py
"""

import argparse
import random
import tempfile
import time
from collections import defaultdict
from datetime import timedelta
from pathlib import Path

from contenders import CONTENDERS
from measuring import CONVERSATION, MORNING, median_and_p99, open_runtime, print_machine, timed

ROUND = 100
"""Subjects that one system serves before the next takes its turn. It is also the size of a batch."""


class Batches:
    """turnchart with many subjects a commit. Building and checking each request is part of the time."""

    def __init__(self, folder, subjects):
        self.runtime, self.enrolled = open_runtime(folder / "batched.db"), open_runtime(folder / "enrolled.db")
        self.subjects, enroll = subjects, {"features": ["evening"]}
        self.enrolled.send_many(self.enrolled.machine("outreach", each).request("enroll", enroll) for each in subjects)
        self.seconds, self.cpu, self.events = defaultdict(float), defaultdict(float), defaultdict(int)

    def send(self, subjects, event, data, state):
        requests = (
            self.runtime.machine("checkin", each).request(event, data, id=f"{each}-{event}") for each in subjects
        )
        results = self._count("turnchart, send_many", lambda: self.runtime.send_many(requests))
        assert [result.state for result in results] == [state] * len(subjects)

    def sweep(self, day):
        """Everyone's evening check-in opens at 21:30, and its reply window has closed by the morning."""
        for name, hours in (("evening check-ins", 11.5), ("reply deadlines", 24)):
            now = MORNING + timedelta(days=day, hours=hours)
            results = self._count(f"turnchart, tick of {name}", lambda now=now: self.enrolled.tick(now))
            assert [result.accepted for result in results] == [True] * len(self.subjects)

    def _count(self, name, function):
        began = time.process_time()
        seconds, results = timed(function)
        self.cpu[name] += time.process_time() - began
        self.seconds[name] += seconds
        self.events[name] += len(results)
        return results


def run(folder, names, count):
    systems = {name: CONTENDERS[name](str(folder / f"{name}.db")) for name in names}
    times, cpu, shuffle = defaultdict(list), defaultdict(float), random.Random(0)
    subjects = [f"user-{shuffle.getrandbits(40)}" for _ in range(count)]
    batches = Batches(folder, subjects)
    rounds = [subjects[start : start + ROUND] for start in range(0, count, ROUND)]
    for day, (event, data, state) in enumerate(CONVERSATION):
        for some in rounds:
            for name in shuffle.sample(names, len(names)):
                began = time.process_time()
                for subject in some:
                    seconds, reached = timed(systems[name][0], subject, event, data, f"{subject}-{event}")
                    assert reached == state, (name, event, reached)
                    times[name].append(seconds)
                cpu[name] += time.process_time() - began
            batches.send(some, event, data, state)
        batches.sweep(day)
    batches.runtime.close()
    batches.enrolled.close()
    for _, close in systems.values():
        close()

    base = median_and_p99(times["floor"])[0]
    print("| system | median ms | p99 ms | times the floor | CPU ms | events a second | bytes an event |")
    print("|---|---|---|---|---|---|---|")
    for name in names:
        (median, p99), events = median_and_p99(times[name]), len(times[name])
        size = (folder / f"{name}.db").stat().st_size
        print(
            f"| {name} | {median:.2f} | {p99:.2f} | {median / base:.1f} | {cpu[name] / events * 1e3:.2f} "
            f"| {events / sum(times[name]):,.0f} | {size / events:,.0f} |"
        )
    for name, seconds in batches.seconds.items():
        events = batches.events[name]
        print(f"| {name} | | | | {batches.cpu[name] / events * 1e3:.2f} | {events / seconds:,.0f} | |")
    for name in ("turnchart-bare", "turnchart") if "burr" in names else ():
        print(f"{name} takes {cpu[name] / cpu['burr']:.2f} times Burr's CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, default=1000)
    parser.add_argument("--without", nargs="+", default=[], choices=list(CONTENDERS)[3:], help="peers to leave out")
    parser.add_argument("--dir", help="a folder on the disk to measure; the default is the temporary one")
    arguments = parser.parse_args()
    print_machine()
    with tempfile.TemporaryDirectory(dir=arguments.dir) as scratch:
        run(Path(scratch), [name for name in CONTENDERS if name not in arguments.without], arguments.subjects)
