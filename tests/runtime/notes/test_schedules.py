import json
from datetime import datetime

import pytest

from turnchart.runtime import InvalidSetting, Runtime
from turnchart.runtime.notes import Notes, run_schedules
from turnchart.store.workspace.errors import FileError

QUESTION = "还记得「签证续签要提前两个月」吗？想再看一眼就告诉我。"
EARLIER = "2026-03-02T02:00:00+00:00"
LOOSE = {"cron": "* * * * *", "global_cooldown_hours": 0, "max_total_per_day": 0, "dedupe_by": "title"}
NO_POLICY = {"globalCooldownHours": 0, "perScheduleCooldownHours": 0, "maxDeliveriesPerDay": 0}


def offered(run):
    return [offer.match.note.slug for offer in run.offers]


def reasons(run):
    assert not run.offers
    return " ".join(skip.reason for skip in run.skipped)


@pytest.mark.parametrize(
    ("when", "time", "runs"),
    [
        ({"cron": "0 21 * * *"}, "03-02T20:59", False),
        ({"cron": "0 21 * * *"}, "03-02T21:00", True),
        ({"cron": None, "time": "9：30"}, "03-02T11:30", True),
        ({"cron": None, "time": "9:30"}, "03-02T11:31", False),
        ({"cron": "*/15 9-17 * * MON-FRI"}, "03-06T09:15", True),
        ({"cron": "*/15 9-17 * * MON-FRI"}, "03-07T09:15", False),
        ({"cron": "0 10 * * SAT-SUN"}, "03-08T10:00", True),
        ({"cron": "0 10 * * fri-sun"}, "03-09T10:00", False),
        ({"cron": None}, "03-02T21:00", False),
    ],
)
def test_a_schedule_runs_at_its_time_and_up_to_two_hours_late(home, when, time, runs):
    home.schedules(when)
    assert offered(home.at(time).notes.schedule()) == ["visa-renewal"] * runs


@pytest.mark.parametrize(
    ("cron", "times", "offers"),
    [
        ("30 2 * * *", ["03-08T06:59", "03-08T07:00"], [0, 1]),
        ("30 1 * * *", ["11-01T05:30", "11-01T06:15", "11-01T06:30"], [1, 0, 0]),
    ],
)
def test_cron_is_in_its_own_zone_through_a_gap_and_a_fold(home, cron, times, offers):
    home.schedules(LOOSE | {"cron": cron, "quiet_hours": None, "cooldown_hours": 0})
    home.edit("schedule.json", "Asia/Shanghai", "America/New_York")
    counts = []
    for time in times:
        home.now = datetime.fromisoformat(f"2026-{time}Z")
        counts.append(len(home.notes.schedule().offers))
    assert counts == offers


@pytest.mark.parametrize(
    ("change", "reason", "previewed"),
    [
        ({"allowed_states": ["hot"]}, "allowed_states", True),
        ({"require_relevance": True}, "min_relevance", True),
        ({"context_required": True}, "needs a context", True),
        ({"min_priority": 0.44}, "min_priority", False),
        ({"enabled": False}, "disabled", False),
        ({"quiet_hours": {"start": "14:00", "end": "15:01"}}, "quiet hours", False),
    ],
)
def test_an_id_runs_the_filters_now_and_a_preview_passes_over_some(home, change, reason, previewed):
    home.at("03-02T15:00").schedules(change)
    assert reason in reasons(home.notes.schedule("evening"))
    assert offered(home.notes.schedule("evening", preview=True)) == ["visa-renewal"] * previewed


@pytest.mark.parametrize(
    ("old", "new", "reason"), [("- high", "- medium", "min_importance"), ("02-27", "03-03", "require_due")]
)
def test_importance_and_the_review_date_are_filters(home, old, new, reason):
    home.schedules({"min_priority": 0})
    home.edit("visa-renewal.md", old, new)
    assert reason in reasons(home.notes.schedule())
    assert offered(home.notes.schedule(preview=True)) == ["visa-renewal"]


def test_relevance_comes_from_the_context(home):
    home.schedules({"require_relevance": True, "context_required": True})
    assert "min_relevance" in reasons(home.notes.schedule(context="这张照片不错"))
    assert offered(home.notes.schedule(context="我的签证快到期了")) == ["visa-renewal"]


