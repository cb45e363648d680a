"""`export` and `forget`."""

import json
import subprocess
from datetime import timedelta

import pytest
from commands import turnchart
from databases import db_fixture  # noqa: F401
from operating import EVENING, MONDAY, Alarm, check_in, enroll, on_disk, opened

from turnchart.runtime import TurnchartError
from turnchart.runtime.operations import doctor, export, forget, prune


def test_an_export_holds_one_subjects_rows_and_forget_takes_just_those(db):
    with opened(db) as runtime:
        for name in ("mei", "lin"):
            check_in(runtime, name, -1)
            enroll(runtime, name)
            runtime.machine("outreach", name).send("clue", {"kind": "event", "text": f"what {name} said"})
        runtime.tick(EVENING)
        prune(runtime, MONDAY - timedelta(hours=1))
        hers, others = list(export(runtime, "mei")), list(export(runtime, "lin"))
        assert {each["record"] for each in hers} == {"subject", "instance", "checkpoint", "event", "outbox", "message"}
        assert "what mei said" in json.dumps(hers)
        assert "what lin said" not in json.dumps(hers)

        assert forget(runtime, "mei", "nobody") == {"mei": 3}
        with pytest.raises(TurnchartError, match="nothing of the subject 'mei'"):
            list(export(runtime, "mei"))
        assert list(export(runtime, "lin")) == others
        assert {each.subject for each in runtime.tick(EVENING + timedelta(days=1))} == {"lin"}
        assert runtime.machine("checkin", "mei").send("start").seq == 1
        assert doctor(runtime, replay=True).ok


def test_no_byte_of_a_forgotten_subject_stays_on_disk_while_the_database_is_in_use(tmp_path):
    home, workspace = tmp_path / "home", tmp_path / "agents"
    home.mkdir()
    note = workspace / "xiaomei/memory/cold/zebra.md"
    note.parent.mkdir(parents=True)
    note.write_text("# Zebra\n\n## TL;DR\n\n- quetzal feathers\n")
    flags = ("--db", home / "agent.db", "--workspace", workspace / "{subject}")

    def holding(text):
        # In another process: closing a file here would release this one's locks on it.
        found = subprocess.run(["grep", "-rl", text, home], capture_output=True, text=True)
        return found.stdout.split()

    with opened(home / "agent.db") as runtime:
        for day in range(20):
            for name in ("lin", "xiaomei", "zhao"):
                check_in(runtime, name, day, text=f"{name}'s secret " * 30)
        turnchart("notes", "search", "quetzal", "--subject", "xiaomei", *flags)
        assert len(holding("xiaomei's secret")) >= 1
        assert any(".notes" in file for file in holding("quetzal"))

        report = turnchart("forget", "xiaomei", *flags, "--json").json
        assert list(report["erased"]) == ["xiaomei"]
        assert holding("xiaomei") == holding("quetzal") == []
        assert holding("zhao's secret")
        check_in(runtime, "lin", 20)
    assert note.exists()
    turnchart("export", "xiaomei", *flags, code=2)
    assert json.loads(turnchart("export", "lin", *flags).out.splitlines()[0])["subject"] == "lin"


def test_forget_leaves_no_byte_in_the_tables_files(db):
    with opened(db) as runtime:
        for name in ("xiaomei", "zhao"):
            check_in(runtime, name, text=f"{name}'s secret")
        assert on_disk(runtime, "xiaomei")
        forget(runtime, "xiaomei")
        assert (on_disk(runtime, "xiaomei"), on_disk(runtime, "zhao's secret")) == (False, True)


@pytest.mark.parametrize("packs", ["companion", "none"])
def test_nobody_who_was_forgotten_is_written_to_until_they_are_enrolled_again(db, packs):
    def rings(runtime, minutes):
        now = MONDAY + timedelta(minutes=minutes)
        runtime.machine("alarm", "mei", "k").send("wind", {"seconds": 0}, at=now)
        runtime.tick(now)
        return len(runtime.outbox.drain(lambda _: None, at=now))

    with opened(db, machines=[Alarm], packs=packs) as runtime:
        assert rings(runtime, 0) == 1
        forget(runtime, "mei")
        assert rings(runtime, 1) == 0
        runtime.turn("mei", text="Hello again")
        if packs == "companion":
            assert rings(runtime, 40) == 0
            enroll(runtime, "mei")
        assert rings(runtime, 80) == 1


def test_forget_names_the_workspace_and_deletes_it_on_request(db, tmp_path):
    agents = tmp_path / "agents"
    for name in ("mei", "lin", "bin"):
        (agents / name).mkdir(parents=True)
        (agents / name / "MEMORY.md").write_text("- A secret\n")
    with opened(db, workspace=agents / "{subject}") as runtime:
        enroll(runtime, "mei", "lin")
    assert f"Left the workspace {agents / 'mei'}" in turnchart("forget", "mei", "--db", db).out
    report = turnchart("forget", "mei", "bin", "--delete-workspace", "--db", db, "--json").json
    assert report["workspaces"] == [str(agents / "bin")]
    assert sorted(each.name for each in agents.iterdir()) == ["bin", "lin"]


def test_a_workspace_that_holds_the_database_is_not_deleted(tmp_path):
    with opened(tmp_path / "agent.db", workspace=tmp_path) as runtime:
        enroll(runtime, "mei")
        with pytest.raises(TurnchartError, match="nothing was deleted"):
            forget(runtime, "mei", delete_workspace=True)
        assert list(runtime.store.subjects()) == ["mei"]
