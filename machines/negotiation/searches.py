"""The events that `turnchart verify` tries a negotiation with."""

from datetime import timedelta
from typing import Any

import attrs

from turnchart.machines.core.properties import Search, Send

BEFORE = "as before"
PLAN = Send("open", {"kind": "plan-change", "summary": "少吃碳水", "changes": {"碳水": "180g"}})
OTHER_PLAN = Send("open", {"kind": "plan-change", "summary": "多走路", "changes": {"步数": "8000"}})
QUESTIONS = Send("open", {"kind": "checkin", "summary": "睡眠", "questions": ["几点睡", "几点起"]})
OLD_PLAN = Send("open", lambda _, now: {**_data(PLAN), "at": (now - timedelta(days=2)).isoformat()})
PROSE = Send("open", {"kind": "plan-change", "summary": "少吃碳水", "prose": "碳水少一些"})
COUNTER = Send("counter", {"changes": {"碳水": "200g"}})
STRAY_COUNTER = Send("counter", {"changes": {"步数": "0"}})
ANSWER = Send("answer", {"text": "十一点"}, when=lambda case, _: case.answers < 2)
CLEAR, RECURRED = Send("observe", {"clear": True, "note": "吃得不多"}), Send("observe", {"clear": False})
UPDATED = Send("plan_updated", lambda case, _: {"previous": case.values_asked_for()})
REVISED = Send("revised", {"changes": {"碳水": "150g"}})
BLOCKED = Send("plan_checked", {"obstacle": "no such field"})
UNREAD = Send("unread", when=lambda case, _: not case.unread)
RAISE = ("bring_up", "delivered")
BOOKKEEPING = ("user_response", "problem", "deferred", "seen", "first_asked", "say", "seq", "lapsed")
DEADLINES = (
    *(*BOOKKEEPING, "at", "filed_at", "raised_at", "parked_at", "let_drop", "timers", "undone_at"),
    *("not_before", "waiting_since", "repeats", "rechecked", "heard_until", "intervention_at"),
)
TIMES = (*DEADLINES, "silences", "silent_at")
"""With these ignored, the clock never waits for a second silence."""


def _data(send: Send) -> dict[str, Any]:
    return {} if callable(send.data) else dict(send.data)


def _resumed(case: Send, stage: str, **more: Any) -> Send:
    return Send("open", _data(case) | {"resume": {"stage": stage, **more}})


def _for(key: str, *events: Send | str) -> list[Send]:
    return [attrs.evolve(Send(each) if isinstance(each, str) else each, key=key) for each in events]


SEARCHES = (
    Search(
        "stances and the plan",
        [*RAISE, "agree", "refuse", "hesitate", COUNTER, "no_stance", UPDATED, "plan_failed", "retry"],
        setup=[PLAN],
        calendar=None,
        ignore=DEADLINES,
        steps=10000,
    ),
    Search(
        "default acceptance",
        [PLAN, OLD_PLAN, *RAISE, "no_stance", "hesitate", COUNTER, "revised", "crisis", "outreach.crisis_cleared"],
        calendar=None,
        ignore=BOOKKEEPING,
        downtime=True,
        steps=3000,
    ),
    Search(
        "receipts, and terms that change",
        [*RAISE, "say_failed", "agree", "hesitate", COUNTER, REVISED, UPDATED, BLOCKED, "plan_checked"],
        setup=[PLAN],
        calendar=None,
        ignore=TIMES,
        steps=18000,
    ),
    Search(
        "unread messages, bursts and holds",
        [*RAISE, UNREAD, "no_stance", REVISED, "outreach.distress"],
        setup=[PLAN],
        waits=["silence_gap"],
        calendar=None,
        ignore=BOOKKEEPING,
        caps={"unread": 1},
        steps=9000,
    ),
    Search(
        "questions",
        [*RAISE, ANSWER, "enough", "agree", "refuse", "hesitate", COUNTER, "no_stance", "crisis"],
        setup=[QUESTIONS],
        calendar=None,
        ignore=DEADLINES,
        steps=6000,
    ),
    Search(
        "observation",
        [
            CLEAR,
            RECURRED,
            "agree",
            Send("agree", {"watch": False}),
            "refuse",
            "hesitate",
            UPDATED,
            "bring_up",
            "crisis",
        ],
        setup=[PLAN, *RAISE, "agree"],
        calendar=None,
        ignore=TIMES,
        steps=8000,
    ),
    Search(
        "the file changes",
        [
            *(*RAISE, "agree", "refuse", "hesitate", UPDATED, "plan_failed", "withdraw", "restored"),
            *(REVISED, Send("defer", {"task": "周报"})),
        ],
        setup=[PLAN, *RAISE],
        calendar=None,
        ignore=TIMES,
        steps=9000,
    ),
    Search(
        "prose, and cases met part-way",
        [
            *(PROSE, _resumed(PLAN, "raised"), _resumed(PLAN, "talking"), "bring_up", "delivered", "agree"),
            _resumed(PLAN, "observing", clear_rounds=2, previous={"碳水": BEFORE}),
            _resumed(QUESTIONS, "talking", answers=["十一点"], answered=["几点睡"]),
            *(Send("delivered", {"changes": {name: "1"}}) for name in ("碳水", "步数")),
            *(Send("terms", {"changes": {name: "2"}}) for name in ("碳水", "步数")),
            *("refuse", STRAY_COUNTER, "no_stance", CLEAR, UPDATED, "withdraw", "crisis"),
        ],
        calendar=None,
        ignore=TIMES,
        steps=20000,
    ),
    Search(
        "two cases",
        [*_for("a", *RAISE, "hesitate", UPDATED), *_for("b", *RAISE, ANSWER, "hesitate")],
        setup=[*_for("a", PLAN), *_for("b", QUESTIONS)],
        calendar=None,
        ignore=TIMES,
        steps=5000,
    ),
    Search(
        "a file met in mid-talk",
        [*_for("a", *RAISE, "hesitate"), *_for("b", _resumed(OTHER_PLAN, "raised"))],
        setup=_for("a", PLAN),
        calendar=None,
        ignore=TIMES,
    ),
    Search(
        "a failed write, and a second try",
        [*RAISE, "agree", "plan_failed", "revised"],
        setup=[PLAN, *RAISE],
        calendar=None,
        ignore=[each for each in TIMES if each != "problem"],
    ),
)
TOGETHER = Search("", [*RAISE, "hesitate", UPDATED], setup=[PLAN], ignore=BOOKKEEPING)
