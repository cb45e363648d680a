"""`turnchart replay` and its flags."""

import json
from xml.etree import ElementTree

import pytest
from commands import turnchart
from histories import TRACES, write
from savings import SAVINGS
from variant_charts import LAUNDRY

HEADER = {"trace": 1, "title": "Tired, and leaves it there", "timezone": "Asia/Shanghai", "rules": ["C2"]}
START = {"at": "2026-03-02T10:00", "machine": "checkin", "event": "start", "expect": {"state": "asking"}}
MOOD = {"at": "+1m", "machine": "checkin", "event": "mood", "data": {"word": "有点累"}}
RIGHT = MOOD | {"expect": {"effects": ["say:follow_negative"], "accepted": True}}
WRONG = MOOD | {"expect": {"effects": ["say:follow_positive"], "accepted": True}}
LATER = {"at": "+13h", "machine": "checkin", "expect": {"state": "idle"}}
UNICODE_SAVINGS = {name: save for name, save in SAVINGS.items() if not name.startswith("gb")} | {
    "blank-lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "bom-crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
}


@pytest.fixture
def good(tmp_path):
    return write(tmp_path / "good.jsonl", HEADER, START, RIGHT, LATER)


@pytest.fixture
def bad(tmp_path):
    return write(tmp_path / "bad.jsonl", HEADER, START, WRONG, LATER)


def test_a_mismatch_names_its_line_and_both_values(bad):
    out = turnchart("replay", bad, code=1).out
    assert 'bad.jsonl:3: effects: expected ["say:follow_positive"], actual ["say:follow_negative"]' in out


@pytest.mark.parametrize("saving", UNICODE_SAVINGS)
def test_any_ordinary_saving_is_read_and_update_keeps_it(good, bad, saving):
    save = UNICODE_SAVINGS[saving]
    bad.write_bytes(save(bad.read_text("utf-8")))
    bad.chmod(0o640)
    turnchart("replay", bad, code=1)
    assert "rewrote 1 step" in turnchart("replay", bad, "--update").out
    assert bad.read_bytes() == save(good.read_text("utf-8"))
    assert bad.stat().st_mode & 0o777 == 0o640


def test_update_fills_in_a_trace_that_expects_nothing(tmp_path):
    start = {name: value for name, value in START.items() if name != "expect"}
    path = write(tmp_path / "new.jsonl", start, start)
    turnchart("replay", path, "--update")
    assert [json.loads(line)["expect"] for line in path.read_text("utf-8").splitlines()] == [
        {"effects": ["say:ask_mood"], "state": "asking"},
        {"effects": [], "accepted": False, "rule": "C1", "state": "asking"},
    ]


