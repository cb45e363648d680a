"""The plugin, in a pytest of its own, as another project would run it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from turnchart.runtime.testing.host import VirtualHost

LAUNDRY = Path(__file__).parents[2] / "examples" / "laundry.py"
HEADER = '{"trace": 1, "title": "A start"}\n'
START = '{"at": "2026-03-02T10:00", "machine": "checkin", "event": "start", "expect": {"state": "%s"}}\n'
FILES = {
    "pytest.ini": "[pytest]\nturnchart_traces = ours\nturnchart_machines = laundry.py\n",
    "turnchart.toml": 'timezone = "Asia/Shanghai"\n[policy]\ncheckin_reply = "1h"\n',
    "good.jsonl": "\ufeff\r\n" + HEADER + START % "asking",
    "headless.jsonl": START % "asking",
    "wrong.jsonl": HEADER + START % "idle",
    "misspelt.jsonl": '{"trace": 1, "title": "x", "timezon": "UTC"}\n' + START % "asking",
    "ours/own.jsonl": '{"at": "2026-03-02T10:00", "machine": "laundry", "event": "load"}\n',
    "ours/broken.jsonl": "not JSON\n",
    "data/spans.jsonl": '{"trace": 1, "span": 4, "name": "GET /"}\n',
    "data/ids.jsonl": '{"trace": "4bf92f", "title": "GET /"}\n',
    "data/factory.jsonl": '{"at": "2026-03-02T10:00", "machine": "press-4", "event": "start"}\n',
    "data/conversation.jsonl": HEADER + '{"at": "+1h", "user": "Fine by me", "means": ["negotiation_agree"]}\n',
    "data/list.jsonl": "[1, 2]\n",
    "data/empty.jsonl": "",
    "test_fixtures.py": """
def test_fixtures(turnchart_runtime, turnchart_clock):
    result = turnchart_runtime.machine("checkin", "mei").send("start")
    assert result.at.isoformat() == "2026-03-02T02:00:00+00:00"
    assert turnchart_runtime.machine("laundry", "mei").state == "empty"
    assert [each.event for each in turnchart_clock.advance("1h")] == ["no_reply"]
""",
}


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    shutil.copy(LAUNDRY, root)
    for name, text in FILES.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_bytes(text.encode())
    command = [sys.executable, "-m", "pytest", "-p", "turnchart.runtime.pytest_plugin", "-v", "--strict-markers"]
    return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout


def test_traces_are_tests_and_other_jsonl_files_are_not(output):
    verdicts = dict(line.split()[:2] for line in output.splitlines() if "::" in line and "%]" in line)
    assert verdicts == {
        "good.jsonl::good": "PASSED",
        "headless.jsonl::headless": "PASSED",
        "wrong.jsonl::wrong": "FAILED",
        "misspelt.jsonl::misspelt": "FAILED",
        "ours/own.jsonl::own": "PASSED",
        "ours/broken.jsonl::broken": "FAILED",
        "test_fixtures.py::test_fixtures": "PASSED",
    }


def test_a_failure_names_the_line_with_no_traceback(output):
    assert 'wrong.jsonl:2: state: expected "idle", actual "asking"' in output
    assert "broken.jsonl:1: each line must be one JSON object" in output
    assert "Did you mean 'timezone'?" in output
    assert "def runtest" not in output


def test_the_clock_fires_each_timer_on_time():
    clock = VirtualHost()
    with clock.open(timezone="Asia/Shanghai") as runtime:
        runtime.machine("outreach", "mei").send("enroll", {"features": ["evening"]})
        fired = [(each.event, each.accepted, each.at.isoformat()) for each in clock.move_to("2026-03-03T12:00")]
    assert fired == [("evening", True, "2026-03-02T13:30:00+00:00"), ("no_reply", True, "2026-03-03T01:30:00+00:00")]
    assert clock.now.isoformat() == "2026-03-03T12:00:00+08:00"


def test_downtime_leaves_timers_overdue():
    clock = VirtualHost()
    with clock.open() as runtime:
        runtime.machine("outreach", "mei").send("enroll", {"features": ["evening"]})
        assert clock.advance("22h", down=True) == []
        assert [(each.event, each.rule) for each in clock.advance("0s")] == [("evening", "G5")]


def test_loading_the_plugin_loads_no_engine():
    script = "import sys, turnchart.runtime.pytest_plugin; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "turnchart.runtime.pytest_plugin" in loaded
    assert not {"statemachine", "cattrs", "click", "turnchart.machines.core"} & set(loaded)
