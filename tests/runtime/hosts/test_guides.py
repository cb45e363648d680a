"""The manual's and the skill's own commands, run as written in an empty folder."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from commands import ROOT, turnchart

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


def test_the_integration_guide(tmp_path):
    printed = []
    for language, code in blocks((ROOT / "docs/integration.md").read_text("utf-8")):
        if language in ("sh", "python"):
            printed.append(run(language, code))
        elif language == "text":
            assert printed[-1] == code
    assert (tmp_path / "agents/mei/PLAN.md").read_text() == "- Daily steps: 8,000\n"
    assert printed[2].rstrip().endswith("?")


def test_the_delivery_page():
    (code,) = [code for kind, code in blocks((ROOT / "docs/delivery.md").read_text("utf-8")) if kind == "python"]
    assert run("python", code) == ""


def test_the_skills_commands_pass_a_users_text_as_text(tmp_path):
    turnchart("init", "--skill", "--subject", "mei lin")
    skill = (tmp_path / "skills/turnchart/SKILL.md").read_text("utf-8")
    assert re.match(r"---\nname: turnchart\ndescription: [^\n:]+\n---\n", skill)
    start, call, finish, delivered, tick, wording, enroll = (code for _, code in blocks(skill))
    words = "it's $HOME and `pwd`"
    turn = json.loads(run("sh", start.replace("the user's message", words)))["id"]
    call = call.replace("TOOL", "outreach_clue").replace('"field": "value"', f'"kind": "event", "text": "{words}"')
    for code in (call, finish, wording, delivered, enroll):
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
