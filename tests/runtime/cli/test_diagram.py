import json
import sys
from pathlib import Path

import pytest
from commands import ROOT, turnchart
from pictures import Svg, words

LAUNDRY = ("--machines", ROOT / "examples" / "laundry.py")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def trace(*steps):
    Path("t.jsonl").write_text("\n".join(map(json.dumps, steps)))
    return "t.jsonl"


def test_it_writes_each_format_and_opens_no_database():
    formats = [part for each in ("svg", "png", "dot", "mermaid", "json") for part in ("--format", each)]
    files = turnchart("diagram", "laundry", *LAUNDRY, *formats, "--out", "a/b", "--json").json["files"]
    beginnings = {"svg": b"<svg", "png": b"\x89PNG", "dot": b"digraph", "mmd": b"stateDiagram-v2", "json": b"{"}
    assert [*map(Path, files)] == [Path(f"a/b/laundry.{suffix}") for suffix in beginnings]
    assert all(Path(f"a/b/laundry.{suffix}").read_bytes().startswith(start) for suffix, start in beginnings.items())
    assert Svg(Path(files[0]).read_text("utf-8")).states >= {"washer", "drum", "door", "running", "where_it_was"}
    assert [path.name for path in Path().iterdir()] == ["a"]


def test_a_view_alone_picks_the_charts_that_have_it():
    ran = turnchart("diagram", "--view", "question", "--locale", "zh", "--out", ".")
    assert ran.out == "negotiation-question.zh.svg\n"
    assert "收集中" in Path("negotiation-question.zh.svg").read_text("utf-8")


def test_a_trace_is_drawn_with_its_timers_and_its_own_policy():
    path = trace(
        {"trace": 1, "timezone": "UTC", "policy": {"checkin_reply": "2h"}},
        {"at": "2026-03-02T10:00", "machine": "checkin", "event": "start", "expect": {"state": "muted"}},
        {"at": "+3h"},
    )
    ran = turnchart("diagram", "checkin", "--trace", path, "--out", "-")
    svg = Svg(ran.out)
    assert svg.edges("lit") >= {"idle>start>asking", "talking>no_reply>idle"}
    assert "after 2h" in svg.row("talking>no_reply>idle") and svg.row("talking>no_reply>idle").endswith("#2")
    assert [words(each)[:10] for each in svg.parts("active")] == ["idle ▶ now"]
    assert "t.jsonl:2: state" in ran.err


def test_each_instance_of_a_trace_gets_its_own_picture():
    start = {"at": "2026-03-02T10:00", "machine": "checkin", "event": "start"}
    path = trace(start | {"subject": "a"}, start | {"subject": "b"})
    ran = turnchart("diagram", "checkin", "--trace", path, "--out", ".")
    assert ran.out.split() == ["checkin.trace1.svg", "checkin.trace2.svg"]
    assert "takes no transition of note" in turnchart("diagram", "note", "--trace", path, code=2).err


def test_usage_counts_the_database_without_its_words():
    common = ("--db", "a.db", "--timezone", "UTC")
    for subject in "ab":
        turnchart("send", "checkin", "start", "--subject", subject, "--at", "2026-03-02T10:00Z", *common)
    data = '{"word": "private", "valence": "positive"}'
    turnchart("send", "checkin", "mood", "--subject", "a", "--data", data, "--at", "2026-03-02T10:01Z", *common)
    ran = turnchart("diagram", "checkin", "--usage", "--out", "-", *common)
    svg = Svg(ran.out)
    edges = ("idle>start>asking", "asking>mood>following", "talking>busy>idle")
    assert [svg.row(edge).split()[-1] for edge in edges] == ["2×", "1×", "0×"]
    assert "private" not in ran.out


def test_diff_lists_and_draws_what_changed():
    turnchart("diagram", "checkin", "--format", "json", "--out", ".")
    assert (
        turnchart("diagram", "--diff", "checkin.json", "--out", ".").out == "no changes in checkin\ncheckin-diff.svg\n"
    )
    Path("policy.toml").write_text('checkin_reply = "6h"')
    found = turnchart("diagram", "--diff", "checkin.json", "--policy", "policy.toml", "--out", ".", "--json").json
    change = {
        "kind": "changed",
        "what": "policy",
        "name": "checkin_reply",
        "aspect": "value",
        "old": "12h",
        "new": "6h",
    }
    assert [{name: each[name] for name in change} for each in found["changes"]] == [change]
    assert Svg(Path("checkin-diff.svg").read_text("utf-8")).row("talking>no_reply>idle").endswith("~ changed")
    assert "describes 'checkin'" in turnchart("diagram", "note", "--diff", "checkin.json", code=2).err


def test_without_graphviz_it_writes_dot_and_says_why(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    monkeypatch.setenv("PATH", "")
    ran = turnchart("diagram", "checkin", "--view", "overview", "--out", ".")
    assert ran.out == "checkin.dot\n" and "Writing DOT instead" in ran.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("chekin", "Did you mean 'checkin'?"),
        ("negotiation checkin --view question", "checkin: unknown view 'question'"),
        ("--view qestion", "Did you mean 'question'?"),
        ("--out -", "name one machine"),
        ("--usage", "no such file"),
        ("--diff missing.json", "missing.json: No such file"),
        ("--trace missing.jsonl", "missing.jsonl"),
        ("--usage --diff a.json", "only one of"),
        ("--usage --format json", "describes the chart alone"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(arguments, message):
    assert message in turnchart("diagram", *arguments.split(), code=2).err
    assert not list(Path().iterdir())
