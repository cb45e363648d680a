"""The events that `turnchart verify` tries outreach with."""

from datetime import timedelta

from turnchart.machines.core.properties import Search, Send
from turnchart.machines.outreach.data import MOST_FOLLOW_UPS

CLUE = Send("clue", {"kind": "event", "text": "面试"}, when=lambda known, _: not known.has_clue)
AT_NIGHT = Send("enroll", {"evening_at": "23:00"})
MOOD = Send("checkin.mood", {"word": "还行"})
FOLLOW_UP = Send("follow_up", lambda _, now: {"topic": "面试", "due": (now + timedelta(hours=12)).isoformat()})
LAST_YEAR = Send("follow_up", {"topic": "搬家", "due": "2025-03-04T10:00+08:00"})
A_MINUTE_AGO = Send("follow_up", lambda _, now: {"topic": "面试", "due": (now - timedelta(minutes=1)).isoformat()})
ERRANDS = [
    Send("follow_up", {"topic": f"第{n}件事", "due": "2027-03-04T10:00+08:00"}) for n in range(MOST_FOLLOW_UPS + 1)
]
UNTIL_TOMORROW = Send("stop", lambda _, now: {"until": (now.date() + timedelta(days=1)).isoformat()})
CASE = Send("negotiation.open", {"kind": "plan-change", "summary": "少吃碳水", "changes": {"碳水": "180g"}})
EXAM = Send(
    "clue",
    {"kind": "event", "text": "考试", "when": "2026-03-05"},
    when=lambda known, _: "考试" not in dict(known.unfit),
)
LOSS = Send(
    "clue",
    {"kind": "event", "text": "那封信", "painful": True},
    when=lambda known, _: "那封信" not in dict(known.unfit),
)
OVERTIME = Send("weekly_review.material", {"kind": "snippet", "triggers": ["加班"]})
REVIEW_DETAIL = ("number", "pieces_seen", "first_day", "day", "finding", "findings", "finding_week")
WHAT_WAS_SAID = (
    *(*REVIEW_DETAIL, "previous_finding", "lapsed", "valence", "recent", "remembered", "answered"),
    *("active_at", "declined_at", "clues"),
)
UNCOUNTED = (*WHAT_WAS_SAID, "unanswered")
"""For a search that is not about the pace."""
EVERYTHING = ("messages", "wrote_at", "marks")


def _enroll(*features: str) -> Send:
    return Send("enroll", {"features": list(features), "widgets": True})


def _openings(name: str, features: list[str], events: list[Send | str], steps: int = 3000) -> Search:
    """Two kinds of opening that compete for a day (O4). All four at once are left to the search of all charts."""
    material = [OVERTIME] * 3 if "sunday" in features else []
    return Search(
        name,
        events,
        setup=[_enroll(*features), *["message"] * 3, CLUE, *material],
        start="2026-03-07T08:00",
        calendar="week" if material else "day",
        profile=EVERYTHING,
        ignore=UNCOUNTED,
        downtime=True,
        steps=steps,
    )


SEARCHES = (
    Search(
        "enrolment and crises",
        ["enroll", AT_NIGHT, "message", CLUE, "crisis", "crisis_cleared", "heartbeat", "evening", "sunday", MOOD],
        ignore=UNCOUNTED,
        steps=4000,
    ),
    Search(
        "heartbeats",
        ["message", CLUE, MOOD, "heartbeat", "evening"],
        setup=[_enroll("heartbeat"), "message", "message"],
        waits=["heartbeat_silence"],
        profile=EVERYTHING,
        ignore=UNCOUNTED,
        downtime=True,
        steps=5000,
    ),
    Search(
        "unanswered evenings",
        ["message", MOOD, "checkin.start", "checkin.busy", "checkin.annoyed", "evening"],
        setup=[_enroll("evening"), "+2d"],
        calendar="week",
        profile=["wrote_at"],
        ignore=WHAT_WAS_SAID,
        steps=5000,
    ),
    Search(
        "one a week",
        ["message", MOOD, "checkin.start", "evening"],
        setup=[_enroll("evening"), "+3d", "message", "+6d"],
        waits=["slow_pace"],
        calendar=None,
        ignore=WHAT_WAS_SAID,
        steps=8000,
    ),
    _openings("follow-ups and evenings", ["follow_up", "evening"], [FOLLOW_UP, "checkin.start", "checkin.annoyed"]),
    _openings("follow-ups and heartbeats", ["follow_up", "heartbeat"], [FOLLOW_UP, "message", "heartbeat"], 4000),
    _openings("follow-ups and reviews", ["follow_up", "sunday"], [FOLLOW_UP, "sunday"]),
    _openings(
        "reviews and heartbeats", ["sunday", "heartbeat"], ["message", "checkin.start", "heartbeat", "sunday"], 10000
    ),
    Search(
        "a week with no material",
        ["message", _enroll(), _enroll("sunday"), Send("prefer", {"without": ["sunday"]})],
        setup=[_enroll("sunday")],
        start="2026-03-08T19:45",
        calendar=None,
        profile=["wrote_at"],
        ignore=UNCOUNTED,
    ),
    Search("a case in the evening", [CASE], setup=[_enroll("evening")], calendar=None, ignore=UNCOUNTED),
    Search(
        "too many follow-ups",
        [*ERRANDS[-2:], A_MINUTE_AGO, Send("drop_follow_up", {"topic": "搬家"})],
        setup=[_enroll("follow_up"), *ERRANDS[:-2]],
        calendar=None,
        ignore=[*UNCOUNTED, "follow_ups", "timers"],
    ),
    Search(
        "holds",
        ["distress", "stop", UNTIL_TOMORROW, "resume", "crisis", "crisis_cleared", "checkin.start", "evening"],
        setup=[_enroll("evening")],
        waits=["distress_hold"],
        calendar=None,
        ignore=UNCOUNTED,
        steps=5000,
    ),
    Search(
        "overlapping holds, and a new zone",
        ["crisis_cleared", Send("turnchart.configure", {"timezone": "Europe/London"})],
        setup=[_enroll(), "crisis", "distress", "+1h"],
        calendar=None,
        steps=5000,
    ),
    Search(
        "a follow-up that must wait",
        ["checkin.start", "checkin.decline", "checkin.annoyed"],
        setup=[_enroll("follow_up"), FOLLOW_UP, "+22h"],
        calendar=None,
        ignore=WHAT_WAS_SAID,
    ),
    Search(
        "distress in a review",
        ["weekly_review.request", "weekly_review.distress", "crisis", "crisis_cleared", "checkin.start"],
        calendar=None,
        ignore=UNCOUNTED,
        steps=5000,
    ),
    Search(
        "dates and sore points",
        [EXAM, LOSS, FOLLOW_UP, LAST_YEAR, Send("drop_follow_up", {"topic": "面试"}), "checkin.decline"],
        setup=[_enroll("heartbeat", "follow_up")],
        calendar=None,
        ignore=[each for each in UNCOUNTED if each != "clues"],
        caps={"clues": 1},
        steps=16000,
    ),
)
TOGETHER = Search(
    "",
    ["message", "crisis", "crisis_cleared", "distress", FOLLOW_UP, "checkin.annoyed", "heartbeat", "sunday"],
    setup=["enroll", CLUE],
    ignore=WHAT_WAS_SAID,
)
