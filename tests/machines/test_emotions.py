import pytest
from scenes import labels, opened

from turnchart.machines.companion.emotions import family_of, valence_of

SIX_FAMILIES = {
    "anxious": "焦虑 紧张 担心 不安 慌 害怕 scared anxious worried",
    "sad": "难过 伤心 低落 沮丧 失落 委屈 崩溃 難過 😢 sad unhappy",
    "angry": "生气 烦 烦躁 愤怒 恼火 不爽 😤 angry annoyed",
    "happy": "开心 高兴 还不错 愉快 满足 快乐 😊 happy glad",
    "tired": "累 疲惫 有点累 倦 心累 tired exhausted",
    "calm": "平静 一般 还行 中性 无感 还好 😐 calm okay",
}


@pytest.mark.parametrize(("family", "words"), SIX_FAMILIES.items())
def test_each_word_is_in_its_family(family, words):
    assert {word: family_of(word, {}) for word in words.split()} == dict.fromkeys(words.split(), family)


@pytest.mark.parametrize(
    ("said", "family"),
    [
        ("特别开心", "happy"),
        ("开心得不得了", "happy"),
        ("累得不行", "tired"),
        ("超级超级烦！", "angry"),
        ("分别很难过", "sad"),
        ("A bit TIRED, honestly", "tired"),
        ("not bad", "happy"),
        ("never been so happy", "happy"),
        ("有点慌，但还不错", "happy"),
    ],
)
def test_degree_words_are_ignored_and_the_longest_match_wins(said, family):
    assert family_of(said, {}) == family


@pytest.mark.parametrize(
    "said",
    [
        *(
            "不开心",
            "不太高兴",
            "一点也不开心",
            "不是很开心",
            "没那么开心",
            "开心不起来",
            "开心不太起来",
            "感觉不到开心",
        ),
        *("not happy", "I don’t feel good", "not doing great", "not a good day", "not in a good place"),
        *("haven't been happy", "far from happy"),
    ],
)
def test_denied_happiness_is_sad(said):
    assert family_of(said, {}) == "sad"


@pytest.mark.parametrize(
    "said",
    [
        *("不累", "一点都不烦", "不再焦虑", "别担心", "你别担心", "不用担心", "没有不开心", "不是不开心"),
        *("not tired", "no longer worried", "not unhappy"),
        *("麻烦", "积累", "不安全", "made", "download", "slow down", "", "嗯"),
    ],
)
def test_a_negation_or_a_word_inside_another_is_nothing(said):
    assert family_of(said, {}) is None


def test_only_happy_is_positive_and_only_calm_neutral():
    valences = {family: valence_of(family) for family in (*SIX_FAMILIES, None)}
    assert valences == dict.fromkeys(SIX_FAMILIES, "negative") | {"happy": "positive", "calm": "neutral", None: None}


@pytest.mark.parametrize(("word", "intent"), [("美滋滋", "say:follow_positive"), ("好孤独", "say:follow_negative")])
def test_a_policy_adds_words_and_families(word, intent):
    with opened(policy={"emotions": {"happy": ["美滋滋"], "lonely": ["孤独"]}}) as runtime:
        checkin = runtime.machine("checkin", "mei")
        checkin.send("start")
        assert labels(checkin.send("mood", {"word": word})) == [intent]
