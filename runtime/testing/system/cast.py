"""A pack's part in a run: the people around the agent, what they may do, and what they were promised."""

from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.testing.system.mix import Mix
from turnchart.runtime.testing.system.record import Bubble, Message, Move, Record

SUBJECT = "user"
Meaning = tuple[str, dict[str, Any]]
"""A tool, and its arguments."""


class Cast:
    """One is made for each run. A check raises `Broken`, and reads nothing of the runtime."""

    def __init__(self, engine: Engine, record: Record, folder: Path, now: Callable[[], datetime]) -> None:
        self.engine, self.record, self.folder, self.now = engine, record, folder, now

    # Making up a scenario

    def opening(self, mix: Mix) -> Iterator[Move]:
        return iter(())

    def stirring(self, mix: Mix, runtime: BaseRuntime) -> Iterator[Move]:
        """Before each episode: moves that keep something at stake."""
        return iter(())

    def meanings(self, mix: Mix, runtime: BaseRuntime) -> list[Meaning]:
        """What the user's next message might be. A likelier one is listed more often."""
        return []

    def moves(self, mix: Mix) -> list[Move]:
        """What else might happen next."""
        return []

    def edges(self) -> dict[str, datetime]:
        """By name, the moments at which what it promises changes. Waits are aimed at them, as they are at timers."""
        return {}

    def ending(self, mix: Mix) -> Iterator[Move]:
        """Moves that lift whatever may rightly keep the agent quiet, and then see that nothing is blocked."""
        return iter(())

    # Playing one

    def play(self, move: Move) -> bool:
        """False if the move is not one of its own."""
        return False

    def arguments(self, runtime: BaseRuntime, message: Message, tool: str) -> dict[str, Any]:
        """What a careful model would add to a call, from its prompt."""
        return {}

    def check_bubble(self, bubble: Bubble) -> None:
        """The channel is being given it."""

    def check_answer(self, message: Message, tool: str) -> None:
        """A call was taken."""

    def check(self, move: Move) -> None:
        """After each move, and each firing of timers."""


def whole_turn(number: int, tool: str | None = None, data: dict[str, Any] | None = None) -> list[Move]:
    report = [{"move": "report", "message": number, "tool": tool} | ({"data": data} if data else {})] if tool else []
    return [{"move": "write", "message": number}, *report, {"move": "reply", "message": number}]
