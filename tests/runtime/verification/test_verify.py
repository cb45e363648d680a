"""`verify` passes sound charts, and finds each kind of fault that is put into one."""

import json

import pytest
from commands import turnchart, turnchart_process
from variant_charts import LAUNDRY, WATER, variant

QUICK = ("--effort", "0.03")
IMPORTS = "\n\nfrom turnchart.machines.core.properties import Properties, Search, Send, always\n\n"
NAGGING = (
    IMPORTS
    + """
class Rules(Properties):
    machine = "water"
    searches = (Search("asking", ["ask", Send("drank", {"enough": False}), Send("drank", {"enough": True})],
                       calendar=None),)
    asked = []

    @always("H3", "never three questions in a row", on="say:ask")
    def does_not_nag(self, seen):
        return len(self.asked) < %d

    def learn(self, seen):
        if seen.name == "ask":
            self.asked.append("again")
        elif seen.name != "drank" or seen.event.enough:
            self.asked.clear()
"""
)


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def events(violation):
    return [step.get("event", "wait") for step in violation["trace"][1:]]


def test_the_example_chart_is_searched_to_the_end_by_the_properties_beside_it():
    report = turnchart("verify", "--machines", LAUNDRY, "--effort", "0.5", "--json").json
    alone = report["searches"][0]
    assert (alone["chart"], alone["complete"]) == ("laundry", True)
    assert {each["chart"] for each in report["searches"][1:]} == {"together"}
    assert {each["rule"] for each in report["properties"] if each["asked"]} >= {"L1", "L2", "G1", "G3"}
    assert (report["violations"], report["unreached"], report["untaken"], report["complete"]) == ([], {}, {}, False)


def test_a_chart_that_declares_nothing_is_tried_with_sample_events():
    report = turnchart("verify", "--machines", WATER, *QUICK, "--json").json
    assert report["searches"][0]["name"] == "sample events"
    assert report["unreached"] == {}


def test_every_built_in_search_runs_and_says_where_it_was_cut():
    out = turnchart("verify", "--depth", "1").out
    assert all(chart in out for chart in ("checkin", "weekly_review", "negotiation", "note", "outreach", "together"))
    assert "cut after depth 1, with" in out
    assert "Cut short in negotiation: no search reached" in out
    assert "No violation" in out


def test_a_violation_is_a_shortest_trace_that_fails_until_the_chart_is_fixed(tmp_path):
    broken = variant(tmp_path, LAUNDRY, ('cond=["daytime", "no_crisis"]', 'cond="no_crisis"'))
    (found,) = turnchart("verify", *broken, "--effort", "0.05", "--json", code=1).json["violations"]
    assert (found["chart"], found["rule"], events(found)) == ("laundry", "G1", ["load", "wait"])
    assert "nothing proactive in quiet hours" in turnchart("replay", found["file"], *broken, code=1).out
    turnchart("replay", found["file"], "--machines", LAUNDRY)


def test_a_property_in_the_charts_own_module_keeps_a_memory_for_each_path(tmp_path):
    chart = variant(tmp_path, WATER, append=NAGGING % 2)
    (found,) = turnchart("verify", *chart, *QUICK, "--json", code=1).json["violations"]
    assert events(found) == ["ask", "drank", "ask", "drank", "ask"]


@pytest.mark.parametrize(
    ("change", "rule", "words", "length"),
    [
        (("self.start_timer(GaveUp, timedelta(hours=2))", "pass"), "", "a timer that is not set", 1),
        (("gave_up = waiting.to(idle)", 'gave_up = tc.stay(waiting, on="put_question")'), "G3", "gives up", 2),
        (('["no_crisis", "floor_is_free"]', '"no_crisis"'), "G3", "one conversation at a time", 2),
        (('["no_crisis", "floor_is_free"]', '"floor_is_free"'), "G2", "only the user can open", 2),
        (
            ('crisis = waiting.to(idle, on="hold_subject")', 'crisis = tc.stay(waiting, on="hold_subject")'),
            "G2",
            "a crisis ends",
            2,
        ),
        (("min(self.data.misses + 1, 2)", "1 // (1 - self.data.misses)"), "", "no guard or action fails", 4),
    ],
)
def test_the_general_properties_find(tmp_path, change, rule, words, length):
    unmannerly = ('machine = "water"', 'machine, without_manners = "water", ("all",)')
    chart = variant(tmp_path, WATER, change, unmannerly, ('self.say("ask")', "pass"))
    violations = turnchart("verify", *chart, "--effort", "0.1", "--first", "--json", code=1).json["violations"]
    assert [(each["rule"], len(events(each))) for each in violations if words in each["text"]] == [(rule, length)]


