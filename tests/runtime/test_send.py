"""The public interface: results, refusals, ids, and what bad input gets."""

import json
import logging
from datetime import datetime, timedelta

import pytest
from scenes import MONDAY, contents, labels, opened

from turnchart.machines.checkin import Mood
from turnchart.machines.weekly_review import Request
from turnchart.runtime import InvalidEvent, Runtime, TurnchartError


@pytest.fixture
def runtime():
    with opened() as runtime:
        yield runtime


@pytest.fixture
def checkin(runtime):
    machine = runtime.machine("checkin", subject="mei")
    machine.send("start")
    return machine


def test_a_result_is_plain_json(checkin):
    plain = json.loads(json.dumps(checkin.send(Mood(word="有点累")).to_dict()))
    fields = {"accepted": True, "duplicate": False, "state": "following", "reason": None, "rule": None}
    assert plain.items() >= fields.items()
    (say,) = plain["effects"]
    assert set(say) == {"type", "intent", "text", "brief", "verbatim", "options", "proactive"}
    assert (say["type"], say["intent"], checkin.data.word) == ("say", "follow_negative", "有点累")


def test_a_refusal_cites_its_rule_changes_no_state_and_is_logged(runtime, checkin):
    before = contents(runtime)
    result = checkin.send("start")
    assert (result.accepted, result.rule, result.state, result.effects) == (False, "C1", "asking", [])
    after = contents(runtime)
    assert after["snapshots"] == before["snapshots"]
    assert (after["log"][-1].accepted, after["log"][-1].reason) == (False, result.reason)


def test_data_is_a_copy_and_subjects_and_keys_are_apart(runtime, checkin):
    checkin.data.word = "changed"
    assert checkin.data.word is None
    assert runtime.machine("checkin", "Mei").state == "idle"
    runtime.machine("note", "mei", "a").send("create", {"title": "visa"})
    assert [runtime.machine("note", "mei", key).state for key in "ab"] == ["warm", "new"]


def test_overdue_timers_fire_first_and_their_effects_stay_out_of_the_result(runtime):
    case = runtime.machine("negotiation", "mei", "dinner")
    case.send("open", {"kind": "plan-change", "changes": {"rice": "100g"}})
    case.send("bring_up")
    case.send("delivered")
    result = runtime.machine("checkin", "mei").send("start", at=MONDAY + timedelta(days=2))
    assert (labels(result), case.state) == (["say:ask_mood"], "applying")
    assert "update_plan" in [row.effect["type"] for row in contents(runtime)["outbox"]]


def test_only_proactive_messages_are_queued_and_a_newer_message_drops_them(runtime, checkin):
    outreach = runtime.machine("outreach", "mei")
    outreach.send("enroll", {"features": ["evening"]})
    assert contents(runtime)["outbox"] == []
    evening = MONDAY + timedelta(days=1, hours=11, minutes=30)
    assert labels(*runtime.tick(evening)) == ["say:ask_mood"]
    assert [row.status for row in contents(runtime)["outbox"]] == ["pending"]
    outreach.send("message", at=evening + timedelta(seconds=1))
    assert [row.status for row in contents(runtime)["outbox"]] == ["dropped"]


def test_a_repeated_id_gives_the_first_result_and_stores_nothing(runtime, checkin):
    first = checkin.send("mood", {"word": "累"}, id="tg-1")
    checkin.send("decline")
    before = contents(runtime)
    again = checkin.send(Mood(word="累", valence=None), id="tg-1", at=MONDAY + timedelta(days=9))
    assert again.to_dict() == first.to_dict() | {"duplicate": True}
    assert again.effects == first.effects
    assert contents(runtime) == before


def test_a_refusal_is_repeated_too_though_the_event_would_now_apply(runtime):
    checkin = runtime.machine("checkin", "mei")
    assert not checkin.send("decline", id="tg-1").accepted
    checkin.send("start")
    again = checkin.send("decline", id="tg-1")
    assert (again.accepted, again.duplicate, checkin.state) == (False, True, "asking")


@pytest.mark.parametrize("other", [("mood", {"word": "烦"}), ("decline", None)])
def test_an_id_with_other_content_raises(checkin, other):
    checkin.send("mood", {"word": "累"}, id="tg-1")
    with pytest.raises(InvalidEvent, match="'tg-1' was already used"):
        checkin.send(*other, id="tg-1")


def test_an_id_belongs_to_one_instance(runtime):
    places = [("mei", "a"), ("mei", "b"), ("sam", "a")]
    results = [runtime.machine("note", *place).send("create", {"title": "visa"}, id="1") for place in places]
    assert [(each.accepted, each.duplicate) for each in results] == [(True, False)] * 3


def nested(depth):
    return {"word": nested(depth - 1) if depth > 1 else "累"}


