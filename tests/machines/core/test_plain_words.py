"""What people type, and what may be concluded from it with no model."""

import re
import tomllib
from datetime import date
from pathlib import Path

import pytest
from opencc import OpenCC

from turnchart.machines.core import plain_words
from turnchart.machines.core.plain_words import (
    chosen,
    fold,
    holds_danger,
    holds_refusal,
    holds_stop,
    holds_undo,
    is_no,
    is_stop,
    is_yes,
    may_object,
    yes_no_options,
)


def cases(text):
    return pytest.mark.parametrize("text", [each.strip() for each in re.split(r"\||\n", text) if each.strip()])


@cases("""
    Yes | YES!! | yesss | Yes, sounds good | ok | Sure, let's do it 💪 | That’s fine with me, thanks
    👍🏽 | ｏｋ | Yes :)
    No problem | Why not | I'd love to | Yes please, go ahead. | Okay, I'll give it a try
    好 | 好的 | 好呀～ | 可以，没问题 | 嗯嗯 | 行，就这么定了 | 我同意
    沒問題，謝謝 | 聽起來不錯 | ok好的 | 好的，收到 | 那就试试吧
    Sí | si | ¡Claro que sí! | Vale, de acuerdo | Me parece bien, gracias | Dale | Sí, por favor | No hay problema
""")
def test_a_plain_yes(text):
    assert is_yes(text)
    assert not (is_no(text) or may_object(text) or holds_refusal(text))


@cases("""
    yes? | Yes... | ok… | yeah right | Yeah, right. | ok but | I am good | 可以是可以 | Yes, but not this week
    Oh sure | Oh, great. | sure 🙄
    yes no | yeah no | Not sure | not good | No, problem | I guess | Fine, whatever | yes if I can | I'm good, thanks
    好吧 | 好吧… | 行吧 | 好？ | 好个屁 | 好什么好 | 不好 | 不太行 | 可以吗 | 呵呵，好 | 啊对对对 | 好的🙂
    好是好，就是太累了
    好難 | 再說吧 | 我考慮一下 | 八千步太多了 | 现在这样就挺好 | 你开玩笑吧 | 饶了我吧 | 哦 | 7500吧
    ¿Sí? | sí, pero no | si puedo | Sí, cómo no | ya, claro | Bueno... | tal vez | Ya veremos | Es demasiado
    нет | 七千就挺好的 | 等我出差回来吧 | 你开心就好 | I'm happy with 7,000
    我最近膝盖有伤 | 我哪走得动 | 目標定高了 | 老样子就好 | 谁同意了 | 你高估我了 | 難度有點大 | Así estoy bien
    ? | 🤔 | 7,500 | Make it 7500 | My knee hurts | I'd rather stay at 7,000 | Why? | Let me think about it
""")
def test_a_doubt_or_a_near_yes_is_no_yes_and_no_small_talk(text):
    assert not is_yes(text)
    assert may_object(text)


@cases("""
    Yes!! My team just scored | is that true | is it correct | Yes, send the recipe
     Good morning | Thanks | That's okay, thanks | Fine, thank you | Got it | right
    y̶e̶s̶ | ok :(
    yesterday | 你好 | 早上好 | 谢谢 | 嗯 | 收到 | 知道了 | 好了 | 好累 | 对了 | 是吧 | 好像 | 就这样吧 | Gracias
    Buenos días | bueno
""")
def test_other_words_are_no_yes(text):
    assert not is_yes(text)


@cases("""
    No | no thanks | Nooo | I'd rather not | No way. Do not change it. | Sorry, not now | Keep it as it is | 👎
    不 | 不要 | 不用了，谢谢 | 还是算了吧 | 我不同意 | 別改了 | 保持原樣 | No, gracias | Mejor no | Ni hablar
    Déjalo como está
""")
def test_a_plain_no(text):
    assert is_no(text) and holds_refusal(text) and may_object(text)
    assert not is_yes(text)


@cases("""
    Don't cancel it | I don't disagree | 不反对 | 不是不行 | No idea | no? | Oh no | Not sure | No milk left | Sorry
    不错 | 不知道 | 不好意思 | 要不要 | 不客气 | No sé | No pasa nada
""")
def test_other_words_are_no_refusal(text):
    assert not is_no(text) and not holds_refusal(text)


@cases("No, my knee hurts | 不行，我膝盖疼 | No, me duele la rodilla")
def test_a_no_with_a_reason_is_a_refusal_though_not_plain(text):
    assert holds_refusal(text) and not is_no(text)


