"""What the runtime relies on, asked of SQLite and of PostgreSQL alike."""

import threading

import attrs
import pytest
from databases import db_fixture  # noqa: F401

from turnchart.machines.errors import StoreError
from turnchart.store import open_store
from turnchart.store.records import Changes, Entry, Queued, Snapshot, SubjectRow

AWKWARD = "'; DROP TABLE log; -- ? $1 %s \\ 有点累 😢"


@pytest.fixture
def store(db):
    store = open_store(db)
    yield store
    store.close()


def entry(subject, seq, **fields):
    plain = Entry(subject, seq, seq, "m", "", "e", "user", {}, None, "s", None, "", True, None, None, "idle", [], [])
    return attrs.evolve(plain, **fields)


def queued(subject, seq, channel="message", **fields):
    return attrs.evolve(Queued(f"{subject}-{seq}", subject, seq, 0, "m", "", channel, {"type": "say"}, 0, 0), **fields)


def write(store, subject, *, snapshots=(), entries=(), rows=(), drop=None):
    with store.writing() as transaction:
        row = SubjectRow(
            subject, len(entries), 1, min((each.due for each in snapshots if each.due), default=None), "{}"
        )
        transaction.write(Changes(row, list(snapshots), list(entries), list(rows), drop))


def lease(store, now=10, channels=("message", "file"), **options):
    with store.writing() as transaction:
        return transaction.lease(now, now + 60, channels, limit=10, **options)


def ids(rows):
    return sorted(row.id for row in rows)


def test_rows_come_back_as_they_were_written(store):
    snapshot = Snapshot("m", AWKWARD, "idle", '{"b":1,"a":2}', 2**55)
    logged = entry(AWKWARD, 1, key=AWKWARD, id=AWKWARD, data={"z": "a\0b", "a": AWKWARD}, accepted=False, at=2**55)
    waiting = queued(AWKWARD, 1, effect={"type": "say", "text": AWKWARD})
    write(store, AWKWARD, snapshots=[snapshot], entries=[logged], rows=[waiting])
    with store.reading() as transaction:
        assert transaction.subject_row(AWKWARD) == SubjectRow(AWKWARD, 1, 1, 2**55, "{}")
        assert transaction.snapshot(AWKWARD, "m", AWKWARD) == snapshot
        assert transaction.entry_with_id(AWKWARD, "m", AWKWARD, AWKWARD) == logged
        assert transaction.entry_with_id(AWKWARD, "m", "another key", AWKWARD) is None
        assert transaction.queued(subject=AWKWARD) == [waiting]
        assert transaction.subject_row("nobody") is None


def test_the_longest_names_fit(store):
    subject, key, id = ("".join(chr(0x20000 + (n * step) % 40000) for n in range(256)) for step in (997, 1009, 1013))
    logged = entry(subject, 1, key=key, id=id)
    write(store, subject, snapshots=[Snapshot("m", key, "idle", "{}", 1)], entries=[logged])
    assert list(store.log(subject)) == [logged]


def test_a_transaction_that_raises_stores_nothing(store):
    with pytest.raises(KeyError), store.writing() as transaction:
        transaction.write(Changes(SubjectRow("mei", 1, 1, None, "{}"), [], [entry("mei", 1)], []))
        raise KeyError
    assert list(store.subjects()) == []


def test_a_log_entry_is_never_overwritten(store):
    write(store, "mei", entries=[entry("mei", 1)])
    with pytest.raises(StoreError):
        write(store, "mei", entries=[entry("mei", 2), entry("mei", 1, event="other")])
    assert [each.event for each in store.log("mei")] == ["e"]


def test_a_view_does_not_see_later_commits(store, db):
    other = open_store(db)
    with store.reading() as transaction:
        assert transaction.subject_row("mei") is None
        write(other, "mei")
        assert transaction.subject_row("mei") is None
    other.close()
    assert list(store.subjects()) == ["mei"]


def test_a_transaction_inside_another_is_an_error_and_no_deadlock(store):
    with store.reading() as transaction:
        with pytest.raises(StoreError, match="already in a transaction"):
            write(store, "mei")
        assert transaction.subject_row("mei") is None
    write(store, "mei")


def test_subjects_are_in_code_point_order_and_logs_are_paged(store):
    names = ["b", "B", "a b", "ab", "é", "梅"]
    for name in names:
        write(store, name)
    write(store, "b", entries=[entry("b", seq) for seq in range(1, 503)])
    assert list(store.subjects()) == sorted(names)
    assert [each.seq for each in store.log("b")] == list(range(1, 503))


