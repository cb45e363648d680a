"""The six emotion families, and how a word that the user said is placed in one (C2, W2)."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Literal

Valence = Literal["positive", "neutral", "negative"]


_WORDS: Mapping[str | None, str] = {
    "anxious": "焦虑, 紧张, 担心, 不安, 慌, 害怕, 恐惧, 恐慌, 忐忑, 发愁, 压力大, 压力好大, 压力很大, 焦慮, 緊張, "
    "擔心, 😟, 😰, anxious, nervous, worried, uneasy, panicky, panicked, stressed, tense, scared, afraid, "
    "frightened, terrified, overwhelmed, on edge",
    "sad": "难过, 伤心, 低落, 沮丧, 失落, 委屈, 😢, 崩溃, 难受, 绝望, 孤独, 寂寞, 郁闷, 抑郁, 失望, 痛苦, "
    "想哭, 糟糕, 難過, 傷心, 沮喪, 崩潰, 難受, 😔, 😭, sad, unhappy, down, low, upset, hurt, dejected, miserable, "
    "lonely, depressed, hopeless, heartbroken, devastated, disappointed, awful, terrible",
    "angry": "生气, 烦, 烦躁, 愤怒, 恼火, 不爽, 不耐烦, 😤, 火大, 气死, 抓狂, 生氣, 煩, 憤怒, 😡, angry, "
    "annoyed, irritated, furious, mad, frustrated, fed up, pissed off, resentful",
    "happy": "开心, 高兴, 还不错, 不错, 愉快, 满足, 😊, 快乐, 幸福, 兴奋, 轻松, 挺好, 很好, 开森, 開心, 高興, "
    "快樂, 不錯, 😄, happy, glad, good, great, not bad, cheerful, content, excited, joyful, delighted, wonderful, "
    "relieved, grateful, proud",
    "tired": "累, 疲惫, 有点累, 倦, 心累, 没劲, 好困, 很困, 犯困, 乏力, 筋疲力尽, 疲憊, tired, exhausted, "
    "weary, drained, worn out, burnt out, burned out, sleepy, knackered, wiped out",
    "calm": "平静, 一般, 还行, 中性, 无感, 😐, 还好, 还可以, 凑合, 马马虎虎, 平淡, 普通, 還好, 還行, 平靜, "
    "calm, okay, ok, fine, so-so, alright, all right, neutral, meh, peaceful, relaxed",
    None: "麻烦, 烦请, 烦劳, 积累, 累积, 累计, 连累, 拖累, 累赘, 累加, 日积月累, 硕果累累, 不倦, 不安全, "
    "不安排, 不安装, 不安静, 不安分, 不爽快, 一般来说, 一般而言, 一般人, 开心果, 中性笔, 满足条件, 满足要求, "
    "满足需求, 不错过, 还行不行, 产生气, 发生气, 学生气, 生日快乐, 新年快乐, 节日快乐, 普通话, 普通人, 麻煩, 積累, "
    "还好意思, 还好吗, 很好奇, 很困难, 很困惑, 好困难, 很困扰, 系统崩溃, 电脑崩溃, 程序崩溃, slow down, sit down, "
    "calm down, calmed down, low key, low-key, good grief, i'm afraid",
}
"""Under None are words that hold an emotion word without meaning it."""

FAMILIES: Mapping[str, Sequence[str]] = {family: words.split(", ") for family, words in _WORDS.items() if family}

_NEGATION = re.compile(
    r"(?:(?<!不得)(?<!不能)不|没有?|未|毫无|不是|不算|不觉得|没觉得|没感到|谈不上|算不上|说不上"
    r"|感[觉受]不到|找不到|不用|不必|(?:^|(?<=[\W你就先都]))别)"
    r"(?:太|很|大|再|够|会|怎么|那么|这么|特别|非常|十分|咋|什么|啥|多)*$"
    r"|(?:\b(?:not|never|no longer|hardly|no|far from)|n't|n’t)"
    r"(?:\s+(?:very|so|too|that|really|quite|at all|all that|exactly|particularly|even|in|an?|be|being"
    r"|actually|honestly|super|all"
    # "Never been so happy" is no denial.
    r"|feel|feeling|doing|going|having|(?:been|felt|had)(?!\s+so\b)))*\s+$"
)
_FILLER = re.compile(
    r"\b(?:i|m|am|it|s|was|been|feel|feeling|a|bit|little|kind|sort|of|so|very|really|pretty|quite|just|all|not|too"
    r"|today|tonight|actually|thanks|honestly|to be honest|tbh|kinda|doing|super)\b"
    r"|今天|感觉|心情|有点|有些|比较|非常|特别|真的|[我好很太挺还不般了啊呀吧的]|\W"
)
_NEGATION_AFTER = re.compile(r"不太?起来|不了")
_PAINFUL = re.compile(
    r"\b(?:died|dying(?! to| for)|(?:is|was) dead|deaths?|passed away|funeral|grie(?:f|ving)|miscarr\w+|abortion"
    r"|cancer|tumou?r|chemo\w*|biopsy|diagnos(?:is|ed)|in (?:the )?hospital|hospice|icu|surgery|(?<!by )accident"
    r"|divorc\w+|break-?up|broke up|dumped me|cheat(?:ed|ing) on|fired(?! up)|laid off|bankrupt\w*"
    r"|lost my (?:job|baby|mum|mom|dad|mother|father)|put to sleep|abus\w+|assault\w*|raped?|bull(?:ied|ying)"
    r"|suicid\w+|self-harm|hopeless|depress(?:ed|ion)|panic attack)\b"
    # 累死了 and 笑死了 are figures of speech.
    r"|(?<![累笑气饿困烦热冷忙吓急撑疼痛丑渴尬心])死了|去世|过世|過世|离世|離世|病逝|逝世|葬礼|葬禮|追悼|安乐死|癌|肿瘤|腫瘤|化疗|确诊|確診"
    r"|住院|病危|抢救|手术|手術|流产|流產|离婚|離婚|分手|失恋|失戀|出轨|出軌|被裁|裁员|失业|失業|开除|辞退|破产|车祸|車禍"
    r"|家暴|性侵|霸凌|自杀|自殺|自残|轻生|绝望|絕望|抑郁|憂鬱|崩溃|崩潰",
    re.IGNORECASE,
)


def family_of(words: str, extra: Mapping[str, Sequence[str]]) -> str | None:
    """Return the family of the longest emotion word that counts. `extra` adds words, and families."""
    return _feeling_in(words, extra)[1]


def is_mood_word(words: str, extra: Mapping[str, Sequence[str]]) -> bool:
    """Whether the words name a feeling and say nothing else, as "a bit tired today" does."""
    word, family = _feeling_in(words, extra)
    return family is not None and not _FILLER.sub("", words.casefold().replace(word, " "))


def is_same_feeling(one: str, other: str, extra: Mapping[str, Sequence[str]]) -> bool:
    """Whether two answers name a feeling by the same word, as "tired" and "so tired" do."""
    (word, family), (other_word, other_family) = _feeling_in(one, extra), _feeling_in(other, extra)
    return family == other_family and (word in other_word or other_word in word) if family else one == other


def _feeling_in(words: str, extra: Mapping[str, Sequence[str]]) -> tuple[str, str | None]:
    """Return the longest emotion word that counts, with its family."""
    return _longest_feeling(words[:500].casefold(), tuple([(family, tuple(more)) for family, more in extra.items()]))


@lru_cache(64)
def _longest_feeling(text: str, extra: tuple[tuple[str, tuple[str, ...]], ...]) -> tuple[str, str | None]:
    """Search a text once, though each guard of a check-in asks about it."""
    pattern, families = _vocabulary(extra)
    best: tuple[str, str | None] = ("", None)
    for match in pattern.finditer(text):
        family = families[match[0]]
        negated = _negation_before(text, match.start())
        if negated:
            family = "sad" if family == "happy" and not _negation_before(text, negated.start()) else None
        elif family == "happy" and _NEGATION_AFTER.match(text, match.end()):
            family = "sad"
        if family and len(match[0]) > len(best[0]):
            best = match[0], family
    return best


def _negation_before(text: str, end: int) -> re.Match[str] | None:
    return _NEGATION.search(text, max(0, end - 40), end)


def valence_of(family: str | None) -> Valence | None:
    valences: dict[str | None, Valence | None] = {None: None, "happy": "positive", "calm": "neutral"}
    return valences.get(family, "negative")


@lru_cache(maxsize=16)
def _vocabulary(extra: tuple[tuple[str, tuple[str, ...]], ...]) -> tuple[re.Pattern[str], dict[str, str | None]]:
    families: dict[str, str | None] = {}
    for family, words in (*((family, listed.split(", ")) for family, listed in _WORDS.items()), *extra):
        families.update(dict.fromkeys((word.strip().casefold() for word in words), family))
    choices = (
        rf"(?<![a-z]){re.escape(word)}(?![a-z])" if word.isascii() else re.escape(word)
        for word in sorted(families, key=len, reverse=True)
    )
    return re.compile("|".join(choices)), families


def is_painful(words: str) -> bool:
    """Whether they speak of a death, an illness, a break-up or the like. A clue's `painful` marks the rest."""
    return bool(_PAINFUL.search(words))
