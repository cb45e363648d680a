"""The manual stays true: its examples run, its links lead somewhere, and it names every command and flag."""

import re
import shlex
import subprocess
import sys

import click
import pytest
from commands import COMMAND, ROOT
from endpoint import serving
from frozen import commands

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", ["README.md", "docs/api.md", "docs/charts.md"])
def test_its_python_examples_run(page, tmp_path, monkeypatch):
    examples = blocks(page, "python")
    assert examples
    with serving(monkeypatch):
        for example in examples:
            subprocess.run([sys.executable, "-c", example], cwd=tmp_path, check=True)


def test_the_shell_examples_of_the_command_line_run(tmp_path):
    (script,) = blocks("docs/cli.md", "sh")
    prelude = f'set -eo pipefail; turnchart() {{ {shlex.join(COMMAND)} "$@"; }}\n'
    done = subprocess.run(["bash", "-c", prelude + script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert b"say:follow_negative" in done.stdout


def test_the_policy_example_is_a_policy(tmp_path):
    from turnchart.runtime import Runtime

    (tmp_path / "policy.toml").write_text(blocks("docs/api.md", "toml")[0], "utf-8")
    with Runtime.open(":memory:", timezone="UTC", policy=tmp_path / "policy.toml") as runtime:
        assert runtime.policy.heartbeat_cooldown.days == 3


def test_every_command_and_flag_is_in_the_manual():
    missing = []
    for words, command in commands():
        if not re.search(rf"[` |]{re.escape(words[-1])}\b", MANUAL):
            missing.append(" ".join(words))
        flags = (each.opts for each in command.params if isinstance(each, click.Option) and not each.hidden)
        missing += [f"{' '.join(words)} {names[0]}" for names in flags if not any(name in MANUAL for name in names)]
    assert missing == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
