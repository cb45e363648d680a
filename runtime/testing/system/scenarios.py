"""Making scenarios up from a seed, shortening one that fails, and playing one from its file."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs

from turnchart.machines.core.codec import read_json
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.subject import log
from turnchart.runtime.testing.host import configured
from turnchart.runtime.testing.system.dice import Dice
from turnchart.runtime.testing.system.improvising import Improviser
from turnchart.runtime.testing.system.record import Broken, Move
from turnchart.runtime.testing.system.stage import Stage
from turnchart.runtime.testing.traces.format import TraceError, bare
from turnchart.runtime.testing.traces.replay import PROPERTY, Mismatch
from turnchart.runtime.testing.verification import explain

FORMAT = 1


@attrs.frozen
class Failure:
    promise: str
    happened: str
    moves: list[Move]
    """Up to the one that broke it."""


@contextmanager
def staged(engine: Engine) -> Iterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="turnchart-") as folder:
        stage = Stage(engine, Path(folder))
        # Its warnings would be about the faults that are being made up.
        was_disabled, log.disabled = log.disabled, True
        try:
            yield stage
        finally:
            log.disabled = was_disabled


def run(engine: Engine, seed: int, number: int) -> tuple[int, Failure | None]:
    """One made-up scenario: how many moves were played, and what broke."""
    moves: list[Move] = []
    with staged(engine) as stage:
        try:
            for move in Improviser(stage, Dice(f"{seed}/{number}")).moves():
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
    """Drop moves for as long as the same promise breaks."""

    def failing(moves: list[Move]) -> list[Move]:
        again = play(engine, moves)
        return again.moves if again and again.promise == failure.promise else []

    return play(engine, explain.shrink(failure.moves, failing)) or failure


def lines_of(engine: Engine, failure: Failure) -> list[dict[str, Any]]:
    settings = engine.settings
    header = {"system": FORMAT, "title": failure.promise.capitalize(), "timezone": settings.timezone}
    return [header | {"policy": settings.policy.overrides()}, *failure.moves]


def is_scenario(first_line: str) -> bool:
    return bare(first_line).replace(" ", "").startswith('{"system":')


def play_lines(engine: Engine, text: Iterable[str], path: Path) -> list[Mismatch]:
    """The line at which a promise broke, if one did. Raises `TraceError`."""
    lines = [(number, bare(line)) for number, line in enumerate(text, 1) if bare(line)]
    number = lines[0][0]
    try:
        header = read_json(lines[0][1], label="the header")
        if header["system"] != FORMAT:
            raise TurnchartError(f"this is scenario format {header['system']!r}, and this release reads {FORMAT}")
        with staged(configured(engine, header.get("timezone", "UTC"), header.get("policy"))) as stage:
            for number, line in lines[1:]:  # noqa: B007 (it names the line in an error)
                stage.play(read_json(line, label="the line"))
    except Broken as broken:
        return [Mismatch(str(path), number, PROPERTY, broken.promise, broken.happened)]
    except TurnchartError as error:
        raise TraceError(path, number, error) from error
    except (TypeError, ValueError, KeyError, AttributeError) as error:
        raise TraceError(path, number, f"the move's fields do not fit: {error}") from error
    return []
