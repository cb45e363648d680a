"""The people whom manners leave to an operator: their part of `turnchart attention`."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import dropwhile, takewhile

from turnchart.machines.core.times import from_micros
from turnchart.machines.errors import SnapshotError
from turnchart.machines.manners.profile import MannersProfile
from turnchart.machines.manners.signals import CrisisCleared
from turnchart.runtime.conversation.record import RECENT, conversation
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.operations.needs import Need
from turnchart.store.upkeep import Upkeep

_SIGNS = ('"crisis":true', '"erasure_asked_at"', '"danger_words_at"')
"""A stored profile that holds none of these need not be read."""
_RUN = 3
"""So many unread messages in a row need a person."""
_BURST = timedelta(minutes=10)


def needs(runtime: BaseRuntime, now: datetime) -> Iterator[Need]:
    with runtime.store.reading() as transaction:
        subjects = Upkeep(transaction).flagged_subjects(_SIGNS)
    for subject in subjects:
        # `doctor` reports a profile that is damaged.
        with suppress(SnapshotError):
            yield from _needs_of(runtime, subject, now)


def _needs_of(runtime: BaseRuntime, subject: str, now: datetime) -> Iterator[Need]:
    with runtime.store.reading() as transaction:
        profile: MannersProfile = runtime.engine.session(transaction, subject, now).profile
        written = [each for each in transaction.last_lines(subject, 10 * RECENT) if each.role == "user"]
    whom, attended_at = shlex.quote(subject), profile.marks.get("attended")
    attended = f"turnchart send turnchart attended --subject {whom}"
    if profile.crisis:
        chart, since = runtime.registry.listeners(CrisisCleared)[0][0].name, profile.marks.get("crisis", now)
        command = f"turnchart send {chart} crisis_cleared --subject {whom}"
        cause = "they may be in danger, and the agent starts nothing until the crisis is cleared"
        yield Need(subject, "crisis", since, cause, command, _words(runtime, subject, since))
    if at := profile.danger_words_at:
        cause = "they wrote words of danger, which the model did not take for a crisis"
        yield Need(subject, "danger", at, cause, attended, _words(runtime, subject, at))
    if at := profile.erasure_asked_at:
        command = f"turnchart forget {'-- ' * subject.startswith('-')}{whom}"
        yield Need(subject, "erasure", at, "they asked to be erased", command, _words(runtime, subject, at))
    new = [each for each in written if not attended_at or from_micros(each.at) > attended_at]
    if len(run := list(takewhile(lambda each: each.intent, reversed(new)))) >= _RUN:
        cause = f"their last {len(run)} messages could not be read ({run[0].intent})"
        words = _words(runtime, subject, from_micros(run[0].at))
        yield Need(subject, "unread", from_micros(run[-1].at), cause, attended, words)


def _words(runtime: BaseRuntime, subject: str, moment: datetime) -> str | None:
    """Return the messages that the user had just written at a moment, if their text is still stored."""
    recent = [each for each in conversation(runtime, subject) if moment - _BURST <= each.at <= moment]
    burst = takewhile(lambda each: each.role == "user", dropwhile(lambda each: each.role != "user", recent[::-1]))
    return "\n".join(each.text for each in list(burst)[::-1] if each.text) or None
