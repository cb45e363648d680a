"""How an event was sent, as the log's `flags` keep it, so that running the log again gives the same results."""

from datetime import datetime
from typing import Any

from turnchart.machines.core.questions import Moment
from turnchart.machines.core.step import World
from turnchart.machines.core.times import from_micros, to_micros
from turnchart.runtime.engine.result import Request
from turnchart.store.records import Entry


def flags_of(request: Request, written: Moment | None, world: World, *, turn: bool) -> str:
    flags = "same_message " * request.same_message + "before_timers " * request.before_timers + "turn " * turn
    if written and written.at != world.now:
        flags += f"written={to_micros(written.at)} "
    if written and (behind := world.moment.seq - written.seq):
        flags += f"behind={behind}"
    return flags.strip()


def read_flags(entry: Entry) -> dict[str, Any]:
    """Under the names that a trace's step gives them."""
    flags: dict[str, Any] = {}
    for name, _, number in (flag.partition("=") for flag in entry.flags.split()):
        flags[name] = from_micros(int(number)) if name == "written" else int(number) if number else True
    return flags


def sent_again(entry: Entry, event: Any) -> Request:
    flags = read_flags(entry)
    return Request(
        *(entry.subject, entry.machine, entry.key, event),
        same_message="same_message" in flags,
        before_timers="before_timers" in flags,
        opens_turn="turn" in flags,
        written=flags.get("written"),
        message_seq=-flags.get("behind", 0),
    )


def written_at(message: Entry) -> datetime:
    return read_flags(message).get("written") or from_micros(message.at)
