"""What a weekly review must never do, and the events that `turnchart verify` tries it with."""

from datetime import date, datetime

from turnchart.machines.companion.seen import Seen, passed
from turnchart.machines.core.properties import Properties, Search, Send, always, keeps_timer

RECALLS = (("note", "offer"), ("note", "offered"))
ENDINGS = ("choose", "no_reply", "distress", "dislike", "interrupted", "crisis")

OVERTIME = Send(
    "material", {"kind": "snippet", "triggers": ["加班"]}, when=lambda review, now: review.count(now.date()) < 3
)
NOTHING_MUCH = Send(
    "material", {"kind": "snippet", "text": "散步"}, when=lambda review, now: review.count(now.date()) < 3
)
GROWTH = Send("material", {"kind": "snippet", "growth": "你说了不"}, when=lambda known, _: not known.worth_a_line)
TALK, JUST_LOOK, NEXT_WEEK = (Send("choose", {"option": each}) for each in ("talk", "just_look", "next_week"))
CHECK_IN = ("checkin.start", Send("checkin.mood", {"word": "还行"}), "checkin.decline", "+1d")
A_FULL_WEEK = (Send("material", {"kind": "snippet", "triggers": ["加班"]}),) * 3
A_NOTE = Send("note.create", {"title": "签证", "state": "dormant", "confidence": "low"})
BOOKKEEPING = ("number", "pieces_seen", "first_day", "at", "day", "lapsed", "declined_at", "active_at")
FINDINGS = ("finding", "previous_finding", "findings", "finding_week", "pattern_kept")
"""They decide only what is remembered, which two searches are about."""
LATEST = {"material": 3, "ignored_offers": 1, "ignored": 1}
SUNDAY_EVENING = "2026-03-08T20:00"


