"""`tick`, `outbox` and `why`, as an operator types them."""

import shutil

import pytest
from chatting import SEPARATOR
from commands import turnchart, turnchart_process
from workspaces import SAMPLE


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    turnchart("init", "--timezone", "Asia/Shanghai")
    send("outreach", "enroll", "02T10:00")


def at(wall):
    return "--at", f"2026-03-{wall}+08:00"


def send(machine, event, wall, *more, subject="mei"):
    return turnchart("send", machine, event, "--subject", subject, *at(wall), *more)


def why(wall):
    return turnchart("why", "mei", "--json", *at(wall)).json


def test_tick_prints_only_the_words_or_the_silence_token_and_no_warning(tmp_path):
    shutil.copytree(SAMPLE, "ws")
    (tmp_path / "ws/BROKEN-INTERVENTION.md").write_text("no marker")
    tick = ("tick", "--workspace", "ws", "--silence", "NO_REPLY", "--assume-delivered")
    spoken = turnchart_process(*tick, *at("02T21:30"))
    reminder, separator, opener = spoken.out.strip().split("\n\n")
    assert (separator, spoken.err) == (SEPARATOR, "") and "今天" in reminder and "1,600" in opener
    assert "已发起·等待回应" in (tmp_path / "ws/PLAN-CHANGE-INTERVENTION.md").read_text()
    assert turnchart(*tick, *at("02T21:35")).out == "NO_REPLY\n"
    assert turnchart("tick", "--text", *at("02T21:35")).out == ""
    assert "BROKEN" in turnchart_process(*tick, "--verbose", *at("03T21:30")).err


def test_tick_never_prints_one_subjects_words_for_another():
    send("outreach", "enroll", "02T10:00", "--data", '{"locale": "en"}', subject="bo")
    assert "give --subject" in turnchart("tick", "--text", *at("02T21:30"), code=2).err
    assert turnchart("tick", "--text", "--subject", "bo", *at("02T21:30")).out.isascii()
    (message,) = turnchart("tick", "--text", "--subject", "mei", "--json", *at("02T21:31")).json
    assert message["subject"] == "mei"


def test_tick_reads_its_table(tmp_path):
    config = tmp_path / "turnchart.toml"
    written = config.read_text()
    config.write_text(written + 'text = true\nsilence = "HEARTBEAT_OK"\n')
    assert turnchart("tick", *at("02T11:00")).out == "HEARTBEAT_OK\n"
    assert turnchart("tick", "--no-text", "--json", *at("02T11:00")).json == []
    config.write_text(written + 'silense = "x"\n')
    assert "Did you mean 'silence'" in turnchart("tick", code=2).err


def test_outbox_lists_retries_and_drops():
    turnchart("tick", *at("02T21:30"))
    (row,) = turnchart("outbox", "list", "--json").json
    assert row["id"] in turnchart("outbox", "list").out
    assert turnchart("outbox", "retry", row["id"], "--json", *at("02T21:40")).json[0]["status"] == "pending"
    assert "no delivery with the id 'typo'" in turnchart("outbox", "drop", row["id"], "typo", code=2).err
    assert turnchart("outbox", "drop", "--dead", "--json").json == []
    turnchart("outbox", "drop", row["id"])
    assert turnchart("outbox", "list", "--json").json == []
    assert [each["status"] for each in turnchart("outbox", "list", "--status", "all", "--json").json] == ["dropped"]


def test_why_names_the_rule_and_its_forecast_comes_true():
    send("checkin", "annoyed", "02T12:00")
    turnchart("tick", *at("02T21:30"))
    found = why("02T22:10")
    assert [(each["event"], each["rule"]) for each in found["past"]] == [("evening", "C1")]
    assert found["holds"][0].startswith("G1")
    # The 72-hour pause ends on Thursday at noon.
    assert found["next_at"] == "2026-03-05T21:30:00+08:00"
    assert turnchart("tick", "--text", *at("04T21:30")).out == ""
    assert turnchart("tick", "--text", *at("05T21:30")).out != ""
    assert why("05T21:31")["past"][-1]["outcome"] == "sent"


def test_why_tells_of_a_crisis_a_missing_worker_and_a_missing_enrolment():
    assert "`turnchart worker`" in why("03T12:00")["holds"][0]
    send("outreach", "crisis", "02T11:00")
    found = why("02T12:00")
    assert found["holds"][0].startswith("G2") and found["next_at"] is None
    send("outreach", "message", "02T11:00", subject="bo")
    assert "not enrolled" in turnchart("why", "bo", *at("02T12:00")).out
    assert "no subject 'nobody'" in turnchart("why", "nobody", code=2).err


def propose():
    case = '{"kind": "plan-change", "at": "2026-03-02T10:00+08:00", "changes": {"Daily steps": "8,000"}}'
    send("negotiation", "open", "02T10:00", "--key", "steps", "--data", case)


def step(name, id, wall, *more):
    return turnchart("turn", name, *more, "--subject", "mei", "--id", id, "--json", *at(wall)).json


def evening(day):
    return turnchart("tick", "--text", *at(f"{day}T21:30")).out


def test_cron_does_not_repeat_a_proposal_that_a_skill_has_yet_to_confirm():
    propose()
    step("start", "1", "02T15:00")
    assert step("finish", "1", "02T15:00")["say"][0]["text"] == SEPARATOR
    assert not any(each in evening(day) for day in ("02", "03") for each in (SEPARATOR, "8,000"))


def test_cron_prints_a_proposal_once_and_the_skill_takes_the_answer():
    propose()
    assert SEPARATOR in evening("02")
    assert "8,000" not in evening("03")
    for id, intents in (("1", ["confirm"]), ("2", [])):  # The first yes follows the next evening's question.
        step("start", id, "04T12:00", "--text", "Yes")
        assert step("call", id, "04T12:00", "negotiation_agree")["accepted"] == (id == "2")
        assert [each["intent"] for each in step("finish", id, "04T12:00")["say"]] == intents
        step("delivered", id, "04T12:00")


def test_cron_raises_a_proposal_whose_send_failed():
    propose()
    step("start", "1", "02T15:00")
    separator, opener = step("finish", "1", "02T15:00")["outgoing"]
    step("delivered", "1", "02T15:00", separator["id"])
    step("failed", "1", "02T15:00")
    assert [each["id"] for each in step("finish", "1", "02T15:00")["outgoing"]] == [opener["id"]]
    assert "8,000" in evening("02")
