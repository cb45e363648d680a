"""Snapshots: changed charts, damage, and size."""

import sqlite3
from contextlib import closing
from datetime import timedelta

import attrs
import pytest
from scenes import MONDAY, contents, labels, opened

from turnchart import machines as tc
from turnchart.machines.errors import SnapshotError


@tc.user_event("flip")
class Flip:
    pass


@attrs.define
class Flips:
    flips: int = 0


@attrs.define
class Presses:
    presses: int = 0


def lamp(lit="lit", data=Flips, **more):
    class Counting(tc.Chart[data]):
        @tc.action()
        def count(self):
            (name,) = attrs.fields_dict(data)
            setattr(self.data, name, getattr(self.data, name) + 1)

    off, on = tc.State(initial=True), tc.State()
    body = {"machine": "lamp", "accepts": (Flip,), "off": off, lit: on, "flip": off.to(on, on="count") | on.to(off)}
    return type(Counting)("Lamp", (Counting,), body | more)


@pytest.fixture
def db(tmp_path):
    with opened(tmp_path / "agent.db", machines=[lamp(version=2)]) as runtime:
        runtime.machine("lamp", "mei").send("flip")
    return tmp_path / "agent.db"


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        (lamp(lit="lighted", version=2), "unknown state 'lit'.*rename_state"),
        (lamp(data=Presses, version=2), "unknown field 'flips'"),
        (lamp(version=1), "version 2 of the chart wrote it"),
        (lamp(version=3), "migrations has no entry 2"),
    ],
)
def test_a_snapshot_that_no_longer_fits_names_its_instance_and_the_cause(db, changed, cause):
    with opened(db, machines=[changed]) as runtime:
        before = contents(runtime)
        with pytest.raises(SnapshotError, match=f"lamp of subject 'mei'.*{cause}"):
            runtime.machine("lamp", "mei").send("flip")
        assert contents(runtime) == before
        assert runtime.machine("lamp", "sam").send("flip").accepted
        assert runtime.machine("checkin", "mei").send("start").accepted


def test_migrations_carry_a_snapshot_over_several_versions(db):
    migrations = {
        2: lambda snapshot: tc.rename_state(snapshot, "lit", "lighted"),
        3: lambda snapshot: snapshot.update(data={"presses": snapshot["data"]["flips"]}),
    }
    with opened(db, machines=[lamp("lighted", Presses, version=4, migrations=migrations)]) as runtime:
        machine = runtime.machine("lamp", "mei")
        assert (machine.state, machine.data) == ("lighted", Presses(1))
        assert [machine.send("flip").state for _ in range(2)] == ["off", "lighted"]
        assert machine.data == Presses(2)


@pytest.mark.parametrize("body", ["", "[]", '{"version":1,"states":["asking"],"data":{}}'])
def test_a_damaged_snapshot_harms_no_other_timer_nor_a_crisis(tmp_path, body):
    db = tmp_path / "agent.db"
    with opened(db) as runtime:
        for subject in ("mei", "sam"):
            runtime.machine("checkin", subject).send("start")
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("UPDATE instances SET body = ? WHERE subject = 'mei' AND machine = 'checkin'", (body,))
    with opened(db) as runtime:
        tomorrow = MONDAY + timedelta(days=1)
        assert [result.subject for result in runtime.tick(tomorrow)] == ["sam"]
        with pytest.raises(SnapshotError, match="checkin of subject 'mei'"):
            runtime.machine("checkin", "mei").send("decline", at=tomorrow)
        assert labels(runtime.machine("outreach", "mei").send("crisis", at=tomorrow)) == ["handoff:crisis"]


def live_a_day(runtime, number):
    at, word = MONDAY + timedelta(days=number), f"thing {number:04}"
    for machine, key, event, data in [
        ("outreach", None, "clue", {"kind": "event", "text": word}),
        ("outreach", None, "follow_up", {"topic": word, "due": at + timedelta(hours=2)}),
        ("checkin", None, "start", None),
        ("checkin", None, "mood", {"word": "累"}),
        ("checkin", None, "share", {"text": word, "triggers": [word]}),
        ("weekly_review", None, "material", {"kind": "snippet", "text": word}),
        ("negotiation", "dinner", "observe", {"clear": False, "note": word}),
        ("negotiation", "dinner", "defer", {"task": word}),
        ("note", "visa", "feedback", {"helpful": number % 2 == 0}),
    ]:
        assert runtime.machine(machine, "mei", key).send(event, data, at=at).accepted
    runtime.tick(at + timedelta(hours=2))


def test_a_snapshot_does_not_grow_with_its_history():
    with opened() as runtime:
        runtime.machine("outreach", "mei").send("enroll", {"features": ["follow_up"]})
        runtime.machine("note", "mei", "visa").send("create", {"title": "visa"})
        case = runtime.machine("negotiation", "mei", "dinner")
        case.send("open", {"kind": "plan-change", "changes": {"rice": "100g"}, "watch": "hunger"})
        for event in ("bring_up", "agree", "plan_updated"):
            case.send(event)
        sizes = []
        for number in range(90):
            live_a_day(runtime, number)
            if number in (29, 89):
                sizes.append({each.machine: len(each.body) for each in contents(runtime)["snapshots"]})
    early, late = sizes
    # Counters gain a digit.
    assert len(early) == 5 and {name: size for name, size in late.items() if size > early[name] * 1.05} == {}


def test_waiting_follow_ups_are_capped_by_a_refusal():
    with opened() as runtime:
        outreach = runtime.machine("outreach", "mei")
        outreach.send("enroll")
        results = [outreach.send("follow_up", {"topic": str(n), "due": MONDAY + timedelta(days=9)}) for n in range(51)]
    assert [result.rule for result in results] == [None] * 50 + ["O4"]