class ReviewProperties(Properties):
    machine = "weekly_review"
    searches = (
        Search(
            "steps",
            [
                *("due", Send("due", {"history_failed": True}), "request", "reply", TALK, JUST_LOOK, NEXT_WEEK),
                *(GROWTH, "distress", "dislike", "unmute", "crisis"),
            ],
            setup=[OVERTIME, NOTHING_MUCH, NOTHING_MUCH],
            start=SUNDAY_EVENING,
            calendar=None,
            ignore=BOOKKEEPING,
            steps=5000,
        ),
        Search(
            "when it is due",
            ["due", OVERTIME, NOTHING_MUCH, TALK, Send("memory_read", {"failed": True})],
            start="2026-03-08T19:00",
            hours=["review_at"],
            calendar="week",
            ignore=(*BOOKKEEPING, *FINDINGS),
            caps=LATEST,
            steps=7000,
        ),
        Search(
            "around Sunday evening",
            ["due", "request"],
            setup=A_FULL_WEEK,
            start="2026-03-07T19:00",
            waits=["25h"],
            hours=["review_at"],
            calendar="week",
            ignore=(*BOOKKEEPING, *FINDINGS),
            caps=LATEST,
            steps=4000,
        ),
        Search(
            "refusals",
            ["due", "request", TALK, JUST_LOOK, "dislike", "unmute", "opt_out", "opt_in", "note.offer"],
            setup=[*(*A_FULL_WEEK, "due", JUST_LOOK, "+7d") * 2, *A_FULL_WEEK, A_NOTE],
            start=SUNDAY_EVENING,
            calendar=None,
            ignore=(*BOOKKEEPING, *FINDINGS),
            caps=LATEST,
            steps=4000,
        ),
        Search(
            "every other week",
            ["due", OVERTIME, TALK, JUST_LOOK, "dislike", "unmute"],
            setup=[*(*A_FULL_WEEK, "due", "+7d") * 3, *A_FULL_WEEK],
            start=SUNDAY_EVENING,
            waits=["7d"],
            calendar=None,
            ignore=(*BOOKKEEPING, *FINDINGS),
            caps=LATEST,
            steps=16000,
        ),
        Search(
            "a first week",
            ["due", "request", "distress", "checkin.start", Send("memory_read", {"history": True})],
            setup=CHECK_IN * 3,
            start="2026-03-05T20:00",
            waits=["checkin_idle"],
            calendar=None,
            ignore=(*BOOKKEEPING[:-1], *FINDINGS),
            steps=12000,
        ),
        Search(
            "a first week from its first day",
            ["due", "request", TALK],
            setup=[*CHECK_IN * 3, "+3d"],
            start="2026-03-02T20:00",
            calendar=None,
            ignore=(*BOOKKEEPING, *FINDINGS),
        ),
        Search(
            "the same finding again",
            ["due", "request", TALK],
            setup=[*A_FULL_WEEK, "due", TALK, "+7d", *A_FULL_WEEK],
            start=SUNDAY_EVENING,
            calendar=None,
            ignore=(*BOOKKEEPING, "refusals", "timers"),
        ),
        Search(
            "holds",
            ["due", "outreach.distress", "outreach.stop", "outreach.resume"],
            setup=A_FULL_WEEK,
            start=SUNDAY_EVENING,
            calendar=None,
            ignore=(*BOOKKEEPING, *FINDINGS),
        ),
    )
    together = Search("", ["request", TALK], setup=A_FULL_WEEK, ignore=BOOKKEEPING[:-1])

    step: int = 0
    """2 or 3 while a review waits for the user."""
    pieces: tuple[tuple[date, datetime | None, bool], ...] = ()
    """The latest week's material: its first day, when it opened if it is a check-in, and whether it is overtime."""
    opened_on: date | None = None
    brief_at: datetime | None = None
    due_week: date | None = None
    growth_week: date | None = None
    worth_a_line: bool = False
    """Whether any material has been growth, or important."""
    findings: tuple[str, ...] = ()
    """The kinds of finding that reviews have raised, once for each of two weeks."""
    finding_week: date | None = None
    pattern_kept: bool = False
    """Whether the latest week's finding has been remembered."""
    off: bool = False
    refusals: int = 0
    refused_on: date | None = None
    biweekly: bool = False
    may_say_slow_down: bool = False
    checkin_active_at: datetime | None = None
    outranked_on: date | None = None
    """The day of the last note recall or negotiation message."""

    @always("W1", "due speaks only on its evening, once a week, with enough material and a finding", on="due")
    def only_when_due(self, seen: Seen) -> bool:
        return self._is_due(seen) and _finding(seen) != "none"

    @always("W1", "a review that is due, welcome and has a finding is not refused", on="!due")
    def comes_when_due(self, seen: Seen) -> bool:
        held = seen.night or seen.crisis or seen.hushed or seen.rule == "G2" or bool(seen.talking)
        welcome = self.keeps_its_cadence(seen) and self.yields(seen) and self.opened_on != seen.today
        findings = sum(first == _week(seen) and overtime for first, _, overtime in self.pieces)
        return held or not (self._is_due(seen) and welcome and findings >= seen.policy.trigger_count)

    @always("W1", "a request is refused only in a crisis or another conversation", on="!request")
    def comes_when_asked(self, seen: Seen) -> bool:
        idle = self.checkin_active_at is not None and passed(self.checkin_active_at, seen.policy.checkin_idle, seen)
        return seen.crisis or (bool(seen.talking) and not (idle and seen.talking == [("checkin", "")]))

    @always("W9", "it is brief just when history failed, or a newcomer has only check-ins", on="due")
    def is_brief_for_a_reason(self, seen: Seen) -> bool:
        data, week = seen.data, [opened for first, opened, _ in self.pieces if first == _week(seen)]
        newcomer = not data.memory_has_history and (data.first_day is None or data.first_day >= _week(seen))
        light = newcomer and len(week) >= seen.policy.light_checkins and None not in week
        failed = seen.event.history_failed or data.memory_failed
        return ("say:plain_question" if failed else "say:light_summary" if light else "say:overview") in seen.labels

    @always("W10", "distress is the review's only during one, or just after a brief form", on=["distress", "!distress"])
    def owns_distress(self, seen: Seen) -> bool:
        after_brief = not passed(self.brief_at, seen.policy.review_reply, seen)
        return seen.accepted == (self.step > 0 or after_brief)

    can_time_out = keeps_timer("W4", "a review under way can time out", state="talking", timer="no_reply")
    can_recover = keeps_timer("W8", "a slower cadence has a day of recovery", state="biweekly", timer="recovered")

    @always("W4", "each step that asks something waits its full time", on=["say:reflect", "say:offer"])
    def waits_in_full(self, seen: Seen) -> bool:
        return not seen.alone or seen.timers.get("no_reply") == seen.at + seen.policy.review_reply

    @always("W7", "the cadence slows at the set number of refusals, and no sooner", on=["choose", "no_reply"])
    def slows_on_time(self, seen: Seen) -> bool:
        slow = not _talks(seen) and (self.biweekly or self._slows(seen))
        return self.off or not seen.alone or slow == ("biweekly" in seen.states)

    @always("W3", "steps 1 and 2 open together; a brief form comes alone", on=["due", "request"])
    def opens_whole(self, seen: Seen) -> bool:
        intents = [each.intent for each in seen.says if each.intent != "slow_down"]
        brief = seen.name == "due" and intents in (["light_summary"], ["plain_question"])
        return self.step == 0 and (brief or intents == ["overview", "reflect"])

    @always("G2", "no review starts in a crisis", on=["due", "request"])
    def waits_out_a_crisis(self, seen: Seen) -> bool:
        return not seen.crisis

    @always("G3", "a review ends only a check-in that has been idle", on=["due", "request"])
    def lets_a_checkin_finish(self, seen: Seen) -> bool:
        return self.checkin_active_at is None or seen.at - self.checkin_active_at >= seen.policy.checkin_idle

    @always("G3", "a review parks no negotiation", on=["negotiation.interrupted"])
    def lets_a_negotiation_finish(self, seen: Seen) -> bool:
        return not {"say:overview", "say:light_summary", "say:plain_question"} & set(seen.whole)

    @always("W4", "one offer, then a handoff, a close or silence", on=["reply", "choose", "no_reply"])
    def ends_as_chosen(self, seen: Seen) -> bool:
        spoken = [label for label in seen.labels if label not in ("remember", "say:slow_down")]
        return {
            "reply": self.step == 2 and spoken == ["say:offer"],
            "no_reply": self.step > 0 and not seen.says,
            "choose": spoken == ["handoff:listen"] if _talks(seen) else self.step > 0 and spoken == ["say:close"],
        }[seen.name]

    @always("W5", "one line at most, for growth, something important or a newly repeated finding", on="remember")
    def remembers_little(self, seen: Seen) -> bool:
        repeated = len(self.findings) == 2 and self.findings[0] == self.findings[1] != "none"
        return seen.labels.count("remember") == 1 and (self.worth_a_line or (repeated and not self.pattern_kept))

    @always("W6", "growth is raised once a week at most", on="say:reflect")
    def does_not_press_growth(self, seen: Seen) -> bool:
        return _finding(seen) != "growth" or self.growth_week != _week(seen)

    @always("W7", "no review when it is off, and after three refusals every other week at most", on="due")
    def keeps_its_cadence(self, seen: Seen) -> bool:
        too_soon = self.biweekly and self.due_week is not None and (_week(seen) - self.due_week).days < 14
        return not self.off and not too_soon

    @always("W7", "after two refusals it yields to that day's recall or negotiation", on="due")
    def yields(self, seen: Seen) -> bool:
        return self.refusals < seen.policy.refusals_to_yield or self.outranked_on != seen.today

    @always("W7", "slowing down is said once, and only when it happens", on="say:slow_down")
    def says_so_once(self, seen: Seen) -> bool:
        return self.may_say_slow_down or self._slows(seen)

    @always("W8", "the cadence recovers only after months without a refusal", on="recovered")
    def recovers_slowly(self, seen: Seen) -> bool:
        days = (seen.today - (self.refused_on or seen.today)).days
        return days >= 28 * seen.policy.recovery_months and not self.off

    def count(self, day: date) -> int:
        """The pieces of material in that day's week."""
        return sum(0 <= (day - first).days < 7 for first, *_ in self.pieces)

    def learn(self, seen: Seen) -> None:
        week = _week(seen)
        if seen.name in ("material", "checked_in"):
            self._count_material(seen)
        self.due_week = week if seen.name == "due" else self.due_week
        if seen.name in ("due", "request", "distress"):
            brief = seen.name == "due" and "say:overview" not in seen.labels
            self.brief_at = seen.at if brief else None
            self.opened_on = self.opened_on if seen.name == "distress" else seen.today
        if finding := _finding(seen):
            self.findings = (*(self.findings[:-1] if self.finding_week == week else self.findings[-1:]), finding)
            self.pattern_kept &= self.finding_week == week
            self.step, self.finding_week = 2, week
            self.growth_week = week if finding == "growth" else self.growth_week
        if seen.name == "reply" or seen.name in ENDINGS:
            self.step = 3 if seen.name == "reply" else 0
        self.pattern_kept |= "remember" in seen.labels and not self.worth_a_line
        self._follow_cadence(seen)

    def overhear(self, seen: Seen) -> None:
        if (seen.machine, seen.name) in RECALLS or (seen.machine == "negotiation" and "say:opener" in seen.labels):
            self.outranked_on = seen.today
        elif seen.machine == "checkin":
            self.checkin_active_at = seen.at if "talking" in seen.states else None

    def _is_due(self, seen: Seen) -> bool:
        policy = seen.policy
        its_evening = seen.today.weekday() == policy.review_weekday and seen.local.time() >= policy.review_at
        return its_evening and self.due_week != _week(seen) and self.count(seen.today) >= policy.min_material

    def _count_material(self, seen: Seen) -> None:
        opened = seen.event.opened_at if seen.name == "checked_in" else None
        overtime = seen.name == "material" and seen.event.triggers == ["加班"]
        piece = seen.policy.week_of((opened or seen.at).astimezone(seen.zone).date()), opened, overtime
        if opened is None or piece not in self.pieces:
            self.pieces = (*(each for each in self.pieces if each[0] >= piece[0]), piece)
        self.worth_a_line |= seen.name == "material" and bool(seen.event.growth or seen.event.important)

    def _follow_cadence(self, seen: Seen) -> None:
        if _is_refusal(seen):
            self.may_say_slow_down |= self._slows(seen)
            self.biweekly |= self._slows(seen)
            self.refusals, self.refused_on = min(self.refusals + 1, seen.policy.refusals_to_slow), seen.today
        elif seen.name in ("choose", "request", "unmute", "opt_in", "recovered"):
            self.off = self.biweekly = self.may_say_slow_down = False
            self.refusals, self.refused_on = 0, None
        self.off |= seen.name in ("dislike", "opt_out")
        self.may_say_slow_down &= "say:slow_down" not in seen.labels

    def _slows(self, seen: Seen) -> bool:
        return _is_refusal(seen) and not self.biweekly and self.refusals + 1 >= seen.policy.refusals_to_slow


def _week(seen: Seen) -> date:
    return seen.policy.week_of(seen.today)


def _finding(seen: Seen) -> str | None:
    return next((each.finding for each in seen.says if each.intent == "reflect"), None)


def _is_refusal(seen: Seen) -> bool:
    silent = seen.name == "no_reply" and passed(seen.wrote_at, seen.policy.review_reply, seen)
    return silent or (seen.name == "choose" and not _talks(seen))


def _talks(seen: Seen) -> bool:
    return seen.name == "choose" and seen.event.option == "talk"
