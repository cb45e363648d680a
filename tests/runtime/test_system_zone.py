import pytest
from commands import turnchart

from turnchart.runtime import InvalidSetting, Runtime


@pytest.mark.parametrize(
    "rule", ["CST-8", "UTC+8", "<+08>-8", "CET-1CEST,M3.5.0,M10.5.0/3", ":Asia/Shanghia", "/no/file"]
)
def test_a_tz_that_names_no_zone_is_not_taken_for_utc(monkeypatch, tmp_path, rule):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TZ", rule)
    with pytest.raises(InvalidSetting, match="Asia/Shanghai"):
        Runtime.open(":memory:")
    assert f"TZ={rule.lstrip(':')}" in turnchart("init", code=2).err
    turnchart("init", "--timezone", "Asia/Shanghai")
    turnchart("send", "checkin", "start", "--subject", "mei")


@pytest.mark.parametrize(
    ("given", "zone"), [("Asia/Tokyo", "Asia/Tokyo"), (":Asia/Tokyo", "Asia/Tokyo"), ("UTC0", "UTC")]
)
def test_a_tz_that_names_one_is_used(monkeypatch, given, zone):
    monkeypatch.setenv("TZ", given)
    with Runtime.open(":memory:") as runtime, runtime.view("mei") as subject:
        assert str(subject.zone) == zone
