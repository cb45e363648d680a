"""Usage and histories on both databases, with dropped messages, and with long and pruned logs."""

from datetime import timedelta

import pytest
from databases import db_fixture  # noqa: F401

from turnchart.runtime.operations.pruning import prune
from turnchart.runtime.studio import frames
from turnchart.runtime.studio.studio import Studio
from turnchart.runtime.testing.host import VirtualHost


@pytest.fixture
def clock():
    return VirtualHost()


@pytest.fixture
def runtime(db, clock):
    with clock.open(db, synchronous="NORMAL") as runtime:
        yield runtime


@pytest.fixture
def studio(runtime):
    return Studio(runtime.registry, runtime.policy, store=runtime.store)


def unsent(history):
    return [(each["effect"], each["status"]) for frame in history["frames"] for each in frame["unsent"]]


def test_a_dropped_message_is_shown_as_dropped_and_is_not_counted_as_silence(runtime, clock, studio):
    for subject in ("heard", "unheard"):
        runtime.machine("outreach", subject).send("enroll")
    clock.move_to("2026-03-02T21:31")
    runtime.outbox.drain(lambda delivery: None, subject="heard")
    clock.advance("1h")
    assert runtime.outbox.drain(lambda delivery: None) == []
    clock.advance("11h10m")

    checkin = studio.usage({})["charts"]["checkin"]

    assert (checkin["dropouts"], checkin["unheard"]) == ({"asking": 1}, {"asking": 1})
    assert unsent(studio.history({}, "heard")) == []
    assert unsent(studio.history({}, "unheard")) == [("say:ask_mood", "dropped")]


def test_a_log_of_several_pages_is_counted_whole_and_its_history_keeps_the_end(runtime, studio, monkeypatch):
    monkeypatch.setattr(frames, "MAX_FRAMES", 50)
    runtime.machine("checkin", "mei").send("start")
    runtime.send_many([runtime.machine("outreach", "mei").request("message")] * 1200)
    history = studio.history({}, "mei")
    assert (studio.usage({})["events"], history["skipped"], len(history["frames"]), history["failed"]) == (
        1201,
        1151,
        50,
        0,
    )
    assert ("talking", "asking") in [each["states"] for each in history["base"]]


def test_a_pruned_log_starts_where_the_subject_then_was(runtime, clock, studio):
    checkin = runtime.machine("checkin", "mei")
    checkin.send("start")
    checkin.send("mood", {"word": "累"})
    runtime.machine("outreach", "gone").send("message")
    clock.advance("1h")
    prune(runtime, clock.now - timedelta(minutes=1))
    runtime.machine("outreach", "mei").send("message")
    clock.advance("12h")

    usage, history = studio.usage({}), studio.history({}, "mei")

    assert (usage["pruned"], usage["charts"]["checkin"]["dropouts"]) == (2, {"following": 1})
    assert history["pruned"] and not history["failed"]
    assert ("talking", "following") in [each["states"] for each in history["base"]]
    assert "checkin" not in {change["machine"] for change in history["frames"][0]["changes"]}
    assert studio.history({}, "gone")["error"] is None
