"""What the charts should hear of USER.md. Only a value that has changed is sent, so a later word in the chat wins."""

from collections.abc import Iterator, Mapping
from typing import Any

from turnchart.machines.manners.requests import Requests
from turnchart.runtime.engine.result import Request
from turnchart.runtime.engine.subject import Subject
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.user import USER, read_preferences

_OPT_OUTS = {"check_in_preference": "checkin", "weekly_review_preference": "weekly_review"}
_UNWANTED = {
    ("heartbeat_preference", "no_casual"): ["heartbeat"],
    ("heartbeat_preference", "off"): ["heartbeat", "evening", "sunday", "follow_up"],
    ("diary_reminder_status", "off"): ["evening"],
}


def user_requests(subject: Subject, folder: Folder, problems: list[FileError]) -> list[Request]:
    """Return the events that the charts have yet to hear. A line that is not understood is added to `problems`."""
    seen, registry = subject.profile.preferences, subject.registry
    # A line that has gone takes nothing back, since the file may be half saved.
    stated = seen | read_preferences(folder.read(USER), problems)
    return [
        Request(subject.name, machine, "", registry.event(machine, event, data), before_timers=True)
        for machine, event, data in (_events(subject, seen, stated) if stated != seen else ())
        if machine in registry and event in registry[machine].events
    ]


def _events(subject: Subject, seen: Mapping[str, str], stated: Mapping[str, str]) -> Iterator[tuple[str, str, Any]]:
    changed = {name: value for name, value in stated.items() if value != seen.get(name)}
    for name, setting in (("timezone", "timezone"), ("language", "locale")):
        # At the first reading, what the host or the user has set already is the later word.
        if name in changed and (seen or getattr(subject.profile, setting) is None):
            yield Requests.machine, "configure", {setting: changed[name]}
    for name, machine in _OPT_OUTS.items():
        if name in changed and "dislike" in (changed[name], seen.get(name)):
            yield machine, "opt_out" if changed[name] == "dislike" else "opt_in", {}
    if _unwanted(stated) != _unwanted(seen):
        yield "outreach", "prefer", {"without": _unwanted(stated)}
    if "diary_reminder_time" in changed:
        yield "outreach", "prefer", {"evening_at": changed["diary_reminder_time"]}
    yield Requests.machine, "preferences_read", {"values": stated}


def _unwanted(stated: Mapping[str, str]) -> list[str]:
    return [feature for each in sorted(stated.items()) for feature in _UNWANTED.get(each, ())]
