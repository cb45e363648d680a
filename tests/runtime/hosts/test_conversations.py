"""A whole check-in, review and negotiation, through a real MCP client and through the command line."""

import asyncio
import json
import shutil

import answering
import pytest
from chatting import HEADING, SEPARATOR
from commands import COMMAND, turnchart
from mcp import Client, StdioServerParameters
from workspaces import ASK, NEW_PLAN, SAMPLE

from turnchart.runtime import Runtime
from turnchart.runtime.hosts.mcp_server import make_server
from turnchart.runtime.hosts.toolbox import Toolbox

BEFORE_THE_FILE = [
    ("checkin_start", {}, ["ask_mood"]),
    ("checkin_mood", {"word": "有点累", "valence": "negative"}, ["follow_negative"]),
    ("checkin_share", {"text": "跟小凯吵架", "people": ["小凯"]}, ["close"]),
    ("weekly_review_request", {}, ["overview", "reflect"]),
    ("weekly_review_reply", {}, ["offer"]),
    ("weekly_review_choose", {"option": "just_look"}, ["close"]),
]
AFTER_IT = [
    (None, {}, ["separator", "opener"]),
    ("negotiation_no_stance", {}, ["follow_up"]),
    ("negotiation_hesitate", {"words": "怕胖"}, ["discuss"]),
    ("negotiation_agree", {}, ["confirm"]),  # The last question did not name the terms.
    ("negotiation_agree", {}, ["acknowledge"]),
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = 'timezone = "UTC"\nworkspace = "{subject}"\n[policy]\nquiet_from = "00:00"\nquiet_until = "00:00"\n'
    (tmp_path / "turnchart.toml").write_text(settings)
    return tmp_path


def script(folder):
    yield from BEFORE_THE_FILE
    shutil.copytree(SAMPLE, folder / "mei", ignore=shutil.ignore_patterns(ASK), dirs_exist_ok=True)
    yield from AFTER_IT
    assert (folder / "mei/PLAN.md").read_text() == NEW_PLAN


def words_for(tool):
    return "好的" if tool == "negotiation_agree" else "$(hi) '"


def check(tool, intents, started, finished):
    assert (HEADING in started["prompt"]) == (tool is None or tool.startswith("negotiation"))
    assert [each["intent"] for each in finished["say"]] == intents
    assert finished["added"] == (0 if tool else 2)
    assert tool or (finished["say"][0]["text"], finished["say"][0]["verbatim"]) == (SEPARATOR, True)


def test_through_the_command_line_with_every_message_handled_twice(folder):
    for n, (tool, arguments, intents) in enumerate(script(folder)):
        turn = ("--subject", "mei", "--id", n, "--json")
        for again in (False, True):
            started = turnchart("turn", "start", "--text", "-", "--tools", "openai", *turn, stdin=words_for(tool)).json
            assert started["duplicate"] == again
            if tool:
                assert again or tool in [each["function"]["name"] for each in started["tools"]]
                called = turnchart("turn", "call", tool, "--data", "-", *turn, stdin=json.dumps(arguments)).json
                accepted = intents != ["confirm"]
                assert (called["accepted"], called["duplicate"]) == (accepted, again)
            check(tool, intents, started, turnchart("turn", "finish", *turn).json)
            turnchart("turn", "delivered", *turn)


def test_the_command_lines_errors_and_second_uses(folder):
    turn = ("--subject", "mei", "--id", "m")
    assert "checkin_start(emotional?)" in turnchart("turn", "start", *turn).out
    bad = turnchart("turn", "call", "outreach_clue", "--data", "{", "--json", *turn, code=2).json
    assert "not valid JSON" in bad["for_model"]["error"]
    for text, nth, duplicate in [("exam", 1, False), ("the exam", 1, True), ("trip", 2, False)]:
        data = json.dumps({"kind": "event", "text": text})
        called = turnchart("turn", "call", "outreach_clue", "--data", data, "--nth", nth, "--json", *turn).json
        assert called["duplicate"] == duplicate
    assert "start it first" in turnchart("turn", "finish", "--subject", "mei", "--id", "typo", code=2).err


async def answer(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def error(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def test_through_an_mcp_client_pinned_to_one_subject(folder):
    server = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp", "--subject", "mei"], cwd=folder)

    async def main():
        async with Client(server) as client:
            tools = {each.name: each for each in (await client.list_tools()).tools}
            assert not any("subject" in each.input_schema["properties"] for each in tools.values())
            assert "negotiation_plan_updated" not in tools
            assert "unknown tool" in await error(client, "negotiation_plan_updated")
            assert "call turn_start" in await error(client, "checkin_start")
            assert "call turn_finish" in await error(client, "turn_delivered")
            assert "one user only" in await error(client, "turn_start", subject="bo")
            for tool, arguments, intents in script(folder):
                started = await answer(client, "turn_start", text=words_for(tool))
                if tool:
                    assert tool in started["tools"] and tool in tools
                    assert "unknown field 'extra'" in await error(client, tool, extra=1, **arguments)
                    assert (await answer(client, tool, **arguments))["accepted"] == (intents != ["confirm"])
                check(tool, intents, started, await answer(client, "turn_finish"))
                await answer(client, "turn_delivered")

            assert (await answer(client, "check_wording", draft="对了"))["findings"][0]["rule"] == "N1"
            assert "not enrolled" in str(await answer(client, "why"))
            await answer(client, "note_create", title="Knee pain", tldr=["Shorter strides"], triggers=["knee hurts"])
            assert "Knee pain" in str(await answer(client, "note_search", query="knee"))
            assert "Knee pain" in str(await answer(client, "note_resurface", text="knee hurts"))
            assert "note_feedback" in (await answer(client, "turn_start", text="my knee hurts"))["tools"]
            assert (await answer(client, "note_feedback", note="knee-pain", helpful=True))["accepted"]

    asyncio.run(main())
    with Runtime.open(folder / "turnchart.db") as runtime:
        assert list(runtime.store.subjects()) == ["mei"]


def test_an_unpinned_server_keeps_subjects_turns_apart():
    async def main(runtime):
        async with Client(make_server(Toolbox(runtime))) as client:
            assert "'subject' is required" in await error(client, "turn_start")
            for subject in ("ann", "bo"):
                await answer(client, "turn_start", subject=subject, id="1")
            await answer(client, "weekly_review_request", subject="ann")
            assert (await answer(client, "turn_finish", subject="bo"))["say"] == []
            assert len((await answer(client, "turn_finish", subject="ann"))["say"]) == 2

    with Runtime.open(":memory:") as runtime:
        asyncio.run(main(runtime))


def test_a_reading_through_the_command_line(folder):
    shutil.copytree(SAMPLE, folder / "mei", ignore=shutil.ignore_patterns(ASK))

    def step(name, id, *more):
        return turnchart("turn", name, *more, "--subject", "mei", "--id", id, "--json").json

    step("start", 1, "--text", "嗯")
    assert "not a JSON object" in step("report", 1, "--data", "Sure!")["results"][0]["error"]
    assert step("finish", 1, "--no-bring-up")["outgoing"] == []
    step("start", 2)
    assert "another message follows" in step("finish", 2, "--brief")["brief"]
    step("delivered", 2)
    schema = step("start", "hedged", "--text", "好的，但是下周再说", "--reading")["reading"]["schema"]
    yes = json.dumps(answering.answer(schema, negotiation="agree"))
    assert not step("report", "hedged", "--data", yes)["results"][0]["accepted"]
    assert [each["intent"] for each in step("finish", "hedged")["say"]] == ["confirm"]
    step("delivered", "hedged")
    schema = step("start", 3, "--text", "好的", "--reading")["reading"]["schema"]
    yes = json.dumps(answering.answer(schema, negotiation="agree"))
    assert step("report", 3, "--data", yes)["results"][0]["accepted"]
    assert (folder / "mei/PLAN.md").read_text() == NEW_PLAN
    assert "missing.txt" in turnchart("turn", "start", "--subject", "mei", "--text-file", "missing.txt", code=2).err
