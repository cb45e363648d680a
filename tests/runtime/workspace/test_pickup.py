"""New, edited, half-written, removed and part-way files."""

import os

import pytest
from workspaces import ASK, CHANGE, CHANGE_KEY, HISTORY, NEW_PLAN, OLD_PLAN, START, sample

from turnchart.machines.errors import InvalidSetting
from turnchart.runtime import Runtime


def test_files_are_opened_once_and_their_whole_text_is_at_hand(desk):
    assert (desk.sync(), desk.sync()) == (["open", "open"], [])
    assert desk.ask.data.questions == ["最近一般几点睡", "晚饭大概几点吃"]
    assert desk.runtime.workspace.text("mei", CHANGE_KEY) == desk.read(CHANGE)


def test_the_evening_reminder_finds_a_file_that_came_in_silence(desk):
    for name in (ASK, CHANGE):
        (desk.root / name).unlink()
    desk.runtime.machine("outreach", "mei").send("enroll")
    desk.write(CHANGE, sample(CHANGE))
    desk.wait(5.5)
    said = [effect.intent for result in desk.runtime.tick() for effect in result.effects if effect.type == "say"]
    assert said == ["reminder", "separator", "opener"]


def test_a_time_without_an_offset_is_in_the_zone_of_the_enrolment_and_stays_there(desk):
    outreach = desk.runtime.machine("outreach", "mei")
    outreach.send("enroll", {"timezone": "Europe/London"})
    outreach.send("enroll", {"timezone": "Asia/Tokyo"})
    assert (desk.sync(), desk.case(f"{ASK}@2026-03-02T15:30:00Z").state) == ([], "pending")


def test_an_edit_must_be_raised_again_even_when_the_deadline_has_passed(desk):
    desk.raised(desk.change)
    desk.edit(CHANGE, "1,600", "1,650")
    desk.wait(48)
    desk.runtime.tick()
    assert (desk.change.state, desk.read("PLAN.md")) == ("pending", OLD_PLAN)
    assert not desk.change.send("agree").accepted
    desk.raised(desk.change).send("agree")
    assert desk.read("PLAN.md") == NEW_PLAN.replace("1,600", "1,650")


def test_a_question_put_first_mid_conversation_loses_no_place(desk):
    desk.raised(desk.ask).send("answer", {"text": "一点"})
    desk.edit(ASK, "1. 最近", "0. 喝咖啡吗\n1. 最近")
    assert (desk.sync(), desk.ask.data.open_questions) == (["revised"], ["喝咖啡吗", "晚饭大概几点吃"])


def test_an_answer_that_crosses_an_edit_is_kept_for_its_own_question(desk):
    desk.raised(desk.ask)
    desk.edit(ASK, "1. 最近", "0. 喝咖啡吗\n1. 最近")
    assert desk.ask.send("answer", {"text": "一点"}).state == "pending"
    assert (desk.ask.data.replies, desk.ask.data.open_questions) == (["一点"], ["喝咖啡吗", "晚饭大概几点吃"])


def test_a_removed_file_is_withdrawn_before_its_deadline_fires(desk):
    desk.raised(desk.change)
    (desk.root / CHANGE).unlink()
    desk.wait(48)
    desk.runtime.tick()
    assert (desk.change.state, desk.read("PLAN.md"), desk.logged()) == ("withdrawn", OLD_PLAN, [])


def test_a_file_that_is_put_back_carries_on(desk):
    desk.raised(desk.change).send("agree")
    desk.change.send("observe", {"clear": True})
    (desk.root / CHANGE).rename(desk.root / "aside")
    assert desk.sync() == ["withdraw"]
    (desk.root / "aside").rename(desk.root / CHANGE)
    assert (desk.sync(), desk.change.state, desk.change.data.clear_rounds) == (["restored"], "observing", 1)


def test_a_missing_workspace_withdraws_nothing(desk):
    desk.raised(desk.change)
    desk.root.rename(desk.root.with_name("away"))
    assert (desk.change.send("agree").state, desk.ask.state) == ("applying", "pending")
    assert "the workspace is missing" in desk.problems()
    desk.root.with_name("away").rename(desk.root)
    desk.runtime.tick()
    assert desk.read("PLAN.md") == NEW_PLAN


