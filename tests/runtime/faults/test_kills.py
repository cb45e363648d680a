"""The short form of the kill harness, which makes its own checks."""

import json
import subprocess
import sys

import pytest
from commands import ROOT
from databases import cluster


@pytest.mark.parametrize(("kills", "flags"), [(40, []), (15, ["--postgres"])])
def test_nothing_is_lost_or_done_twice(kills, flags):
    if flags:
        cluster()
    command = [sys.executable, ROOT / "tests/support/kills.py", "--kills", str(kills), *flags]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert sum(report["kills"].values()) == kills
    assert report["timers"] > 0 and report["turns"] > 0
