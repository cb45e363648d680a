"""When the agent must not speak first, and the events that `turnchart verify` tries it with."""

from datetime import date, datetime, timedelta
from typing import Literal

from turnchart.machines.core.properties import Properties, Search, Seen, Send, always

OPENINGS = ("heartbeat", "evening", "sunday", "follow_up_due")
ANSWERS = ("mood", "share", "open_up", "want_diary", "agitated")
NO_ANSWERS = ("no_reply", "busy", "decline", "annoyed")

CLUE = Send("clue", {"kind": "event", "text": "面试"}, when=lambda known, _: not known.has_clue)
MOOD = Send("checkin.mood", {"word": "还行"})
FOLLOW_UP = Send("follow_up", lambda _, now: {"topic": "面试", "due": (now + timedelta(hours=12)).isoformat()})
LAST_YEAR = Send("follow_up", {"topic": "搬家", "due": "2025-03-04T10:00+08:00"})
EXAM = Send("clue", {"kind": "event", "text": "考试", "when": "2026-03-05"}, when=lambda known, _: not known.not_before)
LOSS = Send("clue", {"kind": "event", "text": "那封信", "painful": True}, when=lambda known, _: not known.painful)
SPEAKERS = ("say", "checkin.say", "weekly_review.say", "negotiation.say", "note.say")
OVERTIME = Send("weekly_review.material", {"kind": "snippet", "triggers": ["加班"]})
WHAT_WAS_SAID = ("family", "valence", "recent", "remembered", "answered", "enrolled_at", "active_at", "clues")
EVERYTHING = ("messages", "wrote_at", "marks")


def _enroll(*features: str) -> Send:
    return Send("enroll", {"features": list(features), "widgets": True})


