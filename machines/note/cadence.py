"""The arithmetic of reviews and decay (M2-M6, M10). Fractions keep 10 x 0.7 from rounding up to 8."""

from datetime import date, datetime, timedelta
from fractions import Fraction
from itertools import pairwise
from math import ceil

import attrs

from turnchart.machines.companion.policy import Policy
from turnchart.machines.note.data import LONGEST_INTERVAL, STATES, Level, NoteData, NoteValues, Record, Warmth
from turnchart.machines.note.events import Create

_PATIENCE = {"high": Fraction(2), "medium": Fraction(1), "low": Fraction(1, 2)}
COOLER = dict(pairwise(STATES))


def _scaled(days: int, factor: float) -> int:
    return min(max(1, ceil(days * Fraction(str(factor)))), LONGEST_INTERVAL)


def first_record(event: Create, today: date) -> Record:
    """Return the values of a new note (M1)."""
    return Record(
        event.title,
        event.importance,
        event.confidence,
        last_seen=today,
        next_review=today + timedelta(days=1),
        last_verified=today,
        state=event.state,
    )


def review_day(note: NoteValues) -> date | None:
    """Return the day of its next review. If the file names none, it is one interval after the last day it does name."""
    last = note.last_reviewed or note.last_seen or note.last_verified
    days = min(max(note.interval_days, 1), LONGEST_INTERVAL)
    return note.next_review or (last + timedelta(days=days) if last else None)


def is_due(note: Record, today: date, policy: Policy) -> bool:
    """Say whether its review has come. A dormant note is left in peace, unless it graduated."""
    awake = note.state != "dormant" or _graduated(note.review_count, note.review_success, note.interval_days, policy)
    return awake and (review_day(note) or date.max) <= today


def lengthened(note: NoteValues, policy: Policy) -> int:
    """Return the interval after a helpful review (M2)."""
    factor = policy.growth_high if note.importance == "high" else policy.growth
    return next((rung for rung in policy.ladder if rung > note.interval_days), _scaled(note.interval_days, factor))


def fails_again(note: NoteValues, policy: Policy) -> bool:
    """Say whether one more unhelpful review would be the second, or a later one (M3)."""
    return note.review_fail + 1 >= policy.failures_to_cool


def shortened(note: NoteValues, policy: Policy) -> int:
    """Return the interval after an unhelpful review (M3)."""
    return _scaled(note.interval_days, policy.shrink_again if fails_again(note, policy) else policy.shrink)


def would_graduate(note: NoteValues, policy: Policy) -> bool:
    """Say whether one more helpful review leaves it graduated (M4)."""
    return _graduated(note.review_count + 1, note.review_success + 1, lengthened(note, policy), policy)


def _graduated(reviews: int, helpful: int, interval: int, policy: Policy) -> bool:
    return (
        reviews >= policy.graduate_reviews
        and helpful >= reviews * Fraction(str(policy.graduate_share))
        and interval >= policy.graduate_interval
    )


def cools_on(note: NoteData, state: Warmth, policy: Policy) -> date | None:
    """Return the day of its next step down from `state` (M5)."""
    days = {"hot": policy.hot_days, "warm": policy.warm_days, "cold": policy.cold_days}.get(state)
    known = (note.last_seen, note.last_reviewed, note.state_since, None if state == "hot" else note.next_review)
    start = max(filter(None, known), default=note.last_verified or note.first_met)
    return start + timedelta(days=ceil(days * _PATIENCE[note.importance])) if start and days else None


def doubted_on(note: NoteData, policy: Policy) -> date | None:
    """Return the day on which its confidence next falls (M6)."""
    start, last = note.last_verified or note.first_met, policy.low_after_days
    days = {"high": min(policy.medium_after_days, last), "medium": last}.get(note.confidence)
    return start + timedelta(days=days) if start and days else None


def confidence_on(note: NoteData, today: date, policy: Policy) -> Level:
    """Return what its confidence has fallen to by `today` (M6)."""
    days = (today - (note.last_verified or note.first_met or today)).days
    if days >= policy.low_after_days:
        return "low"
    return "medium" if days >= policy.medium_after_days and note.confidence == "high" else note.confidence


def decayed(note: NoteData, state: Warmth, today: date, policy: Policy) -> Record:
    """Return the note as the two timers would leave it by `today`."""
    while (day := cools_on(note, state, policy)) and day <= today:
        note, state = attrs.evolve(note, state_since=day), COOLER[state]
    return attrs.evolve(note, confidence=confidence_on(note, today, policy)).record(state)


def rested(note: NoteData, cooldown_hours: float, now: datetime) -> bool:
    """Say whether it may be offered again. Each offer without an answer has doubled the wait (M10)."""
    hours = min(cooldown_hours * 2 ** min(note.ignored_offers, 32), 24 * LONGEST_INTERVAL)
    return note.offered_at is None or now - note.offered_at >= timedelta(hours=hours)
