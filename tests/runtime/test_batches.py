"""Many subjects a commit: `send_many`, and the sweep behind `tick`."""

from datetime import timedelta

import pytest
from databases import db_fixture  # noqa: F401
from operating import EVENING, MONDAY, Alarm, enroll, execute, opened

from turnchart.runtime import InvalidEvent, TurnchartError
from turnchart.runtime.engine import base_runtime as runtime_module
from turnchart.runtime.operations import doctor, export

LATER = MONDAY + timedelta(hours=1)


def conversations(runtime):
    steps = [("start", {}), ("mood", {"word": "累"}), ("mood", {"word": "累"}), ("start", {}), ("decline", {})]
    return [runtime.machine("checkin", name).request(event, data, id=event) for event, data in steps for name in "ab"]


def test_a_batch_stores_what_a_loop_of_sends_would(db):
    with opened(db) as batched, opened(":memory:") as looped:
        results = batched.send_many(conversations(batched))
        assert [each.state for each in results[::2]] == ["asking", "following", "following", "asking", "idle"]
        assert [each.duplicate for each in results[::2]] == [False, False, True, True, False]
        assert results == [looped.send(request) for request in conversations(looped)]
        assert list(export(batched, "b")) == list(export(looped, "b"))
        assert all(each.duplicate for each in batched.send_many(conversations(batched)))


def test_a_bad_request_keeps_those_before_it_and_says_which_it_was(db):
    with opened(db) as runtime:
        a, b = runtime.machine("checkin", "a"), runtime.machine("checkin", "b")
        with pytest.raises(InvalidEvent, match=r"request 2 of 3.*already used"):
            runtime.send_many([a.request("start", id="1"), a.request("decline", id="1"), b.request("start")])
        assert (a.state, b.state) == ("asking", "idle")
        with pytest.raises(InvalidEvent, match=r"machine\.request"):
            runtime.send_many([("checkin", "start")])


def test_a_subject_with_many_instances_is_batched_too(db):
    with opened(db, machines=[Alarm]) as runtime:
        for keys in (range(60), range(60, 70)):
            runtime.send_many(runtime.machine("alarm", "mei", str(key)).request("wind") for key in keys)
        assert sorted(int(each.key) for each in runtime.tick(LATER)) == list(range(70))


@pytest.mark.parametrize("longest", [0, 60])
def test_a_sweep_reaches_everyone_once_however_its_batches_are_cut(db, monkeypatch, longest):
    monkeypatch.setattr(runtime_module, "_BATCH", 4)
    names = [f"user-{number}" for number in range(10)]
    with opened(db) as runtime:
        runtime.store.batch_seconds = longest
        enroll(runtime, *names)
        assert [(each.subject, each.accepted) for each in runtime.tick(EVENING)] == [(name, True) for name in names]
        assert runtime.tick(EVENING) == []


@pytest.mark.parametrize("fault", ["my secret", "unstorable", "odd effect", "surrogate"])
def test_a_timer_that_always_fails_harms_no_other(db, caplog, fault):
    with opened(db, machines=[Alarm]) as runtime:
        broken = runtime.machine("alarm", "b", "broken")
        broken.send("wind", {"fault": fault})
        for name in "abc":
            runtime.machine("alarm", name, "sound").send("wind")
        assert [(each.subject, each.key) for each in runtime.tick(LATER)] == [(name, "sound") for name in "abc"]
        assert runtime.tick(LATER) == []
        assert runtime.machine("checkin", "b").send("start", at=LATER).accepted
        assert broken.timers == {"ring": MONDAY + timedelta(minutes=1)}
    assert [record.levelname for record in caplog.records] == ["ERROR"]
    assert "alarm" in caplog.text
    assert "my secret" not in caplog.text


@pytest.mark.parametrize("sql", ["UPDATE instances SET body = '{'", "UPDATE subjects SET profile = '['"])
def test_a_damaged_subject_harms_no_other(db, sql):
    with opened(db) as runtime:
        enroll(runtime, *"abc")
        execute(runtime, f"{sql} WHERE subject = 'b'")
        assert [each.subject for each in runtime.tick(EVENING)] == ["a", "c"]
        with pytest.raises(TurnchartError, match=r"'b'.*damaged"):
            runtime.machine("outreach", "b").send("message")


def test_a_timer_that_is_put_off_or_brought_forward_fires_at_its_new_time(db):
    with opened(db, machines=[Alarm]) as runtime:
        for name, first, second in (("later", 60, 180), ("sooner", 180, 60)):
            for seconds in (first, second):
                runtime.machine("alarm", name, "k").send("wind", {"seconds": seconds})
        fired = [[each.subject for each in runtime.tick(MONDAY + timedelta(minutes=n))] for n in range(5)]
    assert fired == [[], ["sooner"], [], ["later"], []]


def test_a_zone_that_this_host_does_not_know_harms_no_other_subject():
    with opened(":memory:") as runtime:
        enroll(runtime, *"abc")
        execute(runtime, "UPDATE subjects SET profile = ? WHERE subject = 'b'", '{"timezone": "Mars/Olympus"}')
        assert [each.subject for each in runtime.tick(EVENING)] == ["a", "c"]
        assert "Mars/Olympus" in doctor(runtime, now=EVENING).findings[0].problem


def test_an_observer_sees_each_charts_part_in_a_batch():
    seen = []
    with opened(":memory:") as runtime:
        enroll(runtime, "mei")
        runtime.observers.append(seen.extend)
        runtime.tick(EVENING)
        runtime.send_many([runtime.machine("checkin", "mei").request("decline", at=EVENING)])
    evening, decline = ([step.instance.machine for step in each.steps] for each in seen)
    assert (evening, decline[0]) == (["outreach", "checkin"], "checkin")
