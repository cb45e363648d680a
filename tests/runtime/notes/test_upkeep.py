import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from archives import ROUTER, VISA, slugs

from turnchart.runtime import InvalidEvent
from turnchart.runtime.notes import BelongsElsewhere, Notes, SecretRefused, erase_cache
from turnchart.runtime.operations import forget
from turnchart.store.workspace.errors import FileError

SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4"


def everything_on_disk(home):
    return b"".join(path.read_bytes() for path in home.db.parent.rglob("*") if path.is_file())


def test_init_makes_an_archive_and_is_safe_to_repeat(home):
    shutil.rmtree(home.root)
    assert not home.notes.validate().ok
    home.notes.init()
    assert home.text("index.md") == "# Cold Memory Index\n"
    assert json.loads(home.text("tags.json")) == {"_meta": {"version": 4, "updated": "2026-03-02"}, "notes": []}
    assert home.text("retrieval-log.md").startswith("# Retrieval Log\n\n| Date | Query | Matched | Useful | Action |\n")
    assert "coldMemory" in json.loads(home.text("../heartbeat-state.json"))
    before = home.files()
    assert (home.notes.init().written, home.files()) == ([], before)
    shutil.copy(home.cold / "_template.md", home.cold / "mine.md")
    assert home.notes.validate().problems == []


@pytest.mark.parametrize(
    ("name", "junk"), [("tags.json", '{"notes": ['), ("tags.json", '{"notes": 3}'), ("index.md", "oops")]
)
def test_a_malformed_listing_is_reported_then_set_aside_and_rebuilt(home, name, junk):
    home.write(name, junk)
    assert [problem.name for problem in home.notes.validate().problems] == [name]
    home.notes.feedback("visa-renewal", True)
    assert home.notes.validate().ok and "old-router.md" in home.text(name)
    assert home.text(f"{name}.bak") == junk


def test_dangling_paths_are_found_and_repaired(home):
    home.notes.rebuild()
    (home.cold / "old-router.md").unlink()
    assert [problem.name for problem in home.notes.validate().problems] == ["index.md", "tags.json"]
    assert home.notes.init().written == ["index.md", "tags.json"]
    assert "old-router" not in home.text("index.md") + home.text("tags.json")


def test_listings_keep_what_others_added(home):
    home.write("tags.json", json.dumps([{"path": "memory/cold/visa-renewal.md", "mine": 1, "review": {"extra": 2}}]))
    home.write("index.md", "# Cold Memory Index\n\nRead the newest first.\n")
    home.notes.feedback("visa-renewal", True)
    home.notes.create("Third")
    titles = [entry["title"] for entry in json.loads(home.text("tags.json"))["notes"]]
    assert sorted(titles) == ["Old router drops the printer", "Third", "签证续签要提前两个月"]
    home.notes.rebuild()
    entries = {entry["path"]: entry for entry in json.loads(home.text("tags.json"))["notes"]}
    assert entries["memory/cold/visa-renewal.md"]["mine"] == 1
    assert entries["memory/cold/visa-renewal.md"]["review"]["extra"] == 2
    assert list(entries)[-1] == "memory/cold/old-router.md"
    assert entries["memory/cold/old-router.md"]["next_review"] == "2025-06-11"
    assert home.text("index.md").startswith("# Cold Memory Index\n\nRead the newest first.\n\n- `third.md` — Third\n")


def test_changing_one_entry_equals_a_rebuild(home):
    home.notes.rebuild()
    home.at("03-05T10:00").notes.feedback("visa-renewal", False)
    home.at("03-06T10:00").notes.create('Braces {"in": "it"}', tldr="x {")
    assert home.notes.rebuild().written == []


def test_one_broken_note_blocks_no_other(home, tmp_path):
    home.add("broken")
    home.notes.rebuild()
    home.edit("broken.md", "- warm", "- tepid")
    (home.cold / "binary.md").write_bytes(b"\xff\0\xfe")
    (tmp_path / "outside.md").write_text(VISA, "utf-8")
    (home.cold / "link.md").symlink_to(tmp_path / "outside.md")
    (home.cold / "dead.md").symlink_to("gone.md")
    notes = home.at("06-01T21:00").notes
    for outcome in (notes.search("签证"), notes.rebuild(), notes.decay(rebuild=True), notes.report(), notes.validate()):
        assert {problem.name for problem in outcome.problems} == {"binary.md", "broken.md", "dead.md", "link.md"}
    assert slugs(notes.search("签证")) == ["visa-renewal"]
    assert "- cold" in home.text("visa-renewal.md") and "`broken.md`" in home.text("index.md")
    assert (tmp_path / "outside.md").read_text("utf-8") == VISA
    with pytest.raises(FileError, match=r"broken\.md, line 27"):
        notes.feedback("broken", True)


