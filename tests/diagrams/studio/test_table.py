from turnchart.diagrams.studio.table import table_of
from turnchart.machines.checkin import CheckIn
from turnchart.machines.core.outline import outline_of
from turnchart.machines.outreach import Outreach


def test_the_check_in_table_follows_the_rules():
    table = table_of(outline_of(CheckIn))
    assert list(table) == ["idle", "asking", "following", "muted"], "round 3 is only passed through"
    assert [table[state]["start"]["verdict"] for state in table] == ["guarded", "refused", "refused", "refused"]
    assert [table[state]["decline"]["verdict"] for state in table] == ["refused", "taken", "taken", "refused"]
    assert {table[state]["annoyed"]["verdict"] for state in table} == {"taken"}
    assert [table[state]["mood"]["verdict"] for state in table] == ["guarded", "taken", "guarded", "refused"]
    assert table["muted"]["start"]["rule"] == "C1"


def test_an_event_of_another_region_is_not_called_refused():
    table = table_of(outline_of(Outreach))
    assert [table[state]["crisis_cleared"]["verdict"] for state in ("enrolled", "held")] == ["elsewhere", "taken"]
