"""The manual stays true: its examples run, its links lead somewhere, and it names every command and flag."""

import re
import shlex
import subprocess
import sys

import click
import pytest
from commands import COMMAND, ROOT, turnchart
from endpoint import serving
from frozen import commands

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", ["README.md", "docs/api.md", "docs/charts.md", "docs/packs.md"])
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


@pytest.mark.parametrize("reader", ["Engineer", "Designer", "QA"])
def test_a_tutorial_prints_what_it_shows(reader, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sections = (ROOT / "docs/tutorials.md").read_text("utf-8").split("\n## ")
    (tutorial,) = [section for section in sections if section.startswith(f"{reader}:")]
    for name, text in re.findall(r"(?s) as `(\S+)`:\n\n```\w+\n(.*?)```", tutorial):
        (tmp_path / name).write_text(text, "utf-8")
    steps = re.findall(r"(?m)^\$ turnchart (.*)\n((?:[^$`].*\n)*)", tutorial)
    assert steps
    for command, shown in steps:
        printed = turnchart(*shlex.split(command, comments=True), code=int(command.endswith("# exits 1"))).out
        assert [line for line in shown.splitlines() if line not in printed] == [], printed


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
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
