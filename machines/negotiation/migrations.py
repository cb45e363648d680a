"""Snapshots that earlier versions of the chart wrote. Where it is unclear what the user saw, they are asked again."""

from datetime import UTC, datetime, timedelta
from typing import Any

from turnchart.machines.core.codec import from_plain, to_plain
from turnchart.machines.core.questions import UNKNOWN_MESSAGE, Moment, Question, digest
from turnchart.machines.core.times import from_micros, to_micros
from turnchart.machines.negotiation.data import Case, Change, Observation, answers_by_question
from turnchart.machines.negotiation.effects import UpdatePlan
from turnchart.machines.negotiation.opener import OPENER, terms_of

_LONG_AGO = Moment(datetime(1970, 1, 1, tzinfo=UTC), 0)
_TALK = {
    *("new", "undecided", "pending", "parked", "in_conversation", "raised", "collecting", "negotiating", "accepted"),
    *("applying", "observing", "applied", "closed", "reverting", "collected", "declined", "withdrawn"),
}
_SAME = (
    *("kind", "at", "at_text", "file", "summary", "questions", "changes", "added", "prose", "watch", "timeout"),
    *("rounds_needed", "counter", "stance", "user_response", "problem", "obstacle", "deferred"),
)


def from_flags(snapshot: dict[str, Any]) -> None:
    """Version 1 kept what the user had seen in flags. An opener with no receipt may have been dropped unsent."""
    old = snapshot["data"]
    attended = _time(old, "attended_at")
    if old.get("ever_offered"):
        status: Any = "queued" if old.get("offered") else "arrived" if old.get("put") else "void"
        arrived = _LONG_AGO if old.get("put") else None
        asked = Moment(attended, 0) if attended else _LONG_AGO
        snapshot["questions"] = {OPENER: to_plain(Question("", asked, status, 1, arrived, not arrived))}
    if attended and (filed := _time(old, "at")) and filed > attended + timedelta(days=1):
        # Dated in the future. Its clock was set by that date, and nobody read the messages since with it in mind.
        old["unread"] = [UNKNOWN_MESSAGE]
        if "deadline" in snapshot.get("timers", {}):
            snapshot["timers"]["deadline"] = to_micros(attended + timedelta(days=1))


def from_regions(snapshot: dict[str, Any]) -> None:
    """Version 2 had parallel regions for what the user had seen and for the plan, and kept consent in its data."""
    old, talk = snapshot["data"], [state for state in snapshot["states"] if state in _TALK]
    snapshot["states"] = ["case", *talk, *(["waiting"] if talk[-1] in ("pending", "parked") else [])]
    case = _case(old, talk[-1])
    snapshot["data"] = to_plain(case) | {"answer_asking": old.get("asked", "")}
    if OPENER in snapshot.get("questions", {}):
        opener = from_plain(snapshot["questions"][OPENER], Question)
        _add_replies(opener, case, old, talk[-1])
        snapshot["questions"][OPENER] = to_plain(opener)


def _case(old: dict[str, Any], state: str) -> Case:
    case: Case = from_plain({name: old[name] for name in _SAME if name in old}, Case)
    case.gone = "withdrawn" if old.get("withdrawn") else "deleted" if old.get("file_gone") else None
    case.watch = old.get("model_watch", case.watch) if case.watch in (None, True, "") else case.watch
    case.answers = answers_by_question(old.get("answered", []), old.get("answers", []))
    if old.get("in_force"):
        case.change = Change(_time(old, "applied_at") or case.filed_at, old.get("applied", {}), old.get("previous", {}))
    elif kept := old.get("kept"):
        values, previous, found = (
            {field: each.get(name) for field, each in kept.items()} for name in ("written", "before", "found")
        )
        case.change = Change(case.filed_at, values, previous, _time(next(iter(kept.values())), "at"), found)
    if old.get("awaiting") == "apply":
        case.awaiting = UpdatePlan(old.get("sent", {}), case.filed_at, added=case.added)
    elif old.get("awaiting"):
        case.awaiting = UpdatePlan(case.previous, case.filed_at, revert=True, expected=case.applied)
    if old.get("watching_since"):
        case.observation = Observation(old.get("clear_rounds", 0), old.get("seen", []))
    if state == "reverting" and case.stance != "refuse":
        case.stance = "undo"
    elif case.stance is None and (case.in_force or case.awaiting or (state == "collected" and old.get("by_default"))):
        case.stance = "default" if old.get("by_default") else "agree"
    return case


def _add_replies(opener: Question, case: Case, old: dict[str, Any], state: str) -> None:
    replies, terms = opener.replies, terms_of(case)
    # A question that was voided by an edit keeps the digest of the terms that it had, which are lost.
    is_current = opener.status != "void" or opener.terms == digest(old.get("questions") or sorted(terms.items()))
    opener.terms = digest(sorted(terms.items())) if is_current else opener.terms
    opener.fields = terms if is_current else dict.fromkeys(terms, "")
    opener.not_before = _time(old, "rests_until")
    opener.first_asked = from_plain(old["first_offered"], Moment) if "first_offered" in old else None
    if case.stance in ("agree", "default") and not opener.answered:
        opener.answered = opener.asked if case.stance == "agree" else None
    if old.get("hesitated") or case.stance == "agree":
        spoke = opener.answered or Moment(_time(old, "attended_at") or opener.asked.at, 0)
        opener.take_stance(spoke, objects=case.stance != "agree")
    replies.unread = old.get("unread", [])
    last = _time(old.get("silent", {}), "written") or opener.asked.at
    replies.silences = [last] * old.get("no_stances", 0)
    if old.get("separator_seen") or state == "raised":
        # Its stored deadline already allows for the notice.
        replies.waiting_since = from_micros(0)


def _time(fields: dict[str, Any], name: str) -> datetime | None:
    return datetime.fromisoformat(fields[name]) if fields.get(name) else None
