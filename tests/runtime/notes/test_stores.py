from archives import Home, slugs
from databases import db_fixture  # noqa: F401


def test_a_note_is_recalled_reviewed_and_cooled_on_either_store(db, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    home = Home(tmp_path, db)
    assert slugs(home.notes.resurface("my visa renewal is coming up")) == ["visa-renewal"]
    home.notes.feedback("visa-renewal", True)
    home.restart()
    # M2: a helpful review takes 7 days to 14, and an important warm note to hot.
    assert "interval_days: 14" in home.text("visa-renewal.md")
    assert home.runtime.machine("note", "mei", "visa-renewal").state == "hot"
    # M5: at high importance, hot lasts 14 days.
    home.at("03-16T12:00").notes.decay()
    assert "## Memory state\n- warm" in home.text("visa-renewal.md")
    home.runtime.close()
