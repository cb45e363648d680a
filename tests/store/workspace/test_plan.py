from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from savings import SAVINGS

from turnchart.store.workspace import plan
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.textfile import TextFile

SAMPLE = (Path(__file__).parents[2] / "data/workspace/PLAN.md").read_text("utf-8")
CHANGES = {"每日热量目标": "1,600 大卡", "蛋白质": "95–110 g", "下午加餐": "无糖酸奶 1 杯"}


def saved(text):
    return TextFile.decode("PLAN.md", text.encode())


@pytest.mark.parametrize("saving", SAVINGS)
def test_the_sample_changes_three_lines_and_comes_back(saving):
    file = TextFile.decode("PLAN.md", SAVINGS[saving](SAMPLE))
    done = plan.apply(file, CHANGES, ["下午加餐"])
    expected = SAMPLE.replace("1,500", "1,600").replace("80–100", "95–110")
    expected = expected.replace("55 g |\n", "55 g |\n| 下午加餐 | 无糖酸奶 1 杯 |\n")
    assert done.encode() == SAVINGS[saving](expected)
    assert plan.values(file, CHANGES) == {"每日热量目标": "1,500 大卡", "蛋白质": "80–100 g", "下午加餐": None}
    assert plan.apply(done, CHANGES, ["下午加餐"]) == done
    assert plan.revert(done, plan.values(file, CHANGES), CHANGES) == (file, {})


@pytest.mark.parametrize(
    "style",
    [
        "{}: {}",
        "- {}：{}",
        "* {} : {}  ",
        "•{}：{}",
        "  - **{}**: {}",
        "- **{}：** {}",
        "**{}: {}**",
        "- {}: **{}**",
        "> - {}: {}",
        "- {}: {} <!-- was: 9 -->",
        "| {} | {} |",
        "|**{}**|{}|",
        "a | b\n--|--\n{} | {}",
    ],
)
def test_only_the_value_changes_and_an_added_field_copies_the_style(style):
    file = saved(style.format("Steps", "7,000") + "\n")
    assert plan.apply(file, {"steps": "8,000"}).text == style.format("Steps", "8,000") + "\n"
    new = style.split("\n")[-1].replace(" <!-- was: 9 -->", "").format("Water", "2 l")
    assert plan.apply(file, {"Water": "2 l"}, ["Water"]).text == f"{file.text}{new}\n"


def test_a_label_is_not_its_prefix_nor_a_mention_nor_an_example():
    text = (
        "Calories are counted weekly.\nMind the calories: they add up.\n- Calories burned: 300\n"
        "```\nCalories: 1\n```\n<!--\nCalories: 2\n-->\n| Calories | a | b |\n\n- Calories: 1500\n"
    )
    assert plan.apply(saved(text), {"Calories": "1600"}).text == text.replace("1500", "1600")


@pytest.mark.parametrize(
    "text",
    [
        "## 早餐\n- 主食：1 碗\n## 晚餐\n- 主食：2 碗\n",
        "**早餐**\n- 主食：1 碗\n\n**晚餐**\n- 主食：2 碗\n",
        "- 早餐：\n  - 主食：1 碗\n- 晚餐：\n  - 主食：2 碗\n",
        "## 一、早餐\n- 主食：1 碗\n## 🌙 晚餐\n### 周中\n- 主食：2 碗\n",
    ],
)
def test_a_section_picks_between_equal_labels(text):
    assert plan.apply(saved(text), {"晚餐 / 主食": "半碗"}).text == text.replace("2 碗", "半碗")
    added = plan.apply(saved(text), {"早餐 / 蛋": "1 个"}, ["早餐 / 蛋"])
    assert added.lines[2].strip() == "- 蛋：1 个"
    with pytest.raises(FileError, match=r"'主食' is on lines 2, [45]; name it as 'Section / 主食'"):
        plan.apply(saved(text), {"主食": "半碗"})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"蛋白质": "1", "每日热量": "1"}, "no field '每日热量' .the nearest is '每日热量.*on line 1[01]"),
        ({"营养素": "1"}, "line 15 mentions it"),
        ({"蛋白质": "1", "你的计划 / 蛋白质": "2"}, "line 17: .* are the same field"),
        ({"蛋白质": " "}, "line 17: '蛋白质' would not read back"),
        ({"午餐 / 汤": "1"}, "no section '午餐'"),
    ],
)
def test_one_bad_field_fails_the_whole_change(changes, message):
    with pytest.raises(FileError, match=message):
        plan.apply(saved(SAMPLE), changes, ["午餐 / 汤"])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("1. a: 1\n2. b: 2\n   why\n\nEnd", "1. a: 1\n2. b: 2\n   why\n3. c/d: 3\n\nEnd"),
        (
            "- a: 1\n\nUp at 7:30\nhttps://a.example\nTips:\n",
            "- a: 1\n- c/d: 3\n\nUp at 7:30\nhttps://a.example\nTips:\n",
        ),
        ("# Plan\n\n", "# Plan\n- c/d: 3\n\n"),
    ],
)
def test_where_an_added_field_goes(before, after):
    assert plan.apply(saved(before), {"c/d": "3"}, ["c/d"]).text == after