def test_a_state_that_waits_out_a_crisis_is_no_dead_end(tmp_path):
    unmannerly = ('machine = "water"', 'machine, without_manners = "water", ("all",)')
    chart = variant(tmp_path, WATER, ('["no_crisis", "floor_is_free"]', '"no_crisis"'), unmannerly)
    violations = turnchart("verify", *chart, "--effort", "0.1", "--json", code=1).json["violations"]
    assert {each["rule"] for each in violations} == {"G3"}


def test_a_state_that_nothing_reaches_fails_the_check(tmp_path, monkeypatch):
    monkeypatch.setattr("turnchart.runtime.testing.verification.verify.plans_together", lambda engine: [])
    chart = variant(tmp_path, WATER, ("return drank.enough", "return True"), append=NAGGING % 2)
    assert "VIOLATED water: no search reached thirsty" in turnchart("verify", *chart, code=1).out


def test_a_walk_finds_what_lies_beyond_the_search_and_is_shrunk(tmp_path):
    chart = variant(tmp_path, WATER, append=NAGGING % 2)
    arguments = ("verify", *chart, "--packs", "manners", "--depth", "1", "--json")
    turnchart(*arguments)
    ran = turnchart(*arguments, "--walks", "30", "--first", code=1)
    (found,) = ran.json["violations"]
    assert events(found) == ["ask", "drank", "ask", "drank", "ask"]
    assert "walk 1 of 30" in ran.err
    assert "shrinking" in ran.err
    turnchart("replay", found["file"], *chart, code=1)


def test_the_report_is_the_same_in_every_process(monkeypatch):
    reports = []
    for hash_seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", hash_seed)
        reports.append(json.loads(turnchart_process("verify", "--effort", "0.01", "--walks", "1", "--json").out))
    assert reports[0] == reports[1]
    assert reports[0]["walks"]["steps"] >= 300


def test_the_properties_follow_the_policy(tmp_path):
    (tmp_path / "policy.toml").write_text('quiet_from = "01:00"\nquiet_until = "08:00"\npause = "5h"\n')
    report = turnchart("verify", "checkin", "--policy", "policy.toml", "--effort", "0.2", "--json").json
    assert report["violations"] == []
    assert all(each["asked"] for each in report["properties"] if each["rule"] == "C1")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (('on="say:ask"', 'on="say:aks"'), "Rules.does_not_nag: unknown event or effect 'say:aks'. Did you mean"),
        (('["ask", Send', '["aks", Send'), "unknown event 'aks'"),
        (('{"enough": False}', '{"enough": "no"}'), "field 'enough': expected true or false"),
        (("return len", "len"), "Rules.does_not_nag returned nothing"),
        (("len(self.asked)", "len(self.aksed)"), "does_not_nag failed: AttributeError"),
        (("calendar=None", 'waits=["soon"]'), "'soon' is not a duration"),
        (("calendar=None", 'calendar="month"'), "calendar"),
        (('    machine = "water"\n', ""), "Rules must name its chart"),
        (('machine = "water"', 'machine = "watre"'), "Rules is for the chart 'watre'"),
    ],
)
def test_a_mistake_in_the_declarations_is_an_error_and_no_pass(tmp_path, change, message):
    chart = variant(tmp_path, WATER, append=(NAGGING % 99).replace(*change))
    assert message in turnchart("verify", *chart, "--depth", "2", code=2).err
