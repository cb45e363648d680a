import pytest
from commands import turnchart
from variant_charts import LAUNDRY, WATER, variant


@pytest.mark.parametrize(("chart", "machines"), [("laundry", ["--machines", LAUNDRY]), ("checkin", [])])
def test_the_traces_take_every_transition(tmp_path, chart, machines):
    files = turnchart("trace", "generate", chart, "--out", tmp_path, *machines, "--json").json[chart]["files"]
    report = turnchart("replay", tmp_path, "--chart", chart, "--fail-under", 100, *machines, "--json").json
    assert report["passed"] == len(files) <= report["coverage"][chart]["transitions"]["total"] / 2


def test_the_traces_notice_a_changed_chart_and_only_generated_ones_are_replaced(tmp_path):
    out = tmp_path / "traces"
    generate = ("trace", "generate", "--machines", LAUNDRY, "--out", out)
    turnchart(*generate)
    turnchart("replay", out, *variant(tmp_path, LAUNDRY, ("minutes=30", "minutes=31")), code=1)
    stale = out / "laundry-99.jsonl"
    stale.write_bytes((out / "laundry-01.jsonl").read_bytes())
    turnchart(*generate)
    assert not stale.exists()
    stale.write_text("mine")
    assert "laundry-99.jsonl is not a generated trace" in turnchart(*generate, code=2).err
    assert (stale.read_text(), (out / "laundry-01.jsonl").exists()) == ("mine", True)


def test_a_transition_that_it_cannot_reach_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("turnchart.runtime.testing.verification.generate.plans_together", lambda engine: [])
    declarations = """
from turnchart.machines.core.properties import Properties, Search
class Rules(Properties):
    machine = "water"
    searches = (Search("asking", ["ask", "crisis"], calendar=None),)
"""
    chart = variant(tmp_path, WATER, append=declarations)
    assert "transition waiting>drank>thirsty" in turnchart("trace", "generate", *chart, "--out", tmp_path, code=1).out
