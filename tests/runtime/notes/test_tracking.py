"""A note's file and its chart stay in step."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from archives import VISA, slugs
from commands import COMMAND

from turnchart.runtime.notes import AmbiguousNote, NoSuchNote, run_schedules
from turnchart.store.workspace.folder import Folder


def test_looking_changes_no_file_and_logs_no_event(home):
    before, notes = home.at("12-01T21:00").files(), home.notes
    assert slugs(notes.search("签证")) == slugs(notes.due()) == ["visa-renewal"]
    assert notes.validate().ok and notes.report().never_recalled and notes.cool_status().pending
    assert notes.decay(dry_run=True, rebuild=True).changed and notes.schedule(preview=True).offers
    assert notes.bridge(dry_run=True).offers
    assert (home.files(), home.events()) == (before, [])


def test_an_old_archive_is_adopted_as_it_stands(home):
    before = home.at("12-30T10:00").files()
    home.notes.init()
    home.runtime.tick()
    run_schedules(home.runtime)
    assert home.files().items() >= before.items()
    assert home.runtime.machine("note", "mei", "visa-renewal").state == "warm"


def test_feedback_goes_through_the_chart_and_changes_only_its_values(home):
    home.notes.feedback("visa-renewal", True)
    expected = VISA.replace("- warm", "- hot").replace("days: 7", "days: 14").replace(": 2\n", ": 3\n")
    assert home.text("visa-renewal.md") == expected.replace("02-20", "03-02").replace("02-27", "03-16")
    assert home.events() == ["adopt", "feedback", "saved"]
    assert json.loads(home.text("tags.json"))["notes"][0]["review"]["interval_days"] == 14
    assert "  - next review: 2026-03-16" in home.text("index.md")
    assert "| 2026-03-02 | - | visa-renewal.md | yes | feedback |" in home.text("retrieval-log.md")


def test_an_edit_by_hand_enters_the_chart(home):
    home.notes.feedback("visa-renewal", True)
    home.edit("visa-renewal.md", "- hot", "- cold")
    home.edit("visa-renewal.md", "days: 14", "days: 1")
    record = home.notes.feedback("visa-renewal", True).note.record
    assert (record.state, record.interval_days) == ("warm", 3)
    assert home.events()[3:] == ["edited", "feedback", "saved"]


def test_a_file_put_back_as_it_was_is_an_edit_too(home):
    home.notes.feedback("visa-renewal", True)
    home.write("visa-renewal.md", VISA)
    home.notes.rebuild()
    assert home.text("visa-renewal.md") == VISA
    assert home.runtime.machine("note", "mei", "visa-renewal").data.review_count == 2


def test_a_kill_between_the_chart_and_the_file_loses_nothing(home, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Folder, "save", lambda *_: sys.exit())
        home.notes.feedback("visa-renewal", True)
    home.restart()
    home.edit("visa-renewal.md", "照片必须", "照片一定")
    home.notes.decay()
    assert home.notes.get("visa-renewal").record.review_count == 3
    assert "照片一定" in home.text("visa-renewal.md")


def test_a_read_only_note_is_reported_and_written_later(home):
    (home.cold / "visa-renewal.md").chmod(0o444)
    assert "read-only" in str(home.notes.feedback("visa-renewal", True).problems[0])
    (home.cold / "visa-renewal.md").chmod(0o644)
    run_schedules(home.at("03-03T10:00").runtime)
    assert "review_count: 3" in home.text("visa-renewal.md")


def test_a_timer_reaches_the_file(home):
    home.notes.init()
    for time, state in (("04-27T23:59", "warm"), ("04-28T00:00", "cold")):
        home.at(time).runtime.tick()
        run_schedules(home.runtime)
        assert f"- {state}\n" in home.text("visa-renewal.md")
        assert f"state: {state}" in home.text("index.md")


def test_an_edit_takes_back_decay_that_did_not_know_of_it(home):
    home.notes.init()
    home.edit("visa-renewal.md", "2026-02-27", "2026-04-20")
    home.at("04-28T00:00").runtime.tick()
    assert home.notes.decay().changed == []
    assert home.runtime.machine("note", "mei", "visa-renewal").state == "warm"


def test_an_event_sent_to_the_chart_reaches_the_file(home):
    result = home.runtime.machine("note", "mei", "visa-renewal").send("verify", {"confidence": "low"})
    record = home.notes.get("visa-renewal").record
    assert (result.accepted, record.confidence, record.last_verified) == (True, "low", date(2026, 3, 2))


@pytest.mark.parametrize("stops", [[], ["03-02T10:00"], ["04-28T10:00", "04-28T11:00", "07-01T10:00", "12-23T10:00"]])
def test_decay_twice_or_late_gives_one_result_which_a_dry_run_foresees(home, stops):
    for time in (*stops, "12-24T10:00"):
        foreseen = home.at(time).notes.decay(dry_run=True).changed
        assert home.notes.decay().changed == foreseen
        assert ("- dormant" in home.text("visa-renewal.md")) == (time == "12-24T10:00")
    assert home.text("visa-renewal.md") == VISA.replace("- warm", "- dormant").replace(
        "Confidence\n- high", "Confidence\n- low"
    )
    assert not (home.cold / "tags.json").exists()


def test_feedback_with_one_id_counts_once(home):
    for _ in range(2):
        changed = home.notes.feedback("visa-renewal", False, id="m1")
    assert (changed.result.duplicate, changed.note.record.review_fail) == (True, 1)
    assert home.text("retrieval-log.md").count("| no |") == 1


def test_feedback_from_threads_and_processes_is_all_counted(home):
    command = [*COMMAND, "notes", "review", "feedback", "visa-renewal", "--useful=no"]
    command += [f"--db={home.db}", f"--workspace={home.root}", "--subject=mei", f"--at={home.now.isoformat()}"]
    others = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: home.notes.feedback("visa-renewal", False), range(9)))
    assert [other.wait() for other in others] == [0, 0, 0]
    assert home.notes.get("visa-renewal").record.review_fail == home.text("retrieval-log.md").count("| no |") == 12


def test_one_feedback_reads_no_other_note(home, monkeypatch):
    home.notes.rebuild()
    home.restart()
    read, names = Folder.read, set()
    monkeypatch.setattr(Folder, "read", lambda folder, name: names.add(name) or read(folder, name))
    home.notes.feedback("visa-renewal", True)
    assert "visa-renewal.md" in names and "old-router.md" not in names


@pytest.mark.parametrize(
    "words",
    ["old-router", "Old-Router.md", "memory/cold/old-router.md", "old router DROPS the printer", "printers offline"],
)
def test_a_note_is_named_by_slug_title_or_keywords(home, words):
    assert home.notes.get(words).slug == "old-router"


def test_several_candidates_are_listed_and_nothing_changes(home):
    home.add("trips/second")
    with pytest.raises(AmbiguousNote, match="trips/second") as refused:
        home.notes.feedback("续签", True)
    assert {note.slug for note in refused.value.candidates} == {"visa-renewal", "trips/second"}
    assert home.events() == []
    assert home.notes.feedback("second", True).result.key == "trips/second"


@pytest.mark.parametrize("words", ["", "printer visa", "../2026-03-01", "index", "a\0b", "x" * 5000])
def test_what_is_no_note_is_not_found(home, words):
    with pytest.raises(NoSuchNote):
        home.notes.feedback(words, True)
