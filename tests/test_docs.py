"""The manual stays true: its examples run, its links lead somewhere, and the commands and flags that it names exist."""

import re
import shlex
import subprocess
import sys

import click
import pytest
from commands import COMMAND, ROOT, commands, turnchart
from endpoint import serving

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(
            f"docs/{name}.md"
            for name in ("api", "charts-python", "charts-yaml", "conversation", "delivery", "models", "packs", "notes")
        ),
    ],
)
def test_its_python_examples_run(page, tmp_path, monkeypatch):
    examples = blocks(page, "python")
    assert examples
    with serving(monkeypatch):
        for example in examples:
            subprocess.run([sys.executable, "-c", example], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("docs/cli.md", "say:follow_negative"),
        ("docs/notes.md", "Appointments are scarce"),
        ("docs/traces.md", "follow_negative"),
        ("docs/workspace.md", "+- Daily steps: 8,000"),
    ],
)
def test_its_shell_examples_run(page, shown, tmp_path):
    (script,) = blocks(page, "sh")
    prelude = f'set -eo pipefail; turnchart() {{ {shlex.join(COMMAND)} "$@"; }}\n'
    done = subprocess.run(["bash", "-c", prelude + script], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert shown in done.stdout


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


def test_the_readmes_chat_goes_as_shown(tmp_path):
    lines = blocks("README.md", "text")[0].splitlines()
    typed = "".join(f"{line[2:]}\n" for line in lines if line.startswith("> "))
    done = subprocess.run([*COMMAND, "chat"], input=typed, cwd=tmp_path, capture_output=True, encoding="utf-8")
    said = [line for line in done.stdout.splitlines() if line.startswith("agent: ")]
    assert said == [line for line in lines if not line.startswith("> ")] != []


def test_the_charts_that_open_the_pages_on_charts_are_real():
    from turnchart.machines import read_chart

    assert (ROOT / "examples/cooling.yaml").read_text("utf-8").endswith(blocks("docs/charts.md", "yaml")[0])
    assert read_chart(blocks("docs/charts-yaml.md", "yaml")[0]).machine == "lamp"


def test_the_trace_that_shows_a_receipt_passes(tmp_path):
    (tmp_path / "receipt.jsonl").write_text(blocks("docs/charts.md", "json")[0], "utf-8")
    shown = turnchart("replay", str(tmp_path / "receipt.jsonl"), "--machines", str(ROOT / "examples/cooling.yaml")).out
    assert "1 of 1 traces passed" in shown


def test_the_policy_example_is_a_policy(tmp_path):
    from turnchart.runtime import Runtime

    (tmp_path / "policy.toml").write_text(blocks("docs/settings.md", "toml")[0], "utf-8")
    with Runtime.open(":memory:", timezone="UTC", policy=tmp_path / "policy.toml") as runtime:
        assert runtime.policy.heartbeat_cooldown.days == 3


def test_the_sql_example_finds_what_a_message_meant():
    from talking import SAD, Talk

    with Talk() as talk:
        talk.machine("checkin").send("start")
        talk.write("sad", SAD)
        with talk.runtime.store.reading() as transaction:
            rows = transaction.execute(blocks("docs/conversation.md", "sql")[0]).fetchall()
    assert rows[-1][1:] == ("sad", "checkin", "mood", 1)


def test_every_command_is_in_the_manual():
    named = set(re.findall(r"[\w-]+", " ".join(re.findall(r"(?s)```.*?```|`.*?`", MANUAL))))
    assert [words for words, _ in commands() if not named.issuperset(words)] == []


def test_help_explains_every_command_and_flag():
    """The manual leaves them to it."""
    bare = [words for words, command in commands() if not command.help]
    for words, command in commands():
        options = (each for each in command.params if isinstance(each, click.Option) and not each.hidden)
        bare += [(*words, each.name) for each in options if not each.help]
    assert bare == []


def test_a_command_line_in_the_manual_has_only_that_commands_flags():
    flags = {
        words: {"--help", *(name for each in command.params for name in (*each.opts, *each.secondary_opts))}
        for words, command in commands()
    }
    lines = [line.split() for line in re.findall(r"(?m)(?:^|`|\$ |&& |\| )turnchart ([a-z][^`#|&\n]*)", MANUAL)]
    unknown = [
        (line, flag)
        for line in lines
        for words in flags
        if tuple(line[: len(words)]) == words
        for flag in re.findall(r"--[\w-]+", " ".join(line))
        if flag not in flags[words]
    ]
    assert len(lines) > 50 and unknown == []


def assert_leads_somewhere(target, anchor):
    assert target.exists()
    if anchor:
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        assert_leads_somewhere(page.parent / path if path else page, anchor)


def test_the_pages_that_the_source_names_exist():
    files = [file for folder in ("machines", "store", "diagrams", "runtime") for file in (ROOT / folder).rglob("*.py")]
    named = {each for file in files for each in re.findall(r"(docs/[\w-]+\.md)#?([\w-]*)", file.read_text("utf-8"))}
    assert named
    for path, anchor in named:
        assert_leads_somewhere(ROOT / path, anchor)


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []
