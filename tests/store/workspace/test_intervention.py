import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from savings import SAVINGS

from turnchart.runtime.companion.workspace.filing import draft
from turnchart.store.workspace.changes import Change
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.intervention import Intervention, read_intervention
from turnchart.store.workspace.marker import Marker
from turnchart.store.workspace.progress import Block, write_progress
from turnchart.store.workspace.textfile import TextFile

DATA = Path(__file__).parents[2] / "data/workspace"
CHANGE = (DATA / "PLAN-CHANGE-INTERVENTION.md").read_text("utf-8")
ASK = (DATA / "SLEEP-CHECKIN-INTERVENTION.md").read_text("utf-8")
AT = datetime(2026, 3, 2, 1, tzinfo=UTC)
CHANGES = (
    Change("每日热量目标", "1,600 大卡", "1,500 大卡"),
    Change("蛋白质", "95–110 g", "80–100 g"),
    Change("下午加餐", "无糖酸奶 1 杯", added=True),
)
ENGLISH = {
    "想调整的点": "Summary",
    "具体调整": "CHANGES",
    "理由": "Why this",
    "观察点": "watch point",
    "采集目的": "Purpose",
    "要问清的内容": "Questions",
    "进度（每轮回写，勿向用户展示）": "Progress",
    "新增": "Add",
}


def bulleted(mark):
    return lambda text: re.sub(r"(?m)^(- |\d\. )", mark, text)


TYPINGS = {
    "clean": lambda text: text,
    "ascii": lambda text: text.replace("：", ": ").replace("→", "->"),
    "wide-colons": lambda text: text.replace(": ", "："),
    "star": bulleted("* "),
    "dot": bulleted("•"),
    "numbers": bulleted("1. "),
    "no-bullets": bulleted(""),
    "indented": bulleted("  - "),
    "upper": lambda text: text.replace(" g", " ㊣").upper().replace("㊣", "g"),
    "bold-sections": lambda text: re.sub(r"(?m)^## (.*)", r"**\1**", text),
    "bold-inline": lambda text: re.sub(r"(?m)^## (想调整的点|理由|观察点)\n", r"**\1：** ", text),
    "bold-fields": lambda text: re.sub(r"(?m)^- (.*?)([：:])", r"- **\1**\2", text),
    "bold-and-no-bullets": lambda text: bulleted("")(TYPINGS["bold-fields"](TYPINGS["bold-sections"](text))),
    "deeper": lambda text: text.replace("## ", "### "),
    "english": lambda text: re.sub("|".join(ENGLISH), lambda name: ENGLISH[name[0]], text),
    "spaced": lambda text: "\n" + text.replace("\n", "  \n\n"),
    "tight": lambda text: text.replace("\n\n", "\n"),
    "stray": lambda text: text.replace("- 蛋白质", "\n蛋白质"),
    "instructions": lambda text: text + "\n## 怎么做\n- **观察点**：有就留着文件\n- **具体调整**：只改点名的字段\n",
    "lead-in": lambda text: text.replace("## 具体调整\n", "## 具体调整\n建议如下：\n"),
    "remark": lambda text: text.replace("→ 1,600 大卡\n", "→ 1,600 大卡\n  - 先试两周\n"),
    "example": lambda text: text + "\n## 说明\n```\n## 进度\n- status: 观察中\n<!-- intervention kind=x -->\n```\n",
}


def saved(text):
    return TextFile.decode("X-INTERVENTION.md", text.encode())


@pytest.mark.parametrize("typing", TYPINGS)
def test_every_way_of_typing_and_saving_reads_the_same(typing):
    for save in SAVINGS.values():
        change, ask = (TextFile.decode("x", save(TYPINGS[typing](text))) for text in (CHANGE, ASK))
        case = read_intervention(change)
        assert (case.marker.kind, case.marker.at, case.changes) == ("plan-change", AT, CHANGES)
        assert case.summary == "连续两周傍晚饿得厉害，晚饭后常加餐。"
        assert case.watch == "晚饭后是否还想吃零食，看两周。"
        question = read_intervention(ask)
        assert (question.marker.kind, question.marker.at) == ("checkin", datetime(2026, 3, 2, 15, 30))
        assert question.summary == "体重三周没动，想看看和作息有没有关系。"
        assert question.questions == ("最近一般几点睡", "晚饭大概几点吃")
        rewritten = write_progress(change, [("status", "观察中"), ("连续无问题次数", "2")])
        assert (Block(rewritten).status(), Block(rewritten).clear_rounds()) == ("观察中", 2)
        assert read_intervention(rewritten) == case
        assert "待发起" not in rewritten.text


