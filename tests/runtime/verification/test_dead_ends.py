"""`verify` fails a state that nothing can leave, and passes one that is meant to be the end."""

import pytest
from commands import turnchart

CHART = """
name: parcel
data: {tries: 0}
events:
  post: {description: The user posts it.}
  again: {description: The user tries again.}
  land: {description: It has landed.}
states:
  home: {transitions: [{event: post, target: away}]}
  away: %s
"""
ONWARD = """
    transitions:
      - {event: again, cond: tries < 2, set: {tries: tries + 1}}
      - {event: land, cond: tries < %d, target: home, set: {tries: 0}}
"""


@pytest.fixture
def verify(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def violations(text, code, packs="none"):
        (tmp_path / "parcel.yaml").write_text(text)
        report = turnchart("verify", "--machines", "parcel.yaml", "--packs", packs, "--json", code=code).json
        return [(each["text"], [step.get("event") for step in each["trace"][1:]]) for each in report["violations"]]

    return violations


def test_a_state_with_no_transition_out_fails(verify):
    away = "{transitions: [{event: again}, {event: land}]}"
    assert verify(CHART % away, 1) == [("a state that is not final or finished has a way out", ["post"])]


def test_a_state_whose_guards_shut_every_way_out_fails(verify):
    assert verify(CHART % (ONWARD % 3), 0) == []
    assert verify(CHART % (ONWARD % 2), 1) == [("the state away can always be left", ["post", "again", "again"])]


@pytest.mark.parametrize("packs", ["none", "manners"])
def test_a_final_state_passes(verify, packs):
    text = (CHART % "{transitions: [{event: again}, {event: land, target: landed}]}") + "  landed: {final: true}\n"
    assert verify(text, 0, packs) == []


FINISHED = '''
from turnchart import machines as tc

@tc.user_event("land")
class Land:
    """It has landed."""

class Parcel(tc.Chart):
    machine, accepts, keyed, finished = "parcel", (Land,), True, ("landed",)
    away, landed = tc.State(initial=True), tc.State()
    land = away.to(landed)
'''


def test_a_finished_state_with_no_way_out_passes(tmp_path):
    (tmp_path / "parcel.py").write_text(FINISHED)
    assert "No violation" in turnchart("verify", "--machines", tmp_path / "parcel.py", "--packs", "manners").out


DAILY = """
name: daily
events: {go: {description: The user starts it.}}
states:
  "off": {transitions: [{event: go, target: resting}]}
  resting: {transitions: [{event: nudge, every: 30 19 * * *, target: asking, say: ask}]}
  asking: {transitions: [{event: gone, after: 1h, target: resting}]}
wording: {en: {ask: "Did you walk?"}}
"""


def test_a_timer_on_a_schedule_passes(verify):
    assert verify(DAILY, 0, "manners") == []


def test_a_limit_in_a_yaml_promise_is_reached(verify):
    away = "{transitions: [{event: again, set: {tries: tries + 1}}, {event: land, target: home}]}"
    promise = "promises: [{text: few tries, always: tries < 25}]\n"
    assert verify(CHART % away + promise, 1) == [("few tries", ["post", *["again"] * 25])]
