"""How an event was sent, as the log's `flags` keep it, so that running the log again gives the same results."""

from datetime import datetime
from typing import Any

from turnchart.machines.core.questions import UserMessage
from turnchart.machines.core.step import World
from turnchart.machines.core.times import from_micros, to_micros
from turnchart.runtime.engine.result import Request
from turnchart.store.records import Entry


def flags_of(request: Request, message: UserMessage | None, world: World, *, turn: bool) -> str:
    """Write the flags as words: a name for each that is true, and `name=value` for each that has a value."""
    flags = "same_message " * request.same_message + "before_timers " * request.before_timers + "turn " * turn
    if message:
        values = {
            "written": message.written.at != world.now and to_micros(message.written.at),
            "behind": world.moment.seq - message.written.seq,
            "burst": message.burst,
            "words": message.words,
        }
        flags += "".join(f"{name}={value} " for name, value in values.items() if value) + "direct" * message.direct
    return flags.strip()


def read_flags(entry: Entry) -> dict[str, Any]:
    """Return an entry's flags, under the names that a trace's step gives them."""
    flags: dict[str, Any] = {}
    for name, _, value in (flag.partition("=") for flag in entry.flags.split()):
        flags[name] = from_micros(int(value)) if name == "written" else int(value) if value.isdigit() else value or True
    return flags


def request_of(entry: Entry, event: Any) -> Request:
    flags = read_flags(entry)
    return Request(
        *(entry.subject, entry.machine, entry.key, event),
        same_message="same_message" in flags,
        before_timers="before_timers" in flags,
        opens_turn="turn" in flags,
        written=flags.get("written"),
        message_seq=-flags.get("behind", 0),
        words=flags.get("words"),
        direct="direct" in flags,
        burst=flags.get("burst", 0),
    )


def written_at(message: Entry) -> datetime:
    return read_flags(message).get("written") or from_micros(message.at)