def test_a_field_changed_since_is_kept_and_the_others_go_back():
    done = plan.apply(saved(SAMPLE), CHANGES, ["下午加餐"])
    back, kept = plan.revert(saved(done.text.replace("1,600", "1,700")), plan.values(saved(SAMPLE), CHANGES), CHANGES)
    assert kept == {"每日热量目标": "1,700 大卡"}
    assert back.text == SAMPLE.replace("1,500", "1,700")


def test_a_value_cannot_forge_a_line_or_a_cell():
    done = plan.apply(saved(SAMPLE), {"蛋白质": "90 | x\n## 标题\n<!-- intervention -->"})
    assert done.lines[16] == r"| 蛋白质 | 90 \| x ## 标题 &lt;!-- intervention --&gt; |"
    assert len(done.lines) == len(SAMPLE.splitlines())


LABELS = ["热量", "热量目标", "Steps", "Steps a day", "蛋白质 (g)", "碳水/脂肪"]
STYLES = ["- {}：{}", "{}: {}", "• **{}：** {}", "| {} | {} |", "1. {} :\t{}  ", "**{}: {}**", "* {}: **{}**"]
NOISE = ["", "## 计划", "热量目标每周重算。", "---", "| a | b | c |", "  note"]
words = st.text("12, 大卡ag–:：<>~", min_size=1, max_size=8).filter(str.strip)
anything = st.lists(st.sampled_from([*"*|\\`#:-_ \n1好", "**", "<!--", "-->"]), max_size=5).map("".join)


@st.composite
def plans(draw, values):
    labels = draw(st.lists(st.sampled_from(LABELS), min_size=1, unique=True))
    lines = [draw(st.sampled_from(STYLES)).format(label, draw(values)) for label in labels]
    lines = draw(st.permutations(lines + draw(st.lists(st.sampled_from(NOISE), max_size=4))))
    text = "".join(line + draw(st.sampled_from(["\n", "\r\n"])) for line in lines)
    text = text.rstrip("\r\n") if draw(st.booleans()) else text
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
    changes = draw(st.dictionaries(st.sampled_from(LABELS), values, min_size=1))
    return text.encode(encoding), changes, [name for name in changes if name not in labels]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(plans(words))
def test_apply_then_revert_restores_the_bytes(case):
    raw, changes, added = case
    file = TextFile.decode("PLAN.md", raw)
    done = plan.apply(file, changes, added)
    reread = TextFile.decode("PLAN.md", done.encode())
    assert plan.holding(reread, changes) == set(changes)
    assert len(reread.lines) == len(file.lines) + len(added)
    assert plan.revert(reread, plan.values(file, changes), changes)[0].encode() == raw


@settings(derandomize=True, deadline=None, max_examples=200)
@given(plans(anything))
def test_any_value_is_refused_or_can_be_reverted(case):
    raw, changes, added = case
    file = TextFile.decode("PLAN.md", raw)
    try:
        done = plan.apply(file, changes, added)
    except FileError:
        return
    reread = TextFile.decode("PLAN.md", done.encode())
    assert plan.revert(reread, plan.values(file, changes), changes)[0].encode() == raw