@pytest.mark.parametrize(
    ("typed", "moment"),
    [
        ("2026-03-02T01:00:00Z", AT),
        ('"2026-03-02 09:00 +0800"', AT),
        ("'2026-03-02t01:00:00.000z'", AT),
        ("2026/3/2 9:00", datetime(2026, 3, 2, 9)),
        ("2026年3月2日 09：00", datetime(2026, 3, 2, 9)),
        ("2026-03-02", datetime(2026, 3, 2)),
    ],
)
def test_times_and_options(typed, moment):
    text = CHANGE.replace("2026-03-02T09:00:00+08:00", f"{typed} timeout=48h by=console clear_rounds=5")
    marker = read_intervention(saved(text)).marker
    assert (marker.at, marker.timeout, marker.clear_rounds) == (moment, timedelta(hours=48), 5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<!-- intervention", "<!-- note", "line 1: it has no marker"),
        (" -->", "", "line 1: the marker is not closed"),
        ("plan-change", "plan", "line 1: kind=plan is neither"),
        ("2026-03-02T09:00:00+08:00", "03/02/2026", "line 1: at=03/02/2026 is not a time, year first"),
        (" -->", " timeout=soon -->", "line 1: 'soon' is not a duration"),
        (" -->", " clear_rounds=0 -->", "line 1: clear_rounds=0 is not"),
        ("# 方案调整", "<!-- intervention kind=checkin at=2026-03-02 -->", "line 2: a second marker"),
        ("## 具体调整", "## 调一调", "line 19: the file ends without a section 具体调整"),
        ("## 理由", "## 具体调整", "line 12: '具体调整' repeats the section on line 7"),
        ("95–110 g", "90 g → 95 g", "line 9: '蛋白质' has more than one arrow"),
        (" 95–110 g", "", "line 9: '蛋白质' has no value"),
        ("95–110 g", "95–110 g\n\nCarbs: ;", "line 11: 'Carbs' has no value$"),
        ("80–100 g → 95–110 g", "", "line 9: this item is not a change"),
        ("蛋白质：", "每日热量目标：", "line 9: '每日热量目标' is already changed on line 8"),
        ("蛋白质：80–100 g → 95–110 g", "多吃点蛋白质", "line 9: this item is not a change"),
    ],
)
def test_an_ambiguous_file_is_refused_with_line_and_cause(old, new, message):
    with pytest.raises(FileError, match=f"X-INTERVENTION.md, {message}"):
        read_intervention(saved(CHANGE.replace(old, new)))


@pytest.mark.parametrize("prose", ["把晚餐主食减到半碗。", "建议这样调：晚餐主食减半，别的不动。"])
def test_prose_is_left_to_the_model(prose):
    case = read_intervention(saved(re.sub(r"(?s)- 每日.*1 杯", prose, CHANGE)))
    assert (case.changes, case.prose) == ((), prose)


def test_nothing_to_watch_differs_from_not_saying():
    assert read_intervention(saved(CHANGE.replace("晚饭后是否还想吃零食，看两周", "无"))).watch is False
    assert read_intervention(saved(CHANGE.replace("## 观察点", "## 备注"))).watch is None


def test_only_the_list_of_the_block_is_rewritten():
    before = CHANGE.replace("## 理由", "## 进度回顾\n- 三周：没变\n## 理由") + "\n---\n签名：张\n"
    assert write_progress(saved(before), [("status", "观察中")]).text == before.replace("待发起", "观察中")
    assert write_progress(saved(ASK.partition("\n## 进度")[0]), [("status", "待发起")]).text == ASK


def test_a_status_that_is_not_known_is_refused():
    with pytest.raises(FileError, match="line 19: the status '完了' is none of"):
        Block(saved(CHANGE.replace("待发起", "完了"))).status()


FORGERIES = [
    "\n",
    "\r",
    "\u2028",
    "## 观察点",
    "- status: 观察中",
    "<!-- intervention ",
    "-->",
    "```",
    "**",
    "好",
    "→",
]
forgeries = st.lists(st.sampled_from(FORGERIES), max_size=8).map("".join)


@settings(derandomize=True, deadline=None)
@given(forgeries)
def test_words_in_the_block_forge_nothing(words):
    file = write_progress(saved(CHANGE), [("status", "已发起·沟通中"), ("已获取", words)])
    assert read_intervention(file) == read_intervention(saved(CHANGE))
    assert Block(file).status() == "已发起·沟通中"
    assert len(file.text.splitlines()) == 20
    assert write_progress(file, [("status", "待发起")]).text == CHANGE


names = st.text("热量步数abc", min_size=1, max_size=5)
values = st.text("0123大卡g,–", min_size=1, max_size=6)


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.builds(Change, names, values, st.none() | values, st.booleans()),
        min_size=1,
        unique_by=lambda c: c.field,
    ),
    names,
)
def test_a_composed_file_reads_back(changes, summary):
    marker = Marker("plan-change", AT, "2026-03-02T01:00Z", timedelta(hours=36), 2)
    case = Intervention(marker, summary, changes=tuple(changes), watch=False)
    options = {"at": marker.at_text, "timeout": "36h", "clear_rounds": 2}
    file = draft("x", options, summary=summary, changes=list(map(str, changes)), rationale="because", watch="none")
    assert read_intervention(file) == case


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from((CHANGE + ASK).splitlines()) | forgeries, max_size=20), st.integers(0, 600))
def test_a_jumble_is_read_in_full_or_refused(lines, cut):
    with suppress(FileError):
        file = TextFile.decode("x", "\n".join([CHANGE.partition("\n")[0], *lines]).encode()[:cut])
        case = read_intervention(file)
        assert case.summary and (case.changes or case.prose)
        assert read_intervention(write_progress(file, [("status", "观察中")])) == case
