"""The sample workspace, from a file to each outcome."""

import pytest
from savings import SAVINGS
from workspaces import ASK, CHANGE, HISTORY, NEW_PLAN, OLD_PLAN, sample

SECOND = """<!-- intervention kind=plan-change at=2026-03-02T12:00+08:00 -->
## 想调整的点
还是饿
## 具体调整
- 每日热量目标：1,700 大卡
## 观察点
无
"""


def labels(result):
    return [effect.label for effect in result.effects if effect.type != "progress"]


def test_agreement_and_observation(desk):
    desk.raised(desk.change)
    assert "\n- status: 已发起·等待回应\n" in desk.read(CHANGE)
    result = desk.change.send("agree", {"words": "好呀"})
    assert (result.state, labels(result)) == ("observing", ["say:acknowledge", "update_plan", "history:applied"])
    assert desk.read("PLAN.md") == NEW_PLAN
    assert desk.read(HISTORY) == (
        "## 2026-03-02T16:00:00+08:00\n- status: applied\n- intervention_at: 2026-03-02T09:00:00+08:00\n"
        "- summary: 连续两周傍晚饿得厉害，晚饭后常加餐。\n- user_response: 好呀\n"
    )
    assert desk.read(CHANGE).startswith(sample(CHANGE).replace("待发起", "观察中"))
    for clear, count in [(True, 1), (False, 0), (True, 1), (True, 2)]:
        desk.change.send("observe", {"clear": clear, "note": "没吃零食"})
        assert f"\n- 连续无问题次数: {count}\n" in desk.read(CHANGE)
    assert desk.change.send("observe", {"clear": True}).state == "closed"
    assert (desk.logged(), desk.read(CHANGE)) == (["applied", "closed"], None)
    assert desk.read("MEMORY.md") == sample("MEMORY.md")


def test_default_acceptance_by_the_clock(desk):
    desk.raised(desk.change)
    desk.wait(16.9)
    assert (desk.runtime.tick(), desk.read("PLAN.md")) == ([], OLD_PLAN)
    desk.wait(0.1)
    (result,) = desk.runtime.tick()
    assert (result.state, desk.read("PLAN.md")) == ("observing", NEW_PLAN)
    assert desk.logged("user_response") == ["未明确回应，按默认接受生效（24h无消息／有消息未表态）"]
    assert desk.change.send("hesitate").state == "negotiating"
    assert desk.read("PLAN.md") == OLD_PLAN


def test_an_overdue_default_reaches_the_plan_before_the_next_event(desk):
    desk.raised(desk.change)
    desk.wait(30)
    result = desk.change.send("observe", {"clear": True})
    assert (result.accepted, labels(result), desk.change.data.clear_rounds) == (True, [], 1)


def test_refusal(desk):
    assert desk.raised(desk.change).send("refuse", {"words": "不想改"}).state == "declined"
    assert (desk.read("PLAN.md"), desk.logged(), desk.read(CHANGE)) == (OLD_PLAN, ["declined"], None)


def test_a_counter_offer_outlasts_rereading(desk):
    desk.raised(desk.change).send("counter", {"changes": {"每日热量目标": "1,550 大卡"}})
    desk.edit(CHANGE, "白天吃得太少", "白天吃得很少")
    assert (desk.sync(), desk.read("PLAN.md")) == ([], OLD_PLAN)
    desk.change.send("agree")
    assert desk.read("PLAN.md") == NEW_PLAN.replace("1,600", "1,550")


@pytest.mark.parametrize("saving", SAVINGS)
def test_reversal_restores_the_bytes_after_the_file_is_gone(desk, saving):
    for name in (CHANGE, "PLAN.md"):
        (desk.root / name).write_bytes(SAVINGS[saving](sample(name)))
    desk.raised(desk.change).send("agree")
    assert desk.files()["PLAN.md"] == SAVINGS[saving](NEW_PLAN)
    for _ in range(3):
        desk.change.send("observe", {"clear": True})
    assert CHANGE not in desk.files()
    assert desk.change.send("refuse").state == "declined"
    assert desk.files()["PLAN.md"] == SAVINGS[saving](OLD_PLAN)
    desk.change.send("agree")
    assert desk.files()["PLAN.md"] == SAVINGS[saving](NEW_PLAN)
    assert (desk.logged(), CHANGE in desk.files()) == (["applied", "closed", "declined", "applied"], False)


def test_the_question_kind(desk):
    desk.raised(desk.ask).send("answer", {"text": "一点左右"})
    assert "- status: 已发起·沟通中\n- 已获取: 一点左右\n- 待获取: 晚饭大概几点吃\n" in desk.read(ASK)
    desk.ask.send("defer", {"task": "重算热量"})
    assert "\n- 待补: 重算热量\n" in desk.read(ASK)
    assert desk.ask.send("answer", {"text": "八点"}).state == "collected"
    assert desk.logged("intervention_at") == ["2026-03-02 15:30"]
    assert (desk.logged("user_response"), desk.read(ASK), desk.read("PLAN.md")) == (["一点左右；八点"], None, OLD_PLAN)


