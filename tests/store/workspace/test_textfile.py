import errno
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from savings import SAVINGS

from turnchart.store.workspace import markdown
from turnchart.store.workspace.errors import FileChanged, FileError, FileUnavailable
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.textfile import MAX_BYTES, TextFile


@pytest.mark.parametrize("saving", SAVINGS)
def test_an_edit_keeps_the_encoding_line_ends_and_mode(tmp_path, saving):
    path = tmp_path / "a.md"
    path.write_bytes(SAVINGS[saving]("# 计划\n体重：68\n完\n"))
    path.chmod(0o640)
    Folder(tmp_path).edit("a.md", lambda file: file.splice(1, 2, ["体重：67", "腰围：80"]))
    assert path.read_bytes() == SAVINGS[saving]("# 计划\n体重：67\n腰围：80\n完\n")
    assert path.stat().st_mode & 0o777 == 0o640
    assert os.listdir(tmp_path) == ["a.md"]


def test_mixed_line_ends_stay_mixed():
    file = TextFile.decode("a.md", b"a\nb\r\nc\rd")
    assert file.splice(1, 2, ["B"]).splice(4, 4, ["e"]).encode() == b"a\nB\r\nc\rd\ne"


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        ("# 计划\n每日热量目标".encode()[:-1], "a.md, line 2: it is cut short"),
        ("plan".encode("utf-16-le"), "a.md, line 1: it holds NUL bytes"),
        (b"x" * (MAX_BYTES + 1), "a.md: it is larger than the limit of 4 MiB"),
    ],
    ids=["cut", "nul", "large"],
)
def test_an_unreadable_file_is_named_with_line_and_cause(tmp_path, raw, message):
    (tmp_path / "a.md").write_bytes(raw)
    with pytest.raises(FileError, match=message):
        Folder(tmp_path).read("a.md")


def test_an_edit_made_since_the_read_is_kept(tmp_path):
    folder = Folder(tmp_path)
    stale = folder.edit("a.md", lambda file: file.append(["one"]))
    (tmp_path / "a.md").write_text("one\ntheirs\n")
    with pytest.raises(FileChanged):
        folder.save(stale.append(["ours"]))
    with pytest.raises(FileChanged):
        folder.delete(stale)
    assert (tmp_path / "a.md").read_text() == "one\ntheirs\n"


def test_writers_at_the_same_time_lose_nothing(tmp_path):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: Folder(tmp_path).edit("a.md", lambda file: file.append([n])), "abcdef"))
    assert sorted((tmp_path / "a.md").read_text().split()) == list("abcdef")


def test_a_read_only_file_is_not_replaced(tmp_path):
    (tmp_path / "a.md").write_text("one\n")
    (tmp_path / "a.md").chmod(0o444)
    with pytest.raises(FileUnavailable, match="read-only"):
        Folder(tmp_path).edit("a.md", lambda file: file.append(["two"]))


@pytest.mark.parametrize("name", ["../out.md", "link.md", "up/out.md"])
def test_no_name_or_link_leads_outside(tmp_path, name):
    root = tmp_path / "root"
    root.mkdir()
    (root / "link.md").symlink_to(tmp_path / "out.md")
    (root / "up").symlink_to(tmp_path)
    with pytest.raises(FileError, match="outside the workspace"):
        Folder(root).save(TextFile(name, "x"))
    assert os.listdir(tmp_path) == ["root"]


@pytest.mark.parametrize(
    "line", ["a：1", "- a: 1", "* **a**：1", "• **a：** 1", "1. a : 1", "  - **a: 1**", "__a__: 1"]
)
def test_labels(line):
    assert markdown.labelled(line) == ("a", "1")


def test_dates():
    for text in ("2026-03-02", "2026/3/2", "2026年3月2日"):
        assert markdown.parse_date(text) == date(2026, 3, 2)
    assert markdown.parse_date("2026-02-30") is None
    assert markdown.parse_date("03/02/2026") is None


def test_headings_in_fences_and_comments_do_not_count():
    lines = ["# T", "## A", "```", "## no", "```", "### B", "<!--", "## no", "-->", "##进度", "#tag"]
    found = [(title, n, markdown.section_end(lines, n, level)) for n, level, title in markdown.headings(lines)]
    assert found == [("T", 0, 11), ("A", 1, 9), ("B", 5, 9), ("进度", 9, 11)]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["\n", "\r", "\u2028", "\x85", "## ", "<!--", "-->", "- ", "```", "好", "!"])))
def test_words_cannot_make_structure(parts):
    line = markdown.escape_line("".join(parts))
    assert len(line.splitlines()) <= 1
    assert "<!--" not in line and "-->" not in line
    assert not line.startswith(("#", "- ", "```"))
    assert markdown.unescape(line) == " ".join("".join(parts).split())


def test_a_folder_may_allow_larger_files(tmp_path):
    large = TextFile("a.md", "x" * MAX_BYTES).append(["y"])
    with pytest.raises(FileError, match="would grow beyond the limit of 4 MiB"):
        Folder(tmp_path).save(large)
    roomy = Folder(tmp_path, limit=2 * MAX_BYTES)
    roomy.save(large)
    assert roomy.edit("a.md", lambda file: file.append(["z"])).lines[1:] == ("y", "z")


@pytest.mark.parametrize(("line", "encoding"), [("don’t skip it", "cp1252"), ("每日熱量目標：1,400 大卡", "cp950")])
def test_a_character_that_the_encoding_lacks_is_refused(tmp_path, line, encoding):
    path = tmp_path / "a.md"
    path.write_bytes(f"{line}\n".encode(encoding))
    Folder(tmp_path).edit("a.md", lambda file: file.append([line]))
    with pytest.raises(FileError, match=f"a.md: its encoding, {encoding}, has no '这'; save it as UTF-8"):
        Folder(tmp_path).edit("a.md", lambda file: file.append(["这"]))
    assert path.read_bytes() == f"{line}\n{line}\n".encode(encoding)


def test_a_file_whose_other_bytes_would_change_is_read_but_not_edited():
    file = TextFile.decode("a.md", "每日熱量目標：".encode("cp950") + b"\xa2\xcc\n")
    assert file.lines == ("每日熱量目標：十",) and file.encode() == file.original
    with pytest.raises(FileError, match="would change other bytes"):
        file.append(["a"]).encode()


def test_a_folder_that_cannot_be_locked_is_reported_once_and_threads_still_take_turns(tmp_path, monkeypatch, caplog):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    def count(_):
        with Folder(tmp_path).locked():
            file = Folder(tmp_path).read("a.md")
            Folder(tmp_path).save(file.append([str(len(file.lines))]))

    monkeypatch.setattr("fcntl.flock", refuse)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(count, range(12)))
    assert (tmp_path / "a.md").read_text().split() == [str(n) for n in range(12)]
    assert caplog.messages == [f"cannot lock {tmp_path}: No locks available; only one process at a time may use it"]


def test_a_folder_that_is_not_there_yet_needs_no_lock(tmp_path, caplog):
    with Folder(tmp_path / "new").locked():
        assert not caplog.messages
