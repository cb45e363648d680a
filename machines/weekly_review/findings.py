"""Counting a week's material (W2), and laying it out by day (W3)."""

from collections.abc import Iterable, Sequence
from datetime import date
from statistics import fmean

import attrs

from turnchart.machines.companion.emotions import valence_of
from turnchart.machines.companion.policy import Policy
from turnchart.machines.weekly_review.data import Finding, Piece

_FACES = {"happy": "😊", "calm": "😐", "tired": "😮‍💨", "anxious": "😟", "angry": "😤", "sad": "😢"}
_VALENCE_FACES = {"positive": "😊", "neutral": "😐", "negative": "😔"}
_SCORES = {"positive": 1.0, "neutral": 0.0, "negative": -1.0}
_HEAVIER = {"sad": -0.2, "anxious": -0.1, "angry": -0.1}
"""Between two bad days, a sad one is lower than a tiring one."""
_LEANING = 0.4


def findings(week: Sequence[Piece], policy: Policy) -> list[Finding]:
    """Return every finding, in the order of W2. Within a kind the most frequent comes first, then the earliest."""
    people = _group((name.casefold(), name, piece.day) for piece in week for name in piece.people)
    triggers = _group((name.casefold(), name, piece.number) for piece in week for name in piece.triggers)
    emotions = _group(
        (family, word, (piece.number, index))
        for piece in week
        for index, word in enumerate(piece.emotions)
        if (family := policy.family_of(word))
    )
    return [
        *(Finding("person", *each) for each in people if each[2] >= policy.person_days),
        *(Finding("emotion", *each) for each in emotions if each[2] >= policy.emotion_count),
        *(Finding("trigger", *each) for each in triggers if each[2] >= policy.trigger_count),
        *(Finding("growth", piece.growth, piece.growth, 1) for piece in reversed(week) if piece.growth),
    ]


def _group(mentions: Iterable[tuple[str, str, object]]) -> list[tuple[str, str, int]]:
    """Count mentions of the form (identity, name, occasion), and return (identity, first name, distinct occasions)."""
    groups: dict[str, tuple[str, set[object]]] = {}
    for identity, name, occasion in mentions:
        groups.setdefault(identity, (name, set()))[1].add(occasion)
    counted = [(identity, name, len(occasions)) for identity, (name, occasions) in groups.items()]
    return sorted(counted, key=lambda each: -each[2])


@attrs.frozen
class Day:
    day: date
    face: str
    words: str
    score: float | None


def days(week: Sequence[Piece], policy: Policy) -> list[Day]:
    """Return each day that has material, with its face and the user's own words."""
    return [_day(day, [p for p in week if p.day == day], policy) for day in sorted({piece.day for piece in week})]


def _day(day: date, pieces: list[Piece], policy: Policy) -> Day:
    felt: list[tuple[float, str]] = []
    for piece in pieces:
        for word in piece.emotions:
            family = policy.family_of(word)
            if valence := piece.valence or valence_of(family):
                kind = family or "" if valence == valence_of(family) else ""
                felt.append((_SCORES[valence] + _HEAVIER.get(kind, 0), _FACES.get(kind, _VALENCE_FACES[valence])))
    lead = min(pieces, key=lambda piece: (piece.kind != "checkin", not piece.text))
    words = lead.text or next(iter([*lead.emotions, *lead.people, *lead.triggers]), "")
    if not felt:
        return Day(day, "", words, None)
    face = min(felt)[1]
    return Day(day, face, words.replace(face, "").strip(), fmean(score for score, _ in felt))


def lowest_day(week: Sequence[Day]) -> date | None:
    """Return the one day that was lower than all the others, if it was not itself a good one."""
    scored = sorted((round(day.score, 6), day.day) for day in week if day.score is not None)
    if len(week) < 2 or not scored:
        return None
    lowest, next_lowest = scored[0][0], scored[1][0] if len(scored) > 1 else 0
    return scored[0][1] if lowest < next_lowest and lowest <= 0 else None


def mood_of(week: Sequence[Day]) -> str:
    """Return whether the week was "good", "hard" or "mixed"."""
    scores = [day.score for day in week if day.score is not None] or [0]
    return "good" if fmean(scores) > _LEANING else "hard" if fmean(scores) < -_LEANING else "mixed"
