"""Making scenarios up from a seed, shortening one that fails, and playing one from its file."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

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


@contextmanager
def staged(engine: Engine) -> Iterator[Stage]:
    # The log's warnings would be about the faults that are being made up.
    with tempfile.TemporaryDirectory(prefix="turnchart-") as folder, patch.object(log, "disabled", True):
        yield Stage(engine, Path(folder))


def run(engine: Engine, seed: int, number: int) -> tuple[int, Broken | None]:
    """Make up a scenario while playing it."""
    return _play(engine, lambda stage: Improviser(stage, Dice(f"{seed}/{number}")).moves())


def shrink(engine: Engine, failure: Broken) -> Broken:
    """Drop moves for as long as the same promise breaks."""

    def failing(moves: list[Move]) -> list[Move]:
        _, again = _play(engine, lambda _: moves)
        return again.moves if again and again.promise == failure.promise else []

    shortest = explain.shrink(failure.moves, failing)
    return _play(engine, lambda _: shortest)[1] or failure


def _play(engine: Engine, moves_for: Callable[[Stage], Iterable[Move]]) -> tuple[int, Broken | None]:
    """Return how many moves were played, and what broke."""
    played: list[Move] = []
    with staged(engine) as stage:
        try:
            for move in moves_for(stage):
                played.append(move)
                stage.play(move)
        except Broken as broken:
            return len(played), attrs.evolve(broken, moves=played)
    return len(played), None


def lines_of(engine: Engine, failure: Broken) -> list[dict[str, Any]]:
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
