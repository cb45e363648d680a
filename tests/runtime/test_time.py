"""Each case runs twice: with freezegun moving the default clock, and with the time given to each call."""

from datetime import UTC, datetime, timedelta

import pytest
from freezegun import freeze_time
from scenes import MONDAY, SHANGHAI, labels, wall

from turnchart.runtime import Runtime

NEW_YORK, LORD_HOWE, KATHMANDU = "America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu"
NEVER_QUIET = {"quiet_from": "00:00", "quiet_until": "00:00"}
MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


class World:
    def __init__(self, db, frozen):
        self.db, self.frozen, self.runtime = db, frozen, None

    def open(self, zone, **policy):
        if self.runtime:
            self.runtime.close()
        self.runtime = Runtime.open(self.db, timezone=zone, policy=policy, synchronous="NORMAL")

    def moved_to(self, moment):
        if not self.frozen:
            return moment
        self.frozen.move_to(moment.astimezone(UTC))
        return None

    def send(self, moment, machine, event, data=None, key=None):
        return self.runtime.machine(machine, "mei", key).send(event, data, at=self.moved_to(moment))

    def tick(self, moment):
        return self.runtime.tick(self.moved_to(moment))

    def spoken(self, start, end):
        """The moments at which the agent spoke first, ticking each quarter of an hour."""
        quarters = (start + 15 * MINUTE * n for n in range((end - start) // (15 * MINUTE) + 1))
        return [moment for moment in quarters if labels(*self.tick(moment))]


@pytest.fixture(params=["freezegun", "explicit"])
def world(request, tmp_path):
    freezer = freeze_time("2026-01-01", ignore=["_pytest"]) if request.param == "freezegun" else None
    world = World(tmp_path / "agent.db", freezer and freezer.start())
    yield world
    world.runtime.close()
    if freezer:
        freezer.stop()


@pytest.mark.parametrize(
    ("zone", "saturday", "monday"),
    [
        (NEW_YORK, "2026-03-08T02:30", "2026-03-10T01:30"),
        (NEW_YORK, "2026-11-01T01:30", "2026-11-03T02:30"),
        (LORD_HOWE, "2026-10-03T11:00", "2026-10-05T10:30"),
        (LORD_HOWE, "2026-04-04T10:30", "2026-04-06T11:00"),
        (KATHMANDU, "2026-03-07T15:45", "2026-03-09T15:45"),
    ],
)
def test_the_evening_keeps_to_the_wall_clock(world, zone, saturday, monday):
    world.open("UTC")
    world.send(utc(saturday) - HOUR, "outreach", "enroll", {"timezone": zone, "features": ["evening"]})
    assert world.spoken(utc(saturday) - HOUR, utc(monday) + HOUR) == [utc(saturday), utc(monday)]


@pytest.mark.parametrize(
    ("zone", "time", "runs"),
    [
        pytest.param(NEW_YORK, "02:30", "2026-03-08T07:00", id="gap of an hour"),
        pytest.param(NEW_YORK, "01:30", "2026-11-01T05:30", id="fold of an hour"),
        pytest.param(LORD_HOWE, "02:15", "2026-10-03T15:30", id="gap of half an hour"),
        pytest.param(LORD_HOWE, "01:45", "2026-04-04T14:45", id="fold of half an hour"),
    ],
)
def test_a_wall_time_runs_once_at_a_gaps_end_or_a_folds_first_pass(world, zone, time, runs):
    world.open(zone, review_at=time, **NEVER_QUIET)
    start = utc(runs) - 3 * HOUR
    world.send(start, "outreach", "enroll", {"features": ["sunday"]})
    for _ in range(3):
        world.send(start, "weekly_review", "material", {"kind": "snippet", "emotions": ["累"]})
    assert world.spoken(start, start + 6 * HOUR) == [utc(runs)]
    assert [entry.event for entry in world.runtime.store.log("mei")].count("sunday") == 1


@pytest.mark.parametrize(
    ("zone", "asked", "ends"),
    [
        (NEW_YORK, "2026-03-07T21:00", "2026-03-08T10:00"),
        (NEW_YORK, "2026-10-31T21:00", "2026-11-01T08:00"),
        (LORD_HOWE, "2026-10-03T21:00", "2026-10-04T09:30"),
        (LORD_HOWE, "2026-04-04T21:00", "2026-04-05T08:30"),
    ],
)
def test_twelve_hours_are_elapsed_hours(world, zone, asked, ends):
    world.open(zone)
    world.send(wall(asked, zone), "checkin", "start")
    assert world.tick(wall(ends, zone) - MINUTE) == []
    assert [result.state for result in world.tick(wall(ends, zone))] == ["idle"]


@pytest.mark.parametrize(("time", "starts"), [("00:14", False), ("00:15", True), ("16:14", True), ("16:15", False)])
def test_quiet_hours_in_a_zone_of_45_minutes(world, time, starts):
    world.open(KATHMANDU)
    assert world.send(utc(f"2026-03-02T{time}"), "checkin", "start").accepted is starts


def test_a_change_of_zone_moves_wall_times_and_leaves_deadlines(world):
    world.open("UTC")
    world.send(MONDAY, "outreach", "enroll", {"timezone": SHANGHAI, "features": ["evening"]})
    world.send(MONDAY, "checkin", "start")
    world.send(MONDAY + HOUR, "outreach", "enroll", {"timezone": NEW_YORK})
    assert world.runtime.machine("checkin", "mei").timers == {"no_reply": utc("2026-03-02T14:00")}
    assert world.spoken(utc("2026-03-02T03:00"), utc("2026-03-03T04:00")) == [utc("2026-03-03T02:30")]


def test_a_new_default_zone_never_makes_it_speak_at_night(world):
    world.open(SHANGHAI)
    world.send(MONDAY, "outreach", "enroll", {"features": ["evening"]})
    world.open("Pacific/Auckland")
    assert world.spoken(utc("2026-03-02T13:00"), utc("2026-03-03T09:00")) == [utc("2026-03-03T08:30")]


def test_a_week_that_spans_new_year_is_one_week(world):
    world.open(SHANGHAI)
    for day in ("2025-12-28", "2025-12-29", "2025-12-31", "2026-01-02"):
        world.send(wall(f"{day}T10:00"), "weekly_review", "material", {"kind": "snippet", "people": ["小凯"]})
    world.send(wall("2026-01-02T10:00"), "outreach", "enroll", {"features": ["sunday"]})
    (result,) = world.tick(wall("2026-01-04T20:00"))
    assert (result.effects[1].finding, result.effects[1].count) == ("person", 3)


def test_two_calendar_months_from_new_years_eve_end_with_february(world):
    world.open(SHANGHAI)
    world.send(wall("2025-12-31T10:00"), "weekly_review", "request")
    world.send(wall("2025-12-31T10:00"), "weekly_review", "choose", {"option": "just_look"})
    assert world.tick(wall("2026-02-28T09:59")) == []
    assert [result.event for result in world.tick(wall("2026-02-28T10:00"))] == ["recovered"]


def test_a_clock_that_steps_back_repeats_nothing_and_keeps_the_log_in_order(world):
    world.open(SHANGHAI)
    evening = wall("2026-03-02T21:30")
    world.send(MONDAY, "outreach", "enroll", {"features": ["evening"]})
    assert labels(*world.tick(evening)) == ["say:ask_mood"]
    answer = world.send(evening - 3 * HOUR, "checkin", "mood", {"word": "累"})
    assert (answer.accepted, answer.at) == (True, evening)
    assert world.spoken(evening - 3 * HOUR, evening + HOUR) == []
    assert world.runtime.machine("checkin", "mei").timers == {"no_reply": evening + 12 * HOUR}


def test_a_restart_after_weeks_down_settles_deadlines_and_says_nothing(world):
    world.open(SHANGHAI)
    world.send(MONDAY, "outreach", "enroll")
    world.send(MONDAY, "outreach", "clue", {"kind": "event", "text": "面试"})
    world.send(MONDAY, "note", "create", {"title": "visa", "state": "hot"}, "visa")
    world.send(MONDAY, "negotiation", "open", {"kind": "checkin", "questions": ["几点睡"]}, "sleep")
    for event in ("bring_up", "delivered"):
        world.send(MONDAY, "negotiation", event, key="sleep")

    world.open(SHANGHAI)
    back = wall("2026-04-14T15:00")
    results = world.tick(back)
    assert labels(*results) == ["history:collected", "delete_file"]
    (history,) = (effect for result in results for effect in result.effects if effect.type == "history")
    assert history.at == MONDAY + 24 * HOUR
    assert {result.event for result in results if result.rule == "G5"} == {"heartbeat", "evening", "sunday"}
    assert world.runtime.machine("note", "mei", "visa").state == "cold"
    assert world.spoken(back, wall("2026-04-14T23:45")) == [wall("2026-04-14T21:30")]