def test_update_leaves_a_trace_that_cannot_run_untouched(tmp_path):
    path = write(tmp_path / "t.jsonl", HEADER, START, WRONG, MOOD | {"event": "mod"})
    before = path.read_bytes()
    assert "t.jsonl:4" in turnchart("replay", path, "--update", code=2).err
    assert (path.read_bytes(), [each.name for each in tmp_path.iterdir()]) == (before, ["t.jsonl"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "t.jsonl: it has no steps"),
        (b'{"trace": "1"}', "write 1, without quotes"),
        (b'[{"trace": 1},', "t.jsonl:1: each line must be one JSON object"),
        (b'{"at": "2026-03-02T10:00", "machine": "checkin", "expect": {"timers": {"no_repy": null}}}', "'no_reply'?"),
        (b'{"trace": 2}', "t.jsonl:1: this is trace format 2"),
        (b'\n{"at": "+1h"}', "t.jsonl:2: the first step needs a full time"),
        (b'{"at": "2026-03-02T10:00", "expct": {}}', "Did you mean 'expect'?"),
        (b'{"at": "2026-03-02T10:00", "machine": "checkin", "expect": {"stat": "x"}}', "Did you mean 'state'?"),
        (b'{"at": "2026-03-02T10:00"}\n{"trace": 1}', "t.jsonl:2: a header may only be the first line"),
        (b'{"at": "2026-03-02T10:00",\n}', "t.jsonl:1: the line: not valid JSON"),
        ('{"title": "今天很累'.encode()[:-1], "t.jsonl:1: it is cut short"),
        (b'{"note": "' + b"x" * 2**21 + b'"}', "too long"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_bad_trace_is_named_with_its_line_and_holds_up_no_other(tmp_path, good, content, message):
    (tmp_path / "t.jsonl").write_bytes(content)
    ran = turnchart("replay", tmp_path / "t.jsonl", good, code=2)
    assert message in ran.err
    assert "1 of 2 traces passed" in ran.out


def test_coverage_counts_what_was_taken(good):
    tallies = turnchart("replay", good, "--coverage", "--json").json["coverage"]["checkin"]
    assert tallies["transitions"]["covered"] == 3
    assert tallies["states"]["missing"] == ["closing", "muted"]
    assert {"negative false", "positive true"} <= set(tallies["guards"]["missing"])
    assert not {"negative true", "positive false"} & set(tallies["guards"]["missing"])
    assert "C7" in tallies["rules"]["missing"]
    assert not {"C1", "C2", "C5"} & set(tallies["rules"]["missing"])


def test_the_gate_counts_charts_that_no_trace_names(good):
    turnchart("replay", good, "--fail-under", 5, "--chart", "checkin")
    out = turnchart("replay", good, "--fail-under", 5, code=1).out
    assert "is under 5% of transitions" in out
    assert "transition idle>annoyed>muted  [lasting]" in out


def test_a_step_that_fails_covers_nothing(bad):
    report = turnchart("replay", bad, "--coverage", "--json", code=1).json
    assert report["coverage"]["checkin"]["transitions"]["covered"] == 1


def test_the_example_charts_traces_cover_it():
    traces = LAUNDRY.with_name("laundry_traces")
    report = turnchart("replay", traces, "--machines", LAUNDRY, "--coverage", "--properties", "--json").json
    # One trace sends outreach a crisis, so that chart counts too until --chart says otherwise.
    assert sorted(report["coverage"]) == ["laundry", "outreach"]
    turnchart("replay", traces, "--machines", LAUNDRY, "--chart", "laundry", "--fail-under", 100)


def test_the_rule_traces_break_no_property():
    assert turnchart("replay", TRACES, "--properties", "--json").json["failed"] == 0


@pytest.mark.parametrize("until", ["2", "2026-03-02T10:00:30", "2026-03-02T02:00Z"])
def test_until_stops_before_the_mismatch_and_shows_the_instances(bad, until):
    out = turnchart("replay", bad, "--until", until).out
    assert "checkin is asking" in out
    assert 'timers.no_reply = "2026-03-02T22:00:00+08:00"' in out


def test_until_needs_a_line_or_a_time_and_one_trace(good, bad):
    assert "--until" in turnchart("replay", good, "--until", "soon", code=2).err
    assert "one trace" in turnchart("replay", good, bad, "--until", 2, code=2).err


def test_stepping_shows_what_each_step_changed(good):
    steps = turnchart("replay", good, "--step", "--json").json["steps"]
    changed = [
        {c["field"]: (c["before"], c["after"]) for c in s["changes"] if c["machine"] == "checkin"} for s in steps
    ]
    assert changed[1]["data.word"] == (None, "有点累")
    assert changed[2] == {"states": (["following"], ["idle"]), "timers.no_reply": ("2026-03-02T22:01:00+08:00", None)}
    assert '~ checkin data.word: null -> "有点累"' in turnchart("replay", good, "--step").out


def test_junit_has_a_case_for_each_trace_and_the_gate(tmp_path, good, bad):
    write(tmp_path / "odd.jsonl", START | {"event": "st\x01<art"})
    turnchart("replay", tmp_path, "--fail-under", 100, "--junit", tmp_path / "out" / "report.xml", code=2)
    (suite,) = ElementTree.parse(tmp_path / "out" / "report.xml").getroot()
    assert {case.get("name"): [each.tag for each in case] for case in suite} == {
        "bad.jsonl": ["failure"],
        "good.jsonl": [],
        "odd.jsonl": ["error"],
        "100% of transitions": ["failure"],
    }
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["4", "2", "1"]
    assert "bad.jsonl:3" in suite.find("*/failure").get("message")
