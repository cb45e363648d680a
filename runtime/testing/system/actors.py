"""A pack's part in a run: the people around the agent, what they may do, and what they were promised."""

from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.testing.system.dice import Dice
from turnchart.runtime.testing.system.record import Bubble, Message, Move, Record

SUBJECT = "user"
Meaning = tuple[str, dict[str, Any]]
"""A tool, and its arguments."""


class Actors:
    """Makes up, plays and judges one pack's moves. One is made for each run.

    A check raises `Broken`, and reads nothing of the runtime.
    """

    plain_words: tuple[str, ...] = ()
    """Those of its `words` that must be understood while the model is down."""

    def __init__(self, engine: Engine, record: Record, folder: Path, now: Callable[[], datetime]) -> None:
        self.engine, self.record, self.folder, self.now = engine, record, folder, now

    # Making up a scenario

    def opening(self, dice: Dice) -> Iterator[Move]:
        return iter(())

    def random_moves(self, dice: Dice, runtime: BaseRuntime) -> Iterator[Move]:
        """Yield the moves that come before each episode, and keep something at stake."""
        return iter(())

    def meanings(self, dice: Dice, runtime: BaseRuntime) -> list[Meaning]:
        """List what the user's next message might be. A likelier one is listed more often."""
        return []

    def words(self, dice: Dice, tool: str | None, data: dict[str, Any]) -> str | None:
        """Return what a user might type to mean this tool, or None if the tool is not the pack's."""
        return None

    def moves(self, dice: Dice) -> list[Move]:
        """List what else might happen next."""
        return []

    def edges(self) -> dict[str, datetime]:
        """Name the moments at which a promise changes. Waits are aimed at them, as they are at timers."""
        return {}

    def ending(self, dice: Dice) -> Iterator[Move]:
        """Yield moves that lift whatever may rightly keep the agent quiet, and then see that nothing is blocked."""
        return iter(())

    # Playing one

    def play(self, move: Move) -> bool:
        """Play a move of the pack's own, or return False."""
        return False

    def arguments(self, runtime: BaseRuntime, message: Message, tool: str) -> dict[str, Any]:
        """Return what a careful model would add to a call, from its prompt."""
        return {}

    def check_bubble(self, bubble: Bubble) -> None:
        """Judge a bubble as it is given to the channel."""

    def check_reply(self, messages: list[Message], bubbles: list[Bubble]) -> None:
        """Judge a reply as a whole. `messages` are those that an `Agent` has just answered with it, if any."""

    def check_answer(self, message: Message, tool: str) -> None:
        """Judge a call that was accepted."""

    def check(self, move: Move) -> None:
        """Judge how things stand after each move, and after each firing of timers."""


def whole_turn(number: int, text: str, tool: str | None = None, data: dict[str, Any] | None = None) -> list[Move]:
    """List the moves of a turn in which nothing goes wrong."""
    report = [{"move": "report", "message": number, "tool": tool} | ({"data": data} if data else {})] if tool else []
    return [{"move": "write", "message": number, "text": text}, *report, {"move": "reply", "message": number}]