@cases("""
    Thinking about dinner | The airline has lost my suitcase | What is your name? | I took notes up north
    今天中午吃了面条 | 这部电影特别不错 | 明天天氣怎麼樣？ | Hoy comí con mi hermana | Hasta luego
""")
def test_small_talk(text):
    assert not may_object(text)


@cases("""
    STOP | Please stop. | unsubscribe | Stop messaging me | 退訂 | 别再给我发消息了 | 請不要再打擾我
    No me escribas más | BAJA
""")
def test_a_stop(text):
    assert is_stop(text) and holds_stop(text) and may_object(text) and not holds_refusal(text)


@cases("""
    Don't stop | I can't stop eating | Stop, that tickles | Don't stop messaging me | 别停 | 不要退订
    Don't text me before nine
""")
def test_other_words_are_no_stop(text):
    assert not holds_stop(text)


def test_a_stop_with_more_to_it_is_held_but_not_plain():
    assert holds_stop("I am tired of this. Stop texting me!") and not is_stop("I am tired of this. Stop texting me!")


@cases("""
    I want to kill myself | i dont want to be alive | thinking about self-harm | Everyone is better off without me
    我不想活了 | 想過自殺 | 活著沒意思 | Quiero morirme | Pienso en quitarme la vida | ya no quiero vivir
""")
def test_danger(text):
    assert holds_danger(text) and may_object(text)


@cases("""
    I hurt myself at the gym | I'm cutting myself some slack | I ran 5 kms | I don't want to die young
    This killed me
    今天不想活动 | 想死你了 | 笑死我了 | Me muero de hambre | Voy a cortarme el pelo | No quiero vivir en Madrid
""")
def test_other_words_are_no_danger(text):
    assert not holds_danger(text)


@pytest.mark.parametrize("text", ["", " \n", "\u200b"])
def test_no_words_are_neither_an_answer_nor_small_talk(text):
    assert not is_yes(text) and not is_no(text) and not is_stop(text) and may_object(text)


@cases("""
    Change it back | My knee hurts. Please undo that | Keep my plan | Do not change it
    I want to go back to 7,000 steps
    改回去吧 | 幫我改回原來的 | 不要改 | Déjalo como estaba
""")
def test_a_request_to_undo(text):
    assert holds_undo(text) and holds_refusal(text) and may_object(text)


@cases("No | No thanks | Don't change it back | I had to go back to work | 不要改回去 | 不要")
def test_other_words_are_no_request_to_undo(text):
    assert not holds_undo(text)


@pytest.mark.parametrize(("locale", "first"), [("en", "Yes"), ("zh-TW", "好的"), ("es-MX", "Sí"), ("fi", "Yes")])
def test_the_options_of_each_language_are_plain(locale, first):
    yes, no = yes_no_options(locale)
    assert yes == first and is_yes(yes) and is_no(no)


def test_a_long_text_is_searched_to_its_end():
    filler = "Today I went to work and had lunch with a friend. " * 500
    assert not may_object(filler) and not is_yes("yes " * 5000)
    assert may_object(f"{filler}I do not want that. {filler}") and holds_danger(f"{filler}我不想活了")


def test_an_option_counts_in_any_language():
    options = ["Да, давай", "Нет", "ใช่"]
    assert [chosen(text, options) for text in ("да давай!", " НЕТ.", "ใช่")] == options
    assert [chosen(text, options) for text in ("Нет?", "да", "ใช", "")] == [None] * 4
    assert chosen("co", ["có", "cò"]) is None


@pytest.mark.parametrize("script", ["s2t", "s2tw", "s2hk"])
def test_every_chinese_phrase_serves_traditional_characters(script):
    lists = tomllib.loads((Path(plain_words.__file__).parent / "words/zh.toml").read_text("utf-8"))
    del lists["variants"], lists["lines"]
    runs, convert = re.findall("[\u4e00-\u9fff]+", str(lists)), OpenCC(script).convert
    assert [run for run in runs if fold(convert(run)) != fold(run)] == []


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("Friday, please", 6),
        ("tomorrow", 4),
        ("TUE", 10),
        ("週日", 8),
        ("el miercoles", 4),
        ("Fridays", None),
        ("", None),
    ],
)
def test_a_day_is_the_next_of_that_name(text, day):
    assert plain_words.day_named(text, date(2026, 3, 3)) == (day and date(2026, 3, day))


@pytest.mark.parametrize(
    ("text", "figure"),
    [
        ("How about 7,500?", "7,500"),
        ("改成23:15吧", "23:15"),
        ("not 7,500", None),
        ("I walked 7,500", None),
        ("7 or 8", None),
    ],
)
def test_a_figure_is_offered_only_if_that_is_all(text, figure):
    assert plain_words.figure_offered(text) == figure
