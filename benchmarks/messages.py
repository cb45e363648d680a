"""What a message through `Agent` costs, with a model that costs nothing: CPU time and transactions.

uv run benchmarks/messages.py [--against PYTHON] [--history 100000]

PYTHON is the interpreter of an environment with another version of turnchart. The two take turns, a day at a time.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from datetime import timedelta
from itertools import product
from pathlib import Path

import attrs
from measuring import MORNING, ZONE, cpu_ms, print_machine, report

from turnchart import runtime as tr

SUBJECTS = [f"s{number}" for number in range(5)]
DAYS = 15
CASE = "<!-- intervention kind=plan-change at={} -->\n## Summary\nEasy now.\n## Changes\n- Daily steps: {} -> {}\n"
MOOD = {"word": "fine", "valence": "positive"}
MEANINGS = {"Could be worse, all told": ("mood", MOOD), "Yes": ("agree", {})}


class Model:
    """Fills in any reading: the message's meaning where a question offers it, and otherwise nothing."""

    text = ""

    def read(self, _messages, schema):
        event, data = MEANINGS.get(self.text, (None, {}))
        borne_out = {"answers_plainly": bool(event), "agrees_to_suggestion": event == "agree"}
        answers = {}
        for name, question in schema["properties"].items():
            objects = [each["properties"]["did"] for each in question.get("anyOf", ()) if "properties" in each]
            picked = event if any(event in each.get("enum", ()) for each in objects or [question]) else "none"
            if objects:
                answers[name] = {"did": picked, **(data if picked == event else {})}
            elif "enum" in question:
                answers[name] = picked
            else:
                answers[name] = borne_out.get(name, False) if question.get("type") == "boolean" else None
        return answers

    def write(self, _messages):
        return "Good to hear."


class Side:
    """Each day, each subject makes small talk, names a mood, and agrees to a change of plan."""

    def __init__(self, folder, workspace):
        self.folder, self.workspace, self.now, self.day, self.count = folder, workspace, MORNING, 0, 0
        settings = {"timezone": ZONE, "policy": {"locale": "en"}, "clock": lambda: self.now}
        self.runtime = tr.Runtime.open(
            folder / "a.db", workspace=folder / "{subject}" if workspace else None, **settings
        )
        self.model, self.transactions = Model(), Counter()
        self.agent = tr.Agent(self.runtime, self.model, lambda *_: None)
        for kind in ("reading", "writing"):
            setattr(self.runtime.store, kind, self.counted(kind, getattr(self.runtime.store, kind)))
        for subject in SUBJECTS if workspace else ():
            (folder / subject).mkdir()
            (folder / subject / "PLAN.md").write_text("- Daily steps: 7000\n")

    def counted(self, kind, begin):
        def counting():
            self.transactions[kind] += 1
            return begin()

        return counting

    def say(self, subject, text):
        self.now, self.count, self.model.text = self.now + timedelta(seconds=20), self.count + 1, text
        self.transactions.clear()
        return cpu_ms(lambda: self.agent.handle(subject, text, id=str(self.count)))

    def propose(self, subject):
        steps = 7000 + self.day
        if self.workspace:
            case = CASE.format(self.now.isoformat(), steps - 1, steps)
            (self.folder / subject / "STEPS-INTERVENTION.md").write_text(case)
        else:
            terms = {"kind": "plan-change", "changes": {"Daily steps": str(steps)}}
            self.runtime.machine("negotiation", subject, f"day{self.day}").send("open", terms)

    def live_a_day(self):
        self.day += 1
        self.now, times = MORNING + timedelta(days=self.day), defaultdict(list)
        for subject in SUBJECTS:
            times["small talk"].append(self.say(subject, "I had noodles for lunch"))
            checkin = self.runtime.machine("checkin", subject)
            assert checkin.send("start").accepted
            times["a mood"].append(self.say(subject, "Could be worse, all told"))
            assert checkin.data.word == "fine"
            self.propose(subject)
            times["a message that gets a proposal"].append(self.say(subject, "Here is my breakfast"))
            times["a yes"].append(self.say(subject, "Yes"))
            counts = dict(self.transactions)
            if self.workspace:
                assert str(7000 + self.day) in (self.folder / subject / "PLAN.md").read_text()
            else:
                case = self.runtime.machine("negotiation", subject, f"day{self.day}")
                assert case.state == "applying"
                self.runtime.outbox.drain(lambda _: None)
                assert case.send("plan_updated").accepted
        return {"times": times, "transactions": counts}

    def chat(self, count):
        """Have the first subject make small talk, and return the last message's time."""
        return [self.say(SUBJECTS[0], "I had noodles for lunch") for _ in range(count)][-1]

    def fill(self, count):
        """Give that subject this many messages. All but the last 100 are copies of one turn, with a log entry each."""
        self.chat(1)
        copies = count // 2 - 51
        self.runtime.send_many([self.runtime.machine("outreach", SUBJECTS[0]).request("message")] * copies)
        with self.runtime.store.writing() as transaction:
            turn = transaction.lines(SUBJECTS[0])
            for number, line in product(range(copies), turn):
                transaction.add_line(attrs.evolve(line, id=f"copy {number}"))
        self.chat(50)
        assert len(self.runtime.conversation(SUBJECTS[0])) == count
        return self


def serve_days(workspace):
    with tempfile.TemporaryDirectory() as scratch:
        side = Side(Path(scratch), workspace)
        for _ in sys.stdin:
            print(json.dumps(side.live_a_day()), flush=True)


def compare(pythons, workspace):
    command = [__file__, "--side", "workspace" if workspace else "bare"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    sides = [subprocess.Popen([python, *command], **pipes) for python in pythons]
    days = [[one_day(side) for side in sides] for _ in range(DAYS)][DAYS // 3 :]
    for side in sides:
        side.communicate()
    print(f"{'With' if workspace else 'Without'} a workspace")
    medians = [
        {kind: statistics.median(ms for day in own for ms in day["times"][kind]) for kind in own[0]["times"]}
        for own in zip(*days, strict=True)
    ]
    for kind in medians[0]:
        report(f"  {kind}", [(medians[0][kind], medians[-1][kind])])
    report("  the mean of those", [[statistics.mean(each.values()) for each in (medians[0], medians[-1])]])
    print(f"  transactions for a yes: {days[-1][-1]['transactions']} against {days[-1][0]['transactions']}")


def one_day(side):
    print(file=side.stdin, flush=True)
    return json.loads(side.stdout.readline())


def history(count):
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        new, old = Side(Path(first), False).fill(102), Side(Path(second), False).fill(count)
        report(f"a message after {count:,}, against 100", [(new.chat(1), old.chat(1)) for _ in range(200)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default=sys.executable, metavar="PYTHON")
    parser.add_argument("--history", type=int, help="measure a subject with this many stored messages instead")
    parser.add_argument("--side", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.side:
        serve_days(arguments.side == "workspace")
    elif arguments.history:
        print_machine()
        history(arguments.history)
    else:
        print_machine()
        for with_workspace in (False, True):
            compare([arguments.against, sys.executable], with_workspace)
