"""A copy of the sample archive, with a runtime whose clock a test can set."""

import json
import shutil
from datetime import datetime
from pathlib import Path

import pytest

from turnchart.runtime import Runtime
from turnchart.runtime.notes import Notes

SAMPLE = Path(__file__).parents[1] / "data" / "archive"
VISA = (SAMPLE / "memory/cold/visa-renewal.md").read_text("utf-8")
ROUTER = (SAMPLE / "memory/cold/old-router.md").read_text("utf-8")


class Home:
    def __init__(self, folder, db=None):
        self.root, self.db = folder / "workspace", db or folder / "agent.db"
        self.cold = self.root / "memory" / "cold"
        shutil.copytree(SAMPLE / "memory", self.root / "memory")
        self.at("03-02T21:00")
        self.open()

    def open(self):
        self.runtime = Runtime.open(self.db, timezone="Asia/Shanghai", workspace=self.root, clock=lambda: self.now)
        self.notes = Notes(self.runtime, "mei", semantic=False)

    def restart(self):
        self.runtime.close()
        self.open()

    def at(self, time):
        """A month, day and time of 2026, in Shanghai."""
        self.now = datetime.fromisoformat(f"2026-{time}+08:00")
        return self

    def text(self, name):
        return (self.cold / name).read_text("utf-8")

    def write(self, name, text):
        (self.cold / name).parent.mkdir(exist_ok=True)
        (self.cold / name).write_bytes(text.encode())

    def edit(self, name, old, new):
        assert old in self.text(name)
        self.write(name, self.text(name).replace(old, new, 1))

    def add(self, slug, *changes):
        """A copy of the visa note, titled `slug`, with each (old, new) replaced."""
        self.write(f"{slug}.md", VISA.replace("签证续签要提前两个月", slug))
        for old, new in changes:
            self.edit(f"{slug}.md", old, new)

    def schedules(self, *changes):
        """Replace the sample's schedule by one variation of it for each dict."""
        config = json.loads((SAMPLE / "memory/cold/schedule.json").read_text("utf-8"))
        config["schedules"] = [config["schedules"][0] | change for change in changes]
        self.write("schedule.json", json.dumps(config, indent=2))

    def bridge(self, mode, **policy):
        config = json.loads((SAMPLE / "bridge.json").read_text("utf-8"))
        config["delivery"]["mode"] = mode
        config["deliveryPolicy"] |= policy
        (self.root / "bridge.json").write_text(json.dumps(config))

    def files(self):
        return {str(path): path.read_bytes() for path in self.root.rglob("*") if path.is_file()}

    def events(self):
        return [entry.event for entry in self.runtime.store.log("mei") if entry.machine == "note"]

    def outbox(self):
        with self.runtime.store.reading() as transaction:
            return [row.effect for row in transaction.queued(subject="mei", statuses=["pending"])]


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TURNCHART_SEMANTIC", "0")
    made = Home(tmp_path)
    yield made
    made.runtime.close()


def slugs(found):
    return [each.note.slug for each in found]
