"""The manual's and the skill's own commands, run as written in an empty folder."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from chatting import SEPARATOR
from commands import ROOT, turnchart
from mcp import Client, StdioServerParameters

ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(text):
    found = re.findall(r"(?ms)^( *)```(\w+)\n(.*?)^ *```", text)
    return [(language, re.sub(f"(?m)^{indent}", "", code)) for indent, language, code in found]


def run(language, code):
    command = ["sh", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, encoding="utf-8", timeout=300)
    assert (done.returncode, done.stderr) == (0, ""), code
    return done.stdout


def section(title):
    guide = (ROOT / "docs/integration.md").read_text("utf-8")
    return blocks(guide.partition(f"\n## {title}\n")[2].partition("\n\n## ")[0])


def through_mcp(settings):
    server = json.loads(settings.replace("/path/to", Path.cwd().as_posix()))["mcpServers"]["turnchart"]
    server |= {"env": ENVIRONMENT | server["env"], "cwd": Path.cwd().parent}

    async def main():
        said = []
        async with Client(StdioServerParameters(**server)) as client:
            for text, tools in (("Here is my breakfast", []), ("Yes please", ["negotiation_agree"])):
                turn = {"turn_id": (await client.call_tool("turn_start", {"text": text})).structured_content["turn_id"]}
                said += [await client.call_tool(tool, turn) for tool in (*tools, "turn_finish", "turn_delivered")]
        return str(said)

    return asyncio.run(main())


@pytest.mark.parametrize("route", ["The HTTP service", "A turn in Python", "MCP", "A skill"])
def test_each_route_of_the_integration_guide_leads_to_an_agreed_change(route, tmp_path):
    (setting_up,) = section("From an empty folder")
    assert "Next message" in run(*setting_up)
    ((language, code),) = section(route)
    if language == "json":
        printed = through_mcp(code)
    else:
        with socket.create_server(("127.0.0.1", 0)) as free:
            code = code.replace("8765", str(free.getsockname()[1]))
        # So that a failure leaves no server behind.
        printed = run(language, "trap 'kill $! 2>/dev/null || :' EXIT\n" * ("serve" in code) + code)
    assert SEPARATOR in printed and "8,000" in printed
    assert (tmp_path / "agents/mei/PLAN.md").read_text() == "- Daily steps: 8,000\n"


def test_the_delivery_page():
    (code,) = [code for kind, code in blocks((ROOT / "docs/delivery.md").read_text("utf-8")) if kind == "python"]
    assert run("python", code) == ""


def test_the_skills_commands_pass_a_users_text_as_text(tmp_path):
    turnchart("init", "--skill", "--subject", "mei lin")
    skill = (tmp_path / "skills/turnchart/SKILL.md").read_text("utf-8")
    assert re.match(r"---\nname: turnchart\ndescription: [^\n:]{1,159}\n---\n", skill)
    start, call, finish, delivered, said, tick, wording, enroll = (code for _, code in blocks(skill))
    words = "it's $HOME and `pwd`"
    assert not any(re.search("[<>|]", code) for _, code in blocks(skill)), "a host's allowlist would ask about each"
    (tmp_path / "turnchart-input.txt").write_text(words)
    turn = json.loads(run("sh", start))["id"]
    (tmp_path / "turnchart-input.txt").write_text(json.dumps({"kind": "event", "text": words}), "utf-16")
    for code in (call.replace("TOOL", "outreach_clue"), finish, wording, delivered, said, enroll):
        run("sh", code.replace("TURN_ID", turn))
    assert run("sh", tick) == "NO_REPLY\n"
    assert words in turnchart("trace", "export", "mei lin").out


def test_init_keeps_what_exists_and_writes_no_password(tmp_path):
    config = tmp_path / "turnchart.toml"
    assert "password" in turnchart("init", "--db", "postgresql://me:secret@127.0.0.1/x", code=2).err
    assert "lower-case" in turnchart("init", "--skill", "My Skill", code=2).err
    assert not config.exists()
    config.write_text("# mine\n")
    assert turnchart("init", "--json").json == {"written": [], "kept": ["turnchart.toml"]}
    assert config.read_text() == "# mine\n"
    turnchart("init", "--force", "--locale", "en", "--db", 'my "own".db')
    assert turnchart("send", "checkin", "annoyed", "--subject", "mei").out.isascii()
    assert (tmp_path / 'my "own".db').exists()