@pytest.mark.parametrize(("key", "count"), [("first_tag", 2), ("state", 2), ("importance", 1), ("title", 3)])
def test_dedupe_and_never_more_than_three(home, key, count):
    home.schedules(LOOSE | {"max_items": 9, "dedupe_by": key})
    home.add("a", ("- travel", "- work"), ("- warm", "- cold"))
    home.add("b")
    home.add("c")
    assert len(home.notes.schedule().offers) == count


def test_quiet_hours_with_a_mode_change_the_wording_but_g1_holds(home):
    home.schedules(LOOSE | {"quiet_hours": {"start": "21:00", "end": "08:00", "delivery_mode": "gentle"}})
    assert "G1" in reasons(home.at("03-02T22:00").notes.schedule())
    assert home.at("03-03T06:00").notes.schedule().offers[0].text == "不着急，有空可以看看「签证续签要提前两个月」。"


@pytest.mark.parametrize(
    ("limit", "policy", "blocked", "free"),
    [
        ({"global_cooldown_hours": 12}, {}, "03-03T08:59", "03-03T09:00"),
        ({"max_total_per_day": 1}, {}, "03-02T21:59", "03-03T08:00"),
        ({}, {"globalCooldownHours": 12}, "03-03T08:59", "03-03T09:00"),
        ({}, {"perScheduleCooldownHours": 20}, "03-03T16:59", "03-03T17:00"),
        ({}, {"maxDeliveriesPerDay": 1}, "03-02T21:59", "03-03T08:00"),
    ],
)
def test_cooldowns_and_daily_limits(home, limit, policy, blocked, free):
    home.add("second")
    home.schedules(LOOSE | limit)
    home.bridge("file", **NO_POLICY | policy)
    assert [len(home.at(time).notes.bridge().offers) for time in ("03-02T21:00", blocked, free)] == [1, 0, 1]


def test_each_ignored_offer_doubles_the_wait(home):
    days = [day for day in range(2, 18) if home.at(f"03-{day:02}T21:00").notes.schedule().offers]
    assert days == [2, 4, 8, 16]
    assert home.notes.get("visa-renewal").record.last_seen.month == 2


def test_the_policy_prefers_limits_and_keeps_quiet(home):
    home.add("cooled", ("- warm", "- cold"))
    home.schedules(LOOSE | {"id": "a"}, LOOSE | {"id": "b", "allowed_states": ["cold"]})
    for policy, expected in (
        ({}, ["visa-renewal"]),
        ({"preferScheduleIds": ["b"]}, ["cooled"]),
        ({"maxCandidates": 0}, ["visa-renewal", "cooled"]),
        ({"maxCandidates": 0, "minScore": 0.42}, ["visa-renewal"]),
        ({"quietHours": {"enabled": True, "start": "21:00", "end": "08:00"}}, []),
    ):
        home.bridge("message", **NO_POLICY | policy)
        before = home.files()
        assert offered(home.notes.bridge(dry_run=True)) == expected
        assert (home.files(), home.events()) == (before, [])


@pytest.mark.parametrize("mode", ["logOnly", "stdout", "file", "message"])
def test_each_mode_delivers_once_in_its_own_way(home, mode):
    home.bridge(mode)
    assert [offer.text for offer in home.notes.bridge().offers] == [QUESTION]
    assert "already" in reasons(home.at("03-02T21:05").notes.bridge())
    assert len(json.loads(home.text("../bridge-state.json"))["deliveries"]) == 1
    assert [say["text"] for say in home.outbox()] == [QUESTION] * (mode == "message")
    assert (home.root / "memory/deliveries.log").exists() == (mode == "file")
    with home.runtime.view("mei") as view:
        assert ("recall" in view.profile.marks) == (mode != "logOnly")


@pytest.mark.parametrize(
    ("machine", "event", "rule"),
    [("outreach", "crisis", "G2"), ("checkin", "start", "G3"), ("outreach", "message", "G5")],
)
def test_the_general_rules_hold_without_naming_the_subject(home, machine, event, rule):
    home.bridge("file")
    home.runtime.machine(machine, "mei").send(event)
    for dry_run in (True, False):
        assert rule in reasons(Notes(home.runtime).bridge(dry_run=dry_run))
    assert not (home.root / "memory/deliveries.log").exists()
    assert list(home.runtime.store.log("mei"))[-1].rule == rule


