"""The default `verify` finds faults that are put into the built-in charts."""

import subprocess
import sys

import pytest
from variant_charts import ROOT

from turnchart.machines.negotiation.chart import Negotiation
from turnchart.machines.outreach.chart import Outreach
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.testing.verification.verify import Bounds, Work


@pytest.mark.parametrize(
    ("action", "nothing", "search", "broken"),
    [
        (Outreach.reset_count, lambda self: None, "unanswered evenings", "stop at the set number unanswered in a row"),
        (Outreach.missed, lambda self, timer, refusal, due: None, "unanswered evenings", "is enrolled has its timer"),
        (Negotiation.wait_for_user, lambda self: None, "stances and the plan", "negotiating can time out"),
    ],
    ids=["a counter is never reset", "a reminder dies after one skip", "a timeout is missing"],
)
def test_an_action_that_does_nothing(monkeypatch, action, nothing, search, broken):
    engine = Engine(Registry(), Settings())
    work = Work(engine, list(engine.registry), Bounds(first=True))
    monkeypatch.setattr(getattr(action, "__method__", action), "__code__", nothing.__code__)
    found = work.do([each.search.name for each in work.plans].index(search))
    assert [each for each in found.breaches if broken in each.text]


@pytest.mark.parametrize(
    ("method", "code", "verdict"),
    [("checkin.awake", 0, "2 of 2 breaks: 2 noticed by verify"), ("weekly_review.keep_checkin", 1, "UNNOTICED")],
)
def test_the_script_tells_a_break_that_is_noticed_from_one_that_changes_nothing(method, code, verdict):
    command = [sys.executable, ROOT / "scripts" / "break_guards.py", method, "--only", "verify", "--effort", "0.05"]
    done = subprocess.run([*command, "--jobs", "1"], capture_output=True, text=True)
    assert (done.returncode, verdict in done.stdout) == (code, True), done.stdout + done.stderr
