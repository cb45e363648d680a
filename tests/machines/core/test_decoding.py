import io

import pytest

from turnchart.machines.core.decoding import NotText, decode, decode_exactly, read_text, text_stream
from turnchart.machines.errors import InvalidSetting

SIMPLIFIED = ["- Daily steps: 7,000 步\n", "# 饮食计划\n| 蛋白质 | 80–100 g |\n", "- 每日步数: 7,000\n", "\ufeff你好"]
TRADITIONAL = ["我不同意", "- 每日熱量目標：1,400 大卡\n", "# 計劃\n\n晚餐主食：一碗，不要太晚吃。\n"]
WESTERN = [
    "Größe",
    "x" * 300_000 + " café\n",
    "sí",
    "- don’t skip breakfast, it’s her rule\n",
    "Protein: 80–110 g",
    "Sets: 5–6–7",
    "¿Qué tal?",
]
SAVED = [
    *((text, "gb18030") for text in SIMPLIFIED),
    *((text, "cp950") for text in TRADITIONAL),
    *((text, "cp1252") for text in WESTERN),
    *(
        (text, "utf-8")
        for text in (
            "",
            "嗯",
            "📖 Notes — all in English\n",
            "a +AGE- ~{b~}",
            "- Daily steps: 7,000\n",
            "plan",
            "\ufffd",
            *SIMPLIFIED,
            *TRADITIONAL,
            *WESTERN,
        )
    ),
    *(("\ufeff" + text, name) for text in ("", "好", "plan") for name in ("utf-8", "utf-16-le", "utf-16-be")),
]


@pytest.mark.parametrize(("text", "encoding"), SAVED, ids=lambda each: each[:20])
def test_text_is_read_as_it_was_saved(text, encoding):
    raw = text.encode(encoding)
    assert decode_exactly(raw) == (text, encoding)
    assert decode(raw) == text.removeprefix("\ufeff")
    assert text_stream(io.BytesIO(raw), "strict").read() == text


def test_utf8_that_is_cut_short_is_reported_and_not_read_as_something_else():
    with pytest.raises(NotText) as caught:
        decode("# 计划\n每日热量目标".encode() + b"\xe6\xa0")
    assert caught.value.line == 2


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
@pytest.mark.parametrize("padding", ["", "a", "aa"])
def test_a_long_stream_is_not_judged_by_half_a_character(encoding, padding):
    text = padding + ("今天很累" * 100 + "\n") * 1400
    assert text_stream(io.BytesIO(text.encode(encoding)), "strict").read().removeprefix("\ufeff") == text


def test_a_file_that_cannot_be_read_is_named(tmp_path):
    (tmp_path / "cut.toml").write_bytes("a = 1\nb = '今天很累".encode()[:-1])
    for name, cause in [
        ("no.toml", "No such file"),
        ("", "directory"),
        ("cut.toml", "cut.toml, line 2: it is cut"),
    ]:
        with pytest.raises(InvalidSetting, match=cause):
            read_text(tmp_path / name, InvalidSetting)
