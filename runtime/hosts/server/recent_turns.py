"""The turns that this server has just handled. Rebuilding one from the log for each step would double its cost."""

import threading
from collections import OrderedDict
from datetime import datetime

from starlette.exceptions import HTTPException

from turnchart.runtime.conversation import Turn
from turnchart.runtime.conversation.journal import MESSAGE, prefix_of
from turnchart.runtime.engine.base_runtime import BaseRuntime

_MOST = 1000
_LONGEST_TEXT = 16_000
_Stamp = tuple[tuple[int, int] | None, datetime | None]


class RecentTurns:
    def __init__(self, runtime: BaseRuntime) -> None:
        self._runtime, self._lock = runtime, threading.Lock()
        self._turns: OrderedDict[tuple[str, str], tuple[_Stamp, str | None, Turn]] = OrderedDict()

    def start(self, subject: str, id: str, at: datetime | None, text: str | None) -> Turn:
        turn = Turn(self._runtime, subject, id=id, at=at, text=text)
        self._keep(turn, (self._message(subject, id), at), text)
        return turn

    def resume(self, subject: str, id: str, at: datetime | None, text: str | None = None) -> Turn:
        # The log is asked every time, since another process may have erased or pruned the subject.
        if (message := self._message(subject, id)) is None:
            raise HTTPException(404, f"subject {subject!r} has no turn with the id {id!r}: start it first")
        with self._lock:
            stamp, known, turn = self._turns.get((subject, id), (None, None, None))
        if turn is None or stamp != (message, at) or text not in (None, known):
            text = text or (known if stamp and stamp[0] == message else None)
            self._keep(turn := Turn(self._runtime, subject, id=id, at=at, text=text), (message, at), text)
        return turn

    def forget(self, subject: str) -> None:
        with self._lock:
            for key in [each for each in self._turns if each[0] == subject]:
                del self._turns[key]

    def _message(self, subject: str, id: str) -> tuple[int, int] | None:
        """Its place and its time in the log."""
        with self._runtime.store.reading() as transaction:
            entry = transaction.entry_with_id(subject, self._runtime.registry.message()[0], "", prefix_of(id) + MESSAGE)
        return None if entry is None else (entry.seq, entry.at)

    def _keep(self, turn: Turn, stamp: _Stamp, text: str | None) -> None:
        if len(text or "") > _LONGEST_TEXT:
            return
        with self._lock:
            self._turns[turn.subject, turn.id] = stamp, text, turn
            self._turns.move_to_end((turn.subject, turn.id))
            if len(self._turns) > _MOST:
                self._turns.popitem(last=False)
