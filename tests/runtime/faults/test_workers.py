"""Real workers sharing PostgreSQL, while one of them dies and while the server does."""

import os
import subprocess
import time
from collections import Counter

import pytest
from commands import COMMAND, ROOT
from databases import postgres_fixture  # noqa: F401
from operating import Alarm

from turnchart.runtime import Outbox, Runtime
from turnchart.runtime.operations import doctor

SINKS = """
import os, time

def write(file, delivery):
    with open(file, "a") as out:
        out.write(f"{delivery.id} {delivery.subject} {delivery.key} {os.getpid()}\\n")

def record(delivery):
    time.sleep(0.05)
    write("delivered", delivery)

def hang(delivery):
    write("held", delivery)
    time.sleep(600)
"""


class Fleet:
    def __init__(self, url, folder):
        self.url, self.folder, self.workers = url, folder, []
        (folder / "sinks.py").write_text(SINKS)
        # Workers run on the real clock, so the test must pass at night too.
        (folder / "policy.toml").write_text('quiet_from = "03:00"\nquiet_until = "03:00"\n')
        self.runtime = Runtime.open(url, timezone="UTC", machines=[Alarm], policy=folder / "policy.toml")

    def start(self, sink, lease="4s"):
        flags = ["--db", self.url, "--machines", "operating", "--policy", "policy.toml", "--timezone", "UTC"]
        flags += ["--to", f"python:sinks:{sink}", "--lease", lease, "--interval", "0.1s", "--concurrency", "3"]
        environment = os.environ | {"PYTHONPATH": str(ROOT / "tests/support")}
        self.workers.append(subprocess.Popen([*COMMAND, "worker", *flags], cwd=self.folder, env=environment))
        return self.workers[-1]

    def wind(self, subjects):
        """Two alarms each, which must ring in the order of their keys."""
        machines = (self.runtime.machine("alarm", f"user-{number}", key) for key in "12" for number in subjects)
        self.runtime.send_many(each.request("wind", {"seconds": 0}, id="wind") for each in machines)

    def lines(self, file):
        path = self.folder / file
        return [line.split() for line in path.read_text().splitlines()] if path.exists() else []

    def check(self, subjects):
        until(lambda: len(Outbox(self.runtime).rows(statuses=["done"])) == 2 * subjects)
        for number in range(subjects):
            name = f"user-{number}"
            assert [entry.key for entry in self.runtime.store.log(name) if entry.event == "ring"] == ["1", "2"]
            assert list(dict.fromkeys(line[2] for line in self.lines("delivered") if line[1] == name)) == ["1", "2"]
        assert doctor(self.runtime, replay=True).ok


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def fleet(postgres, tmp_path):
    fleet = Fleet(postgres.new_database(), tmp_path)
    yield fleet
    for worker in fleet.workers:
        worker.kill()
        worker.wait()
    fleet.runtime.close()


def test_four_workers_with_one_killed_in_the_middle_of_its_leases(fleet):
    victim = fleet.start("hang", lease="8s")
    fleet.wind(range(60))
    until(lambda: len(fleet.lines("held")) >= 3)
    survivors = [fleet.start("record") for _ in range(3)]
    victim.kill()
    fleet.check(60)
    assert set(Counter(line[0] for line in fleet.lines("delivered")).values()) == {1}
    attempts = {row.id: row.attempt for row in Outbox(fleet.runtime).rows()}
    assert [attempts[line[0]] for line in fleet.lines("held")[:3]] == [2, 2, 2]
    assert [each.poll() for each in survivors] == [None] * 3


def test_the_server_crashes_and_comes_back_in_the_middle_of_a_run(fleet, postgres):
    workers = [fleet.start("record") for _ in range(2)]
    wound = 0
    # A worker that starts while the server is down exits, as it should, so both must be seen at work first.
    while len({line[3] for line in fleet.lines("delivered")}) < 2:
        fleet.wind(range(wound, wound := wound + 3))
        time.sleep(0.2)
        assert wound < 450
    fleet.wind(range(wound, wound + 20))
    postgres.crash()
    time.sleep(1)
    postgres.start()
    fleet.wind(range(wound + 40))
    fleet.check(wound + 40)
    assert [each.poll() for each in workers] == [None, None]
