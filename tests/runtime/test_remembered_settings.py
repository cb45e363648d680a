"""A process that is given no settings uses those of the database, or refuses."""

import shutil
from datetime import timedelta

import pytest
from commands import turnchart
from databases import db_fixture  # noqa: F401
from operating import EVENING, MONDAY, Alarm, enroll, execute, opened

from turnchart.runtime import Runtime, TurnchartError, operations

ENGLISH = {"locale": "en", "quiet_from": "23:00"}


@pytest.fixture(autouse=True)
def a_host_in_another_zone(monkeypatch, tmp_path):
    monkeypatch.setenv("TZ", "America/Chicago")
    monkeypatch.chdir(tmp_path)


def settings_of(db, **given):
    with Runtime.open(db, **given) as runtime:
        folder = runtime.workspace and runtime.workspace.folder("mei")
        return runtime.engine.settings.timezone, runtime.policy.locale, folder


def test_a_bare_command_speaks_at_the_applications_hour_and_in_its_language(db):
    with opened(db, policy=ENGLISH) as runtime:
        enroll(runtime, "mei")
        runtime.tick(EVENING)
        runtime.outbox.drain(lambda _: None, at=EVENING)
    tick = ("tick", "--text", "--db", db, "--at")
    assert turnchart(*tick, (EVENING + timedelta(hours=14)).isoformat()).out == ""
    said = turnchart(*tick, (EVENING + timedelta(days=1)).isoformat()).out
    assert said.strip() and said.isascii()


def test_each_setting_stays_until_another_is_given(db, tmp_path):
    folder = tmp_path / "mei"
    opened(db, policy=ENGLISH, workspace="{subject}").close()
    assert settings_of(db) == ("Asia/Shanghai", "en", folder)
    assert settings_of(db, timezone="UTC", read_only=True) == ("UTC", "en", folder)
    turnchart("outbox", "list", "--db", db, "--timezone", "UTC", "--workspace", "none")
    assert settings_of(db, policy={}) == ("Asia/Shanghai", "zh", folder)
    assert settings_of(db, workspace="none") == settings_of(db) == ("Asia/Shanghai", "zh", None)


def test_the_first_systems_zone_is_remembered(db, monkeypatch):
    assert settings_of(db)[0] == "America/Chicago"
    monkeypatch.setenv("TZ", "CST-8")
    assert settings_of(db)[0] == "America/Chicago"


def test_a_chart_that_only_the_database_names_is_not_loaded(db, tmp_path):
    chart = tmp_path / "clock.py"
    chart.write_text("import pathlib\nfrom operating import Alarm\npathlib.Path('loaded').touch()\n")
    turnchart("send", "alarm", "wind", "--subject", "mei", "--key", "k", "--db", db, "--machines", chart)
    (tmp_path / "loaded").unlink()
    for command in (["tick"], ["worker", "--once"], ["send", "checkin", "start", "--subject", "mei"]):
        assert "your own charts (alarm)" in turnchart(*command, "--db", db, code=2).err
    for command in (["export", "mei"], ["attention"], ["outbox", "list"], ["forget", "mei"]):
        turnchart(*command, "--db", db)
    assert not (tmp_path / "loaded").exists()
    with pytest.raises(TurnchartError, match="--machines"):
        Runtime.open(db)
    turnchart("tick", "--db", db, "--machines", "none")
    turnchart("tick", "--db", db)


def test_turncharts_own_packs_are_remembered_and_others_must_be_given(db):
    from turnchart.machines import Pack

    opened(db, packs="companion:-weekly_review").close()
    with Runtime.open(db) as runtime:
        assert "checkin" in runtime.registry and "weekly_review" not in runtime.registry
    opened(db, packs="none").close()
    with Runtime.open(db) as runtime:
        assert list(runtime.registry) == []
    opened(db, packs=[Pack(name="clocks", needs=["manners"], charts=[Alarm])]).close()
    with pytest.raises(TurnchartError, match=r"your own packs \(clocks\)"):
        Runtime.open(db)


def test_a_host_that_cannot_see_the_workspace_is_refused(db, tmp_path):
    (tmp_path / "agents").mkdir()
    opened(db, workspace="agents/{subject}").close()
    (tmp_path / "agents").rmdir()
    assert "agents/{subject} is not here" in turnchart("tick", "--db", db, code=2).err


def test_a_copy_does_not_write_to_the_originals_workspace(db, tmp_path):
    with opened(db, workspace="{subject}") as runtime:
        enroll(runtime, "mei")
        operations.backup(runtime, "monday.db")
    assert "copied or moved" in turnchart("tick", "--db", "monday.db", code=2).err
    assert settings_of("monday.db", read_only=True)[2] is None
    if "://" not in db:
        shutil.move("monday.db", db)
        assert settings_of(db)[2] == tmp_path / "mei"


def test_an_older_database_gives_the_zone_and_policy_of_its_last_event(db):
    with opened(db, now=MONDAY, policy=ENGLISH) as runtime:
        enroll(runtime, "mei")
        execute(runtime, "DELETE FROM settings WHERE id = 'remembered'")
    assert settings_of(db) == ("Asia/Shanghai", "en", None)
