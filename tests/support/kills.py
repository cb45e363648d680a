"""Kill a busy process at random moments, again and again, then check that nothing was lost or done twice.

python tests/support/kills.py --kills 1000 [--postgres]
"""

import argparse
import json
import mmap
import os
import random
import signal
import tempfile
import time
import traceback
from collections import Counter
from datetime import timedelta
from itertools import groupby
from pathlib import Path

from formats import sample
from operating import MONDAY, Alarm
from postgres import shared_cluster

from turnchart.runtime import Agent, Runtime, ScriptedModel
from turnchart.runtime.conversation.delivery import Outbox, Retries
from turnchart.runtime.operations import doctor

PHASES = ("open", "send", "send_many", "tick", "delivery", "turn", "migration")
PHASE, ACKNOWLEDGED, CLOCK, ANSWERED = range(4)
CHECK_IN = (("start", {}), ("mood", {"word": "累"}), ("share", {"text": "work"}))

TALK = {
    "Rather good, I think": ("checkin_mood", {"word": "good", "valence": "positive"}),
    "Here is my lunch": None,
    "Yes": ("negotiation_agree", {}),
    "It is all too much": ("crisis", {}),
}
"""What each subject writes to the agent, and what it means. The second message gets a proposal."""
PROPOSAL = {"kind": "plan-change", "changes": {"Daily steps": "8,000"}}


class Harness:
    def __init__(self, db, folder):
        self.db, self.folder = db, folder
        # Shared with each victim, and as it left them when it died.
        self.notes = memoryview(mmap.mmap(-1, 32)).cast("q")

    def open(self, db=None):
        def clock():
            return MONDAY + timedelta(seconds=self.notes[CLOCK] / 10)

        return Runtime.open(db or self.db, timezone="Asia/Shanghai", machines=[Alarm], clock=clock)

    def request(self, runtime, number):
        """Half are the steps of check-ins, and half wind alarms, ten to a subject."""
        half, is_alarm = divmod(number, 2)
        if is_alarm:
            return runtime.machine("alarm", f"a{half // 10}", str(number)).request(
                "wind", {"seconds": 1}, id=str(number)
            )
        return runtime.machine("checkin", f"c{half // 3}").request(*CHECK_IN[half % 3], id=str(number))

    def work(self, dice):
        """Like a host, it sends again whatever was not acknowledged."""
        notes = self.notes
        runtime = self.open()
        while True:
            (phase,) = dice.choices(PHASES[1:6], (6, 1, 4, 2, 2))
            notes[PHASE], first = PHASES.index(phase), notes[ACKNOWLEDGED]
            notes[CLOCK] += 1
            if phase == "send":
                runtime.send(self.request(runtime, first))
                notes[ACKNOWLEDGED] += 1
            elif phase == "send_many":
                runtime.send_many(self.request(runtime, first + each) for each in range(6))
                notes[ACKNOWLEDGED] += 6
            elif phase == "tick":
                runtime.tick()
            elif phase == "turn":
                self.answer(runtime, notes[ANSWERED])
                notes[ANSWERED] += 1
            else:
                self.deliver(runtime)

    def answer(self, runtime, number):
        person, step = divmod(number, len(TALK))
        subject, text = f"t{person}", list(TALK)[step]
        if step == 0:
            runtime.machine("checkin", subject).send("start", id="start")
        elif step == 1:
            runtime.machine("negotiation", subject, "steps").send("open", PROPOSAL, id="open")
        with open(self.folder / "sent", "ab", buffering=0) as file:

            def send(*words):
                file.write(f"{json.dumps(words)}\n".encode())

            model = ScriptedModel(lambda shown: filter(None, [TALK[shown]]), lambda _: f"{'Ah' + 'h' * step}, I see.")
            Agent(runtime, model, send, hand_off=lambda who, _: send(who, None)).handle(subject, text, id=str(number))

    def deliver(self, runtime):
        with open(self.folder / "delivered", "ab", buffering=0) as file:
            outbox = Outbox(runtime, Retries(lease="1s", attempts=1000), channels=["message"])
            outbox.drain(lambda delivery: file.write(f"{delivery.id}\n".encode()))

    def migrate(self, db):
        self.notes[PHASE] = PHASES.index("migration")
        self.open(db).close()
        self.notes[PHASE] = PHASES.index("open")
        time.sleep(60)

    def kill_during(self, job, seconds):
        """Returns what the victim was doing."""
        self.notes[PHASE] = -1
        if (victim := os.fork()) == 0:
            try:
                self.notes[PHASE] = PHASES.index("open")
                job()
            except BaseException:
                traceback.print_exc()
            os._exit(1)
        while self.notes[PHASE] < 0:
            time.sleep(0.0005)
        time.sleep(seconds)
        os.kill(victim, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(victim, 0)[1]) == -signal.SIGKILL, "the victim failed by itself"
        return PHASES[self.notes[PHASE]]

    def check(self, kills):
        self.notes[CLOCK] += 100
        with self.open() as runtime:
            turns = self.check_turns(runtime, kills)
            runtime.tick()
            self.deliver(runtime)
            Outbox(runtime).drain(lambda _: None)
            health = doctor(runtime, replay=True)
            others = (subject for subject in runtime.store.subjects() if not subject.startswith("t"))
            entries = [entry for subject in others for entry in runtime.store.log(subject)]
            rows = [row for row in Outbox(runtime).rows(limit=10**9) if row.machine == "alarm"]
        assert health.ok, health.findings

        stored = Counter(entry.id for entry in entries if entry.id)
        assert all(stored[str(number)] == 1 for number in range(self.notes[ACKNOWLEDGED])), "an event was lost"
        assert set(stored.values()) == {1}, "an event was stored twice"
        assert all(entry.accepted for entry in entries), "a step met the wrong state"
        wound, rung = (sorted(entry.key for entry in entries if entry.event == name) for name in ("wind", "ring"))
        assert wound == rung, "a timer was lost, or fired twice"

        delivered = (self.folder / "delivered").read_text().split()
        assert [row.status for row in rows] == ["done"] * len(rung)
        place = {row.id: (row.subject, number) for number, row in enumerate(rows)}
        assert set(delivered) == set(place), "a message was lost"
        by_subject = sorted(delivered, key=lambda id: place[id][0])
        assert by_subject == sorted(delivered, key=place.get), "a subject's messages went out of order"
        repeats = len(delivered) - len(rows)
        assert repeats <= kills["delivery"], "a message was repeated with no kill to explain it"
        return {"kills": kills, "events": len(stored), "timers": len(rung), "repeated_deliveries": repeats} | turns

    def check_turns(self, runtime, kills):
        people = self.notes[ANSWERED] // len(TALK) + 1
        for number in range(self.notes[ANSWERED], people * len(TALK)):
            self.answer(runtime, number)
        sent = [json.loads(line) for line in (self.folder / "sent").read_text().splitlines()]
        # What one subject gets when nothing is killed.
        with self.open(":memory:") as calm:
            for number in range(len(TALK)):
                self.answer(calm, number)
            expected, events = transcript(calm, "t0"), [each.event for each in calm.store.log("t0")]
        assert {"mood", "agree", "crisis"} <= set(events)
        replies, repeats = [text for _, text, status in expected if status == "arrived"], 0
        for subject in (f"t{person}" for person in range(people)):
            assert transcript(runtime, subject) == expected, f"the conversation with {subject} differs"
            assert [each.event for each in runtime.store.log(subject)] == events, f"the log of {subject} differs"
            got = [text for who, text in sent if who == subject]
            assert None in got, "a crisis was not handed off"
            assert [text for text, _ in groupby(filter(None, got))] == replies, "a bubble was lost, or out of order"
            repeats += len(got) - len(replies) - 1
            assert runtime.machine("negotiation", subject, "steps").send("plan_updated").accepted
            Outbox(runtime).drain(lambda _: None, subject=subject)
        assert repeats <= kills["turn"], "a bubble or a handoff was repeated with no kill to explain it"
        return {"turns": people * len(TALK), "repeated_bubbles": repeats}


