"""A copy of the sample workspace, with a runtime on it and a clock that a test moves."""

import re
import shutil
from datetime import datetime, timedelta
from pathlib import Path

from turnchart.runtime import Runtime

SAMPLE = Path(__file__).parents[1] / "data/workspace"
CHANGE, ASK = "PLAN-CHANGE-INTERVENTION.md", "SLEEP-CHECKIN-INTERVENTION.md"
CHANGE_KEY, ASK_KEY = f"{CHANGE}@2026-03-02T01:00:00Z", f"{ASK}@2026-03-02T07:30:00Z"
HISTORY = "negotiation-history.md"
START = datetime.fromisoformat("2026-03-02T16:00+08:00")


def sample(name):
    return (SAMPLE / name).read_text("utf-8")


OLD_PLAN = sample("PLAN.md")
NEW_PLAN = (
    OLD_PLAN.replace("1,500", "1,600")
    .replace("80–100", "95–110")
    .replace("55 g |\n", "55 g |\n| 下午加餐 | 无糖酸奶 1 杯 |\n")
)


class Desk:
    def __init__(self, base, db=None):
        self.root, self.db, self.now = base / "mei", db or base / "agent.db", START
        if not self.root.exists():
            shutil.copytree(SAMPLE, self.root)
        self.runtime = Runtime.open(
            self.db,
            timezone="Asia/Shanghai",
            workspace=base / "{subject}",
            clock=lambda: self.now,
            synchronous="NORMAL",
        )
        self.change, self.ask = self.case(CHANGE_KEY), self.case(ASK_KEY)

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.runtime.close()

    def case(self, key):
        return self.runtime.machine("negotiation", "mei", key)

    def raised(self, case, **delivered):
        assert case.send("bring_up").accepted
        assert case.send("delivered", delivered).state == "raised"
        return case

    def sync(self):
        return [result.event for result in self.runtime.workspace.sync("mei") if result.machine == "negotiation"]

    def wait(self, hours):
        self.now += timedelta(hours=hours)

    def problems(self):
        return "\n".join(self.runtime.workspace.problems("mei"))

    def read(self, name):
        return (self.root / name).read_text("utf-8") if (self.root / name).exists() else None

    def write(self, name, text):
        (self.root / name).write_bytes(text.encode())

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def logged(self, label="status"):
        return re.findall(f"(?m)^- {label}: (.*)", self.read(HISTORY) or "")

    def files(self):
        return {path.name: path.read_bytes() for path in self.root.iterdir()}
