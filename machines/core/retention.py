"""Which fields of a chart's data hold the user's words, and how to drop those that are old."""

from datetime import date, datetime
from typing import Any

import attrs

_DATED_BY = "dated_by"


def expires(by: str | None = None, *, default: Any = attrs.NOTHING, factory: Any = None) -> Any:
    """Declare a data field that holds the user's words, which `prune` drops once they are old.

    `by` names the datetime or date that says how old they are. If the field holds records that have such a field, each
    record is dated by its own, and an old one is left out. Otherwise it is a field beside this one, and this one goes
    back to its default. With no `by`, the words are as old as the instance's last change.
    """
    return attrs.field(default=default, factory=factory, metadata={_DATED_BY: by})


def drop_old_words(data: Any, before: datetime, *, changed_at: datetime | None = None) -> Any:
    """Return a copy of a chart's data without the words that date from before a moment.

    `changed_at` is when the instance last changed. Words with no date count as old.
    """
    if isinstance(data, list | tuple):
        return type(data)(drop_old_words(each, before, changed_at=changed_at) for each in data)
    if isinstance(data, dict):
        return {key: drop_old_words(each, before, changed_at=changed_at) for key, each in data.items()}
    if not attrs.has(type(data)):
        return data
    kept = {each.alias: _recent_part(data, each, before, changed_at) for each in attrs.fields(type(data)) if each.init}
    return type(data)(**drop_old_words(kept, before, changed_at=changed_at))


def _recent_part(owner: Any, field: Any, before: datetime, changed_at: datetime | None) -> Any:
    value = getattr(owner, field.name)
    if _DATED_BY not in field.metadata or value is None:
        return value
    by = field.metadata[_DATED_BY]

    def is_recent(record: Any) -> bool:
        dated = record if by and attrs.has(type(record)) and hasattr(record, by) else owner
        moment: date | None = getattr(dated, by, None) if by else changed_at
        return moment is not None and (moment >= before if isinstance(moment, datetime) else moment > before.date())

    if isinstance(value, list | tuple):
        return type(value)(filter(is_recent, value))
    if isinstance(value, dict):
        return {key: each for key, each in value.items() if is_recent(each)}
    blank = field.default.factory() if hasattr(field.default, "factory") else field.default
    return value if is_recent(value) else blank
