import re
from datetime import date

import pytest
from archives import ROUTER, VISA
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from savings import SAVINGS

from turnchart.machines.note.data import Record
from turnchart.machines.note.secrets import find_secret
from turnchart.store.archive.reader import read_note
from turnchart.store.archive.sections import SECTIONS
from turnchart.store.archive.writer import new_note, slug_for, with_values
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.textfile import TextFile

CHANGES = {"state": "hot", "interval_days": 14, "review_count": 3, "next_review": date(2026, 3, 16)}
TYPINGS = {
    "as it is": lambda text: text,
    "stars": lambda text: text.replace("\n- ", "\n* "),
    "dots": lambda text: text.replace("\n- ", "\n• "),
    "numbers": lambda text: text.replace("\n- ", "\n1. "),
    "no bullets": lambda text: text.replace("\n- ", "\n"),
    "wide colons": lambda text: text.replace(": ", "："),
    "capitals": lambda text: re.sub(r"(?m)^(##.*|- (?:high|warm|experience|\w+: \d+))$", lambda m: m[0].upper(), text),
    "slashes": lambda text: re.sub(r"2026-0(\d)-0?(\d+)", r"2026/\1/\2", text),
    "chinese dates": lambda text: re.sub(r"2026-0(\d)-0?(\d+)", r"2026年\1月\2日", text),
    "values in headings": lambda text: re.sub(r"(## (?:Importance|Memory state|Next review))\n- ", r"\1: ", text),
    "bold": lambda text: re.sub(r"- (\w+): ", r"- **\1:** ", text).replace("- warm", "- **warm**"),
    "remarks": lambda text: text.replace("- warm", "- warm (for now)").replace("02-27", "02-27 <!-- Friday -->"),
    "another order": lambda text: "\n## ".join([(parts := text.split("\n## "))[0], *reversed(parts[1:])]),
    "remarks in headings": lambda text: text.replace("## Memory state", "## Memory state (automatic)"),
    "front matter": lambda text: "---\nauthor: mei\n---\n" + text,
}


def file_of(text):
    return TextFile.decode("x.md", text.encode())


def test_the_sample_reads_as_written():
    note = read_note(file_of(VISA))
    seen, due = date(2026, 2, 20), date(2026, 2, 27)
    title = "签证续签要提前两个月"
    assert note.record == Record(title, "high", "high", 7, 2, 2, 0, seen, seen, due, date(2026, 2, 1), "warm")
    assert (note.triggers, note.tags, note.flaws) == (["签证续签", "visa renewal"], ["travel", "证件"], [])


@pytest.mark.parametrize("typed", TYPINGS)
def test_every_form_reads_alike_and_only_the_changed_lines_are_written(typed):
    file, plain = file_of(TYPINGS[typed](VISA)), read_note(file_of(VISA))
    assert read_note(file) == plain
    after = with_values(file, CHANGES)
    assert read_note(after).record == Record(**plain.record.values() | CHANGES)
    assert sum(old != new for old, new in zip(file.lines, after.lines, strict=True)) == len(CHANGES)


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_write_keeps_every_other_byte(saving):
    save = SAVINGS[saving]
    after = with_values(TextFile.decode("x.md", save(VISA)), {"state": "hot", "review_fail": 12})
    assert after.encode() == save(VISA.replace("- warm", "- hot").replace("fail: 0", "fail: 12"))


def test_absent_sections_are_added_and_nothing_is_removed():
    before = file_of(ROUTER)
    after = with_values(before, CHANGES | {"state": "dormant", "last_seen": date(2026, 3, 2)})
    assert "- dormant\n\n## Review cadence\n- interval_days: 14\n- review_count: 3\n- review_success: 0\n" in after.text
    assert "\n\n## Last seen\n- 2026-03-02\n\n## Next review\n- 2026-03-16\n\n## Confidence" in after.text
    rest = iter(after.lines)
    assert all(line in rest for line in before.lines)


@pytest.mark.parametrize("empty", ["-", "- ", "- none", "- N/A", "- 无", "- YYYY-MM-DD", ""])
def test_an_empty_value_is_the_default_and_can_be_filled(empty):
    file = file_of(VISA.replace("- 2026-02-27", empty).replace("- warm", empty).replace("days: 7", "days:"))
    record = read_note(file).record
    assert (record.next_review, record.state, record.interval_days) == (None, "warm", 1)
    assert read_note(with_values(file, CHANGES)).record.values().items() >= CHANGES.items()


def test_a_heading_in_a_code_fence_is_text():
    file = file_of(VISA.replace("- 先抢预约", "```\n## Memory state\n- cold\n```\n- 先抢预约"))
    assert "```\n## Memory state\n- cold\n```" in with_values(file, {"state": "hot"}).text
    assert read_note(file).record.state == "warm"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("- warm", "- tepid", "line 27: Memory state is 'tepid'; expected one of hot, warm"),
        ("- high", "- high | medium | low", "line 11: Importance"),
        ("2026-02-27", "2026-02-30", "line 43: Next review is '2026-02-30'"),
        ("2026-02-27", "03/02/2026", "line 43: Next review"),
        ("2026-02-27", "9999-12-31", "line 43: Next review"),
        ("days: 7", "days: -7", "line 30: interval_days"),
        ("days: 7", "days = 7", "line 30: interval_days"),
        ("## Last seen", "## Next review", "line 42: 'Next review' is there twice"),
        ("# 签证续签要提前两个月", "", "line 1: it has no title"),
        ("先抢预约", "密码是 abc12345 ", "line 24: it seems to hold a password"),
    ],
)
def test_what_could_only_be_guessed_is_reported(old, new, message):
    with pytest.raises(FileError, match=re.escape(f"x.md, {message}")):
        read_note(file_of(VISA.replace(old, new, 1)))


PIECES = ["\n", "\r", "## Importance", "# T", "- low", "```", "<!--", "-->", "word", "签证", " ", "\u2028", "\0", "|"]
WORDS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(WORDS, WORDS, WORDS)
def test_words_cannot_change_a_notes_structure(title, item, body):
    record = Record(f"A {title}", importance="high", last_verified=date(2026, 3, 2))
    text = new_note(record, dict.fromkeys(SECTIONS.keys() - {"type"}, (item,)), body)
    assume(not find_secret(text))
    note = read_note(file_of(text))
    assert note.record.changes_from(record).keys() <= {"title"}
    assert not note.flaws


@pytest.mark.parametrize(
    ("title", "slug"),
    [
        ("../../etc/passwd", "etc-passwd"),
        ("Index", "index-note"),
        ("CON", "con-note"),
        ("?!", "note"),
        ("签证 Tips", "签证-tips"),
    ],
)
def test_a_title_makes_a_safe_name(title, slug):
    assert slug_for(title) == slug
