"""The CPU time of a whole turn through `turnchart serve`, beside the same turn in process.

uv run --extra server benchmarks/service.py

A turn is begun (prompt and tools), given a tool call, finished and confirmed: four requests. Rounds of the two kinds
alternate. The server's time is its whole process's, as Linux counts it, and the client's is left out.
"""

import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from measuring import MORNING, ZONE, open_runtime, print_machine

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from serving import Server

ROUNDS, SUBJECTS = 5, 30
TURNS = [("start", {}), ("mood", {"word": "有点累", "valence": "negative"}), ("share", {"text": "项目明天要交"})]


def in_process(runtime, subject):
    for event, data in TURNS:
        turn = runtime.turn(subject, id=event, text="有点累")
        assert turn.prompt and turn.tools
        assert turn.call(f"checkin_{event}", data).accepted and turn.tools
        assert turn.finish() and turn.outgoing
        turn.delivered()


def over_http(server, subject):
    for event, data in TURNS:
        assert server.start(subject, event, text="有点累", reading="none")["tools"]
        assert server.step(subject, event, "calls", tool=f"checkin_{event}", arguments=data)["accepted"]
        assert server.step(subject, event, "finish")["outgoing"]
        server.step(subject, event, "delivered")


def milliseconds(cpu, converse, host, round):
    began = cpu()
    for number in range(SUBJECTS):
        converse(host, f"user-{round}-{number}")
    return (cpu() - began) * 1e3 / (SUBJECTS * len(TURNS))


def compare(title, workspace):
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--workspace", f"{folder}/served/{{subject}}"] if workspace else []
        own = f"{folder}/own/{{subject}}" if workspace else None
        with (
            Server(folder, "--testing", "--timezone", ZONE, *flags) as server,
            open_runtime(f"{folder}/own.db", workspace=own) as runtime,
        ):
            server.clock(MORNING.isoformat())

            def server_cpu():
                return float(re.search(r"(?m)^process_cpu_seconds_total (.+)", server.raw("GET", "/metrics")[1])[1])

            rounds = [
                (
                    milliseconds(time.process_time, in_process, runtime, n),
                    milliseconds(server_cpu, over_http, server, n),
                )
                for n in range(ROUNDS + 1)
            ][1:]
    own, served = (statistics.median(each) for each in zip(*rounds, strict=True))
    ratios = sorted(served / own for own, served in rounds)
    spread = f"{statistics.median(ratios):.2f} times ({ratios[0]:.2f} to {ratios[-1]:.2f})"
    print(f"{title}: {own:.1f} ms in process, {served:.1f} ms served, {spread}")


if __name__ == "__main__":
    print_machine()
    compare("No workspace", False)
    compare("A workspace", True)