def test_a_new_note_has_the_defaults_and_is_found(home):
    created = home.notes.create("猫粮要过渡七天", content="直接换粮会拉肚子\n\n## 比例\n先一比三", tags="宠物，cat")
    record = created.note.record
    assert (record.state, record.importance, record.confidence, record.interval_days) == ("warm", "medium", "medium", 1)
    assert (record.next_review, record.last_verified) == (date(2026, 3, 3), date(2026, 3, 2))
    assert (created.note.summary, created.note.tags, home.events()[0]) == (
        "直接换粮会拉肚子",
        ["宠物", "cat"],
        "create",
    )
    assert slugs(home.notes.search("比例", full_text=True)) == ["猫粮要过渡七天"]
    assert home.notes.validate().to_dict() == {"ok": True, "notes": 3, "problems": [], "warnings": []}


def test_a_new_note_never_replaces_another(home):
    assert home.notes.create("Visa renewal!").note.slug == "visa-renewal-2"
    with pytest.raises(FileError, match="exists already"):
        home.notes.create("visa renewal!")
    assert home.text("visa-renewal.md") == VISA


def test_a_name_can_be_used_again_after_its_file_was_removed(home):
    home.notes.feedback("visa-renewal", True)
    (home.cold / "visa-renewal.md").unlink()
    home.notes.create("Visa renewal")
    assert home.notes.feedback("visa-renewal", True).note.record.review_count == 1


@pytest.mark.parametrize("field", ["title", "tldr", "content", "context", "triggers", "tags", "type", "importance"])
def test_a_secret_is_not_echoed_logged_or_stored(home, field):
    with pytest.raises(SecretRefused) as refused:
        home.notes.create(**{"title": "Deploying", field: f"use {SECRET}"})
    assert SECRET[4:].encode() not in str(refused.value).encode() + everything_on_disk(home)


def test_a_secret_in_a_query_or_typed_into_a_note_is_copied_nowhere(home):
    home.add("leak", ("先抢预约", SECRET))
    outcomes = [home.notes.rebuild(), home.notes.resurface(f"visa renewal {SECRET}"), home.notes.report()]
    assert "leak.md, line 24: it seems to hold a token" in str(outcomes[0].problems[0])
    (home.cold / "leak.md").unlink()
    assert SECRET[4:].lower().encode() not in (repr(outcomes).encode() + everything_on_disk(home)).lower()


def test_a_note_about_passwords_is_accepted_and_a_passing_one_is_sent_elsewhere(home):
    assert home.notes.create("Password hygiene", tldr="Keep every password in a manager; 密码要定期换").result.accepted
    with pytest.raises(BelongsElsewhere, match=r"TOOLS\.md"):
        home.notes.create("ffmpeg is in /opt", scope="tooling")


def test_merging_loses_no_text(home):
    home.notes.rebuild()
    merged = home.notes.merge("old-router", "visa-renewal").note
    text = home.text("old-router.md")
    assert all(line in text for line in (VISA + ROUTER.replace("- dormant", "- warm")).splitlines())
    assert (merged.record.importance, merged.triggers) == (
        "high",
        ["printer offline again", "签证续签", "visa renewal"],
    )
    assert not (home.cold / "visa-renewal.md").exists() and home.notes.validate().ok
    assert slugs(home.notes.resurface("我的签证快到期了")) == ["old-router"]
    with pytest.raises(InvalidEvent, match="into itself"):
        home.notes.merge("old-router", "Old router drops the printer")