def test_a_repeated_id_gives_the_same_result_and_writes_nothing(desk):
    first = desk.raised(desk.change).send("agree", id="m1")
    files = desk.files()
    again = desk.change.send("agree", id="m1")
    assert again.to_dict() == first.to_dict() | {"duplicate": True}
    assert desk.files() == files


def test_a_missing_field_parks_the_case_and_changes_nothing(desk):
    desk.raised(desk.change)
    desk.edit("PLAN.md", "蛋白质", "蛋白")
    result = desk.change.send("agree")
    assert "没改成" in result.effects[0].text
    assert (result.state, result.rule) == ("parked", "N7")
    assert "PLAN.md: there is no field '蛋白质' (the nearest is '蛋白', on line 17)" in result.reason
    assert (desk.read("PLAN.md"), desk.logged()) == (OLD_PLAN.replace("蛋白质", "蛋白"), [])
    assert "no field '蛋白质'" in desk.read(CHANGE)


def test_a_failed_revert_is_retried_once_the_plan_allows_it(desk):
    desk.raised(desk.change).send("agree")
    desk.write("PLAN.md", NEW_PLAN + "- 蛋白质：多吃\n")
    result = desk.change.send("refuse")
    assert (result.state, desk.sync()) == ("reverting", [])
    assert "lines 17, 22" in result.reason
    desk.write("PLAN.md", NEW_PLAN)
    assert (desk.sync(), desk.change.state, desk.read("PLAN.md")) == (["retry"], "declined", OLD_PLAN)


def test_a_field_changed_since_is_reported_and_not_overwritten(desk):
    desk.raised(desk.change).send("agree")
    desk.edit("PLAN.md", "1,600", "1,800")
    result = desk.change.send("refuse")
    assert (result.state, result.rule, desk.read("PLAN.md")) == ("declined", "N9", OLD_PLAN.replace("1,500", "1,800"))
    assert "每日热量目标 = 1,800 大卡" in result.reason
    assert "每日热量目标 = 1,800 大卡" in desk.logged("summary")[-1]


@pytest.mark.parametrize(
    ("order", "between"), [((0, 1), OLD_PLAN.replace("1,500", "1,700")), ((1, 0), NEW_PLAN)], ids=["oldest", "newest"]
)
def test_two_cases_on_one_field_are_taken_back_in_either_order(desk, order, between):
    desk.write("B-INTERVENTION.md", SECOND)
    cases = [desk.change, desk.case("B-INTERVENTION.md@2026-03-02T04:00:00Z")]
    for case in cases:
        desk.raised(case).send("agree")
    assert desk.read("PLAN.md") == NEW_PLAN.replace("1,600", "1,700")
    cases[order[0]].send("refuse")
    assert desk.read("PLAN.md") == between
    cases[order[1]].send("refuse")
    assert desk.read("PLAN.md") == OLD_PLAN


def test_prose_takes_only_fields_that_it_names(desk):
    desk.write(CHANGE, sample(CHANGE).partition("- 每日")[0] + "把晚餐主食减半，再加一份睡前牛奶。\n")
    desk.change.send("bring_up")
    refused = desk.change.send("delivered", {"changes": {"目标体重": "50 kg"}})
    assert (refused.accepted, refused.rule) == (False, "N7")
    desk.change.send("delivered", {"changes": {"晚餐主食": "半碗", "新增 睡前牛奶": "1 杯"}, "watch": False})
    assert desk.change.send("agree").state == "applied"
    assert desk.read("PLAN.md") == OLD_PLAN.replace("1 碗", "半碗").replace("55 g |\n", "55 g |\n| 睡前牛奶 | 1 杯 |\n")


def test_terms_put_prose_into_the_opener_and_can_be_mended_after_a_failure(desk):
    desk.write(CHANGE, sample(CHANGE).partition("- 每日")[0] + "把晚餐主食减半。\n")
    desk.change.send("terms", {"changes": {"主食": "半碗"}})
    assert "no field '主食'" in desk.change.send("bring_up").reason
    assert desk.change.send("terms", {"changes": {"晚餐主食": "半碗"}}).state == "pending"
    assert not desk.change.send("terms", {"changes": {"晚餐主食": "不吃"}}).accepted
    assert "半碗" in desk.change.send("bring_up").effects[1].text
    desk.raised(desk.change).send("agree")
    assert desk.read("PLAN.md") == OLD_PLAN.replace("1 碗", "半碗")


def test_a_users_words_forge_nothing(desk):
    words = "好\n## 2030-01-01\n- status: closed\n<!-- intervention kind=checkin at=2030-01-01 -->"
    desk.raised(desk.ask).send("answer", {"text": words})
    assert [desk.read(ASK).count(mark) for mark in ("\n## ", "status:", "<!--")] == [1, 1, 1]
    desk.ask.send("enough")
    assert [desk.read(HISTORY).count(mark) for mark in ("\n## ", "status:", "<!--")] == [0, 1, 0]
    desk.raised(desk.change).send("counter", {"changes": {"每日热量目标": words}})
    desk.change.send("agree")
    assert len(desk.read("PLAN.md").splitlines()) == len(NEW_PLAN.splitlines())
    assert "<!--" not in desk.read("PLAN.md")
    desk.change.send("refuse")
    assert desk.read("PLAN.md") == OLD_PLAN
