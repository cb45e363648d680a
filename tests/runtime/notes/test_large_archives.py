"""A turn does a bounded share of the archive's work, and what it quotes is current all the same."""

import json
import time

import pytest
from archives import VISA

from turnchart.runtime.engine.rebuilding import Rebuilder, current
from turnchart.runtime.notes import recall_for_turn
from turnchart.runtime.testing.traces.export import export_trace
from turnchart.runtime.testing.traces.replay import replay_file
from turnchart.store.archive.layout import Layout
from turnchart.store.archive.relevance import cache

CROWD = 24
FILLER = "# Filler {n}\n## Memory state\n- warm\n## Confidence\n- low\n## Last seen\n- 2026-03-01\n"


@pytest.fixture
def large(home, monkeypatch):
    monkeypatch.setattr(cache, "_SMALL", 5)
    monkeypatch.setattr(cache, "_GLANCED_AT", 5)
    for n in range(CROWD):
        home.write(f"filler-{n}.md", FILLER.format(n=n))
    home.notes.init()
    time.sleep(0.03)
    turn(home, "hello")
    return home


def turn(home, text):
    home.runtime.machine("outreach", "mei").send("message")
    return [note["slug"] for note in recall_for_turn(home.runtime, "mei", text).notes]


def cooled(home):
    return sum("- cold" in home.text(f"filler-{n}.md") for n in range(CROWD))


def test_a_turn_does_not_list_the_folder_even_after_a_hit(large, monkeypatch):
    monkeypatch.delattr(Layout, "scan")
    assert [turn(large, "签证续签") for _ in range(2)] == [["visa-renewal"]] * 2


def test_a_new_or_removed_file_counts_at_once(large):
    large.write("sub/boiler.md", "# Boiler service\n")
    assert turn(large, "boiler service") == ["sub/boiler"]
    time.sleep(0.03)
    turn(large, "hello")
    large.write("sub/shed.md", "# Garden shed\n")
    assert turn(large, "garden shed") == ["sub/shed"]


def test_an_edit_in_place_counts_at_once_for_the_note_that_would_be_quoted(large):
    large.write("visa-renewal.md", VISA + "\npassword: hunter2hunter2\n")
    assert turn(large, "签证续签") == []


def test_any_other_edit_in_place_is_found_as_the_files_take_turns(large):
    large.edit("filler-7.md", "Filler 7", "Boiler service")
    assert [turn(large, "boiler service") for _ in range(7)][-1] == ["filler-7"]


def test_turns_work_off_a_crowd_of_cooled_notes_a_few_at_a_time(large, tmp_path):
    large.at("04-01T10:00")
    turn(large, "hello")
    assert (large.events().count("decay"), cooled(large)) == (2, 2)
    for _ in range(CROWD // 2):
        turn(large, "hello")
    assert cooled(large) == large.text("index.md").count("state: cold") == CROWD

    store = large.runtime.store
    with store.reading() as transaction:
        stored = current(transaction, "mei")
    Rebuilder(store, large.runtime.registry).rebuild("mei", stored)
    (trace := tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, export_trace(store, "mei"))))
    assert [each for played in replay_file(trace, large.runtime.engine) for each in played.mismatches] == []


def test_a_note_in_the_crowd_that_has_gone_dormant_is_not_offered(large):
    assert turn(large, "我的签证") == ["visa-renewal"]
    large.at("12-30T10:00")
    assert turn(large, "我的签证") == []
    assert "- dormant" in large.text("visa-renewal.md")


def test_a_tick_fires_the_whole_crowd(large, monkeypatch):
    monkeypatch.setattr("turnchart.runtime.engine.base_runtime._BATCH", 10)
    assert sum(each.event == "decay" for each in large.at("04-01T10:00").runtime.tick()) == CROWD


def test_listings_that_are_patched_say_what_a_rebuild_would(large):
    def listed():
        entries = json.loads(large.text("tags.json"))["notes"]
        return sorted(entries, key=lambda entry: entry["path"]), sorted(large.text("index.md").splitlines())

    large.write("shed.md", "# Garden shed\n")
    large.notes.feedback("visa-renewal", True)
    large.notes.create("Boiler service")
    large.notes.merge("filler-1", "filler-2")
    patched = listed()
    assert len(patched[0]) == CROWD + 3
    large.notes.rebuild()
    assert listed() == patched
