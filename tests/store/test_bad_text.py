"""Text that names no database, or that none can hold."""

from pathlib import Path

import pytest
from commands import turnchart
from databases import db_fixture  # noqa: F401
from operating import opened

from turnchart.runtime import InvalidEvent, InvalidSetting
from turnchart.store import open_store


def test_half_an_emoji_is_a_clear_error_wherever_it_is_looked_up(db):
    with opened(db) as runtime:
        outbox, store = runtime.outbox, runtime.store
        for look in (lambda name: outbox.lease(subject=name), outbox.ack, outbox.drop, store.origin):
            with pytest.raises(InvalidEvent, match="not valid Unicode"):
                look("mei\ud83d")
        assert runtime.machine("checkin", "mei😀").send("start").accepted


@pytest.mark.parametrize(
    "location",
    [
        "host=localhost dbname=agents password=hunter2",
        "host=/run/postgresql user=agent",
        "Server=localhost;Database=agents;Password=hunter2",
        Path("postgresql://agent:hunter2@localhost/agents"),
    ],
)
def test_a_connection_string_is_neither_made_a_file_nor_printed(tmp_path, monkeypatch, location):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InvalidSetting, match="postgresql://") as raised:
        open_store(location)
    assert "hunter2" not in str(raised.value)
    said = turnchart("forget", "mei", "--db", location, code=2).err
    assert "postgresql://" in said
    assert "hunter2" not in said
    assert not list(tmp_path.iterdir())


def test_a_file_with_such_a_name_still_opens(tmp_path):
    with opened(tmp_path / "user=mei.db") as runtime:
        runtime.machine("checkin", "mei").send("start")
    with opened((tmp_path / "user=mei.db").rename(tmp_path / "dbname=agents")) as runtime:
        assert list(runtime.store.subjects()) == ["mei"]
