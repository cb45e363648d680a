from commands import ROOT, turnchart


def test_it_lists_what_may_be_sent_with_its_source_and_fields():
    events = {each["name"]: each for each in turnchart("events", "checkin", "--json").json}
    users = {"mood", "decline", "share", "open_up", "want_diary", "agitated", "busy", "annoyed", "unmute"}
    assert {name for name, each in events.items() if each["source"] == "user"} == users
    assert events.keys() - users == {"start", "crisis", "opt_out", "opt_in"}
    assert events["share"]["fields"]["required"] == ["text"]
    assert "valence (positive | neutral | negative)" in turnchart("events", "checkin").out


def test_it_lists_a_users_own_chart_and_names_the_nearest_machine():
    assert "laundry load (user)" in turnchart("events", "laundry", "--machines", ROOT / "examples/laundry.py").out
    assert "Did you mean 'checkin'?" in turnchart("events", "check-in", code=2).err
