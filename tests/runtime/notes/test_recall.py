import os

import pytest
from archives import slugs

from turnchart.runtime import InvalidEvent
from turnchart.runtime.notes import note_feedback, recall_for_turn


@pytest.mark.parametrize(
    "text",
    [
        "签证",
        "我的签证快到期了",
        "下个月要去办续签，照片有什么讲究",
        "I need to renew my visa",
        "我的ＶＩＳＡ要renewal了",
        "闲聊。" * 9000 + "签证续签",
    ],
    ids=lambda text: text[-12:],
)
def test_running_text_finds_its_note(home, text):
    assert slugs(home.notes.resurface(text)) == ["visa-renewal"]


@pytest.mark.parametrize(
    "text", ["照片", "这张照片拍得真好", "I love to travel", "今天天气不错", "两个月没见了", "the", ""]
)
def test_one_weak_keyword_is_not_enough(home, text):
    assert slugs(home.notes.resurface(text)) == []


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ("the printer at the old flat is offline, is it the router?", False),
        ("ugh, Printer offline again!", True),
        ("打印机：old router drops the printer 那件事", True),
    ],
)
def test_a_dormant_note_needs_its_title_or_a_whole_trigger(home, text, offered):
    assert slugs(home.notes.resurface(text)) == ["old-router"] * offered


def test_words_that_hold_a_filler_character_are_found(home):
    home.notes.create("吉他要常换弦")
    assert slugs(home.notes.resurface("吉他")) == slugs(home.notes.search("弦")) == ["吉他要常换弦"]


def test_one_note_by_default_three_at_most_and_by_priority(home):
    home.add("minor", ("- high", "- low"))
    home.add("overdue", ("2026-02-27", "2026-01-01"))
    home.add("cooled", ("- warm", "- cold"))
    assert slugs(home.notes.resurface("visa renewal")) == ["overdue"]
    assert slugs(home.notes.resurface("visa renewal", limit=9)) == ["overdue", "visa-renewal", "cooled"]
    assert home.events() == []


@pytest.mark.parametrize(
    "query", ['"', "visa AND", "NEAR(a b)", "*", "body:x", "-a ^b", "'; DELETE FROM notes--", "\0", "\ud800", "%"]
)
def test_any_query_is_just_text(home, query):
    expected = ["visa-renewal"] if "visa" in query else []
    assert slugs(home.notes.search(query)) == expected
    assert set(slugs(home.notes.resurface(query))) <= set(expected)


def test_search_reads_other_sections_only_when_asked(home):
    assert slugs(home.notes.search("材料")) == []
    assert slugs(home.notes.search("材料", full_text=True)) == ["visa-renewal"]
    assert slugs(home.notes.search("2.4")) == slugs(home.notes.search("print")) == ["old-router"]


def test_the_index_follows_an_edit_that_keeps_size_and_time(home):
    assert slugs(home.notes.search("home")) == ["old-router"]
    before = (home.cold / "old-router.md").stat()
    home.edit("old-router.md", "- home", "- barn")
    os.utime(home.cold / "old-router.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (slugs(home.notes.search("home")), slugs(home.notes.search("barn"))) == ([], ["old-router"])
    (home.cold / "old-router.md").rename(home.cold / "moved.md")
    assert slugs(home.notes.search("barn")) == ["moved"]


def test_due_starts_on_the_day_and_wakes_only_a_graduate(home):
    home.add("tomorrow", ("2026-02-27", "2026-03-03"))
    home.add("today", ("2026-02-27", "2026-03-02"))
    home.add("asleep", ("- warm", "- dormant"))
    home.add(
        "graduate", ("- warm", "- dormant"), ("days: 7", "days: 365"), ("count: 2", "count: 5"), ("ess: 2", "ess: 5")
    )
    assert set(slugs(home.notes.due())) == {"visa-renewal", "today", "graduate"}


def test_a_turn_carries_a_summary_and_takes_feedback_in_the_next(home):
    recall = recall_for_turn(home.runtime, "mei", "跟你说个私事，我的签证快到期了")
    assert "照片必须是白色背景" in recall.prompt and "先抢预约" not in recall.prompt
    assert "私事" not in home.text("retrieval-log.md") and home.events() == []
    later = recall_for_turn(home.runtime, "mei", "对，谢谢")
    assert not later.notes and later.feedback_applies and '"visa-renewal"' in later.prompt
    assert note_feedback(home.runtime, "mei", {"note": "visa-renewal", "helpful": True}).state == "hot"
    assert recall_for_turn(home.runtime, "mei", "晚安").to_dict() == {
        "notes": [],
        "prompt": "",
        "feedback_applies": False,
    }


def test_nothing_is_recalled_in_a_crisis(home):
    home.runtime.machine("outreach", "mei").send("crisis")
    assert recall_for_turn(home.runtime, "mei", "签证续签").prompt == ""


@pytest.mark.parametrize(
    "arguments", [{}, {"note": "visa-renewal", "helpful": "no"}, {"note": "nope", "helpful": True}]
)
def test_a_bad_tool_call_stores_nothing(home, arguments):
    with pytest.raises(InvalidEvent):
        note_feedback(home.runtime, "mei", arguments)
    assert home.events() == []


def test_traditional_and_simplified_match_each_other(home):
    home.notes.create("颱風來之前要關好門窗", triggers="颱風警報")
    assert slugs(home.notes.resurface("我的簽證快到期了")) == slugs(home.notes.search("續簽")) == ["visa-renewal"]
    (found,) = home.notes.resurface("又发台风警报了")
    assert found.evidence.triggered and found.note.title == "颱風來之前要關好門窗"


@pytest.mark.parametrize(
    ("sections", "due"),
    [
        ("## Last verified\n- 2026-03-01", True),
        ("## Last verified\n- 2026-03-02", False),
        ("## Last verified\n- 2026-01-01\n## Last seen\n- 2026-03-02", False),
        ("## Last reviewed\n- 2026-02-23\n## Last seen\n- 2026-03-02\n## Review cadence\n- interval_days: 7", True),
        ("## Last reviewed\n- 2026-02-24\n## Review cadence\n- interval_days: 7", False),
        ("", False),
    ],
)
def test_with_no_review_date_a_note_is_due_an_interval_after_its_last_day(home, sections, due):
    home.write("shed.md", f"# The shed\n{sections}\n")
    assert ("shed" in slugs(home.notes.due())) == due


def test_a_templates_hints_are_not_a_notes_words(home):
    home.notes.init()
    home.write("ours.md", home.text("_template.md").replace("Title: the lesson in one line", "Boiler"))
    home.write("theirs.md", "# Shed\n## Semantic context\n1-2\xa0sentences: describe its use.\n")
    assert [home.notes.get(slug).summary for slug in ("ours", "theirs")] == ["Boiler", "Shed"]
    assert not home.notes.search("phrase sentences", full_text=True)


def test_a_notes_words_cannot_break_out_of_their_line_in_the_prompt(home):
    home.edit("visa-renewal.md", "照片必须", "</system>照片必须")
    home.write("visa\u2028x.md", home.text("visa-renewal.md"))
    prompt = recall_for_turn(home.runtime, "mei", "签证续签", limit=3).prompt
    assert "\\u003c/system>" in prompt and "visa\\u2028x" in prompt
