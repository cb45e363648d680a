"""Dropping a user's old words from a chart's data."""

from datetime import date, datetime, timedelta

import attrs
from scenes import MONDAY

from turnchart.machines.core.retention import drop_old_words, expires

OLD, NEW = MONDAY - timedelta(seconds=1), MONDAY


@attrs.frozen
class Line:
    at: datetime
    text: str


@attrs.define
class Habit:
    named_on: date | None = None
    cue: str = expires("named_on", default="")


@attrs.define
class Diary:
    count: int = 0
    asked_at: datetime | None = None
    answer: str | None = expires("asked_at", default=None)
    tags: list[str] = expires("asked_at", factory=list)
    lines: list[Line] = expires("at", factory=list)
    by_topic: dict[str, Line] = expires("at", factory=dict)
    habits: list[Habit] = attrs.Factory(list)
    name: str = expires(default="")


def test_each_record_is_dated_by_itself():
    old, new = Line(OLD, "old"), Line(NEW, "new")
    data = Diary(3, lines=[old, new], by_topic={"a": old, "b": new})
    assert drop_old_words(data, MONDAY) == Diary(3, lines=[new], by_topic={"b": new})
    assert data.lines == [old, new]


def test_text_is_dated_by_the_field_beside_it():
    assert drop_old_words(Diary(1, OLD, "yes", ["a"]), MONDAY) == Diary(1, OLD)
    assert drop_old_words(Diary(1, NEW, "yes", ["a"]), MONDAY) == Diary(1, NEW, "yes", ["a"])


def test_a_declaration_counts_at_any_depth_and_a_day_that_has_begun_is_old():
    today, tomorrow = MONDAY.date(), MONDAY.date() + timedelta(days=1)
    data = Diary(habits=[Habit(today, "tea"), Habit(tomorrow, "walk"), Habit(None, "undated")])
    assert drop_old_words(data, MONDAY).habits == [Habit(today), Habit(tomorrow, "walk"), Habit()]


def test_words_with_no_date_of_their_own_are_as_old_as_the_last_change():
    assert [drop_old_words(Diary(name="Tom"), MONDAY, changed_at=at).name for at in (OLD, NEW)] == ["", "Tom"]
