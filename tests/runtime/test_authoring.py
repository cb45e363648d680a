"""What a chart of one's own can ask of the runtime: settings, a subject's zone, recurring timers, tasks, renaming."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import attrs
import pytest
from commands import turnchart
from databases import db_fixture  # noqa: F401

from turnchart import machines as tc
from turnchart.runtime import InvalidChart, InvalidEvent, InvalidSetting, Runtime
from turnchart.runtime.operations import doctor
from turnchart.runtime.testing.traces.export import export_trace
from turnchart.runtime.testing.traces.format import write_trace
from turnchart.runtime.testing.traces.replay import replay_file
from turnchart.runtime.testing.verification.regress import regress

MADRID = ZoneInfo("Europe/Madrid")
FRIDAY = datetime(2026, 3, 27, 12, tzinfo=UTC)
"""The clocks in Madrid go forward on the Sunday after it."""


@tc.user_event("order")
class Order:
    """The user ordered something."""


@tc.user_event("cancel")
class Cancel:
    """The user wants no more."""


@tc.timer_event("remind", every="0 9 * * MON-FRI", proactive=True)
class Remind:
    """Each working day."""


@tc.timer_event("slow")
class Slow:
    """No answer for {patience}."""


@tc.host_event("shipped", answers="ship")
class Shipped:
    """The warehouse has answered."""


@tc.effect("ship", queue="task")
class Ship(tc.Effect):
    number: int


@attrs.frozen
class Limits:
    most: int = 2
    patience: timedelta = timedelta(minutes=5)
    opens: time = time(9)


@attrs.define
class Orders:
    count: int = 0


class Shop(tc.Chart[Orders]):
    machine, accepts, settings_type = "shop", (Order, Shipped, Slow), Limits
    wording = {"en": {"sent.text": "On its way."}, "es": {"sent.text": "En camino."}}
    open = tc.State(initial=True)
    order = tc.stay(open, cond="under_limit", on="ask_warehouse")
    shipped, slow = tc.stay(open, on="say_sent"), tc.stay(open, on="fetch_someone")

    @tc.guard("under {most}", otherwise="{most} at most")
    def under_limit(self):
        return self.data.count < self.settings.most

    @tc.action("ship", timers=[Slow])
    def ask_warehouse(self):
        self.data.count += 1
        self.emit(Ship(self.data.count))
        self.start_timer(Slow, self.settings.patience)

    @tc.action("say:sent")
    def say_sent(self):
        self.cancel_timer(Slow)
        self.say("sent")

    @tc.action("handoff:human")
    def fetch_someone(self):
        self.hand_off("human")


class Pills(tc.Chart):
    machine, accepts = "pills", (Remind, Cancel, Order)
    wording = {"en": {"remind.text": "Pills."}}
    on, off = tc.State(initial=True), tc.State()
    remind, cancel, order = tc.stay(on, on="speak"), on.to(off), off.to(on)

    @tc.action("say:remind")
    def speak(self):
        self.say("remind")


def opened(*machines, db=":memory:", now=FRIDAY, **options):
    return Runtime.open(db, timezone="UTC", machines=machines, clock=lambda: now, **{"packs": ["manners"]} | options)


def madrid(day, hour=9, minute=0):
    return datetime(2026, 3, 1, hour, minute, tzinfo=MADRID) + timedelta(days=day - 1)


def replays(runtime, folder):
    write_trace(folder / "t.jsonl", export_trace(runtime.store, "ana"))
    return not any(step.mismatches for step in replay_file(folder / "t.jsonl", runtime.engine))


def test_configure_sets_a_zone_and_a_language_without_enrolling(tmp_path):
    runtime = opened(Shop, packs=None)
    runtime.configure("ana", timezone="Europe/Madrid")
    runtime.configure("ana", locale="es_mx")
    with runtime.view("ana") as ana:
        assert (ana.zone, ana.profile.locale) == (MADRID, "es-MX")
    assert runtime.machine("shop", "ana").send("shipped").effects[0].text == "En camino."
    assert runtime.machine("outreach", "ana").state == "unenrolled"
    assert replays(runtime, tmp_path) and doctor(runtime, replay=True).ok


@pytest.mark.parametrize(
    ("given", "message"), [({"timezone": "Madrid"}, "Did you mean 'Europe/Madrid'"), ({"locale": "Español"}, "tag")]
)
def test_configure_refuses_what_is_no_zone_or_tag(given, message):
    with pytest.raises(InvalidEvent, match=message):
        opened(Shop).configure("ana", **given)


def test_settings_are_typed_quoted_and_logged(tmp_path):
    runtime = opened(Shop, policy={"settings": {"shop": {"most": 1, "patience": "90s"}}})
    shop = runtime.machine("shop", "ana")
    shop.send("order")
    assert shop.timers == {"slow": FRIDAY + timedelta(seconds=90)}
    assert shop.send("order").reason == "1 at most"
    header = next(export_trace(runtime.store, "ana"))
    assert header["policy"]["settings"] == {"shop": {"most": 1, "patience": "90s", "opens": "09:00"}}
    write_trace(tmp_path / "t.jsonl", export_trace(runtime.store, "ana"))
    assert not any(step.mismatches for step in replay_file(tmp_path / "t.jsonl", opened(Shop).engine))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"shop": {"mots": 1}}, "settings.shop.*Did you mean 'most'"),
        ({"shop": {"most": "2"}}, "settings.shop.*'most'.*whole number"),
        ({"shop": {"patience": 5}}, "'patience'.*unit"),
        ({"shpo": {}}, "Did you mean 'shop'"),
        ({"pills": {"most": 1}}, "no settings_type"),
        ({"shop": 3}, "table"),
    ],
)
def test_bad_settings_are_refused_on_opening(settings, message):
    with pytest.raises(InvalidSetting, match=message):
        opened(Shop, Pills, policy={"settings": settings})


def test_settings_come_from_the_configuration_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "turnchart.toml").write_text(f"packs = []\nmachines = [{__file__!r}]\n[settings.shop]\nmost = 0\n")
    assert "0 at most" in turnchart("send", "shop", "order", "--subject", "ana", "--timezone", "UTC").out


def test_a_recurring_timer_follows_the_subjects_clock_and_its_states():
    runtime = opened(Pills)
    pills = runtime.machine("pills", "ana")
    runtime.configure("ana", timezone="Europe/Madrid")
    assert pills.timers == {"remind": madrid(30)}
    assert [each.effects[0].text for each in runtime.tick(madrid(30))] == ["Pills."]
    assert pills.timers == {"remind": madrid(31)}
    pills.send("cancel", at=madrid(30, 10))
    assert pills.timers == {}
    pills.send("order", at=madrid(31, 10))
    assert pills.timers == {"remind": madrid(32)}
    runtime.configure("ana", timezone="Asia/Tokyo", at=madrid(31, 10))
    assert pills.timers == {"remind": datetime(2026, 4, 1, 9, tzinfo=ZoneInfo("Asia/Tokyo"))}


def test_a_recurring_timer_outlives_a_skip_and_fires_once_after_downtime(tmp_path):
    runtime = opened(Pills)
    runtime.configure("ana", timezone="Europe/Madrid")
    runtime.turn("ana", at=madrid(30, 8, 50))
    assert [(each.accepted, each.rule) for each in runtime.tick(madrid(30))] == [(False, "G5")]
    assert [each.accepted for each in runtime.tick(madrid(33, 9, 20))] == [False, True]
    assert runtime.machine("pills", "ana").timers == {"remind": madrid(34)}
    assert replays(runtime, tmp_path)


@pytest.mark.parametrize("every", ["daily", "0 25 * * *", "0 9 30 2 *", "* * * * * *"])
def test_a_bad_schedule_is_refused_where_it_is_declared(every):
    with pytest.raises(InvalidChart, match=r"'remind'.*cron schedule"):
        tc.timer_event("remind", every=every)


def test_tasks_go_in_order_at_any_hour_and_are_never_dropped(db):
    night = FRIDAY.replace(hour=23)
    with opened(Shop, db=db, now=night) as runtime:
        for _ in range(2):
            runtime.turn("ana").call("shop_order")
        runtime.turn("ana").call("crisis")
        later, outbox = night + timedelta(days=2), runtime.outbox
        (first,) = outbox.lease(9, at=later)
        outbox.fail(first, "down for good", final=True, at=later)
        assert outbox.lease(9, at=later) == []
        outbox.retry(first, at=later)
        assert [each.effect.number for each in outbox.drain(lambda _: None, at=later)] == [1, 2]


def test_the_reply_to_a_task_reaches_the_user_at_night_though_they_wrote_again(db, tmp_path):
    with opened(Shop, db=db, now=FRIDAY.replace(hour=23)) as runtime:
        runtime.turn("ana").call("shop_order")
        (task,) = runtime.outbox.lease()
        runtime.machine("shop", "ana").send("shipped", id=task.id)
        runtime.outbox.ack(task)
        runtime.turn("ana")
        assert [(each.channel, each.text) for each in runtime.outbox.drain(lambda _: None)] == [
            ("message", "On its way.")
        ]
        assert replays(runtime, tmp_path)


def test_a_timers_handoff_passes_a_task_that_hangs(db):
    with opened(Shop, db=db) as runtime:
        runtime.machine("shop", "ana").send("order")
        runtime.tick(later := FRIDAY + timedelta(minutes=5))
        leased = runtime.outbox.lease(9, at=later)
        assert sorted((each.channel, each.effect.label) for each in leased) == [
            ("handoff", "handoff:human"),
            ("task", "ship"),
        ]


def test_an_answer_to_a_task_that_nothing_asks_for_is_refused():
    class Lost(tc.Chart):
        machine, accepts = "lost", (Shipped,)
        idle = tc.State(initial=True)
        shipped = tc.stay(idle)

    with pytest.raises(InvalidChart, match="shipped answers a task that no action declares"):
        opened(Lost)


def test_old_logs_traces_timers_and_callers_survive_renamed_events(tmp_path):
    buy, late = tc.user_event("buy")(type("Buy", (), {})), tc.timer_event("late")(type("Late", (), {}))

    def chart(asking, timer, renamed):
        class Desk(tc.Chart):
            machine, accepts, renamed_events = "desk", (asking, timer), renamed
            idle, waiting = tc.State(initial=True), tc.State()
            idle.to(waiting, event=asking.__event__.name, on="wait")
            waiting.to(idle, event=timer.__event__.name)

            @tc.action(timers=[timer])
            def wait(self):
                self.start_timer(timer, timedelta(hours=1))

        return Desk

    with opened(chart(Order, Slow, {}), db=tmp_path / "a.db") as runtime:
        runtime.machine("desk", "ana").send("order")
        runtime.machine("desk", "ana").send("order", id="2", at=FRIDAY + timedelta(hours=2))
    with opened(chart(buy, late, {"order": "buy", "slow": "late"}), db=tmp_path / "a.db") as runtime:
        assert replays(runtime, tmp_path) and doctor(runtime, replay=True).ok
        assert regress(runtime.store, runtime.registry).diverged == 0
        desk = runtime.machine("desk", "ana")
        assert desk.send("buy", id="2").duplicate
        assert [each.event for each in runtime.tick(FRIDAY + timedelta(hours=3))] == ["late"]
        assert runtime.turn("ana").call("desk_order").event == "buy"
    with pytest.raises(InvalidChart, match=r"renamed_events.*Did you mean 'buy'"):
        opened(chart(buy, late, {"order": "buys"}))


def test_a_chart_asks_another_and_does_without_it():
    orders = tc.Query("shop", "orders", default=-1)

    class Counting(Shop):
        def orders(self):
            return self.data.count

    class Loyal(tc.Chart):
        machine, accepts = "loyal", (Cancel,)
        idle = tc.State(initial=True)
        cancel = tc.stay(idle, on="look")

        @tc.action()
        def look(self):
            self.report("L1", str(self.world.ask(orders)))

    runtime = opened(Counting, Loyal)
    runtime.machine("shop", "ana").send("order")
    assert runtime.machine("loyal", "ana").send("cancel").reason == "1"
    assert opened(Loyal).machine("loyal", "ana").send("cancel").reason == "-1"
