"""A workspace with no `{subject}` belongs to its first subject."""

import os
from datetime import timedelta

import pytest
from databases import db_fixture  # noqa: F401
from operating import EVENING, MONDAY, enroll, opened

from turnchart.runtime import Runtime, TurnchartError
from turnchart.runtime.notes import Notes
from turnchart.runtime.operations import attention, export, forget

CASE = (
    "<!-- intervention kind=plan-change at=2026-03-02T09:00+08:00 -->\n## Summary\nMore.\n## Changes\n- Steps: 7 -> 8\n"
)


@pytest.fixture
def home(tmp_path):
    (home := tmp_path / "home").mkdir()
    (home / "PLAN.md").write_text("- Steps: 7\n")
    (home / "STEPS-INTERVENTION.md").write_text(CASE)
    return home


def cases(runtime, subject):
    return [each for each in export(runtime, subject) if each.get("machine") == "negotiation"]


def test_a_second_subject_is_refused_in_every_process(db, home):
    with opened(db, workspace=home) as runtime:
        runtime.turn("mei", text="Morning")
    with opened(db) as runtime:
        for attempt in (lambda: runtime.turn("bob", text="ok"), lambda: Notes(runtime, "bob").search("clinic")):
            with pytest.raises(TurnchartError, match=r"not that of 'bob'.*agents/\{subject\}"):
                attempt()
        assert list(runtime.store.subjects()) == ["mei"] and cases(runtime, "mei")


def test_a_databases_only_subject_owns_a_folder_that_nobody_has_claimed(db, home):
    with opened(db) as runtime:
        enroll(runtime, "mei")
    with opened(db, workspace=home) as runtime:
        with pytest.raises(TurnchartError, match="not that of 'bob'"):
            runtime.turn("bob", text="Hello")
        assert runtime.tick(EVENING) and cases(runtime, "mei")


def test_among_several_subjects_no_timer_chooses_an_owner(db, home):
    with opened(db) as runtime:
        enroll(runtime, "bob", "mei")
    with opened(db, workspace=home) as runtime:
        assert runtime.tick(EVENING) == []
        assert {each.subject for each in attention(runtime)} == {"bob", "mei"}
        runtime.turn("mei", text="Morning", at=EVENING)
        runtime.tick(EVENING + timedelta(days=1))
        assert cases(runtime, "mei") and not cases(runtime, "bob")
        assert "not that of 'bob'" in next(each.cause for each in attention(runtime) if each.subject == "bob")


def test_a_forgotten_persons_folder_goes_to_nobody_until_it_is_deleted(db, home):
    with opened(db, workspace=home) as runtime:
        Notes(runtime, "mei").create("The clinic appointment", tldr="Every March", triggers=["clinic appointment"])
        forget(runtime, "mei")
        with pytest.raises(TurnchartError, match="not that of 'bob'"):
            runtime.turn("bob", text="I have a clinic appointment")
        assert "Every March" not in runtime.turn("mei", text="I have a clinic appointment").prompt
        assert not cases(runtime, "mei")
        enroll(runtime, "mei")
        assert "Every March" in runtime.turn("mei", text="My clinic appointment", at=MONDAY).prompt
        assert cases(runtime, "mei")
        forget(runtime, "mei", delete_workspace=True)
        assert not home.exists()
        runtime.turn("bob", text="Hello")


def test_a_folder_whose_name_differs_only_in_case_is_not_shared(tmp_path, monkeypatch):
    """A link that no listing shows is what a file system that ignores case makes of `Mei`."""
    (tmp_path / "mei").mkdir()
    (tmp_path / "mei" / "PLAN.md").write_text("- Steps: 7,000\n")
    for other in ("Mei", "mEI", "MEI"):
        if not (tmp_path / other).exists():
            (tmp_path / other).symlink_to("mei")
    listdir = os.listdir
    monkeypatch.setattr(
        os, "listdir", lambda path: [each for each in listdir(path) if each.lower() != "mei" or each == "mei"]
    )
    with Runtime.open(":memory:", workspace=tmp_path / "{subject}") as runtime:
        assert runtime.machine("outreach", "mei").send("enroll").accepted
        with pytest.raises(TurnchartError, match="ignores case"):
            runtime.turn("Mei", text="Hello")
        with pytest.raises(TurnchartError, match="ignores case"):
            Notes(runtime, "Mei").search("clinic")
