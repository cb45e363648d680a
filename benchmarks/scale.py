"""What grows with the database: a send, an idle tick, and 21:30 falling due for everyone.

uv run benchmarks/scale.py
"""

import argparse
import multiprocessing
import random
import resource
import sqlite3
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from measuring import CONVERSATION, EVENING, daily, median_and_p99, open_runtime, print_machine, timed

SMALL = 1000


def name(number):
    """Scattered, as real ids are."""
    return f"user-{number * 2654435761 % 2**32}"


def populate(path, subjects):
    """One subject really sends its ten events, and its rows are copied under each other name."""
    with open_runtime(path) as runtime:
        runtime.send_many(daily(runtime, name(0), range(-3, 0)))
        runtime.machine("outreach", name(0)).send("enroll", {"features": ["evening"]})
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA cache_size = -500000")
        db.execute("CREATE TEMP TABLE names (name TEXT)")
        db.executemany("INSERT INTO names VALUES (?)", ([name(number)] for number in range(1, subjects)))
        for table in ("subjects", "instances", "log"):
            columns = [column[1] for column in db.execute(f"PRAGMA table_info({table})")]
            db.execute(f"CREATE TEMP TABLE first_{table} AS SELECT * FROM {table}")
            db.execute(f"INSERT INTO {table} SELECT name, {', '.join(columns[1:])} FROM first_{table} CROSS JOIN names")
    return path


def sends_and_ticks(small, large, subjects):
    """Interleaved, and in CPU time: on a busy machine every commit waits alike for the scheduler."""
    seconds, dice = defaultdict(list), random.Random(0)
    with open_runtime(small) as few, open_runtime(large) as many:
        few.send_many(daily(few, "veteran", range(-3634, -300)))
        for day, (one, other) in enumerate(zip(range(300), dice.sample(range(subjects), 300), strict=True)):
            cases = (
                (f"send, {SMALL:,} subjects", few, daily(few, name(one), [0])),
                (f"send, {subjects:,} subjects and {subjects * 10:,} events", many, daily(many, name(other), [0])),
                ("send, a subject with 10,000 events", few, daily(few, "veteran", [day - 300])),
            )
            for label, runtime, requests in cases:
                for _, _, state in CONVERSATION:
                    took, result = timed(runtime.send, next(requests), clock=time.process_time)
                    assert result.accepted and result.state == state
                    seconds[label].append(took)
        for _ in range(500):
            for count, runtime in ((SMALL, few), (subjects, many)):
                took, fired = timed(runtime.tick, clock=time.process_time)
                assert not fired
                seconds[f"idle tick, {count:,} subjects"].append(took)
    print("| measure | median CPU ms | p99 | times the small case |\n|---|---|---|---|")
    for label, each in seconds.items():
        base = median_and_p99(seconds[f"{label.partition(',')[0]}, {SMALL:,} subjects"])[0]
        median, p99 = median_and_p99(each)
        print(f"| {label} | {median:.3f} | {p99:.3f} | {median / base:.2f} |")


def peak_megabytes():
    # On Linux, ru_maxrss starts from the parent's.
    if sys.platform == "linux":
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def sweep(path):
    with open_runtime(path, EVENING) as runtime:
        seconds, fired = timed(lambda: sum(result.event == "evening" for result in runtime.sweep()))
    return seconds, fired, peak_megabytes()


def evening(path, subjects):
    """One process sweeps, while this one sends ten events a second."""
    waits = []
    with multiprocessing.get_context("spawn").Pool(1) as pool, open_runtime(path, EVENING) as runtime:
        job = pool.apply_async(sweep, [path])
        while not job.ready():
            waits.append(timed(runtime.machine("checkin", f"live-{len(waits)}").send, "start", id="1")[0])
            time.sleep(0.1)
        seconds, fired, megabytes = job.get()
    assert fired == subjects
    median, p99 = median_and_p99(waits)
    print(
        f"| {subjects:,} | {seconds:.1f} | {seconds / subjects * 1e3:.2f} | {megabytes:.0f} "
        f"| {median:.0f} | {p99:.0f} | {max(waits) * 1e3:.0f} |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, default=100_000, help="in the large database; 1,000 or more")
    parser.add_argument("--dir", help="a folder on the disk to measure; the default is the temporary one")
    arguments = parser.parse_args()
    print_machine()
    with tempfile.TemporaryDirectory(dir=arguments.dir) as scratch:
        sizes = {"small": SMALL, "tenth": arguments.subjects // 10, "large": arguments.subjects}
        paths = {size: populate(Path(scratch, f"{size}.db"), count) for size, count in sizes.items()}
        sends_and_ticks(paths["small"], paths["large"], arguments.subjects)
        print("\n| subjects due | seconds | ms each | peak MB | live send: median ms | p99 ms | longest ms |")
        print("|---|---|---|---|---|---|---|")
        for size in ("tenth", "large"):
            evening(paths[size], sizes[size])
