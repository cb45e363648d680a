"""The CPU time of a message through `turnchart serve`, beside the same message in process.

uv run --extra server benchmarks/service.py

A whole message is one request and its receipt, against `Agent.handle`, both with no model. A turn in steps is begun
(prompt and tools), given a tool call, finished and confirmed, which is four requests. Rounds of the two kinds
alternate. The server's time is its whole process's, as Linux counts it, and the client's is left out.
"""

import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from measuring import MORNING, ZONE, open_runtime, print_machine

from turnchart.runtime import Agent

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from serving import Server

ROUNDS, SUBJECTS = 9, 10
MESSAGES = ["有点累", "项目明天要交", "谢谢"]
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


def whole_in_process(runtime, subject):
    agent, sent = Agent(runtime, None, lambda _subject, text: sent.append(text)), []
    runtime.machine("checkin", subject).send("start")
    for id, text in enumerate(MESSAGES):
        agent.handle(subject, text, id=str(id))
    assert len(sent) >= len(MESSAGES)


def whole_over_http(server, subject):
    server.send(subject, "checkin", "start")
    for id, text in enumerate(MESSAGES):
        assert server.post("subjects", subject, "messages", id=str(id), text=text)["outgoing"]
        server.step(subject, str(id), "delivered")


def milliseconds(cpu, converse, host, round):
    began = cpu()
    for number in range(SUBJECTS):
        converse(host, f"user-{round}-{number}")
    return (cpu() - began) * 1e3 / (SUBJECTS * len(TURNS))


def compare(title, own_way, served_way, workspace):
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
                    milliseconds(time.process_time, own_way, runtime, n),
                    milliseconds(server_cpu, served_way, server, n),
                )
                for n in range(ROUNDS + 1)
            ][1:]
    own, served = (statistics.median(each) for each in zip(*rounds, strict=True))
    ratios = sorted(served / own for own, served in rounds)
    spread = f"{statistics.median(ratios):.2f} times ({ratios[0]:.2f} to {ratios[-1]:.2f})"
    print(f"{title}: {own:.1f} ms in process, {served:.1f} ms served, {spread}")


if __name__ == "__main__":
    print_machine()
    for workspace, where in ((False, "no workspace"), (True, "a workspace")):
        compare(f"A whole message, {where}", whole_in_process, whole_over_http, workspace)
        compare(f"A turn in steps, {where}", in_process, over_http, workspace)