def test_timers_are_found_by_their_deadline(store):
    write(store, "a", snapshots=[Snapshot("m", k, "s", "{}", due) for k, due in (("1", 30), ("2", 10), ("3", None))])
    write(store, "b", snapshots=[Snapshot("m", "", "t", "{}", 10)])
    with store.reading() as transaction:
        assert transaction.due_subjects(20, after=(-1, ""), limit=9) == [(10, "a"), (10, "b")]
        assert transaction.due_subjects(30, after=(10, "a"), limit=9) == [(10, "b")]
        assert (transaction.first_due(10), transaction.first_due(30)) == (30, None)
        assert transaction.due_subjects(9, after=(-1, ""), limit=9) == []
        assert [each.key for each in transaction.due_snapshots("a", 10)] == ["2"]
        assert (transaction.next_due("a", 10), transaction.next_due("a", 30)) == (30, None)
        assert len(transaction.snapshots("a", "m", ["s", "t"])) == 3
        assert transaction.snapshots("a", "m", []) == []


def test_a_lease_takes_each_subjects_first_row_until_it_runs_out(store):
    write(store, "a", rows=[queued("a", 1), queued("a", 2)])
    write(store, "b", rows=[queued("b", 1)])
    (first,) = lease(store, subject="a")
    assert ids(lease(store)) == ["b-1"]
    assert lease(store, now=69) == []
    again = lease(store, now=70)
    assert [(row.id, row.attempts) for row in sorted(again, key=lambda row: row.id)] == [("a-1", 2), ("b-1", 2)]
    with store.writing() as transaction:
        assert not transaction.update_queued(attrs.evolve(first, status="dead"), if_attempts=1)
        assert transaction.update_queued(attrs.evolve(first, status="done", note="a\0\ud800"), if_attempts=2)
    assert ids(lease(store, now=71)) == ["a-2"]


def test_a_dead_file_effect_holds_back_files_but_no_message(store):
    write(store, "a", rows=[queued("a", 1, "file", status="dead"), queued("a", 2, "file")])
    write(store, "b", rows=[queued("b", 1, status="dead"), queued("b", 2)])
    assert ids(lease(store)) == ["b-2"]


def test_dropping_touches_only_that_subjects_waiting_messages(store):
    write(store, "a", rows=[queued("a", 1), queued("a", 2, "file"), queued("a", 3, status="done")])
    write(store, "b", rows=[queued("b", 1)])
    write(store, "a", rows=[queued("a", 4)], drop="stale")
    with store.reading() as transaction:
        assert [row.status for row in transaction.queued()] == ["dropped", "pending", "done", "pending", "pending"]


def test_writers_of_one_subject_take_turns_even_when_it_is_new(store):
    def count():
        for _ in range(5):
            with store.writing() as transaction:
                row = transaction.subject_row("mei")
                transaction.write(Changes(SubjectRow("mei", row.seq + 1 if row else 1, 1, None, "{}"), [], [], []))

    threads = [threading.Thread(target=count) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    with store.reading() as transaction:
        assert transaction.subject_row("mei").seq == 40


def test_read_only_reads_and_refuses_to_write(store, db):
    write(store, "mei")
    reader = open_store(db, read_only=True)
    assert list(reader.subjects()) == ["mei"]
    with pytest.raises(StoreError, match=r"read-?only"):
        write(reader, "lin")
    reader.close()


def test_a_closed_store_says_so(store):
    store.close()
    with pytest.raises(StoreError, match="closed"):
        write(store, "mei")


def test_a_forked_child_is_told_to_open_its_own(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("os.getpid", lambda: -1)
        with pytest.raises(StoreError, match="before a fork"):
            write(store, "mei")
        store.close()
    write(store, "mei")


def test_a_subjects_snapshots_come_at_once_only_while_they_are_few(store):
    snapshots = [Snapshot("m", f"{key:02}", "s", "{}", None) for key in range(40)]
    write(store, "few", snapshots=snapshots[:3])
    write(store, "many", snapshots=snapshots)
    with store.reading() as transaction:
        assert set(transaction.few_snapshots("few")) == set(snapshots[:3])
        assert (transaction.few_snapshots("many"), transaction.few_snapshots("nobody")) == (None, [])
