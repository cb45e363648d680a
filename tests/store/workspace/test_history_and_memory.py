import os
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from savings import SAVINGS

from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.history import append_entry, entries_about
from turnchart.store.workspace.memory import Bullet, read_memory, remember
from turnchart.store.workspace.textfile import TextFile

WHEN = "2026-03-02 10:00"
APPLIED = {"status": "applied", "intervention_at": "2026-03-02 09:00", "summary": "加餐", "user_response": "好"}
MEMORY = "# 长期记忆\n\n## 重要时间节点\n- 2026-02-20：三月初要做转正答辩。\n\n## 跨关系模式\n"
forgeries = st.lists(
    st.sampled_from(["\n", "\r", "\x85", "## ", "- status: closed", "<!--", "```", "1. ", "---", "好"]),
    max_size=8,
).map("".join)


def test_an_entry_is_a_heading_and_four_lines():
    assert append_entry(TextFile("h", "old"), WHEN, APPLIED).text == (
        "old\n\n## 2026-03-02 10:00\n- status: applied\n- intervention_at: 2026-03-02 09:00\n"
        "- summary: 加餐\n- user_response: 好\n"
    )


def test_a_repeat_adds_nothing_but_a_change_of_mind_does():
    file = TextFile("h")
    for entry in (APPLIED, APPLIED, APPLIED | {"status": "declined"}, APPLIED, APPLIED):
        file = append_entry(file, WHEN, entry)
    assert [entry["status"] for entry in entries_about(file, "2026-03-02 09:00")] == ["applied", "declined", "applied"]


@settings(derandomize=True, deadline=None)
@given(forgeries)
def test_words_forge_no_entry(words):
    entry = APPLIED | {"summary": words, "user_response": words}
    file = append_entry(append_entry(TextFile("h"), WHEN, entry), WHEN, entry)
    assert [line[:4] for line in file.text.splitlines()] == ["## 2", "- st", "- in", "- su", "- us"]


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_bullet_goes_under_its_section_once(saving):
    file = TextFile.decode("m", SAVINGS[saving](MEMORY))
    for _ in range(2):
        file = remember(file, "重要时间节点", "搬家了")
    assert file.encode() == SAVINGS[saving](MEMORY.replace("答辩。\n", "答辩。\n- 搬家了\n"))


def test_a_section_and_a_file_are_made_when_absent():
    assert remember(TextFile("m"), "偏好", "别问心情").text == "## 偏好\n- 别问心情\n"
    assert remember(TextFile("m", MEMORY), "偏好", "别问").text == MEMORY + "\n## 偏好\n- 别问\n"


@pytest.mark.parametrize(
    "line",
    [
        "- 2026-02-20：答辩",
        "* 2026/2/20: 答辩",
        "2026年2月20日 答辩",
        "1. **2026-02-20** 答辩",
        "• 答辩（2026-02-20）",
    ],
)
def test_dated_bullets_however_typed(line):
    file = TextFile("m", f"# 记忆\n由助手维护。\n## 节点\n-\n{line}\n")
    assert read_memory(file) == [Bullet("节点", "答辩", date(2026, 2, 20))]
    assert remember(file, "节点", "2026-02-20：答辩") == file


@settings(derandomize=True, deadline=None)
@given(forgeries.filter(str.strip))
def test_words_are_one_bullet_and_nothing_else(words):
    file = remember(TextFile("m", MEMORY), "跨关系模式", words)
    assert read_memory(file)[1:] == [Bullet("跨关系模式", " ".join(words.split()))]
    assert remember(file, "跨关系模式", words) == file


def test_a_file_is_parsed_once_for_each_change_however_quick(tmp_path):
    def bullets():
        return Folder(tmp_path).read("MEMORY.md").parsed(read_memory)

    path = tmp_path / "MEMORY.md"
    assert not bullets()
    path.write_text("- 2026-03-02: exam\n")
    first, status = bullets(), path.stat()
    assert bullets() is first
    path.write_text(path.read_text().replace("exam", "move"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert bullets() == [Bullet("", "move", date(2026, 3, 2))]
    path.unlink()
    assert not bullets()


@pytest.mark.parametrize(
    "words",
    ["look ![a](x.png)", "[a](x)", r"\[[a](x)", "[a]: http://x", "![a][b]", "![b]", "![[b]]", "<1@example.org>"],
)
def test_a_users_image_or_link_stays_text(words):
    file = remember(TextFile.decode("MEMORY.md", b""), "Milestones", words)
    page = MarkdownIt().render(file.text)
    assert "<a " not in page and "<img" not in page and "<li></li>" not in page and "![" not in file.text
    assert [each.text for each in read_memory(file)] == [words]


@pytest.mark.parametrize(("there", "asked"), [("重要时间节点", "Milestones"), ("📌 milestones", "重要时间节点")])
def test_a_bullet_joins_its_section_in_either_language(there, asked):
    file = remember(TextFile.decode("MEMORY.md", f"## {there}\n- one\n".encode()), asked, "two")
    assert file.text == f"## {there}\n- one\n- two\n"
