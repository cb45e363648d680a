"""What only a server can do: many writers at once, and connections that go wrong."""

import psycopg
import pytest
from databases import postgres_fixture  # noqa: F401
from formats import sample
from operating import EVENING, check_in, enroll, opened

from turnchart.runtime import Agent, Runtime, StoreError, TurnchartError
from turnchart.runtime.operations import doctor, forget
from turnchart.store import open_store
from turnchart.store.records import Changes, Queued, SubjectRow


def test_workers_pass_over_each_others_subjects_and_rows(postgres):
    url = postgres.new_database()
    one, two = open_store(url), open_store(url)
    with one.writing() as transaction:
        for name in "ab":
            rows = [Queued(f"{name}{seq}", name, seq, 0, "m", "", "message", {}, 0, ord(name)) for seq in (1, 2)]
            transaction.write(Changes(SubjectRow(name, 2, 1, None, "{}"), [], [], rows))
    with one.writing() as first, two.writing() as second:
        assert first.claim(["a"]) == ["a"]
        assert second.claim(["a", "b"]) == ["b"]
        assert [row.id for row in first.lease(200, 260, ["message"], limit=1)] == ["a1"]
        assert [row.id for row in second.lease(200, 260, ["message"], limit=9)] == ["b1"]
    one.close()
    two.close()


def test_a_runtime_carries_on_after_the_server_crashes(postgres):
    with Runtime.open(postgres.new_database(), timezone="UTC") as runtime:
        machine = runtime.machine("outreach", "mei")
        machine.send("message", id="1")
        postgres.crash()
        postgres.start()
        assert machine.send("message", id="1").duplicate
        assert machine.send("message", id="2").seq == 2


def test_it_keeps_to_its_own_schema(postgres):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE TABLE log (line text)")
        with Runtime.open(url, timezone="UTC") as runtime:
            runtime.machine("outreach", "mei").send("message")
        assert connection.execute("SELECT count(*) FROM public.log").fetchone() == (0,)
        assert connection.execute("SELECT count(*) FROM turnchart.log").fetchone() == (1,)


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("CREATE TABLE turnchart.format AS SELECT 99 AS version", "newer release"),
        ("CREATE TABLE turnchart.orders (id integer)", "another program"),
    ],
)
def test_a_schema_that_is_not_ours_to_change_is_left_alone(postgres, sql, cause):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA turnchart; {sql}")
        with pytest.raises(StoreError, match=cause):
            open_store(url)
        assert connection.execute("SELECT count(*) FROM pg_tables WHERE schemaname = 'turnchart'").fetchone() == (1,)


def test_an_encoding_that_cannot_hold_chinese_is_refused(postgres):
    with pytest.raises(StoreError, match="LATIN1"):
        open_store(postgres.new_database("ENCODING 'LATIN1' TEMPLATE template0"))


@pytest.mark.parametrize(
    ("scheme", "password", "tail", "cause"),
    [
        ("postgresql", "hunter2", "absent", '"absent" does not exist'),
        ("postgresql", "hunter2", "postgres?colour=red", "not of the form"),
        ("postgresql", "hunter2%zz", "postgres", "not of the form"),
        ("postgresql", "a@hunter2", "postgres", "%40"),
        ("postgresql+psycopg", "hunter2", "postgres", "starts with postgresql://"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(postgres, scheme, password, tail, cause):
    with pytest.raises(TurnchartError, match=cause) as raised:
        open_store(f"{scheme}://postgres:{password}@127.0.0.1:{postgres.port}/{tail}")
    assert "hunter2" not in str(raised.value)


def quoted_in_statistics(connection):
    rows = connection.execute("SELECT * FROM pg_stats WHERE schemaname = 'turnchart'").fetchall()
    return [word for word in ("xiaomei", "quetzal") if word in str(rows)]


def with_a_secret(url):
    with opened(url) as runtime:
        for day in (-2, -1):
            check_in(runtime, "xiaomei", day, text="quetzal")
        enroll(runtime, "xiaomei")
        runtime.tick(EVENING)


def test_forgetting_the_last_subject_leaves_nothing_in_the_statistics(postgres):
    with_a_secret(url := postgres.new_database())
    with psycopg.connect(url, autocommit=True) as connection, opened(url) as runtime:
        connection.execute("ANALYZE")
        assert quoted_in_statistics(connection) == ["xiaomei", "quetzal"]
        forget(runtime, "xiaomei")
        assert quoted_in_statistics(connection) == []
        assert not any(doctor(runtime).counts.values())


def test_forget_says_so_if_its_role_may_not_vacuum(postgres):
    with_a_secret(url := postgres.new_database())
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(
            """CREATE ROLE clerk LOGIN; GRANT USAGE ON SCHEMA turnchart TO clerk;
            GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA turnchart TO clerk; ANALYZE"""
        )
        with opened(url.replace("postgres@", "clerk@")) as runtime:
            with pytest.raises(StoreError, match=r"rows are deleted.*owns the tables"):
                forget(runtime, "xiaomei")
            assert list(runtime.store.subjects()) == []
        with opened(url) as runtime:
            forget(runtime, "xiaomei")
        assert quoted_in_statistics(connection) == []


def test_every_role_keeps_its_rights_through_a_migration(postgres):
    url = postgres.new_database()
    keeper, host, auditor = (url.replace("postgres@", f"{role}@") for role in ("keeper", "host", "auditor"))
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE ROLE keeper LOGIN; CREATE ROLE host LOGIN; CREATE ROLE auditor LOGIN")
        connection.execute(f"ALTER DATABASE {connection.info.dbname} OWNER TO keeper")
        sample(1, keeper)
        connection.execute(
            """GRANT USAGE ON SCHEMA turnchart TO PUBLIC; GRANT SELECT ON ALL TABLES IN SCHEMA turnchart TO PUBLIC;
            GRANT INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA turnchart TO host"""
        )
    with pytest.raises(StoreError, match=r"format 1, and this role may not migrate it.*role that owns"):
        opened(host)
    opened(url).close()
    with opened(host) as runtime:
        check_in(runtime, "bo")
        Agent(runtime, None, lambda *_: None).handle("ann", "Hello")
    with opened(auditor, read_only=True) as runtime:
        with runtime.store.reading() as transaction:
            sql = "SELECT text FROM messages JOIN events USING (subject, seq) WHERE role = 'user'"
            assert transaction.execute(sql).fetchall() == [("Hello",)]
        assert [each.event for each in runtime.store.log("bo")] == ["start", "mood", "share"]
    with opened(keeper) as runtime:
        assert forget(runtime, "bo") == {"bo": 3}
