"""The whole process of `turnchart send`, against one that only imports the libraries under it.

uv run benchmarks/startup.py
"""

import os
import statistics
import subprocess
import sys
import tempfile

from measuring import print_machine, timed

RUNS = 30
IMPORTS = ["-c", "import statemachine, cattrs, sqlite_utils"]


def send(folder, number):
    flags = [
        "--subject",
        f"user-{number}",
        "--id",
        "1",
        "--at",
        "2026-03-02T10:00+08:00",
        "--timezone",
        "Asia/Shanghai",
    ]
    return ["-m", "turnchart.runtime", "send", "checkin", "start", "--db", f"{folder}/agent.db", *flags]


if __name__ == "__main__":
    print_machine()
    with tempfile.TemporaryDirectory() as scratch:
        # Both run from bytecode, as an installed package does. The first round compiles it, and is not counted.
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{scratch}/bytecode"}
        options = {"env": environment, "cwd": scratch, "check": True, "stdout": subprocess.DEVNULL}
        rounds = [
            [timed(subprocess.run, [sys.executable, *each], **options)[0] for each in (IMPORTS, send(scratch, number))]
            for number in range(RUNS + 1)
        ]
    imports, sends = (statistics.median(each) * 1e3 for each in zip(*rounds[1:], strict=True))
    print(f"imports {imports:.0f} ms, turnchart send {sends:.0f} ms: {sends / imports:.2f} times")
