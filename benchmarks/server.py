"""Throughput on PostgreSQL, with a temporary cluster on this machine.

uv run --extra postgres benchmarks/server.py
"""

import multiprocessing
import sys
import time
from pathlib import Path

from measuring import CONVERSATION, EVENING, median_and_p99, open_runtime, print_machine, timed

from turnchart.runtime.conversation.delivery import Outbox

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from postgres import shared_cluster

SUBJECTS = 1000


def requests(runtime, subjects):
    for event, data, _ in CONVERSATION:
        yield from (runtime.machine("checkin", each).request(event, data, id=event) for each in subjects)


def send(runtime, subjects):
    return [
        took for took, result in (timed(runtime.send, each) for each in requests(runtime, subjects)) if result.accepted
    ]


def send_many(runtime, subjects):
    return [None for result in runtime.send_many(requests(runtime, subjects)) if result.accepted]


def tick(runtime, _subjects):
    return [None for result in runtime.sweep(EVENING) if result.accepted]


def deliver(runtime, _subjects):
    outbox, done = Outbox(runtime), []
    while leased := outbox.lease(50, at=EVENING):
        done += [outbox.ack(each, at=EVENING) for each in leased]
    return done


def work(url, job, subjects, barrier):
    with open_runtime(url) as runtime:
        barrier.wait()
        return time.time(), job(runtime, subjects), time.time()


if __name__ == "__main__":
    print_machine()
    print("| processes | send | its median ms | send_many | evening check-ins | deliveries |")
    print("|---|---|---|---|---|---|")
    context = multiprocessing.get_context("spawn")
    for count in (1, 2, 4):
        url, cells = shared_cluster().new_database(), []
        with open_runtime(url) as runtime:
            enroll = {"features": ["evening"]}
            runtime.send_many(
                runtime.machine("outreach", f"e{n}").request("enroll", enroll) for n in range(2 * SUBJECTS)
            )
        with context.Pool(count) as pool, context.Manager() as manager:
            for job, expected in ((send, 3), (send_many, 3), (tick, 2), (deliver, 2)):
                shares = [[f"{job.__name__}-{n}" for n in range(first, SUBJECTS, count)] for first in range(count)]
                barrier = manager.Barrier(count)
                starts, results, ends = zip(
                    *pool.starmap(work, [(url, job, each, barrier) for each in shares], 1), strict=True
                )
                done = [each for some in results for each in some]
                assert len(done) == expected * SUBJECTS, (job.__name__, len(done))
                cells.append(f"{len(done) / (max(ends) - min(starts)):,.0f}")
                cells += [f"{median_and_p99(done)[0]:.2f}"] if job is send else []
        print(f"| {count} | {' | '.join(cells)} |")