def test_cooling_keeps_count_and_keeps_other_keys(home):
    home.write(
        "../heartbeat-state.json",
        '{"mail":  [1,2],\n  "coldMemory": {"lastArchive": "2026-03-01T08:00:00Z", "x": 1, "totalNotesArchived": "0"}}',
    )
    home.write("../2026-03-02-evening.md", "- more")
    assert home.notes.cool_scan().pending == ["2026-03-02-evening.md"]
    done = home.notes.cool_done(archived=2, merged=1)
    assert home.text("../heartbeat-state.json").startswith('{"mail":  [1,2],\n')
    assert done.pending == []
    assert done.state.items() >= {"x": 1, "totalCoolings": 1, "totalNotesArchived": 2, "reviewDueCount": 1}.items()


def test_a_malformed_heartbeat_state_is_left_alone(home):
    home.write("../heartbeat-state.json", '{\n"mail": 1,,}')
    with pytest.raises(FileError, match=r"heartbeat-state\.json, line 2"):
        home.notes.cool_scan()
    assert home.notes.rebuild().problems and home.text("../heartbeat-state.json") == '{\n"mail": 1,,}'


def test_the_report(home):
    home.write(
        "retrieval-log.md", "# Retrieval Log\n| 2026/2/1 | a | b | 签证续签要提前两个月 | No | reviewed | why?\n\n"
    )
    home.add("twin")
    for _ in range(2):
        home.notes.resurface("sourdough | rye\n# starter")
    report = home.notes.report()
    assert [each.slug for each in report.never_recalled] == ["old-router"]
    assert [(each.query, each.times) for each in report.unmatched_queries] == [("sourdough | rye # starter", 2)]
    assert [each.slug for each in report.unhelpful] == ["visa-renewal"]
    assert [each.slug for each in report.repeatedly_useful] == ["twin", "visa-renewal"]
    assert [each.slugs for each in report.overlapping] == [("twin", "visa-renewal")]


def test_erasing_leaves_no_text_beside_the_database(home):
    home.notes.search("printer")
    shutil.rmtree(home.root)
    assert b"printer" in everything_on_disk(home)
    erase_cache(home.runtime, "mei")
    assert b"printer" not in everything_on_disk(home)
    assert slugs(home.notes.search("printer")) == []


@pytest.mark.parametrize("keep", [0, 5000])
def test_a_damaged_cache_is_rebuilt(home, keep):
    home.notes.search("printer")
    home.restart()
    [cache] = home.db.parent.glob("agent.db.notes/*/*.db")
    assert cache.stat().st_mode & 0o777 == 0o600
    cache.write_bytes(cache.read_bytes()[:keep].ljust(cache.stat().st_size, b"x"))
    assert slugs(home.notes.search("printer")) == ["old-router"]


@pytest.mark.parametrize(
    ("time", "changes", "warning"),
    [
        ("05-28T10:00", [], None),
        ("05-29T10:00", [], "91 days overdue"),
        ("03-02T10:00", [("## TL;DR", "## TL;DR\n-\n## Aside")], "TL;DR is empty"),
    ],
)
def test_strict_validation_fails_on_a_warning(home, time, changes, warning):
    for old, new in changes:
        home.edit("visa-renewal.md", old, new)
    assert home.notes.validate().ok and not home.notes.validate(strict=True).ok
    home.at(time).notes.rebuild()
    checked = home.notes.validate(strict=True)
    assert home.notes.validate().ok and checked.ok == (warning is None)
    assert warning is None or warning in str(checked.warnings[0])


@pytest.mark.parametrize(("others", "erased"), [([], ["default", "mei"]), (["lin"], ["mei"]), (["default"], ["mei"])])
def test_forget_reaches_notes_made_before_the_subjects_first_event(home, others, erased):
    Notes(home.runtime).create("zebrafish", tldr="zebrafish lawyer")
    for subject in ("mei", *others):
        home.runtime.submit(home.runtime.machine("outreach", subject).request("message"))
    assert sorted(forget(home.runtime, "mei")) == erased
    shutil.rmtree(home.root)
    assert (b"zebrafish" in everything_on_disk(home)) == bool(others)


def test_feedback_in_the_middle_of_a_long_job_is_kept(home):
    def feedback_once_the_notes_are_listed(doing, *_):
        if doing == "Adopting notes":
            with ThreadPoolExecutor(1) as pool:
                pool.submit(home.notes.feedback, "visa-renewal", True).result(timeout=30)

    Notes(home.runtime, "mei", progress=feedback_once_the_notes_are_listed).decay()
    assert home.runtime.machine("note", "mei", "visa-renewal").data.review_count == 3
    assert "edited" not in home.events()