def transcript(runtime, subject):
    return [(each.role, each.text, each.status) for each in runtime.conversation(subject)]


def run(count, new_database, folder, seed):
    harness, dice, kills = Harness(new_database(), folder), random.Random(seed), Counter()
    # This also warms what each victim inherits, so that it spends its short life on the database.
    with harness.open(":memory:") as runtime:
        runtime.send_many(harness.request(runtime, number) for number in range(6))
        for number in range(len(TALK)):
            harness.answer(runtime, number)
    (folder / "sent").unlink()
    harness.open().close()
    db, began = new_database(), time.perf_counter()
    harness.open(db).close()
    migrating = time.perf_counter() - began
    for number in range(count):
        if number % 5:
            own = random.Random(dice.random())
            kills[harness.kill_during(lambda own=own: harness.work(own), dice.uniform(0, 0.1) + migrating / 2)] += 1
            continue
        old = number % 10
        db = sample(1, new_database()) if old else new_database()
        kills[harness.kill_during(lambda db=db: harness.migrate(db), dice.uniform(0, migrating))] += 1
        with harness.open(db) as runtime:
            assert runtime.send(harness.request(runtime, 0)).accepted
            # As of the start: the sample has a message waiting, which would be overdue late in a long run.
            assert not (findings := doctor(runtime, now=MONDAY).findings), findings
            assert [each.seq for each in runtime.store.log("mei")] == (list(range(4, 15)) if old else [])
    return harness.check(kills)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--postgres", action="store_true", help="on a temporary cluster, in place of SQLite")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        files = (f"{scratch}/{number}.db" for number in range(10**9))
        make = shared_cluster().new_database if arguments.postgres else files.__next__
        print(json.dumps(run(arguments.kills, make, Path(scratch), arguments.seed)))
