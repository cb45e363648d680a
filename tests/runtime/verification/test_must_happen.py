"""Things that must happen: by declaration, and those that every chart is held to."""

import pytest
from commands import turnchart
from variant_charts import ROOT, variant

DESK = ROOT / "tests" / "data" / "charts" / "desk.py"
BARE = ("--packs", "none")
RULES = """
class Rules(tc.Properties):
    machine = "desk"
    searches = (tc.Search("calls", ["call", "answer", "subscribe"], calendar=None, downtime=True),)
%s
"""
WITHIN = """
    @tc.eventually("D1", "a silent caller gets a person", after="call", within=%r)
    def is_helped(self, seen):
        return "handoff:person" in seen.labels or seen.name == "answer"
"""
NO_TIMEOUT = ("self.start_timer(Silence, self.settings.patience)", "pass")
NO_TIMEOUT_THE_SECOND_TIME = ("self.start_timer(Silence,", "self.data.silences or self.start_timer(Silence,")


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def events(violation):
    return [step.get("event", "wait") for step in violation["trace"][1:]]


def test_without_packs_nothing_of_theirs_judges_a_chart_or_is_in_the_report():
    # The reminder speaks first at any hour, which the manners pack would forbid.
    ran = turnchart("verify", "--machines", DESK, *BARE, "--json")
    assert [(each["chart"], each["complete"]) for each in ran.json["searches"]] == [("desk", True)]
    assert {each["rule"] for each in ran.json["properties"]} == {""}
    assert not [word for word in ("crisis", "quiet", "checkin", "outreach", "together") if word in ran.out]


@pytest.mark.parametrize(("limit", "code"), [("5m", 0), ("patience", 0), ("4m", 1), (None, 0)])
def test_a_limit_is_met_to_the_minute_and_downtime_does_not_count(tmp_path, limit, code):
    chart = variant(tmp_path, DESK, append=RULES % (WITHIN % limit))
    report = turnchart("verify", *chart, *BARE, "--json", code=code).json
    assert [events(each) for each in report["violations"]] == [["call", "wait"]] * code


def test_what_never_happens_is_found_and_replay_fails_until_it_does(tmp_path):
    rules = RULES % (WITHIN % None)
    chart = variant(tmp_path, DESK, ('self.hand_off("person")', "pass"), append=rules)
    (found,) = turnchart("verify", *chart, *BARE, "--json", code=1).json["violations"]
    assert (found["rule"], events(found)) == ("D1", ["call", "wait"])
    assert "had not happened in 31 days" in turnchart("replay", found["file"], *chart, *BARE, code=1).out
    turnchart("replay", found["file"], *variant(tmp_path, DESK, append=rules), *BARE)


def test_a_timer_that_must_be_set_in_a_state(tmp_path):
    rules = RULES % '    timed = tc.keeps_timer("D1", "a call can time out", state="waiting", timer="silence")'
    turnchart("verify", *variant(tmp_path, DESK, append=rules), *BARE)
    chart = variant(tmp_path, DESK, NO_TIMEOUT_THE_SECOND_TIME, append=rules)
    violations = turnchart("verify", *chart, *BARE, "--json", code=1).json["violations"]
    assert [events(each) for each in violations if each["rule"] == "D1"] == [["call", "call"]]
    misspelt = variant(tmp_path, DESK, append=rules.replace('"waiting"', '"wating"'))
    assert "Rules.timed: unknown state 'wating'" in turnchart("verify", *misspelt, *BARE, code=2).err


def test_a_transition_on_a_timer_that_nothing_starts_fails(tmp_path):
    chart = variant(tmp_path, DESK, NO_TIMEOUT, ('conversation = ("waiting",)', ""))
    assert (
        "VIOLATED desk: nothing starts the timer of waiting>silence>idle"
        in turnchart("verify", *chart, *BARE, code=1).out
    )


def test_a_timeout_that_is_missing_on_one_path_fails(tmp_path):
    chart = variant(tmp_path, DESK, NO_TIMEOUT_THE_SECOND_TIME)
    (found,) = turnchart("verify", *chart, *BARE, "--json", code=1).json["violations"]
    assert "a timer that is not set" in found["text"]
    assert events(found) == ["call", "call"]


PROMISE = """
name: promise
without_manners: %s
events: {urge: {description: The user is about to do something rash.}}
states:
  idle: {transitions: [{event: urge, target: waiting}]}
  waiting: {transitions: [{event: revisit, after: 1d, target: idle, say: revisit}]}
wording: {en: {revisit: "How does it look today?"}}
"""


@pytest.mark.parametrize(("without", "code"), [("[]", 0), ("[retry]", 1)])
def test_a_state_whose_only_timer_is_skipped_for_good_fails(tmp_path, without, code):
    (tmp_path / "promise.yaml").write_text(PROMISE % without)
    report = turnchart("verify", "--machines", "promise.yaml", "--packs", "manners", "--json", code=code).json
    assert ["a timer that is not set" in each["text"] for each in report["violations"]] == [True] * code


NAGS = """
    silences = 0

    @tc.always("D2", "a call is refused only after five silences in a row", on="!call")
    def takes_calls(self, seen):
        return self.silences >= 5 or "waiting" in seen.states

    def learn(self, seen):
        self.silences = 0 if seen.name == "answer" else self.silences + (seen.name == "silence")
"""


def test_a_counter_that_is_never_reset_is_found_and_explained(tmp_path):
    turnchart("verify", *variant(tmp_path, DESK, append=RULES % NAGS), *BARE)
    chart = variant(tmp_path, DESK, ("self.data.silences = 0", "pass"), append=RULES % NAGS)
    out = turnchart("verify", *chart, *BARE, code=1).out
    assert "rule        Stop calling back after 5 silences in a row." in out
    assert "expected    a call is refused only after five silences in a row" in out
    assert "the event call of desk was refused (D2" in out
    assert "memory      silences = " in out
    assert out.count("desk timer silence → idle: handoff:person") == 5
    assert out.count("--packs none") == 1