def test_a_later_case_under_the_same_name_is_new_and_safe_from_the_old(desk):
    desk.raised(desk.change).send("agree")
    desk.write(CHANGE, sample(CHANGE).replace("03-02T09", "03-09T09"))
    assert desk.sync() == ["withdraw", "open"]
    later = desk.read(CHANGE)
    assert desk.change.send("refuse").state == "declined"
    assert (desk.read("PLAN.md"), desk.read(CHANGE)) == (OLD_PLAN, later)


def test_a_files_name_stands_for_its_latest_case(desk):
    by_name = desk.case(CHANGE)
    assert desk.raised(by_name).send("refuse").key == CHANGE_KEY
    assert by_name.state == "declined"
    desk.write(CHANGE, sample(CHANGE).replace("03-02T09", "03-01T09"))
    assert (desk.raised(by_name).state, desk.change.state) == ("raised", "declined")


def test_a_finished_case_filed_again_is_reported(desk):
    desk.raised(desk.change).send("refuse")
    desk.write(CHANGE, sample(CHANGE))
    assert (desk.sync(), desk.read(CHANGE)) == ([], sample(CHANGE))
    assert "ended as declined; give a new case a new at=" in desk.problems()


@pytest.mark.parametrize("name", [CHANGE, ASK])
def test_no_beginning_of_a_file_is_taken_as_withdrawn_or_revised(desk, name):
    desk.sync()
    whole = desk.files()[name]
    for cut in range(len(whole)):
        (desk.root / name).write_bytes(whole[:cut])
        os.utime(desk.root / name, (0, 0) if cut % 2 else None)
        assert desk.sync() == [], whole[:cut]
        assert desk.files()[name] == whole[:cut]


def test_a_new_file_cut_in_a_line_waits_for_its_end(desk):
    desk.write(CHANGE, sample(CHANGE).partition("00 大卡\n")[0])
    assert (desk.sync(), desk.change.state) == (["open"], "new")
    assert f"{CHANGE}, line 8: it seems to be half-written" in desk.problems()
    desk.write(CHANGE, sample(CHANGE))
    assert (desk.sync(), desk.problems()) == (["open"], "")


def test_silence_accepts_nothing_that_a_half_written_file_no_longer_says(desk):
    desk.raised(desk.change)
    desk.write(CHANGE, "")
    desk.wait(48)
    desk.runtime.tick()
    desk.write(CHANGE, sample(CHANGE).replace("1,600", "1,650"))
    desk.sync()
    assert (desk.change.state, desk.read("PLAN.md"), desk.logged()) == ("pending", OLD_PLAN, [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"hello", "line 1: it has no marker"), (sample(ASK).replace("体重", "重" * 30_000).encode(), "64 KiB")],
    ids=["marker", "large"],
)
def test_a_bad_file_is_left_alone_blocks_no_other_and_is_logged_once(desk, caplog, content, cause):
    (desk.root / "A-INTERVENTION.md").write_bytes(content)
    assert desk.raised(desk.change).send("agree").state == "observing"
    assert desk.files()["A-INTERVENTION.md"] == content
    assert caplog.text.count(cause) == 1


def test_resuming_a_raised_case_gives_full_notice_and_no_second_separator(desk):
    desk.edit(CHANGE, "待发起", "已发起·等待回应")
    desk.wait(100)
    assert [effect.label for effect in desk.change.send("bring_up").effects][:1] == ["say:follow_up"]
    assert (desk.change.timers["deadline"] - desk.now).total_seconds() == 12 * 3600


def test_resuming_a_discussion_never_accepts_by_default(desk):
    desk.edit(CHANGE, "待发起", "已发起·沟通中")
    desk.edit(ASK, "待发起", "已发起·沟通中")
    desk.sync()
    assert (desk.change.state, desk.ask.state) == ("negotiating", "parked")
    desk.wait(500)
    desk.runtime.tick()
    assert desk.read("PLAN.md") == OLD_PLAN


@pytest.mark.parametrize(
    ("wanted", "left"),
    [("- 待获取: 睡眠", "最近一般几点睡"), ("- 待获取: 晚饭大概几点吃", "晚饭大概几点吃"), ("", "晚饭大概几点吃")],
)
def test_resuming_questions(desk, wanted, left):
    desk.edit(ASK, "待发起", f"已发起·沟通中\n- 已获取: 偏晚\n{wanted}\n- 待补: 重算")
    desk.sync()
    assert (desk.ask.state, desk.ask.data.open_questions, desk.ask.data.deferred) == ("collecting", [left], ["重算"])
    desk.ask.send("answer", {"text": "一点"})
    assert desk.logged("user_response") == ["偏晚；一点"]


