"""Finds the turn that an MCP call is about. A call that names none is never given another message's turn."""

import time
from collections.abc import Callable
from functools import lru_cache

import attrs

from turnchart.machines.errors import InvalidEvent
from turnchart.runtime.conversation import Turn
from turnchart.runtime.engine.base_runtime import BaseRuntime

_MOST_SUBJECTS = 1000
_ABANDONED_AFTER = 600.0
"""Seconds after which an unfinished turn no longer competes with a later one."""


@attrs.define
class Held:
    turn: Turn
    began: float = attrs.Factory(time.monotonic)
    finished: bool = False


class OpenTurns:
    """Holds each subject's latest turn, with any that it overlaps. A subject's calls must come one at a time."""

    def __init__(self, runtime: BaseRuntime) -> None:
        self._runtime = runtime
        self._held: Callable[[str], dict[str, Held]] = lru_cache(_MOST_SUBJECTS)(lambda _subject: {})

    def start(self, subject: str, id: str | None, text: str | None) -> Turn:
        turn, held = Turn(self._runtime, subject, id=id, text=text), self._held(subject)
        recent = [each for each in held.values() if time.monotonic() - each.began < _ABANDONED_AFTER]
        overlapped = [] if all(each.finished or each.turn.id == turn.id for each in recent) else recent
        held.clear()
        held.update({each.turn.id: each for each in (*overlapped, Held(turn))})
        return turn

    def find(self, subject: str, id: str | None, *, finished: bool = False) -> Held:
        """Return the turn with this id, or else the only one that is `finished`, or is not."""
        held = self._held(subject)
        if id is not None:
            known = held.get(id) if isinstance(id, str) else None
            held[id] = known or Held(Turn.resume(self._runtime, subject, id), finished=finished)
            return held[id]
        fitting = [each for each in held.values() if each.finished == finished]
        if len(fitting) > 1:
            raise InvalidEvent("several messages are being answered: give the `turn_id` that turn_start gave for yours")
        if not (fitting or (held and not finished)):
            first = "turn_finish" if finished else "turn_start with the user's message"
            raise InvalidEvent(f"there is no such turn: call {first} first, or give the `turn_id`")
        return (fitting or [*held.values()])[-1]
