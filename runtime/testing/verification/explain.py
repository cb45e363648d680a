"""Makes a violation fit to read: the shortest trace that shows it, and all that happened along the way."""

from collections.abc import Callable
from datetime import tzinfo
from functools import partial
from typing import Any, TypeVar

import attrs

from turnchart.machines.core.base_policy import UNDETERMINED
from turnchart.machines.core.codec import to_json
from turnchart.machines.core.effects import labels_of
from turnchart.machines.core.instance import instance_name
from turnchart.machines.core.times import zone_named
from turnchart.machines.errors import ChartError
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.session import Outcome
from turnchart.runtime.testing.judging.checklist import Checklist
from turnchart.runtime.testing.judging.judge import Breach
from turnchart.runtime.testing.verification.runs import DEAD_END, Move, Run

T = TypeVar("T")


@attrs.frozen
class Violation:
    breach: Breach
    sentence: str | None
    """The rule's own, if its id has one."""
    story: list[str]
    """A line for each event that was sent, and each timer that fired."""
    trace: list[dict[str, Any]]
    """A header and steps. `replay` fails on it for as long as the property does."""


def explain(breach: Breach, moves: list[Move], engine: Engine, checklist: Checklist) -> Violation:
    """Shrink the moves that led to a breach, and tell their story."""
    begin = partial(Run.begin, engine, checklist)

    def failing(candidate: list[Move]) -> list[Move]:
        run = begin(candidate[0].at)
        return list(run.moves) if breach in next(filter(None, map(run.play, candidate)), []) else []

    # Only a search can see a dead end, so making its moves again shows nothing.
    again = [breach] if breach.seen == DEAD_END else []
    moves = moves if again else shrink(moves, failing)
    run, story = begin(moves[0].at), list[str]()
    for move in moves:
        again += [each for each in run.play(move) if each == breach]
        story += [_told(each, zone_named(engine.settings.timezone)) for each in run.outcomes]
    if not again:
        raise ChartError(
            f"“{breach}” broke once ({breach.seen}), and not when the same moves were made again. "
            "Does a chart or a property read the real clock, a random number or a global?"
        )
    # The report's other words are not in the subject's language either.
    sentence = engine.registry.rules.sentence(breach.rule, UNDETERMINED, engine.settings.policy, breach.chart)
    header = {"title": breach.text[:1].upper() + breach.text[1:], "rules": [breach.rule] * bool(breach.rule)}
    trace = begin(moves[0].at).trace(moves, header | {"properties": True}, expecting=False)
    return Violation(again[0], sentence, story, list(trace))


def shrink(moves: list[T], failing: Callable[[list[T]], list[T]]) -> list[T]:
    """Drop runs of moves, then single ones. `failing` returns the moves up to the same failure, or else none."""
    size = len(moves)
    while True:
        size, length, place = max(1, size // 2), len(moves), 0
        while place < len(moves):
            candidate = moves[:place] + moves[place + size :]
            shorter = candidate and failing(candidate)
            moves, place = (shorter, place) if shorter else (moves, place + size)
        if size == 1 and len(moves) == length:
            return moves


def _told(outcome: Outcome, zone: tzinfo) -> str:
    entry, at = outcome.entry, outcome.result.at.astimezone(zone)
    sent = f"{entry.event} {to_json(entry.data)}" if entry.data else entry.event
    what = sent if entry.due is None else f"timer {entry.event}{', late' * (entry.due != entry.at)}"
    taken = [entry.state, ", ".join(labels_of(entry.effects))]
    result = taken if entry.accepted else ["refused", " ".join(filter(None, (entry.rule, entry.reason)))]
    return (
        f"{at:%a %Y-%m-%d %H:%M}  {instance_name(entry.machine, entry.key)} {what} → {': '.join(filter(None, result))}"
    )
