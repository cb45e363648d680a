"""A subject that a wrong clock took into the future."""

import json
from datetime import timedelta

import pytest
from chatting import Chat
from databases import db_fixture  # noqa: F401
from scenes import wall

from turnchart.runtime.operations import doctor, prune
from turnchart.runtime.testing.traces.export import export_trace
from turnchart.runtime.testing.traces.replay import replay_file
from turnchart.runtime.testing.verification.regress import regress

YEAR = timedelta(days=365)


def ahead(chat):
    return [each.subject for each in doctor(chat.runtime).findings if "ahead of the clock" in each.problem]


@pytest.mark.parametrize("way", ["turn", "send", "send_many", "worker"])
def test_it_is_found_and_recovers_with_a_log_entry(db, way, tmp_path):
    with Chat(db) as chat:
        runtime, outreach = chat.runtime, chat.machine("outreach")
        outreach.send("enroll", {"features": ["evening"]})
        runtime.tick(wall("2027-03-02T21:30"))
        assert ahead(chat) == ["mei"] and len(runtime.outbox.rows(statuses=["pending"])) == 1
        {
            "turn": chat.say,
            "send": lambda: outreach.send("message"),
            "send_many": lambda: runtime.send_many([outreach.request("message")]),
            "worker": runtime.tick,
        }[way]()
        assert chat.log().count("rewind") == 1 and ahead(chat) == []

        chat.until("03T21:30")
        runtime.tick()
        assert [each.queued_at for each in runtime.outbox.drain(lambda _: None)] == [chat.now]

        assert doctor(runtime, replay=True).findings == []
        assert not regress(runtime.store, runtime.registry).groups
        trace = tmp_path / "mei.jsonl"
        trace.write_text("\n".join(map(json.dumps, export_trace(runtime.store, "mei"))))
        assert [each.mismatches for each in replay_file(trace, runtime.engine) if each.mismatches] == []
        assert prune(runtime, wall("2026-03-03T00:00")).deferred == {}


@pytest.mark.parametrize("lead, rewinds", [(timedelta(days=7), 0), (timedelta(days=7, seconds=1), 1)])
def test_seven_days_ahead_is_still_allowed(lead, rewinds):
    with Chat() as chat:
        chat.machine("outreach").send("message", at=chat.now + lead)
        assert len(ahead(chat)) == rewinds
        assert chat.machine("outreach").send("message").at == chat.now + (0 if rewinds else 1) * lead
        assert chat.log().count("rewind") == rewinds


def test_an_explicit_time_rewinds_nothing():
    with Chat() as chat:
        chat.machine("outreach").send("enroll", at=chat.now + YEAR)
        assert chat.machine("outreach").send("message", at=chat.now).at == chat.now + YEAR
        chat.runtime.tick(chat.now)
        assert "rewind" not in chat.log()


def test_what_they_said_meanwhile_stands_and_what_was_promised_keeps_its_date():
    with Chat() as chat:
        outreach, checkin, due = chat.machine("outreach"), chat.machine("checkin"), wall("2026-03-13T10:00")
        outreach.send("enroll", {"features": ["follow_up"]})
        outreach.send("follow_up", {"topic": "the flat", "due": due.isoformat()})
        checkin.send("annoyed", at=chat.now + timedelta(days=10))
        outreach.send("distress", at=chat.now + timedelta(days=10))
        assert checkin.send("start").rule == "G6"
        assert outreach.timers == {"follow_up_due": due, "hold_over": chat.now + timedelta(hours=24)}
        assert checkin.data.paused_until == chat.now + timedelta(hours=72)


def test_an_instance_that_the_wrong_clock_never_reached_is_left_alone():
    with Chat() as chat:
        review = chat.machine("weekly_review")
        review.send("request")
        review.send("choose", {"option": "just_look"})
        timers = review.timers
        chat.machine("outreach").send("message", at=chat.now + timedelta(days=10))
        chat.machine("outreach").send("message")
        assert "rewind" in chat.log() and review.timers == timers != {}
