"""What a whole turn and a delivery cost, in CPU time. The sides of each ratio take turns.

uv run benchmarks/turns.py [turn] [delivery]
"""

import statistics
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from measuring import CONVERSATION, MORNING, ZONE, print_machine

from turnchart.machines import Chart, Effect, State, action, effect, host_event
from turnchart.runtime import Outbox, Runtime, Worker

DELIVERIES = 60
SUBJECTS = 3
DAYS = 18
"""Enough for each subject's log to be longer than what a turn looks back on."""


class Agent:
    """Each of its subjects holds a check-in a day."""

    def __init__(self, folder, workspace):
        folder.mkdir()
        self.now = MORNING
        pattern = folder / "{subject}" if workspace else None
        self.runtime = Runtime.open(folder / "agent.db", timezone=ZONE, workspace=pattern, clock=lambda: self.now)
        for number in range(SUBJECTS if workspace else 0):
            (folder / f"s{number}").mkdir()
            (folder / f"s{number}" / "MEMORY.md").write_text("# Memory\n\n- Likes tea.\n")

    def send(self, subject, event, data, state):
        assert self.runtime.machine("checkin", subject).send(event, data, id=f"{self.now}/{event}").state == state

    def turn(self, subject, event, data, state):
        turn = self.runtime.turn(subject, id=f"{self.now}/{event}", text="今天有点累")
        assert turn.prompt and turn.tools
        result = turn.call(f"checkin_{event}", data | ({"valence": "negative"} if event == "mood" else {}))
        assert result.state == state, result
        turn.finish()
        turn.delivered()


def cpu_ms(work, *arguments):
    began = time.process_time()
    work(*arguments)
    return (time.process_time() - began) * 1000


def report(what, pairs):
    base, measured = (statistics.median(each) for each in zip(*pairs, strict=True))
    print(f"{what}: {measured:.2f} ms against {base:.2f} ms, {measured / base:.2f} times")


def turn(folder):
    for workspace in (False, True):
        sending, turning = (Agent(folder / f"{name}{workspace}", workspace) for name in ("sends", "turns"))
        pairs = []
        for day in range(DAYS):
            sending.now = turning.now = MORNING + timedelta(days=day)
            for step in CONVERSATION:
                sends = [cpu_ms(sending.send, f"s{number}", *step) for number in range(SUBJECTS)]
                turns = [cpu_ms(turning.turn, f"s{number}", *step) for number in range(SUBJECTS)]
                pairs += zip(sends, turns, strict=True)
        report(f"a turn {'with' if workspace else 'without'} a workspace, against a send", pairs[len(pairs) * 2 // 3 :])


@host_event("order")
class Order:
    """One more piece of work."""


@effect("job", queue="task")
class Job(Effect):
    pass


class Jobs(Chart):
    machine = "jobs"
    accepts = (Order,)
    idle = State(initial=True)
    order = idle.to.itself(on="queue_one")

    @action("job")
    def queue_one(self):
        self.emit(Job())


def by_hand(outbox, subject=None):
    for _ in range(DELIVERIES):
        outbox.ack(*outbox.lease(1, subject=subject))


def by_worker(outbox):
    def sink(_delivery):
        if worker.counts["sent"] == DELIVERIES - 1:
            worker.stop()

    (worker := Worker(outbox, sink)).run()


def delivery(folder):
    runtimes = {count: Runtime.open(folder / f"{count}.db", machines=[Jobs]) for count in (200, 2000)}

    def order(runtime, count):
        runtime.send_many([runtime.machine("jobs", "mei").request("order")] * count)

    for count, runtime in runtimes.items():
        order(runtime, count)
    ways = {"lease(1)": by_hand, "lease(1, subject=...)": lambda outbox: by_hand(outbox, "mei"), "a worker": by_worker}
    for name, way in ways.items():
        pairs = []
        for _ in range(5):
            pairs.append([cpu_ms(way, Outbox(runtime)) / DELIVERIES for runtime in runtimes.values()])
            for runtime in runtimes.values():
                order(runtime, DELIVERIES)
        report(f"a delivery by {name} with 2,000 queued for its subject, against 200", pairs)


if __name__ == "__main__":
    print_machine()
    for name in sys.argv[1:] or ("turn", "delivery"):
        with tempfile.TemporaryDirectory() as scratch:
            {"turn": turn, "delivery": delivery}[name](Path(scratch))
