"""Which turn an MCP call is about. A call that names none is never given another message's turn."""

import threading
import time
from collections import OrderedDict

import attrs

from turnchart.machines.errors import InvalidEvent
from turnchart.runtime.conversation import Turn
from turnchart.runtime.engine.base_runtime import BaseRuntime

_MOST_SUBJECTS = 1000
_MOST_EACH = 8
_ABANDONED_AFTER = 600.0
"""Seconds after which an unfinished turn no longer competes with a later one."""


@attrs.define
class _Held:
    turn: Turn
    began: float = attrs.Factory(time.monotonic)
    finished: float | None = None


class OpenTurns:
    """A subject's calls come one at a time. A turn that is not held here is loaded by its id."""

    def __init__(self, runtime: BaseRuntime) -> None:
        self._runtime, self._lock = runtime, threading.Lock()
        self._subjects: OrderedDict[str, dict[str, _Held]] = OrderedDict()

    def start(self, subject: str, id: str | None, text: str | None) -> Turn:
        return self._hold(Turn(self._runtime, subject, id=id, text=text))

    def find(self, subject: str, id: str | None) -> Turn:
        held = self._held(subject)
        if id is not None:
            known = isinstance(id, str) and id in held
            return held[id].turn if known else self._hold(Turn.resume(self._runtime, subject, id))
        if not held:
            raise InvalidEvent("no turn is open: call turn_start with the user's message first")
        waiting = [
            each for each in held.values() if not each.finished and time.monotonic() - each.began < _ABANDONED_AFTER
        ]
        if len(waiting) > 1:
            raise InvalidEvent("several messages are being answered: give the `turn_id` that turn_start gave for yours")
        return (waiting or list(held.values()))[-1].turn

    def mark_finished(self, turn: Turn) -> None:
        if held := self._held(turn.subject).get(turn.id):
            held.finished = time.monotonic()

    def find_finished(self, subject: str, id: str | None) -> Turn:
        if id is not None:
            return Turn.resume(self._runtime, subject, id)
        finished = sorted(
            (each for each in self._held(subject).values() if each.finished), key=lambda e: e.finished or 0
        )
        if not finished:
            raise InvalidEvent("no turn has been finished: call turn_finish first, or give the `turn_id`")
        if len(finished) > 1 and finished[-1].began < (finished[-2].finished or 0):
            raise InvalidEvent("several replies were written at once: give the `turn_id` of the one that was sent")
        return finished[-1].turn

    def _hold(self, turn: Turn) -> Turn:
        held = self._held(turn.subject)
        held.pop(turn.id, None)
        held[turn.id] = _Held(turn)
        if len(held) > _MOST_EACH:
            del held[next(iter(held))]
        return turn

    def _held(self, subject: str) -> dict[str, _Held]:
        with self._lock:
            held = self._subjects.setdefault(subject, {})
            self._subjects.move_to_end(subject)
            if len(self._subjects) > _MOST_SUBJECTS:
                self._subjects.popitem(last=False)
            return held
