"""What the archive adds to a turn and to an idle worker as it grows, in CPU time.

    python benchmarks/recall/growth.py [turn] [cooling] [worker]

The two sides of each ratio take turns, so that a busy machine slows both alike.
"""

import json
import os
import shutil
import statistics
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

from labelled import NOW, queries, table, write_notes
from speed import made_up

from turnchart.runtime import Notes, Runtime
from turnchart.runtime.conversation.delivery.worker import due_work

sys.path.append(str(Path(__file__).parents[1]))
from measuring import cpu_ms, report

os.environ["TURNCHART_SEMANTIC"] = "0"
MESSAGES = [query for query, _ in queries("test")]


class Agent:
    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.folder, self.now = folder, NOW
        self.runtime = Runtime.open(
            folder / "agent.db",
            timezone="UTC",
            workspace=folder / "{subject}",
            clock=lambda: self.now,
            synchronous="NORMAL",
        )

    def with_notes(self, count):
        rows = table("notes.tsv")
        write_notes(self.folder / "mei/memory/cold", rows + list(made_up(rows, count - len(rows))))
        Notes(self.runtime, "mei").rebuild()
        return self

    def turn(self, text):
        self.now += timedelta(seconds=10)
        turn = self.runtime.turn("mei", text=text)
        assert turn.prompt and turn.tools
        turn.finish()
        turn.delivered()

    def idle_minute(self):
        for _ in range(60):
            self.now += timedelta(seconds=1)
            assert not list(due_work(self.runtime))


def turn(folder):
    agents = [Agent(folder / str(count)).with_notes(count) for count in (100, 10_000)]
    pairs = [[cpu_ms(agent.turn, text) for agent in agents] for text in MESSAGES * 2]
    report("a turn with 10,000 notes, against 100", pairs[len(MESSAGES) :])


def cooling(folder):
    first = Agent(folder / "first").with_notes(1000)
    first.runtime.close()
    pairs = []
    for number in range(5):
        agent = Agent(shutil.copytree(folder / "first", folder / str(number)))
        ordinary = statistics.median([cpu_ms(agent.turn, text) for text in MESSAGES[:40]][10:])
        agent.now += timedelta(days=1000)
        with agent.runtime.view("mei") as view:
            cooled = len(view.ledger.due_snapshots("mei", view.micros))
        pairs.append((ordinary, cpu_ms(agent.turn, MESSAGES[number])))
    report(f"the first turn after {cooled} notes cool with no worker, against an ordinary one", pairs)


def worker(folder):
    agents, starts = [], []
    for count in (1000, 10_000):
        agent = Agent(folder / str(count))
        subjects = [f"s{number}" for number in range(count)]
        with Runtime.open(agent.folder / "agent.db", timezone="UTC", clock=lambda: NOW) as bare:
            bare.send_many(bare.machine("outreach", each).request("enroll", {"features": []}) for each in subjects)
        for subject in subjects:
            (cold := agent.folder / subject / "memory/cold").mkdir(parents=True)
            (cold / "schedule.json").write_text(json.dumps({"schedules": [{"id": "evening", "time": "21:00"}]}))
        list(due_work(agent.runtime))
        agents.append(agent)
        starts.append(cpu_ms(list, due_work(Agent(agent.folder).runtime)))
    pairs = [[cpu_ms(agent.idle_minute) for agent in agents] for _ in range(9)]
    report("an idle minute at 10,000 workspaces, against 1,000", pairs)
    report("a new process's one look at them all", [starts])


if __name__ == "__main__":
    for name in sys.argv[1:] or ("turn", "cooling", "worker"):
        with tempfile.TemporaryDirectory() as scratch:
            {"turn": turn, "cooling": cooling, "worker": worker}[name](Path(scratch))