class OutreachProperties(Properties):
    machine = "outreach"
    searches = (
        Search(
            "enrolment and crises",
            ["enroll", "message", CLUE, "crisis", "crisis_cleared", "heartbeat", "evening", "sunday", MOOD],
            ignore=WHAT_WAS_SAID,
            steps=250,
        ),
        Search(
            "heartbeats",
            ["message", CLUE, MOOD, "heartbeat"],
            setup=[_enroll("heartbeat"), "message", "message"],
            waits=["heartbeat_silence"],
            profile=EVERYTHING,
            ignore=WHAT_WAS_SAID,
            downtime=True,
            steps=1000,
        ),
        Search(
            "unanswered evenings",
            ["message", MOOD, "checkin.start", "checkin.busy", "checkin.annoyed", "evening"],
            setup=[_enroll("evening"), "+2d"],
            calendar="week",
            profile=["wrote_at"],
            ignore=WHAT_WAS_SAID,
            steps=800,
        ),
        Search(
            "one a week",
            ["message", MOOD, "checkin.start", "evening"],
            setup=[_enroll("evening"), "+3d", "message", "+6d"],
            waits=["slow_pace"],
            calendar=None,
            ignore=WHAT_WAS_SAID,
            steps=300,
        ),
        Search(
            "one opening a day",
            [FOLLOW_UP, "message", "checkin.start", "checkin.annoyed", "heartbeat", "sunday"],
            setup=["enroll", CLUE, OVERTIME, OVERTIME, OVERTIME],
            start="2026-03-07T08:00",
            calendar="week",
            profile=EVERYTHING,
            ignore=WHAT_WAS_SAID,
            downtime=True,
            steps=1000,
        ),
        Search(
            "holds",
            ["distress", "stop", "resume", "crisis", "crisis_cleared", "checkin.start", "evening"],
            setup=[_enroll("evening")],
            waits=["distress_hold"],
            calendar=None,
            ignore=WHAT_WAS_SAID,
            steps=900,
        ),
        Search(
            "overlapping holds, and a new zone",
            ["crisis_cleared", Send("turnchart.configure", {"timezone": "Europe/London"})],
            setup=[_enroll(), "crisis", "distress", "+1h"],
            calendar=None,
            steps=40,
        ),
        Search(
            "a follow-up that must wait",
            ["checkin.start", "checkin.decline", "checkin.annoyed"],
            setup=[_enroll("follow_up"), FOLLOW_UP, "+22h"],
            calendar=None,
            ignore=WHAT_WAS_SAID,
            steps=60,
        ),
        Search(
            "distress in a review",
            ["weekly_review.request", "weekly_review.distress", "crisis", "crisis_cleared", "checkin.start"],
            calendar=None,
            ignore=WHAT_WAS_SAID,
            steps=250,
        ),
        Search(
            "dates and sore points",
            [EXAM, LOSS, FOLLOW_UP, LAST_YEAR, Send("drop_follow_up", {"topic": "面试"}), "checkin.decline"],
            setup=[_enroll("heartbeat", "follow_up")],
            calendar=None,
            ignore=WHAT_WAS_SAID[:-1],
            steps=300,
        ),
    )
    together = Search(
        "", ["message", "crisis", "crisis_cleared", "distress"], setup=["enroll", CLUE], ignore=WHAT_WAS_SAID
    )

    has_clue: bool = False
    heartbeat_at: datetime | None = None
    opened_on: date | None = None
    """The day of the last proactive opening."""
    checked_in_on: date | None = None
    recalled_on: date | None = None
    promised: bool = False
    awaiting: bool = False
    """Whether a proactive check-in is open and has no answer yet."""
    unanswered: int = 0
    pace: Literal["regular", "stopped", "slow"] = "regular"
    asked_at: datetime | None = None
    stopped: bool = False
    distress_at: datetime | None = None
    cleared_at: datetime | None = None
    not_before: tuple[tuple[str, date], ...] = ()
    painful: tuple[str, ...] = ()

    @always("G2", "nothing proactive for a day after a crisis", on=SPEAKERS)
    def lets_them_recover(self, seen: Seen) -> bool:
        return not seen.speaks_first or _passed(self.cleared_at, seen.policy.after_crisis, seen)

    @always("G6", "distress is always taken, with no say, and ends every conversation", on=["distress", "!distress"])
    def listens(self, seen: Seen) -> bool:
        spoken = [label for label in seen.whole if label.startswith(("say", "handoff"))]
        return seen.accepted and not seen.talking and spoken == ([] if seen.crisis else ["handoff:listen"])

    @always("G6", "for a day after distress, nothing is opened or brought up", on=SPEAKERS)
    def spares_distress(self, seen: Seen) -> bool:
        return not _starts_something(seen) or _passed(self.distress_at, seen.policy.distress_hold, seen)

    @always("G7", "after stop, nothing starts until resume", on=SPEAKERS)
    def stays_stopped(self, seen: Seen) -> bool:
        return not (self.stopped and _starts_something(seen))

    @always("O2", "nothing painful is quoted, and nothing is asked about before its day is over", on="checkin.prompt")
    def minds_its_words(self, seen: Seen) -> bool:
        unfit = [*self.painful, *(text for text, day in self.not_before if seen.today <= day)]
        return not any(text in each.text for each in seen.says for text in unfit)

    @always("O4", "a follow-up is not due in the past", on="follow_up")
    def looks_ahead(self, seen: Seen) -> bool:
        return bool(seen.at - seen.event.due < timedelta(minutes=1))

    @always("O1", "a heartbeat needs a day of silence, and its cooldown", on="heartbeat")
    def cools_down(self, seen: Seen) -> bool:
        silent = _passed(seen.wrote_at, seen.policy.heartbeat_silence, seen)
        return silent and _passed(self.heartbeat_at, seen.policy.heartbeat_cooldown, seen)

    @always("O2", "no heartbeat to a stranger with nothing to ask about", on="heartbeat")
    def knows_something(self, seen: Seen) -> bool:
        return self.has_clue or seen.messages >= seen.policy.min_messages

    @always("O3", "no evening check-in on the review's day, or after that day's check-in or recall", on="evening")
    def spares_the_evening(self, seen: Seen) -> bool:
        review_day = seen.today.weekday() == seen.policy.review_weekday
        return not review_day and seen.today not in (
            self.checked_in_on,
            self.recalled_on,
        )

    @always("O4", "one proactive opening a day", on=OPENINGS)
    def once_a_day(self, seen: Seen) -> bool:
        return self.opened_on != seen.today

    @always("O4", "an opening that is taken says something", on=OPENINGS)
    def is_not_wasted(self, seen: Seen) -> bool:
        return any(label.startswith("say:") for label in seen.whole)

    @always("O4", "a follow-up was promised, and interrupts nothing", on="say:follow_up")
    def follows_up_politely(self, seen: Seen) -> bool:
        return self.promised and not seen.talking

    @always("O6", "unanswered check-ins stop, and come back at one a week", on=["heartbeat", "evening"])
    def does_not_chase(self, seen: Seen) -> bool:
        return self.pace == "regular" or (self.pace == "slow" and _passed(self.asked_at, seen.policy.slow_pace, seen))

    def learn(self, seen: Seen) -> None:
        self.has_clue |= seen.name == "clue"
        self.promised |= seen.name == "follow_up"
        if seen.name == "clue":
            self.painful += (seen.event.text,) * seen.event.painful
            self.not_before += ((seen.event.text, seen.event.when),) if seen.event.when else ()
        if seen.name in ("stop", "resume"):
            self.stopped = seen.name == "stop"
        self.distress_at = seen.at if seen.name in ("distress", "hushed") else self.distress_at
        self.cleared_at = seen.at if seen.name == "crisis_cleared" else self.cleared_at
        if seen.name in OPENINGS:
            self.opened_on = seen.today
        if seen.name == "heartbeat":
            self.heartbeat_at = seen.at
        if seen.name in ("message", "user_wrote") and self.pace == "stopped":
            self.pace = "slow"

    def overhear(self, seen: Seen) -> None:
        if seen.machine == "weekly_review":
            self.has_clue |= seen.name in ("material", "checked_in")
            if seen.speaks_first:
                self.opened_on = seen.today
        elif seen.machine == "note" and seen.name in ("offer", "offered"):
            self.recalled_on = seen.today
        elif "say:ask_mood" in seen.labels:
            self.checked_in_on, self.awaiting = seen.today, seen.speaks_first
            self.asked_at = seen.at if seen.speaks_first else self.asked_at
        elif seen.machine == "checkin" and self.awaiting:
            self.awaiting = False
            if seen.name in ANSWERS:
                self.unanswered, self.pace = 0, "regular"
            elif seen.name in NO_ANSWERS and self.pace == "regular":
                self.unanswered += 1
                self.pace = "stopped" if self.unanswered >= seen.policy.unanswered_limit else "regular"


def _starts_something(seen: Seen) -> bool:
    return seen.speaks_first or seen.name in ("start", "bring_up")


def _passed(since: datetime | None, duration: timedelta, seen: Seen) -> bool:
    return since is None or seen.at - since >= duration
