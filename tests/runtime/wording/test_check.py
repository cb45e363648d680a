import pytest
from chatting import SEPARATOR
from commands import turnchart

from turnchart.runtime import InvalidEvent, check_wording
from turnchart.runtime.engine.registry import Registry

SLIPS = {
    ("G4", "internals"): [
        "我帮你记录了",
        "我刚去查了你的历史",
        "系统建议你多吃点蛋白质。",
        "专家觉得你该早点睡。",
        "按回访脚本，我得问问你。",
        "已经写进PLAN.md了",
        "我已经把这件事记下了。",
        "The system suggested a change.",
        "Our nutrition expert recommends more protein.",
        "I’ve saved that for later.",
        "I just checked your history.",
        "According to my records you slept badly.",
    ],
    ("N1", "opener"): [
        "对了，有个调整。",
        "顺便说一下热量。",
        "话说你最近睡得晚。",
        "哦对了！",
        "By the way, a change.",
        "BTW: eat.",
    ],
    ("O2", "empty_care"): [
        "你还好吗？",
        "记得照顾自己",
        "我好想你。",
        "Are you okay?",
        "Take care of yourself!",
        "I miss you",
    ],
    ("N6", "questions"): [
        "你累的原因是什么？是工作还是学业？你的压力指数是几分？",
        "几点睡？几点吃晚饭？",
        "睡得好吗，吃得好吗",
        "When do you sleep? What do you eat, rice or noodles?",
    ],
    ("W3", "report"): [
        "焦虑 3 次，占比 75%。",
        "本周情绪分析报告如下",
        "你百分之六十的时候都很累",
        "You felt low 40% of the time.",
    ],
    ("N1", "separator"): [
        "🏁 --- 方 案 调 优 --- 🏁",
        "🏁 ——— 方案调优 ——— 🏁",
        f"{SEPARATOR}\n我想调一下。",
        SEPARATOR[:-2],
    ],
    ("N5", "calming"): ["别急，慢慢来。", "No rush."],
}
FINE = [
    SEPARATOR,
    "怎么了？想说说吗？",
    "一般是什么感觉？是没什么事，还是有点什么但说不上来？",
    "这周过得怎么样？有什么想聊聊的吗？",
    "跟小凯最近还好吗？",
    "你答对了，真棒。",
    "对了一半。",
    "话说得太重了，他会难过。",
    "下班顺便买点酸奶。",
    "我想你可以早点睡。",
    "消化系统需要休息。",
    "你可以记录一下今天的晚饭。",
    "你这周记了 5 天。",
    "你快成做饭专家了。",
    "体脂率降到 25% 了，真开心。",
    "选 85% 的黑巧克力。",
    "他问你「吃了吗？几点回？」，你怎么想？",
    "这个方案调优一下也行。",
    "跑完啦 🏁",
    "Your immune system needs sleep.",
    "You're the expert on your own life.",
    "That sounds like a happy memory.",
    "I was struck by the way you said it.",
    "Are you okay with 8,000 steps?",
    "You managed to take care of yourself this week.",
    "Try 2% milk.",
    "What happened? Do you want to talk about it?",
    "See https://example.com/a?b=1 first. Does it help?",
    "Really??",
    "",
]


@pytest.mark.parametrize(("found", "draft"), [(found, draft) for found, drafts in SLIPS.items() for draft in drafts])
def test_a_slip_is_found_and_names_its_rule(found, draft):
    assert {(each.rule, each.check) for each in check_wording(draft)} == {found}


@pytest.mark.parametrize("draft", FINE)
def test_no_false_alarm(draft):
    assert check_wording(draft) == []


@pytest.mark.parametrize("locale", ["zh", "en"])
def test_the_charts_own_words_pass(locale):
    for outline in Registry():
        for name, text in outline.catalogue.entries(locale).items():
            if isinstance(text, str) and not name.endswith("brief") and not name.startswith(("memory.", "history.")):
                assert check_wording(text) == [], name


@pytest.mark.parametrize("stutter", ["已", "帮你", "I just ", "“"])
def test_a_model_that_stutters_to_the_limit_is_checked_like_any_other(stutter):
    assert check_wording(stutter * (64_000 // len(stutter))) == []


def test_context_changes_the_verdict():
    assert check_wording("别急。", user_text="我好着急") == []
    assert check_wording("系统提示你改密码，确实烦人。", user_text="系统提示我改密码") == []
    assert [each.check for each in check_wording("Plan tuning", intent="separator")] == ["separator"]
    assert [each.check for each in check_wording("小凯 60%", intent="overview")] == ["report"]
    assert check_wording([SEPARATOR, "几点睡？", "几点吃？"]) == []


@pytest.mark.parametrize("draft", [None, [1], "x" * 70_000])
def test_bad_input_names_the_draft(draft):
    with pytest.raises(InvalidEvent, match="draft"):
        check_wording(draft)


def test_the_command_exits_1_on_a_finding():
    assert turnchart("wording", "--json", stdin="对了，你好\n", code=1).json["findings"][0]["rule"] == "N1"
    assert turnchart("wording", "今天怎么样？").out == "No findings.\n"
