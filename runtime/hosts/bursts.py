"""Bursts, for a host that takes a turn step by step and whose own agent writes the reply.

A burst is the user's messages with nothing said to them in between. It is read together and gets one reply, under the
id of its last message.
"""

from datetime import datetime
from itertools import takewhile
from typing import Any

from turnchart.machines.core.times import to_micros
from turnchart.runtime.conversation import Turn
from turnchart.runtime.conversation.prompt import quoted
from turnchart.runtime.conversation.record import SENT, as_shown, in_order
from turnchart.runtime.conversation.turn import NoSuchTurn
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.hosts import views
from turnchart.store.records import Line
from turnchart.store.sql import digest_of

_MOST_SHOWN = 6


def check_not_erased(runtime: BaseRuntime, subject: str, written: datetime | None) -> None:
    """Raise `NoSuchTurn` for a message from before its subject was forgotten, which a host had kept waiting."""
    with runtime.store.reading() as transaction:
        row = transaction.execute("SELECT at FROM forgotten WHERE digest = ?", (digest_of(subject),)).fetchone()
    if row and written and to_micros(written) < row[0]:
        raise NoSuchTurn("the subject has been forgotten since this message was written")


def joined(turn: Turn, at: datetime | None) -> Turn:
    """Return the turn that answers this message together with the earlier ones of its burst."""
    message, lines = turn.view.message, _exchanged(turn.view.lines)
    earlier = takewhile(lambda each: each.role == "user", (e for e in reversed(lines) if e.number < message.number))
    return Turn.of(turn.runtime, [*reversed([*earlier]), message], at, duplicate=turn.duplicate)


def is_passed_on(turn: Turn) -> bool:
    """Whether the burst goes on, so that a later message's turn reads and answers this one."""
    later = (each for each in _exchanged(turn.refresh().lines) if each.number > turn.view.message.number)
    return [each.role for each in later][:1] == ["user"]


def finish(turn: Turn, *, bring_up: bool) -> dict[str, Any]:
    """Finish the turn, whose bubbles replace any that the burst's earlier messages had yet to send."""
    lines, earlier = turn.view.lines, turn.view.burst[:-1]
    if earlier:
        with turn.runtime.store.writing() as transaction:
            transaction.update_lines((each for each in earlier if each.status == "open"), status="answered")
            transaction.drop_unsent(lines, {each.seq for each in earlier})
    if is_passed_on(turn):
        return {
            "say": [],
            "added": 0,
            "effects": [],
            "outgoing": [],
            "ahead": [],
            "brief": "",
            "id": turn.id,
            "overtaken": True,
        }
    return views.finish(turn, bring_up=bring_up) | {"brief": "\n".join([*_unknown_to_agent(lines), turn.brief])}


def _exchanged(lines: list[Line]) -> list[Line]:
    return [each for each in lines if each.role == "user" or each.status in SENT]


def _unknown_to_agent(lines: list[Line]) -> list[str]:
    """Word a line of the brief about the charts' latest bubbles, which the agent's own history lacks."""
    sent = [as_shown(each) for each in in_order(lines) if each.position is not None and each.status in SENT]
    shown = [*filter(None, sent)][-_MOST_SHOWN:]
    return [f"You also sent these, which your history leaves out: {quoted(shown)}"] if shown else []
