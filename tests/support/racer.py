"""Run as `racer.py DB PROCESSES THREADS`: all start at once, on one subject. Prints each id that a send stored."""

import multiprocessing
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from operating import MONDAY, Alarm, opened


def race(db, process, threads, barrier):
    barrier.wait()
    with opened(db, machines=[Alarm]) as runtime:

        def send(thread):
            message = runtime.machine("outreach", "mei")
            results = {
                "shared": runtime.machine("alarm", "mei", "one").send("wind", id="shared"),
                f"{process}-{thread}": message.send("message", id=f"{process}-{thread}"),
                f"thread-{thread}": runtime.send_many([message.request("message", id=f"thread-{thread}")])[0],
            }
            runtime.tick(MONDAY + timedelta(minutes=5))
            os.write(1, "".join(f"{id}\n" for id, result in results.items() if not result.duplicate).encode())

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(send, range(threads)))


if __name__ == "__main__":
    db, count, threads = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    context = multiprocessing.get_context("fork")
    barrier = context.Barrier(count)
    processes = [context.Process(target=race, args=(db, number, threads, barrier)) for number in range(count)]
    for each in processes:
        each.start()
    for each in processes:
        each.join()
    sys.exit(any(each.exitcode for each in processes))