def test_the_bridge_writes_nothing_outside_the_workspace(home):
    (home.root / "bridge.json").write_text('{"delivery": {"mode": "file", "outputPath": "../out.log"}}')
    with pytest.raises(FileError, match="outside the workspace"):
        home.notes.bridge()
    assert offered(home.notes.schedule()) == ["visa-renewal"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cron": "61 * * * *"}, r"line 8: schedules\[0\].cron: .* Bad minute"),
        ({"max_items": -1}, r"line 9: schedules\[0\].max_items: expected a number"),
        ({"allowed_states": ["wram"]}, "Did you mean 'warm'"),
        ({"require_due": "perhaps"}, "expected true or false"),
        ({"quiet_hours": {"start": "25:00", "end": "08:00"}}, "quiet_hours.start: expected a time"),
    ],
)
def test_a_bad_schedule_is_named(home, change, message):
    home.schedules(change)
    with pytest.raises(FileError, match=message):
        home.notes.schedule()
    assert not home.notes.validate().ok


def test_a_schedule_with_no_time_runs_by_its_id(home):
    home.schedules({"cron": None})
    assert run_schedules(home.runtime) == []
    assert offered(home.notes.schedule("evening")) == ["visa-renewal"]


@pytest.mark.parametrize(
    ("name", "state"),
    [
        ("schedule-state.json", {"version": 1, "deliveries": [{"at": EARLIER, "scheduleId": "a", "path": "x.md"}]}),
        (
            "../bridge-state.json",
            {"lastDelivered": {"a::memory/cold/x.md": EARLIER}, "scheduleLastDelivered": {"a": EARLIER}},
        ),
        ("../bridge-state.json", {"lastDelivered": {}, "scheduleLastDelivered": {"a": "2026-03-02T10:00:00"}}),
    ],
)
def test_offers_in_an_earlier_state_file_count_once(home, name, state):
    home.write(name, json.dumps(state))
    home.schedules(LOOSE)
    home.bridge("message", **NO_POLICY | {"globalCooldownHours": 11, "maxDeliveriesPerDay": 2})
    assert "globalCooldownHours" in reasons(home.at("03-02T20:59").notes.bridge())
    assert offered(home.at("03-02T21:00").notes.bridge()) == ["visa-renewal"]


def test_an_offer_that_the_bridge_lists_too_counts_once(home):
    home.add("second")
    home.schedules(LOOSE)
    home.bridge("message", **NO_POLICY | {"maxDeliveriesPerDay": 2})
    assert [len(home.at(time).notes.bridge().offers) for time in ("03-02T20:00:00.5", "03-02T21:00")] == [1, 1]


def test_an_offer_from_before_the_database_met_its_subject_counts(home):
    assert Notes(home.runtime).schedule().offers
    home.runtime.machine("outreach", "mei").send("enroll")
    assert "already" in reasons(home.notes.schedule())


def test_an_unknown_id_lists_the_known(home):
    with pytest.raises(InvalidSetting, match="Did you mean 'evening'"):
        home.notes.schedule("evenin")


def test_the_worker_sends_once_across_restarts_and_never_in_a_burst(home):
    home.runtime.machine("outreach", "mei").send("message", at=home.at("03-02T09:00").now)
    home.add("second")
    home.schedules(LOOSE | {"cron": "0 18 * * *"})
    sent = []
    for time in ("03-02T17:59", "03-02T18:00", "03-02T18:01", "03-09T20:01", "03-10T18:30"):
        home.restart()
        sent.append(len(run_schedules(home.at(time).runtime)))
    assert sent == [0, 1, 0, 0, 1]
    assert [say["intent"] for say in home.outbox()] == ["recall", "recall"]


def test_the_worker_obeys_a_bridge_and_offers_notes_to_their_owner_alone(home):
    home.bridge("message", minScore=0.9)
    assert run_schedules(home.runtime) == []
    home.bridge("message")
    home.runtime.machine("outreach", "mei").send("enroll")
    with pytest.raises(InvalidSetting, match="is one person's"):
        home.runtime.machine("outreach", "lin").send("enroll")
    assert [result.subject for result in run_schedules(home.at("03-03T21:00").runtime)] == ["mei"]


def test_one_subjects_broken_schedule_holds_up_no_other(home, caplog):
    (home.root.parent / "broken/memory/cold").mkdir(parents=True)
    (home.root.parent / "broken/memory/cold/schedule.json").write_text("{")
    pattern = home.root.parent / "{subject}"
    with Runtime.open(":memory:", timezone="Asia/Shanghai", workspace=pattern, clock=lambda: home.now) as runtime:
        for subject in ("broken", "nobody", "workspace"):
            runtime.machine("outreach", subject).send("enroll")
        assert [result.subject for result in run_schedules(runtime)] == ["workspace"]
    assert "schedule.json, line 1" in caplog.text
