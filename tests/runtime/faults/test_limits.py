"""Each limit refuses an input far beyond it, in a process that has little memory and little CPU time."""

import resource
import subprocess

import pytest
from commands import COMMAND, turnchart_process
from operating import opened

MOOD = ("send", "checkin", "mood", "--subject", "mei", "--db", "agent.db")
GIGABYTE = 2**30
LOOP = """
import turnchart.machines as tc

@tc.host_event("ping")
class Ping: ...

class Loop(tc.Chart):
    machine = "loop"
    accepts = (Ping,)
    on = tc.State(initial=True)
    ping = tc.stay(on, on="again")

    @tc.action("tell:loop.ping")
    def again(self):
        self.tell("loop", Ping())
        self.tell("loop", Ping())
"""


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (200 * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def sparse(path):
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.truncate(GIGABYTE)
    return path


@pytest.mark.parametrize(
    ("arguments", "stdin", "limit"),
    [
        ((*MOOD, "--data", "-"), '{"word": "' + "x" * 70_000 + '"}', "64 KiB"),
        ((*MOOD, "--data", "-"), '{"word": ' + "[" * 33 + "]" * 33 + "}", "depth of 32"),
        ((*MOOD, "--data", "-"), "[" * 300_000, "depth of 32"),
        ((*MOOD, "--data", '{"word": "ok"}', "--id", "x" * 100_000), "", "256"),
        ((*MOOD, "--subject", "x" * 257), "", "256"),
        (("send", "note", "seen", "--subject", "mei", "--db", "agent.db", "--key", "x" * 257), "", "256"),
        (("send", "loop", "ping", "--subject", "mei", "--db", "agent.db", "--machines", "loop.py"), "", "100 tells"),
    ],
    ids=["size", "depth", "far deeper", "id", "subject", "key", "tells"],
)
def test_an_event_beyond_a_limit_stores_nothing(tmp_path, arguments, stdin, limit):
    (tmp_path / "loop.py").write_text(LOOP)
    assert limit in turnchart_process(*arguments, stdin=stdin, code=2, cwd=tmp_path, preexec_fn=cap).err
    with opened(tmp_path / "agent.db", remember=False) as runtime:
        assert list(runtime.store.subjects()) == []


def test_a_gigabyte_on_standard_input_is_not_read(tmp_path):
    with sparse(tmp_path / "data").open("rb") as data:
        command = [*COMMAND, *MOOD, "--data", "-"]
        done = subprocess.run(command, stdin=data, capture_output=True, text=True, cwd=tmp_path, preexec_fn=cap)
    assert (done.returncode, "64 KiB" in done.stderr) == (2, True)


def test_a_trace_of_one_endless_line_is_not_read(tmp_path):
    ran = turnchart_process("replay", sparse(tmp_path / "trace.jsonl"), code=2, preexec_fn=cap)
    assert "64 KiB" in ran.out + ran.err


def test_a_huge_workspace_file_is_named_and_holds_up_no_send(tmp_path):
    sparse(tmp_path / "workspace/PLAN-CHANGE-INTERVENTION.md")
    flags = ("--data", '{"word": "ok"}', "--workspace", "workspace")
    ran = turnchart_process(*MOOD, *flags, cwd=tmp_path, preexec_fn=cap)
    assert "PLAN-CHANGE-INTERVENTION.md" in ran.err
    assert "4 MiB" in ran.err
