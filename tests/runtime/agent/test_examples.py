"""The examples, as programs, with their real packages and a scripted endpoint."""

import importlib.util
import shutil
import subprocess
import sys

import pytest
from chatting import SEPARATOR
from commands import ROOT
from workspaces import ASK, NEW_PLAN, SAMPLE

from turnchart.runtime import Runtime


def run(example, argument, typed, folder):
    command = [sys.executable, ROOT / "examples" / example, argument]
    done = subprocess.run(command, input=typed, cwd=folder, capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_agent_negotiates_in_a_terminal(model, tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "workspace", ignore=shutil.ignore_patterns(ASK))
    model.readings, model.drafts = [{}, {"negotiation": "agree"}], ["Hello."]
    printed = run("agent.py", "scripted", "hi\nfine by me\n", tmp_path)
    assert printed.startswith(f"agent: Hello.\nagent: {SEPARATOR}\n")
    assert (tmp_path / "workspace/PLAN.md").read_text() == NEW_PLAN


@pytest.mark.parametrize(
    ("package", "example", "name"),
    [
        ("pydantic_ai", "with_pydantic_ai.py", "openai-chat:gpt-4o"),
        ("agents", "with_openai_agents.py", "gpt-4o"),
        ("langchain_openai", "with_langchain.py", "gpt-4o"),
    ],
)
def test_a_model_from_an_sdk_reads_and_writes(model, tmp_path, package, example, name):
    if not importlib.util.find_spec(package):
        pytest.skip(f"{package} comes with the `examples` extra")
    model.readings = [{}, {"request": {"did": "checkin_annoyed", "lasting": True}}]
    model.drafts = ["Hello there.", "I'll stop, then."]
    assert run(f"sdks/{example}", name, "hi\nnever ask how I am\n", tmp_path) == "Hello there.\nI'll stop, then.\n"
    assert [each["role"] for each in model.asked[-1]["messages"]] == ["system", "user", "assistant", "user"]
    with Runtime.open(tmp_path / "agent.db") as runtime:
        assert runtime.machine("checkin", "me").state == "muted"
