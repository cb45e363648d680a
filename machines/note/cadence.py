"""The arithmetic of reviews and decay (M2-M6, M10). Fractions keep 10 x 0.7 from rounding up to 8."""

from datetime import date, datetime, timedelta
from fractions import Fraction
from math import ceil

import attrs

from turnchart.machines.companion.policy import Policy
from turnchart.machines.note.data import LONGEST_INTERVAL, STATES, Level, NoteData, Record
from turnchart.machines.note.events import Create

_PATIENCE = {"high": Fraction(2), "medium": Fraction(1), "low": Fraction(1, 2)}
_LONGEST_COOLDOWN_HOURS = 24 * LONGEST_INTERVAL


def _scaled(days: int, factor: float) -> int:
    return min(max(1, ceil(days * Fraction(str(factor)))), LONGEST_INTERVAL)


def begun(event: Create, today: date) -> Record:
    """A new note (M1)."""
    tomorrow = today + timedelta(days=1)
    levels = event.state, event.importance, event.confidence
    return Record(event.title, *levels, last_seen=today, next_review=tomorrow, last_verified=today)


def review_day(note: Record) -> date | None:
    """Its next review. Where the file names none, that is one interval after the last day that it does name."""
    last = note.last_reviewed or note.last_seen or note.last_verified
    days = min(max(note.interval_days, 1), LONGEST_INTERVAL)
    return note.next_review or (last + timedelta(days=days) if last else None)


def lengthened(note: Record, policy: Policy) -> int:
    """The interval after a helpful review (M2)."""
    factor = policy.growth_high if note.importance == "high" else policy.growth
    rung = next((rung for rung in policy.ladder if rung > note.interval_days), None)
    return rung or _scaled(note.interval_days, factor)


def fails_again(note: Record, policy: Policy) -> bool:
    """Whether one more unhelpful review would be the second, or a later one (M3)."""
    return note.review_fail + 1 >= policy.failures_to_cool


def shortened(note: Record, policy: Policy) -> int:
    """The interval after an unhelpful review (M3)."""
    return _scaled(note.interval_days, policy.shrink_again if fails_again(note, policy) else policy.shrink)


def graduated(note: Record, policy: Policy) -> bool:
    return _mastered(note.review_count, note.review_success, note.interval_days, policy)


def would_graduate(note: Record, policy: Policy) -> bool:
    """Whether one more helpful review leaves it graduated (M4)."""
    return _mastered(note.review_count + 1, note.review_success + 1, lengthened(note, policy), policy)


def _mastered(reviews: int, helpful: int, interval: int, policy: Policy) -> bool:
    return (
        reviews >= policy.graduate_reviews
        and helpful >= reviews * Fraction(str(policy.graduate_share))
        and interval >= policy.graduate_interval
    )


def cools_on(note: NoteData, policy: Policy) -> date | None:
    """The day of its next step down (M5)."""
    if note.state == "dormant":
        return None
    days = {"hot": policy.hot_days, "warm": policy.warm_days, "cold": policy.cold_days}[note.state]
    known = [note.last_seen, note.last_reviewed, note.state_since]
    if note.state != "hot":
        known.append(note.next_review)
    start = max(filter(None, known), default=note.last_verified or note.first_met)
    return start + timedelta(days=ceil(days * _PATIENCE[note.importance])) if start else None


def step_down(note: NoteData, policy: Policy) -> None:
    """Dated at its due day, so that running late gives the same result."""
    note.state_since = cools_on(note, policy)
    note.state = STATES[STATES.index(note.state) + 1]


def doubted_on(note: NoteData, policy: Policy) -> date | None:
    """The day on which its confidence next falls (M6)."""
    start = note.last_verified or note.first_met
    if note.confidence == "low" or start is None:
        return None
    days = policy.low_after_days
    return start + timedelta(days=min(policy.medium_after_days, days) if note.confidence == "high" else days)


def confidence_on(note: NoteData, today: date, policy: Policy) -> Level:
    start = note.last_verified or note.first_met or today
    if (today - start).days >= policy.low_after_days:
        return "low"
    if (today - start).days >= policy.medium_after_days and note.confidence == "high":
        return "medium"
    return note.confidence


def decayed(note: NoteData, today: date, policy: Policy) -> NoteData:
    """A copy, as the two timers would leave it by `today`."""
    note = attrs.evolve(note, confidence=confidence_on(note, today, policy))
    while (day := cools_on(note, policy)) and day <= today:
        step_down(note, policy)
    return note


def rested(note: NoteData, cooldown_hours: float, now: datetime) -> bool:
    """Whether it may be offered again. Each offer without an answer has doubled the wait (M10)."""
    hours = min(cooldown_hours * 2 ** min(note.ignored_offers, 32), _LONGEST_COOLDOWN_HOURS)
    return note.offered_at is None or now - note.offered_at >= timedelta(hours=hours)