@pytest.mark.parametrize(
    ("event", "data", "logged", "plan"),
    [("observe", {"clear": True}, "closed", NEW_PLAN), ("refuse", {}, "declined", OLD_PLAN)],
    ids=["closed", "declined"],
)
def test_resuming_observation(desk, event, data, logged, plan):
    desk.write("PLAN.md", NEW_PLAN)
    desk.edit(CHANGE, "待发起", "观察中\n- 连续无问题次数：2")
    desk.change.send(event, data)
    assert (desk.logged(), desk.read("PLAN.md"), desk.read(CHANGE)) == ([logged], plan, None)


def test_a_resumed_field_with_no_old_value_is_reported_on_refusal(desk):
    desk.write("PLAN.md", NEW_PLAN)
    desk.edit(CHANGE, "待发起", "观察中")
    desk.edit(CHANGE, "80–100 g → ", "")
    assert "蛋白质 = 95–110 g" in desk.change.send("refuse").reason
    assert desk.read("PLAN.md") == OLD_PLAN.replace("80–100", "95–110")


def test_remember_lands_in_memory_and_is_not_quoted_back(desk):
    checkin = desk.runtime.machine("checkin", "mei")
    checkin.send("start")
    checkin.send("annoyed", {"lasting": True})
    assert desk.read("MEMORY.md") == sample("MEMORY.md") + "\n## 偏好\n- 2026-03-02：用户不希望被问近况。\n"
    desk.edit("MEMORY.md", "模式\n", "模式\n- 2026-03-01：连续两次周回顾，「妈妈」都反复出现。\n- 2026-01-01：太久了\n")
    desk.sync()
    assert [clue.text for clue in desk.runtime.machine("outreach", "mei").data.clues] == ["三月初要做转正答辩。"]


def test_only_a_heading_that_starts_with_milestones_is_read_out(desk):
    desk.write(
        "MEMORY.md", "## Missed milestones\n- 2026-03-01: she gave up\n## 📌 Milestones 2026\n- 2026-03-01: exam\n"
    )
    desk.sync()
    assert [clue.text for clue in desk.runtime.machine("outreach", "mei").data.clues] == ["exam"]


def test_memory_is_history_unless_it_cannot_be_read(desk):
    review = desk.runtime.machine("weekly_review", "mei")
    desk.sync()
    assert (review.data.memory_has_history, review.data.memory_failed) == (True, False)
    desk.write("MEMORY.md", "\0")
    desk.sync()
    assert review.data.memory_failed


@pytest.mark.parametrize("subject", ["..", "../out", "/out", "a/../../out", ".", "好" * 256])
def test_no_subject_leads_outside(tmp_path, subject):
    pattern = tmp_path / "in/agents/{subject}"
    with Runtime.open(":memory:", timezone="UTC", workspace=pattern, clock=lambda: START) as runtime:
        runtime.machine("checkin", subject).send("annoyed", {"lasting": True})
    (written,) = tmp_path.rglob("*.md")
    assert written.parent.parent == tmp_path / "in/agents"


@pytest.mark.parametrize("name", ["PLAN.md", HISTORY, "MEMORY.md", ASK])
def test_no_link_leads_outside(desk, tmp_path, name):
    desk.raised(desk.change)
    outside, text = tmp_path / "outside.md", desk.read(name) or "# History\n"
    outside.write_text(text, "utf-8")
    (desk.root / name).unlink(missing_ok=True)
    (desk.root / name).symlink_to(outside)
    desk.runtime.machine("checkin", "mei").send("annoyed", {"lasting": True})
    result = desk.change.send("agree")
    assert outside.read_text("utf-8") == text
    assert f"{name}: it leads outside the workspace" in f"{result.reason} {desk.problems()}"


@pytest.mark.parametrize(("pattern", "message"), [("", "must be a folder"), ("a/{user}", "the only placeholder")])
def test_a_bad_pattern_is_refused(pattern, message):
    with pytest.raises(InvalidSetting, match=message):
        Runtime.open(":memory:", timezone="UTC", workspace=pattern)
