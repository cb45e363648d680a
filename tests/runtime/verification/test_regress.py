"""`regress`, on databases that an earlier chart or policy wrote."""

import hashlib
import sqlite3
from contextlib import closing

import pytest
from commands import turnchart
from databases import postgres_fixture  # noqa: F401
from histories import TRACES, record, record_scenarios, write
from variant_charts import WATER, variant

CLUE = {"machine": "outreach", "event": "clue", "data": {"kind": "event", "text": "面试"}}
ENROLL = {"machine": "outreach", "event": "enroll", "data": {"features": ["heartbeat"]}}


@pytest.fixture
def db(tmp_path):
    return tmp_path / "agent.db"


def regress(db, *arguments, policy=None, code=1):
    if policy is not None:
        (db.parent / "policy.toml").write_text(policy)
        arguments += ("--policy", db.parent / "policy.toml")
    return turnchart("regress", "--db", db, *arguments, code=code)


@pytest.fixture
def heartbeats(db, tmp_path):
    """Heartbeats on Tuesday and Thursday at 10:00 (O1) for three subjects; a fourth's history ends on Wednesday."""
    for subject, days in {"a": 4, "b": 4, "c": 4, "d": 2}.items():
        clue = CLUE | {"data": {"kind": "event", "text": "搬家"}}
        steps = {"at": "2026-03-02T10:00", **ENROLL}, CLUE, clue, {"at": f"+{days}d", **CLUE}
        record(db, write(tmp_path / "trace.jsonl", *steps), subject)
    return db


def test_unchanged_code_never_diverges_and_nothing_is_written(db):
    subjects = record_scenarios(db, every=3)
    before = hashlib.sha256(db.read_bytes()).digest()
    report = regress(db, "--exact", "--json", code=0).json
    assert (report["subjects"], report["diverged"], report["unrestorable"]) == (len(subjects), 0, [])
    assert hashlib.sha256(db.read_bytes()).digest() == before


def test_a_longer_cooldown_names_the_messages_that_would_not_have_been_sent(heartbeats):
    out = regress(heartbeats, policy='heartbeat_cooldown = "72h"').out
    assert 'With heartbeat_cooldown = "72h":' in out
    assert "O1 outreach heartbeat: 3 messages would not have been sent" in out
    assert "because the last heartbeat was under 72h ago" in out
    assert "3 of 4 histories diverge" in out


def test_a_shorter_cooldown_names_the_messages_that_would_have_been_sent(heartbeats):
    (group,) = regress(heartbeats, "--json", policy='heartbeat_cooldown = "20h"').json["groups"]
    assert (group["kind"], group["rule"], group["subjects"], group["messages_added"]) == ("added", "O1", 4, 4)
    assert group["examples"][0]["at"] == "2026-03-04T06:00:00+00:00"


def test_a_policy_that_decides_nothing_differently_passes(heartbeats):
    assert "0 of 4 histories diverge" in regress(heartbeats, policy='pause = "1h"', code=0).out
    assert (
        regress(heartbeats, "--as-logged", "--json", policy='heartbeat_cooldown = "72h"', code=0).json["groups"] == []
    )


def test_wording_counts_only_when_asked(heartbeats):
    regress(heartbeats, policy='locale = "en"', code=0)
    assert regress(heartbeats, "--exact", "--json", policy='locale = "en"').json["diverged"] == 4


def test_one_subject(heartbeats):
    assert regress(heartbeats, "--subject", "d", "--json", code=0).json["subjects"] == 1
    assert "no history for the subject 'e'" in regress(heartbeats, "--subject", "e", code=2).err


def test_a_pruned_history_is_replayed_from_where_it_starts(db, tmp_path):
    clues = CLUE | {"at": "+1h"}, CLUE | {"data": {"kind": "event", "text": "搬家"}}, CLUE | {"at": "+4d"}
    record(db, write(tmp_path / "trace.jsonl", {"at": "2026-03-02T10:00", **ENROLL}, *clues), "a")
    whole = regress(db, "--json", code=0).json["entries"]
    turnchart("prune", "--db", db, "--before", "2026-03-02T10:30Z")
    assert regress(db, "--exact", "--json", code=0).json["entries"] == whole - 1
    assert regress(db, "--json", policy='heartbeat_cooldown = "72h"').json["diverged"] == 1


