"""What log entries have in common is stored once, reads back exactly, and goes with the last of them."""

import json
import threading
from datetime import timedelta

import pytest
from databases import db_fixture, postgres_fixture  # noqa: F401
from operating import MONDAY, check_in, execute, opened

from turnchart.machines import Chart, Say, State, action, host_event, stay
from turnchart.machines.errors import SnapshotError
from turnchart.runtime.operations import forget, prune

CASE = {"kind": "plan-change", "summary": "quetzal", "changes": {"quetzal": "100g"}}


@host_event("hear")
class Hear:
    words: str


class Parrot(Chart):
    """It puts the user's words where stock wording usually stands."""

    machine = "parrot"
    accepts = (Hear,)
    wording = {"en": {"echo": {"brief": "Repeat it."}}}
    idle = State(initial=True)
    hear = stay(idle, on="repeat")

    @action("say:echo")
    def repeat(self, hear):
        self.emit(Say("echo", hear.words, brief=f"Repeat {hear.words}"))


def stored(runtime):
    with runtime.store.reading() as transaction:
        return [body for (body,) in transaction.execute("SELECT body FROM shapes").fetchall()]


def test_the_same_conversation_adds_no_shape_and_none_holds_what_was_said(db):
    with opened(db) as runtime:
        for name in ("mei", "lin", "bo"):
            check_in(runtime, name, text=f"quetzal {name}")
            assert len(stored(runtime)) == 3
        runtime.machine("negotiation", "mei", "quetzal").send("open", CASE)
        assert "quetzal" not in str(stored(runtime))


def test_entries_read_back_as_they_were_logged_under_other_wording(db):
    logged = []
    for day, words in enumerate(("先前的话", "后来的话")):
        with opened(db, policy={"wording": {"zh": {"checkin.ask_mood.text": words}}}) as runtime:
            runtime.observers.append(lambda outcomes: logged.extend(each.entry for each in outcomes))
            check_in(runtime, f"s{day}")
            case = runtime.machine("negotiation", f"s{day}", "dinner")
            assert case.send("open", CASE).accepted
            assert case.send("bring_up", at=MONDAY + timedelta(hours=3)).effects
    with opened(db) as runtime:
        read = [*runtime.store.log("s0"), *runtime.store.log("s1")]
        assert "quetzal" not in str(stored(runtime))
    assert read == logged
    assert [json.dumps(each.effects) for each in read] == [json.dumps(each.effects) for each in logged]
    assert [each.effects[0]["text"] for each in read if each.event == "start"] == ["先前的话", "后来的话"]


@pytest.mark.parametrize("delete", [lambda runtime: forget(runtime, "mei"), lambda runtime: prune(runtime, MONDAY)])
def test_a_shape_goes_with_its_last_entry(db, delete):
    with opened(db, machines=[Parrot]) as runtime:
        for words in ("quetzal", "hello"):
            runtime.machine("parrot", "mei").send("hear", {"words": words}, at=MONDAY - timedelta(days=1))
        runtime.machine("parrot", "lin").send("hear", {"words": "hello"})
        assert "quetzal" in str(stored(runtime))
        delete(runtime)
        assert "quetzal" not in str(stored(runtime))
        assert [each.effects[0]["brief"] for each in runtime.store.log("lin")] == ["Repeat hello"]


def test_a_shape_is_kept_for_an_entry_that_is_being_written(postgres):
    with opened(postgres.new_database(), machines=[Parrot]) as runtime:
        runtime.machine("parrot", "mei").send("hear", {"words": "hello"})
        execute(runtime, "DELETE FROM log")
        dropping = threading.Thread(target=runtime.store.purge)
        with runtime.store.writing() as transaction:
            runtime.engine.send(
                transaction, runtime.machine("parrot", "lin").request("hear", {"words": "hello"}), MONDAY
            )
            dropping.start()
            while dropping.is_alive() and not transaction.execute("SELECT 1 FROM pg_locks WHERE NOT granted").rowcount:
                dropping.join(0.01)
        dropping.join()
        assert [each.effects[0]["text"] for each in runtime.store.log("lin")] == ["hello"]


@pytest.mark.parametrize("sql", ["DELETE FROM shapes", "UPDATE shapes SET body = '7'", "UPDATE log SET path = '[]'"])
def test_a_damaged_shape_is_reported_with_its_entry(sql):
    with opened(":memory:") as runtime:
        check_in(runtime, "mei")
        execute(runtime, sql)
        with pytest.raises(SnapshotError, match="entry 1 in the log of subject 'mei' is damaged"):
            list(runtime.store.log("mei"))
