"""What a whole turn and a delivery cost, in CPU time. The sides of each ratio take turns.

uv run benchmarks/turns.py [turn] [age] [delivery]
"""

import sys
import tempfile
from datetime import timedelta
from itertools import product
from pathlib import Path

from measuring import CONVERSATION, MORNING, ZONE, cpu_ms, daily, open_runtime, print_machine, report

from turnchart.runtime import Outbox, Runtime, Worker

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from jobs import Jobs

DELIVERIES = 60
CASE = {"kind": "plan-change", "summary": "晚餐主食减半", "changes": {"晚餐主食": "100g"}}
SUBJECTS = 5
DAYS = 18
"""Enough for each subject's log to be longer than what a turn looks back on."""


class Agent:
    """Each of its subjects holds a check-in a day."""

    def __init__(self, folder, workspace):
        folder.mkdir()
        self.folder, self.now = folder, MORNING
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


def day_by_day(*ways):
    """Each way is an agent and its method. Returns their times for each step of the last third of the days."""
    rows = []
    for day in range(DAYS):
        for agent, _ in ways:
            agent.now = MORNING + timedelta(days=day)
        for step in CONVERSATION:
            times = ([cpu_ms(way, agent, f"s{number}", *step) for number in range(SUBJECTS)] for agent, way in ways)
            rows += zip(*times, strict=True)
    return rows[len(rows) * 2 // 3 :]


def turn(folder):
    for workspace in (False, True):
        sending, turning = (Agent(folder / f"{name}{workspace}", workspace) for name in ("sends", "turns"))
        pairs = day_by_day((sending, Agent.send), (turning, Agent.turn))
        report(f"a turn {'with' if workspace else 'without'} a workspace, against a send", pairs)


def finish_cases(agent, count):
    """One an hour, up to the day before. The last 20 were put to the user and declined, and the others withdrawn."""
    declined = (("open", CASE), ("bring_up", {}), ("delivered", {}), ("refuse", {}))
    for subject, number in product(range(SUBJECTS), range(count)):
        case = agent.runtime.machine("negotiation", f"s{subject}", f"case-{number}")
        at = MORNING - timedelta(days=1, hours=count - number)
        steps = declined if number >= count - 20 else (("open", CASE), ("withdraw", {}))
        requests = [case.request(*step, at=at + timedelta(seconds=n)) for n, step in enumerate(steps)]
        assert agent.runtime.send_many(requests)[-1].state == ("declined" if steps is declined else "withdrawn")
    return agent


def fill_memory(agent, size):
    """Dated events, three a day up to the day before, from which outreach takes its clues."""
    lines = (
        f"- {MORNING - timedelta(days=1 + n // 3):%Y-%m-%d}：第 {n} 件事，和朋友去了公园\n" for n in range(size // 54)
    )
    text = "# Memory\n\n## 重要时间节点\n\n" + "".join(lines)
    for number in range(SUBJECTS):
        (agent.folder / f"s{number}" / "MEMORY.md").write_text(text, encoding="utf-8")
    return agent


def live_a_year(agent):
    """With no workspace, so that the sends share their commits."""
    with open_runtime(agent.folder / "agent.db") as runtime:
        for number in range(SUBJECTS):
            assert all(each.accepted for each in runtime.send_many(daily(runtime, f"s{number}", range(-365, 0))))
    return agent


def age(folder):
    new, few, many = (finish_cases(Agent(folder / str(count), False), count) for count in (0, 20, 1000))
    rows = day_by_day((new, Agent.turn), (few, Agent.turn), (many, Agent.turn))
    report("a turn with 1,000 finished cases, against none", [row[::2] for row in rows])
    report("a turn with 1,000 finished cases, against 20", [row[1:] for row in rows])
    plain, full, old = (Agent(folder / name, True) for name in ("plain", "full", "old"))
    rows = day_by_day((plain, Agent.turn), (fill_memory(full, 400_000), Agent.turn), (live_a_year(old), Agent.turn))
    report("a turn with an unchanged MEMORY.md of 400 KB, against one line", [row[:2] for row in rows])
    report("a turn with a workspace after a year of daily check-ins, against two weeks", [row[::2] for row in rows])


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
    for name in sys.argv[1:] or ("turn", "age", "delivery"):
        with tempfile.TemporaryDirectory() as scratch:
            {"turn": turn, "age": age, "delivery": delivery}[name](Path(scratch))