def circular():
    data = {"word": []}
    data["word"].append(data)
    return data


@pytest.mark.parametrize(
    ("event", "data", "options", "message"),
    [
        ("mod", None, {}, "unknown event 'mod'. Did you mean 'mood'"),
        ("decline.now", None, {}, "unknown event"),
        ("no_reply", None, {}, "comes only from a timer"),
        ("prompt", None, {}, "comes only from a chart"),
        (Request(), None, {}, "unknown event 'request'"),
        (42, None, {}, "a name or a typed event"),
        ("mood", {"wrod": "累"}, {}, "unknown field 'wrod'. Did you mean 'word'"),
        ("mood", {}, {}, "'word' is required"),
        ("mood", {"word": " "}, {}, "'word' must not be blank"),
        ("mood", {"word": 3}, {}, "'word': expected text"),
        (Mood(word=3), None, {}, "'word': expected text"),
        (Mood(word="累"), {"word": "烦"}, {}, "carries its own data"),
        ("mood", {"word": "累", "valence": "negativ"}, {}, "Did you mean 'negative'"),
        ("mood", ["累"], {}, "expected an object"),
        ("mood", {"word": "\ud800"}, {}, "not valid Unicode"),
        ("annoyed", {"lasting": "false"}, {}, "'lasting': expected true or false"),
        ("share", {"text": "吵架", "people": "小凯"}, {}, "'people': expected a list"),
        ("decline", {"why": "no"}, {}, "takes no fields"),
        ("mood", {"word": "x" * 65536}, {}, "64 KiB"),
        ("mood", {"word": "累" * 22000}, {}, "64 KiB"),
        ("share", {"text": "x", "people": ["x"] * 100_000}, {}, "64 KiB"),
        ("mood", nested(32), {}, "'word': expected text"),
        ("mood", nested(33), {}, "depth of 32"),
        ("mood", circular(), {}, "depth of 32"),
        ("decline", None, {"at": datetime(2026, 3, 2, 10)}, "at is naive"),
        ("decline", None, {"at": "2026-03-02T10:00+08:00"}, "aware datetime"),
        ("decline", None, {"at": MONDAY.replace(year=9999)}, "year"),
        ("decline", None, {"id": "x" * 257}, "limit is 256"),
        ("decline", None, {"id": ""}, "must not be empty"),
        ("decline", None, {"id": 7}, "expected text"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_event_says_what_is_wrong_and_stores_nothing(runtime, checkin, event, data, options, message):
    before = contents(runtime)
    with pytest.raises(InvalidEvent, match=message):
        checkin.send(event, data, **options)
    assert contents(runtime) == before


@pytest.mark.parametrize(
    ("address", "message"),
    [
        (("check-in", "mei"), "unknown machine 'check-in'. Did you mean 'checkin'"),
        (("checkin", "mei", "a"), "takes no key"),
        (("negotiation", "mei"), "needs a key"),
        (("checkin", "x" * 257), "subject is too long"),
        (("note", "mei", "x" * 257), "key is too long"),
        (("checkin", " "), "must not be empty"),
        (("checkin", "a\0b"), "control character"),
    ],
)
def test_a_bad_address_says_what_is_wrong(runtime, address, message):
    with pytest.raises(InvalidEvent, match=message):
        runtime.machine(*address)


def test_input_just_inside_the_limits_is_kept_as_text(runtime):
    subject, key, text = "名" * 256, "'; DROP TABLE log; --".ljust(256, "%"), "\0\"'" + "x" * 65000
    result = runtime.machine("negotiation", subject, key).send("open", {"kind": "checkin", "summary": text}, id=key)
    (entry,) = runtime.store.log(subject)
    assert (result.accepted, entry.key, entry.id, entry.data["summary"]) == (True, key, key, text)


@pytest.mark.parametrize(
    ("event", "data", "message"),
    [
        ("enroll", {"timezone": "Shanghai"}, "Did you mean 'Asia/Shanghai'"),
        ("follow_up", {"topic": "辞职", "due": "2026-03-03T10:00"}, "'due': the time is naive"),
    ],
)
def test_a_bad_zone_or_naive_time_in_a_payload_is_named(runtime, event, data, message):
    with pytest.raises(InvalidEvent, match=message):
        runtime.machine("outreach", "mei").send(event, data)


@pytest.mark.parametrize("zone", ["Asia/Shangai", "Asia", "+08:00", ""])
def test_a_bad_default_zone_is_refused(zone):
    with pytest.raises(TurnchartError, match="IANA name"):
        Runtime.open(":memory:", timezone=zone)


def test_no_payload_reaches_the_programs_log(checkin, caplog):
    with caplog.at_level(logging.DEBUG):
        checkin.send("mood", {"word": "devastated"})
        checkin.send("share", {"text": "devastated by the news", "important": True})
    assert "devastated" not in caplog.text