def test_steps_that_used_pruned_words_are_not_judged(heartbeats):
    turnchart("prune", "--db", heartbeats, "--before", "2026-03-03T00:00Z")
    assert regress(heartbeats, "--exact", "--json", code=0).json["entries"] == 0


def test_a_damaged_log_hides_no_other_history(heartbeats):
    with closing(sqlite3.connect(heartbeats)) as connection, connection:
        connection.execute("UPDATE log SET effects = '[' WHERE subject = 'a' AND seq = 2")
    out = regress(heartbeats).out
    assert "entry 2 in the log of subject 'a' is damaged" in out
    assert "1 of 4 histories diverge" in out


def test_on_postgresql(postgres):
    url = postgres.new_database()
    record(url, TRACES / "found" / "agreeing-after-the-file-came-back.jsonl", "mei")
    assert turnchart("regress", "--db", url, "--exact", "--json").json["entries"] == 8


def test_a_missing_database_is_not_created(db):
    assert "agent.db" in regress(db, code=2).err
    assert not db.exists()


RENAME = ("thirsty", "dry")
NEW_FIELD = ("misses", "lapses")
MIGRATION = """
def to_version_2(snapshot):
    tc.rename_state(snapshot, "thirsty", "dry")
    snapshot["data"]["lapses"] = snapshot["data"].pop("misses", 0)

Water.version, Water.migrations = 2, {1: to_version_2}
"""


@pytest.fixture
def first_release(db):
    for subject, enough in (("mei", "false"), ("bo", "false"), ("an", "true")):
        send = ("send", "water", "--subject", subject, "--db", db, "--machines", WATER, "--at", "2026-03-02T10:00Z")
        turnchart(*send, "ask")
        turnchart(*send, "drank", "--data", f'{{"enough": {enough}}}')
    return db


def test_a_changed_guard_is_grouped_by_its_rule_and_transitions(first_release, tmp_path):
    chart = variant(tmp_path, WATER, ("return drank.enough", "return True"))
    (group,) = regress(first_release, *chart, "--json").json["groups"]
    assert (group["kind"], group["rule"], group["subjects"]) == ("changed", "H1", 2)
    assert [group[side]["transitions"] for side in ("was", "now")] == [
        ["waiting>drank>thirsty"],
        ["waiting>drank>idle"],
    ]


def test_an_event_that_no_longer_fits_is_a_divergence(first_release, tmp_path):
    out = regress(first_release, *variant(tmp_path, WATER, ("enough: bool", "enough: bool\n    litres: int"))).out
    assert "water drank: it would have failed" in out
    assert "field 'litres' is required" in out
    assert "3 histories" in out


def test_a_chart_that_is_not_loaded_is_named(first_release):
    assert "Load it with --machines" in regress(first_release).out


@pytest.mark.parametrize(
    ("change", "fix"),
    [
        (RENAME, "migrations[1] that calls rename_state(snapshot, 'thirsty', NEW)"),
        (NEW_FIELD, "unknown field 'misses'"),
    ],
)
def test_without_a_migration_the_error_names_the_cause_and_the_fix(first_release, tmp_path, change, fix):
    chart = variant(tmp_path, WATER, change)
    out = regress(first_release, *chart).out
    assert "2 snapshots of water cannot be restored" in out
    assert fix in out
    assert "set version = 2 on Water" in out
    assert fix in turnchart("send", "water", "ask", "--subject", "mei", "--db", first_release, *chart, code=2).err


def test_with_a_migration_the_old_database_carries_on(first_release, tmp_path):
    chart = variant(tmp_path, WATER, RENAME, NEW_FIELD, append=MIGRATION)
    assert "3 of 3 snapshots restore" in regress(first_release, *chart, code=0).out
    send = ("send", "water", "--subject", "mei", "--db", first_release, *chart, "--at", "2026-03-03T10:00Z", "--json")
    turnchart(*send, "ask")
    assert turnchart(*send, "drank", "--data", '{"enough": false}').json["state"] == "dry"
    assert '"lapses": 2' in turnchart("show", "mei", "--db", first_release, *chart, "--json").out
    regress(first_release, *chart, code=0)


def test_a_migration_to_the_wrong_state_is_noticed(first_release, tmp_path):
    chart = variant(tmp_path, WATER, RENAME, NEW_FIELD, append=MIGRATION.replace('"dry"', '"idle"'))
    (group,) = regress(first_release, *chart, "--json").json["groups"]
    assert (group["subjects"], group["was"]["state"], group["now"]["state"]) == (2, "idle", "dry")
