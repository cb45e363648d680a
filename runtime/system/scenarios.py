"""Making scenarios up from a seed, shortening one that fails, and playing one from its file."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

import attrs

from turnchart.machines.core.codec import read_json
from turnchart.machines.core.times import read_moment, zone_named
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.engine.subject import log
from turnchart.runtime.system.cast import whole_turn
from turnchart.runtime.system.record import Broken, Move
from turnchart.runtime.system.stage import FATES, Stage
from turnchart.runtime.traces.format import TraceError, bare, read_lines
from turnchart.runtime.traces.replay import PROPERTY, Mismatch

FORMAT = 1
EPISODES = 30
_START = "2026-03-02T10:00"
_WAITS = ("10s", "5m", "31m", "31m", "3h", "8h", "13h", "25h", "25h", "4d")


@attrs.frozen
class Failure:
    promise: str
    happened: str
    moves: list[Move]
    """Up to the one that broke it."""


@contextmanager
def staged(engine: Engine) -> Iterator[Stage]:
    moment = read_moment(_START, zone_named(engine.settings.timezone), "start")
    with tempfile.TemporaryDirectory(prefix="turnchart-") as folder:
        stage = Stage(engine, moment, Path(folder))
        # Its warnings would be about the faults that are being made up.
        was_disabled, log.disabled = log.disabled, True
        try:
            yield stage
        finally:
            log.disabled = was_disabled
            stage.runtime.close()


def run(engine: Engine, seed: int, number: int) -> tuple[int, Failure | None]:
    """One made-up scenario: how many moves were played, and what broke."""
    moves: list[Move] = []
    with staged(engine) as stage:
        try:
            for move in _made_up(stage, Random(f"{seed}/{number}")):
                moves.append(move)
                stage.play(move)
        except Broken as broken:
            return len(moves), Failure(broken.promise, broken.happened, moves)
    return len(moves), None


def play(engine: Engine, moves: Sequence[Move]) -> Failure | None:
    with staged(engine) as stage:
        for place, move in enumerate(moves, 1):
            try:
                stage.play(move)
            except Broken as broken:
                return Failure(broken.promise, broken.happened, list(moves[:place]))
    return None


def shrink(engine: Engine, failure: Failure) -> Failure:
    """Drop runs of moves, then single ones, for as long as the same promise breaks."""
    size = max(1, len(failure.moves) // 2)
    while True:
        length, place = len(failure.moves), 0
        while place < len(failure.moves) - 1:
            kept = [*failure.moves[:place], *failure.moves[place:-1][size:], failure.moves[-1]]
            shorter = play(engine, kept)
            failure, place = (
                (shorter, place) if shorter and shorter.promise == failure.promise else (failure, place + size)
            )
        if size == 1 and len(failure.moves) == length:
            return failure
        size = max(1, size // 2)


def lines_of(engine: Engine, failure: Failure) -> list[dict[str, Any]]:
    settings = engine.settings
    header = {"system": FORMAT, "title": failure.promise.capitalize(), "timezone": settings.timezone}
    return [header | {"policy": settings.policy.overrides()}, *failure.moves]


def is_scenario(path: Path) -> bool:
    return bare(next(filter(bare, read_lines(path)), "")).replace(" ", "").startswith('{"system":')


def play_file(engine: Engine, path: Path) -> list[Mismatch]:
    """The line at which a promise broke, if one did. Raises `TraceError`."""
    lines = [(number, bare(line)) for number, line in enumerate(read_lines(path), 1) if bare(line)]
    number = lines[0][0]
    try:
        header = read_json(lines[0][1], label="the header")
        if header["system"] != FORMAT:
            raise TurnchartError(f"this is scenario format {header['system']!r}, and this release reads {FORMAT}")
        policy = engine.settings.policy.changed(header.get("policy", {}))
        with staged(Engine(engine.registry, Settings(header.get("timezone", "UTC"), policy))) as stage:
            for number, line in lines[1:]:  # noqa: B007 (it names the line in an error)
                stage.play(read_json(line, label="the line"))
    except Broken as broken:
        return [Mismatch(str(path), number, PROPERTY, broken.promise, broken.happened)]
    except TurnchartError as error:
        raise TraceError(path, number, error) from error
    except (TypeError, ValueError, KeyError, AttributeError) as error:
        raise TraceError(path, number, f"the move's fields do not fit: {error}") from error
    return []


def _made_up(stage: Stage, random: Random) -> Iterator[Move]:
    """Each run has its own rate of faults, pace and favourite tools: an even mix seldom gets far into any one talk."""
    faulty, talkative = random.choice((0.1, 0.25, 0.5)), random.choice((0.4, 0.6, 0.85))
    liking: dict[str, float] = defaultdict(lambda: random.choice((0.05, 1, 1, 4)))
    careless = random.random() < 0.4
    numbers, put_off = count(1), list[Move]()

    def fault() -> bool:
        return random.random() < faulty

    def fate() -> Move:
        return {"fate": random.choice((*FATES[1:], "lost", "lost"))} if fault() else {}

    for cast in stage.casts:
        yield from cast.opening(random)
    for _ in range(EPISODES):
        for cast in stage.casts:
            yield from cast.stirring(random, stage.runtime)
        dice = random.random()
        if random.random() < talkative:
            meanings = [each for cast in stage.casts for each in cast.meanings(random, stage.runtime)]
            likely = random.choices(meanings, [liking[tool] for tool, _ in meanings], k=2) if meanings else []
            steps = _turn(next(numbers), likely, random, faulty)
            steps[-1] |= fate()
            if careless:
                steps = [step | {"careless": True} if step["move"] == "report" else step for step in steps]
            if steps[0].get("late") and random.random() < 0.5:
                # It crosses with the reply to another message.
                steps[1:1] = whole_turn(next(numbers))
                yield from steps
                continue
            # The rest of a turn may wait for other things to happen, or never come.
            cut = random.randint(1, len(steps) - 1) if fault() or steps[0].get("late") else len(steps)
            yield from steps[:cut]
            put_off += steps[cut:] if random.random() < 0.8 else []
            put_off += [{"move": "reply", "message": steps[0]["message"]}] if fault() else []
        elif dice < 0.55:
            yield {"move": "wait", "time": random.choice(_WAITS)} | ({"down": True} if fault() else fate())
        elif dice < 0.88 and (others := [each for cast in stage.casts for each in cast.moves(random)]):
            yield random.choice(others)
        elif random.random() < 0.1:
            yield {"move": "wrong_clock", "ahead": "365d"}
        else:
            yield random.choice([{"move": "restart"}, {"move": "arrive"}, {"move": "work"} | fate()])
        while put_off and random.random() < 0.4:
            yield put_off.pop(random.randrange(len(put_off)) if fault() else 0)
        if fault():
            yield {"move": "arrive"}
    for cast in stage.casts:
        yield from cast.ending()
    yield {"move": "drained"}


def _turn(number: int, meanings: list[tuple[str, dict[str, Any]]], random: Random, faulty: float) -> list[Move]:
    """The model reports nothing, or one thing, or twice, or something else as well, before or after `finish`."""
    write, *_, reply = whole_turn(number)
    calls = random.choices((1, 0, 2), (1, faulty, faulty / 2))[0]
    reports = [whole_turn(number, *each)[1] for each in meanings[:calls]]
    if reports and random.random() < faulty:
        reports = random.choice([[*reports, reports[0]], [{"move": "finish", "message": number}, *reports]])
    return [write | ({"late": True} if random.random() < faulty * 0.7 else {}), *reports, reply]
