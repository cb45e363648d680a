"""The plugin's clock and outbox, in Node against a real service."""

from datetime import UTC, datetime, timedelta

import pytest
from plugin_harness import CHANNEL, Plugin
from serving import Server
from talking import until

from turnchart.runtime import Runtime

CHART = """
from datetime import timedelta
from pathlib import Path
from turnchart import machines as tc

@tc.host_event("set")
class Set: ...
@tc.host_event("greet")
class Greet: ...
@tc.timer_event("ring", proactive=True)
class Ring: ...

class Alarm(tc.Chart):
    machine, accepts = "alarm", (Set, Greet, Ring)
    wording = {"en": {"ring.text": "", "ring.brief": "Wake them."}}
    idle = tc.State(initial=True)
    armed = tc.State()

    set = idle.to(armed, on="arm")
    greet = tc.stay(idle, on="check") | tc.stay(armed, on="check")
    ring = armed.to(idle, on="wake")

    @tc.action("timer:ring")
    def arm(self):
        self.start_timer(Ring, self.now + timedelta(seconds=30))

    @tc.action()
    def check(self):
        if Path("broken").exists():
            raise RuntimeError("out of order")

    @tc.action("say:ring")
    def wake(self):
        self.say("ring")
"""


@pytest.fixture
def server(tmp_path):
    (tmp_path / "alarm.py").write_text(CHART)
    with Server(tmp_path, "--no-timers", "--timezone", "UTC", "--packs", "none", "--machines", "alarm.py") as server:
        yield server


@pytest.fixture
def plugin(tmp_path, server):
    server.send(f"{CHANNEL}-ann", "alarm", "greet", at=(datetime.now(UTC) - timedelta(hours=1)).isoformat())
    server.ask("PUT", "subjects", f"{CHANNEL}-ann", "address", address='{"to": "ann"}')
    with Plugin(tmp_path / "plugin", server, firstEvents=[{"machine": "alarm", "event": "greet"}]) as plugin:
        yield plugin


def an_hour_ago():
    return (datetime.now(UTC) - timedelta(hours=1)).timestamp() * 1000


def set_overdue_alarm(server, name):
    server.send(f"{CHANNEL}-{name}", "alarm", "set", at=(datetime.now(UTC) - timedelta(seconds=31)).isoformat())


def events_of(server, name):
    return [each["event"] for each in server.get("subjects", f"{CHANNEL}-{name}")["events"]]


def test_a_subject_whose_call_fails_holds_up_only_their_own_timers(tmp_path, server, plugin):
    (tmp_path / "broken").touch()
    plugin.write("bob", "/hello", timestamp=an_hour_ago())
    assert "out of order" not in plugin.next("logged", f'the timers of "{CHANNEL}-bob" are on hold')
    for name in ("bob", "ann"):
        set_overdue_alarm(server, name)
    plugin.model("Wake up.")
    assert (plugin.next("sent")["to"], "ring" in events_of(server, "bob")) == ("ann", False)

    (tmp_path / "broken").unlink()
    plugin.model("Wake up.")
    assert plugin.next("sent")["to"] == "bob"


def test_a_message_that_is_withdrawn_while_the_model_words_it_is_not_sent(tmp_path, server, plugin):
    def withdraw(_request):
        with Runtime.open(tmp_path / "turnchart.db", packs=[], machines=[tmp_path / "alarm.py"]) as runtime:
            runtime.outbox.drop(*runtime.outbox.rows())
        return "Wake up."

    set_overdue_alarm(server, "ann")
    plugin.model(withdraw)
    plugin.write("bob", "/hello", timestamp=an_hour_ago())
    until(lambda: server.raw("GET", f"/v1/subjects/{CHANNEL}-bob")[0] == 200)
    set_overdue_alarm(server, "bob")
    plugin.model("Wake up.")
    assert plugin.next("sent")["to"] == "bob"


def test_a_draft_goes_out_without_its_thoughts_and_never_if_it_was_broken_off(server, plugin):
    set_overdue_alarm(server, "ann")
    plugin.model("Wake u", "error")
    plugin.model("<think>Be gentle.</think>Wake up.")
    assert plugin.next("sent")["text"] == "Wake up."
    until(lambda: [each["text"] for each in server.get("subjects", f"{CHANNEL}-ann", "messages")] == ["Wake up."])
