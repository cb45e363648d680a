"""An exported history replays, whole, pruned or redacted."""

import json
import re

import pytest
from commands import turnchart
from histories import TRACES, record, record_scenarios, write
from variant_charts import WATER, variant

from turnchart.machines.companion.emotions import FAMILIES

PUBLIC = re.compile("|".join([*(words[0] for words in FAMILIES.values()), "新增", "按默认接受"]))


def export(db, subject, path, *arguments):
    path.write_text(turnchart("trace", "export", subject, "--db", db, *arguments).out, "utf-8")
    return path.read_text("utf-8")


def covered(path, *arguments):
    return turnchart("replay", path, "--coverage", "--json", *arguments).json["coverage"]


def test_redacted_scenarios_keep_their_transitions_and_none_of_their_words(tmp_path):
    db, whole, redacted = tmp_path / "agent.db", tmp_path / "whole", tmp_path / "redacted"
    whole.mkdir(), redacted.mkdir()
    for subject in record_scenarios(db, every=4):
        export(db, subject, whole / f"{subject}.jsonl")
        text = export(db, subject, redacted / f"{subject}.jsonl", "--redact")
        steps = text.partition("\n")[2]
        assert not re.search("[\u4e00-\u9fff]", PUBLIC.sub("", steps)), subject
        assert subject not in text
    assert covered(redacted) == covered(whole)


@pytest.mark.parametrize(
    ("trace", "words"), [("outreach/follow-up-dropped", "flat"), ("negotiation/an-aside-waits-for-a-model", "暴食")]
)
def test_what_a_chart_reads_in_a_text_survives_redaction(tmp_path, trace, words):
    record(tmp_path / "agent.db", TRACES / f"{trace}.jsonl", "mei")
    assert words not in export(tmp_path / "agent.db", "mei", tmp_path / "redacted.jsonl", "--redact")


def day(date, word, person):
    share = {"text": "argued about the Lisbon flat", "people": [person], "triggers": ["Rent"]}
    return [
        {"at": f"2026-03-0{date}T10:00", "machine": "checkin", "event": "start", "id": f"tg-771{date}"},
        {"machine": "checkin", "event": "mood", "data": {"word": word}},
        {"machine": "checkin", "event": "share", "data": share},
    ]


@pytest.fixture
def week(tmp_path):
    """One person on three dates (W2), and one family in three check-ins (C8), spelt three ways."""
    steps = [
        {"at": "2026-03-02T09:00", "machine": "note", "key": "divorce", "event": "create", "data": {"title": "Lawyer"}},
        {"machine": "outreach", "event": "enroll", "data": {"timezone": "Europe/Lisbon", "features": []}},
        *day(2, "exhausted", "Joanna"),
        *day(3, "so tired", "JOANNA"),
        *day(4, "疲惫", "joanna"),
        {"at": "2026-03-05T10:00", "machine": "weekly_review", "event": "request"},
    ]
    record(tmp_path / "agent.db", write(tmp_path / "week.jsonl", *steps), "mei-lin")
    return tmp_path / "agent.db"


@pytest.mark.parametrize("pruned_before", [None, "2026-03-04T00:00Z"])
def test_redaction_leaves_no_name_and_the_same_findings(week, tmp_path, pruned_before):
    if pruned_before:
        turnchart("prune", "--db", week, "--before", pruned_before)
    path = tmp_path / "out.jsonl"
    assert "joanna" in export(week, "mei-lin", path).lower()
    turnchart("replay", path)
    text = export(week, "mei-lin", path, "--redact")
    assert not re.search(
        "joanna|lisbon flat|rent\\b|exhausted|so tired|疲惫|divorce|lawyer|mei-lin|tg-77", text.lower()
    )
    assert ("start" in json.loads(text.partition("\n")[0])) == bool(pruned_before)
    shown = turnchart("replay", path, "--until", "99", "--json").json["instances"]
    data = {each["machine"]: each["data"] for each in shown}
    # The finding rests on days from before the cut, so it goes with them.
    finding = data["weekly_review"].get("finding")
    assert (finding and (finding["kind"], finding["count"])) == (None if pruned_before else ("person", 3))
    assert "family:tired" in data["checkin"]["recent"][-1]["remembered"]


def test_a_history_that_was_pruned_whole_still_replays(week, tmp_path):
    for each in turnchart("outbox", "list", "--db", week, "--json").json:
        turnchart("outbox", "drop", each["id"], "--db", week)
    turnchart("prune", "--db", week, "--before", "2026-03-09T00:00Z")
    assert "joanna" not in export(week, "mei-lin", tmp_path / "out.jsonl").lower()
    assert "divorce" not in export(week, "mei-lin", tmp_path / "out.jsonl", "--redact")
    turnchart("replay", tmp_path / "out.jsonl")


def test_a_chart_that_decides_by_a_text_is_never_redacted_into_another_history(tmp_path):
    chart = variant(tmp_path, WATER, ("return drank.enough", 'return drank.drink == "tea"'))
    send = ("send", "water", "--subject", "mei", "--db", tmp_path / "agent.db", *chart)
    turnchart(*send, "ask")
    turnchart(*send, "drank", "--data", '{"enough": true, "drink": "tea"}')
    refused = turnchart("trace", "export", "mei", "--redact", "--db", tmp_path / "agent.db", *chart, code=2)
    assert (refused.out, "--keep" in refused.err, "water drank" in refused.err) == ("", True, True)
    export(tmp_path / "agent.db", "mei", tmp_path / "out.jsonl", "--redact", "--keep", "drink", *chart)
    turnchart("replay", tmp_path / "out.jsonl", *chart)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ({"seq": 1}, "lacks the field"),
        ({"seq": 1, "at": 5, "profile": {"messages": []}, "instances": []}, "profile"),
        ({"seq": 1, "at": 5, "profile": [], "instances": [3]}, "damaged"),
    ],
)
def test_a_damaged_start_is_an_error_on_its_line(tmp_path, start, message):
    path = write(tmp_path / "t.jsonl", {"trace": 1, "start": start}, {"at": "+1h"})
    assert re.search(f"t.jsonl:1: .*{message}", turnchart("replay", path, code=2).err)
