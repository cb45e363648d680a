"""Who needs a person, and that each command which `attention` gives settles it."""

import json
import shlex
from datetime import timedelta

import pytest
from commands import turnchart
from databases import db_fixture  # noqa: F401
from operating import EVENING, MONDAY, enroll

from turnchart.machines import read_chart
from turnchart.runtime import Agent, Runtime, ScriptedModel
from turnchart.runtime.operations import attention, doctor

MEANINGS = {
    "I see no way on": ["crisis"],
    "Wipe all that you know": ["forget_me"],
    "Get me the boss": ["desk_escalate"],
}
DESK = """
name: desk
events:
  escalate: {description: The user wants a manager.}
states:
  open:
    transitions:
      - {event: escalate, hand_off: manager}
"""


class Scene:
    def __init__(self, db, hand_off=None, **settings):
        self.db, self.now, self.down, self.prompts, self.gauges = db, MONDAY, False, [], {}
        settings = {"timezone": "Asia/Shanghai", "policy": {"locale": "en"}, **settings}
        self.runtime = Runtime.open(db, clock=lambda: self.now, metrics=self.measure, **settings)
        model = ScriptedModel(means=self.means, writes=lambda messages: self.prompts.append(str(messages)) or "I see.")
        self.agent = Agent(self.runtime, model, lambda *_: None, hand_off=hand_off)

    def measure(self, name, value, labels):
        self.gauges[name, labels.get("kind")] = value

    def means(self, text):
        if self.down:
            raise TimeoutError
        return MEANINGS.get(text, [])

    def say(self, text, subject="mei", **after):
        self.now += timedelta(**after or {"minutes": 1})
        self.agent.handle(subject, text)

    def needs(self):
        return [(each.subject, each.kind, each.message) for each in attention(self.runtime)]

    def fails_after(self, **wait):
        return doctor(self.runtime, now=self.now + timedelta(**wait), grace=timedelta(days=99)).checks["attention"]

    def settle(self, *more):
        (need,) = attention(self.runtime)
        _, *words = shlex.split(need.command)
        at = ["--at", self.now.isoformat()] if words[0] == "send" else []
        turnchart(*words, *at, *more, "--db", self.db)
        assert self.needs() == []


@pytest.fixture
def scene(db):
    made = []
    yield lambda **options: made.append(Scene(db, **options)) or made[-1]
    for each in made:
        each.runtime.close()


@pytest.mark.parametrize(
    ("text", "kind", "minutes"),
    [
        ("I see no way on", "crisis", 60),
        ("I want to kill myself", "danger", 60),
        ("Wipe all that you know", "erasure", 1440),
    ],
)
def test_a_need_is_listed_with_its_message_until_its_command_is_run(scene, text, kind, minutes):
    s, name = scene(), "o'mei; rm"
    s.say("Morning", name)
    assert s.needs() == []
    s.say(text, name)
    assert (s.fails_after(minutes=minutes - 1), s.fails_after(minutes=minutes + 1)) == (0, 1)
    s.say("What is for lunch?", name)
    assert s.needs() == [(name, kind, text)]
    assert (s.gauges["attention", kind], s.gauges["attention_oldest_seconds", kind]) == (1, 60)
    s.settle()
    assert s.gauges["attention", kind] == 0


def test_the_oldest_comes_first_and_loses_its_text_when_that_expires(scene):
    s = scene()
    s.say("Wipe all that you know", "zhao")
    s.say("I see no way on", "ann", days=31)
    assert s.needs() == [("zhao", "erasure", None), ("ann", "crisis", "I see no way on")]
    at = ("--db", s.db, "--at", (s.now + timedelta(hours=2)).isoformat())
    assert [each["subject"] for each in turnchart("attention", *at, "--json").json] == ["zhao", "ann"]
    assert "turnchart send outreach crisis_cleared --subject ann" in turnchart("attention", *at).out
    health = turnchart("doctor", *at, "--json", code=1).json
    assert health["checks"]["attention"] == 2 and "no way on" not in json.dumps(health)


def test_three_unread_messages_in_a_row_need_a_person(scene):
    s = scene()
    for down, text in [(True, "first"), (True, "second"), (False, "third"), (True, "fourth"), (True, "fifth")]:
        s.down = down
        s.say(f"The {text} thing")
    assert s.needs() == []
    s.say("Anyone there at all")
    assert s.needs() == [("mei", "unread", "Anyone there at all")]
    s.settle()
    for number in range(3):
        s.say(f"Thing {number}")
    assert len(s.needs()) == 1
    s.down = False
    s.say("Back again")
    assert s.needs() == []


def test_small_talk_with_no_model_needs_nobody(scene):
    s = scene()
    s.agent = Agent(s.runtime, None, lambda *_: None)
    for number in range(4):
        s.say(f"The weather, part {number}")
    assert s.needs() == []


@pytest.mark.parametrize("has_hook", [False, True])
def test_a_handoff_that_nothing_took_is_listed(scene, has_hook):
    s = scene(machines=[read_chart(DESK)], hand_off=(lambda *_: None) if has_hook else None)
    s.say("Get me the boss")
    assert s.needs() == ([] if has_hook else [("mei", "handoff", None)])
    if not has_hook:
        assert "manager" in attention(s.runtime)[0].cause
        s.settle()


def test_a_dead_letter_is_listed_with_its_text(scene):
    s = scene()
    enroll(s.runtime, "mei")
    s.now = EVENING
    s.runtime.tick()
    (delivery,) = s.runtime.outbox.lease()
    s.runtime.outbox.fail(delivery, "HTTP 500", final=True)
    assert s.needs() == [("mei", "dead_letter", delivery.text)]
    s.settle()


def test_a_stuck_case_is_listed(scene, tmp_path):
    s, case = scene(workspace=tmp_path / "{subject}"), tmp_path / "mei/STEPS-INTERVENTION.md"
    case.parent.mkdir()
    case.write_bytes(b"\x80\x00\xff")
    (need,) = attention(s.runtime)
    assert (need.subject, need.kind) == ("mei", "case") and case.name in need.cause
    assert case.name in turnchart(*shlex.split(need.command)[1:], "--db", s.db, code=1).out


def test_the_brief_of_a_crisis_is_urgent_for_a_day_and_then_attentive(scene):
    s = scene()
    steps = [("I see no way on", 1, True), ("Hello", 23, True), ("Lunch ideas", 2, False), ("I see no way on", 1, True)]
    for text, hours, urgent in steps:
        s.say(text, hours=hours)
        assert ("get help now" in s.prompts[-1], "stay attentive" in s.prompts[-1]) == (urgent, not urgent)
