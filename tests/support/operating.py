"""A short history to operate on, and a chart that can be made to fail."""

import subprocess
from datetime import datetime, timedelta

import attrs

from turnchart.machines import Chart, State, action, host_event, stay, timer_event
from turnchart.runtime import Runtime

MONDAY = datetime.fromisoformat("2026-03-02T10:00+08:00")
EVENING = MONDAY + timedelta(hours=11, minutes=30)


def opened(db, now=MONDAY, **options):
    return Runtime.open(db, timezone="Asia/Shanghai", clock=lambda: now, **options)


def check_in(runtime, subject, day=0, text="项目明天要交"):
    machine, at = runtime.machine("checkin", subject), MONDAY + timedelta(days=day)
    for event, data in (("start", {}), ("mood", {"word": "有点累"}), ("share", {"text": text})):
        assert machine.send(event, data, id=f"{event}-{day}", at=at).accepted


def enroll(runtime, *subjects):
    runtime.send_many(
        runtime.machine("outreach", each).request("enroll", {"features": ["evening"]}) for each in subjects
    )


def execute(runtime, sql, *parameters):
    """For doing damage."""
    with runtime.store.writing() as transaction:
        transaction.execute(sql, parameters)


def on_disk(runtime, text):
    """Whether the bytes of the database's files hold a text. PostgreSQL's WAL is not searched."""
    location = runtime.store.location
    if "://" not in location:
        # In another process: closing a file here would release this one's locks on it.
        return not subprocess.run(["grep", "-qs", text, location, f"{location}-wal"]).returncode
    sql = """SELECT 1 FROM pg_class WHERE relnamespace IN (current_schema()::regnamespace, 'pg_toast'::regnamespace)
        AND relkind IN ('r', 'i', 't') AND position(?::bytea IN pg_read_binary_file(pg_relation_filepath(oid))) > 0"""
    with runtime.store.reading() as transaction:
        transaction.execute("CHECKPOINT")
        return bool(transaction.execute(sql, (text.encode(),)).fetchall())


@host_event("wind")
class Wind:
    seconds: float = 60
    fault: str = ""


@timer_event("ring")
class Ring:
    """The time is up."""


@attrs.define
class AlarmData:
    fault: str = ""
    rings: int = 0
    extra: dict[str, float] = attrs.Factory(dict)


class Alarm(Chart[AlarmData]):
    """Rings once for each key, through the outbox."""

    machine = "alarm"
    keyed = True
    accepts = (Wind, Ring)
    wording = {"en": {"ring": {"text": "Ring!"}}}

    wound = State(initial=True)

    wind = stay(wound, on="set_alarm")
    ring = stay(wound, on="sound")

    @action(timers=[Ring])
    def set_alarm(self, wind):
        self.data.fault = wind.fault
        self.start_timer(Ring, timedelta(seconds=wind.seconds))

    @action("say:ring")
    def sound(self):
        if self.data.fault == "unstorable":
            self.data.extra["odd"] = float("nan")
        elif self.data.fault == "odd effect":
            self.say("ring", volume=object())
        elif self.data.fault == "surrogate":
            self.data.fault = "\ud800"
        elif self.data.fault:
            raise KeyError(self.data.fault)
        self.data.rings += 1
        self.say("ring")
