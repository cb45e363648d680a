"""The MCP server with messages that overlap, a subject that is stuck and a chart that prints."""

import asyncio
import json
import subprocess
import threading
from datetime import UTC, datetime

import pytest
from commands import COMMAND, turnchart
from mcp import Client, StdioServerParameters

from turnchart.runtime import Runtime
from turnchart.runtime.engine.connector import Connector
from turnchart.runtime.hosts.mcp_server import make_server
from turnchart.runtime.hosts.toolbox import Toolbox

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


@pytest.fixture
def runtime():
    with Runtime.open(":memory:", timezone="UTC", clock=lambda: NOON) as runtime:
        yield runtime


def talk(runtime, conversation, subject="mei"):
    async def main():
        async with Client(make_server(Toolbox(runtime, subject))) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.content[0].text if result.is_error else result.structured_content

            return await conversation(call)

    return asyncio.run(main())


def intents(finished):
    return [each["intent"] for each in finished["say"]]


def test_two_overlapping_messages_each_get_their_own_reply(runtime):
    async def conversation(call):
        first, second = [(await call("turn_start", text=text))["turn_id"] for text in ("My week?", "And lunch?")]
        assert "give the `turn_id`" in await call("weekly_review_request")
        assert "give the `turn_id`" in await call("turn_finish")
        assert (await call("weekly_review_request", turn_id=first))["accepted"]
        assert intents(await call("turn_finish", turn_id=second)) == []
        assert intents(await call("turn_finish"))[0] == "overview"
        assert "give the `turn_id`" in await call("turn_delivered")
        assert await call("turn_delivered", turn_id=first) == {"id": first, "delivered": True}
        assert "no turn with the id 'typo'" in await call("turn_finish", turn_id="typo")
        assert "expected text" in await call("checkin_start", turn_id=[1])

    talk(runtime, conversation)


def test_a_turn_goes_on_after_a_restart_and_a_failed_send_cannot_be_agreed_to(runtime):
    case = runtime.machine("negotiation", "mei", "steps")
    case.send("open", {"kind": "plan-change", "at": NOON, "changes": {"Daily steps": "8,000"}})
    turn = talk(runtime, lambda call: call("turn_start"))["turn_id"]
    assert intents(talk(runtime, lambda call: call("turn_finish", turn_id=turn))) == ["separator", "opener"]
    assert talk(runtime, lambda call: call("turn_failed", turn_id=turn)) == {"id": turn, "delivered": False}
    assert not runtime.turn("mei").call("negotiation_agree").accepted


def test_a_subject_that_is_stuck_delays_no_other(runtime):
    stuck, freed = threading.Event(), threading.Event()

    class SlowDisk(Connector):
        def send(self, request, onward):
            if request.subject == "ann":
                stuck.set()
                assert freed.wait(60)
            return onward(request)

    async def conversation(call):
        waiting = [asyncio.ensure_future(call("turn_start", subject="ann")) for _ in range(50)]
        await asyncio.to_thread(stuck.wait, 60)
        assert (await call("turn_start", subject="bo"))["subject"] == "bo"
        assert not any(each.done() for each in waiting)
        freed.set()
        await asyncio.gather(*waiting)

    runtime.connect(SlowDisk())
    talk(runtime, conversation, None)


def test_only_what_can_rewrite_a_file_is_destructive(runtime):
    async def main():
        async with Client(make_server(Toolbox(runtime))) as client:
            return {each.name: each.annotations.destructive_hint for each in (await client.list_tools()).tools}

    hints = asyncio.run(main())
    assert hints["negotiation_agree"] and hints["negotiation_refuse"]
    assert {hint for name, hint in hints.items() if not name.startswith("negotiation_")} == {False}


CHATTY = '''
from statemachine import State
from turnchart.machines import Chart, action, stay, user_event

print("on import")

@user_event("knock")
class Knock:
    """The user knocked."""

class Door(Chart):
    machine = "door"
    accepts = (Knock,)
    shut = State(initial=True)
    knock = stay(shut, on="shout")

    @action()
    def shout(self):
        print("in an action")
'''


def test_what_a_chart_prints_stays_off_the_protocol_stream(tmp_path):
    (tmp_path / "door.py").write_text(CHATTY)
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    requests = [("initialize", client), *(("tools/call", {"name": name}) for name in ("turn_start", "door_knock"))]
    command = [*COMMAND, "mcp", "--subject", "mei", "--machines", "door.py", "--packs", "none"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=tmp_path, encoding="utf-8", **pipes) as server:
        for id, (method, params) in enumerate(requests):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}) + "\n")
            server.stdin.flush()
            assert json.loads(server.stdout.readline())["id"] == id
        left, errors = server.communicate(timeout=120)
    assert left == "" and "on import" in errors and "in an action" in errors


def test_the_users_words_decide_whether_a_models_yes_counts(runtime):
    case = runtime.machine("negotiation", "mei", "steps")
    case.send("open", {"kind": "plan-change", "at": NOON, "changes": {"Daily steps": "8,000"}})

    async def conversation(call):
        async def turn(tool=None, **text):
            started = await call("turn_start", **text)
            answer = tool and await call(tool)
            await call("turn_finish")
            await call("turn_delivered")
            return started, answer

        await turn(text="Here is my breakfast")
        started, answer = await turn("negotiation_agree")
        assert "pass the user's exact words" in started["warning"] and not answer["accepted"]
        assert not (await turn("negotiation_agree", text="I had soup for lunch"))[1]["accepted"]
        assert (await turn("negotiation_agree", text="Yes please"))[1]["accepted"]

    talk(runtime, conversation)


def test_a_very_long_message_is_stored_and_a_call_with_300000_keys_is_refused(runtime):
    text = "word " * 30_000
    talk(runtime, lambda call: call("turn_start", text=text))
    assert runtime.conversation("mei")[0].text == text
    junk = dict.fromkeys(map(str, range(300_000)), 0)
    assert "too large" in talk(runtime, lambda call: call("turn_start", **junk))


def test_by_default_the_server_has_one_subject(tmp_path):
    def start(*flags, **arguments):
        async def main():
            command = [*COMMAND[1:], "mcp", "--timezone", "UTC", *flags]
            async with Client(StdioServerParameters(command=COMMAND[0], args=command, cwd=tmp_path)) as client:
                answers = [await client.call_tool("turn_start", each) for each in (arguments, {"subject": "bo"})]
            return [None if each.is_error else each.structured_content["subject"] for each in answers]

        return asyncio.run(main())

    assert start("--db", "empty.db") == ["me", None]
    turnchart("send", "outreach", "enroll", "--subject", "mei", "--timezone", "UTC", "--db", tmp_path / "turnchart.db")
    assert start() == ["mei", None]
    assert start("--many-subjects") == [None, "bo"]
    assert "--many-subjects" in turnchart("mcp", "--db", tmp_path / "turnchart.db", code=2).err
