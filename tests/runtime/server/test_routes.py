"""The service as a host uses it, and as a careless client does."""

import contextlib
import json
from functools import partial

import pytest
from answering import answer
from chatting import SEPARATOR
from commands import turnchart
from prometheus_client.parser import text_string_to_metric_families
from serving import TOKEN, file_a_change, path


def intents(bubbles):
    return [each["intent"] for each in bubbles]


def test_a_change_is_agreed_only_once_its_bubbles_have_arrived(server, folder):
    file_a_change(folder / "agents/ann")
    server.start("ann", "1", text="Here is my breakfast")
    separator, opener = server.step("ann", "1", "finish")["outgoing"]
    assert separator["text"] == SEPARATOR and "8,000" in opener["text"]
    server.step("ann", "1", "delivered", ids=[separator["id"]])
    server.step("ann", "1", "failed", ids=[opener["id"]])
    assert "unknown id" in server.step("ann", "1", "delivered", ids=["9.9"], status=400)
    assert intents(server.step("ann", "1", "finish")["outgoing"]) == ["opener"]

    server.start("ann", "2", text="OK")
    assert not server.step("ann", "2", "calls", tool="negotiation_agree")["accepted"]
    assert "opener" in intents(server.step("ann", "2", "finish")["outgoing"])
    server.step("ann", "2", "delivered")
    assert "7,000" in (folder / "agents/ann/PLAN.md").read_text()

    reading = server.start("ann", "hedged", text="Fine, but not yet")["reading"]
    hedged = server.step("ann", "hedged", "report", answer=answer(reading["schema"], negotiation="agree"))
    assert not hedged["results"][0]["accepted"]
    assert intents(server.step("ann", "hedged", "finish")["outgoing"]) == ["confirm"]
    server.step("ann", "hedged", "delivered")

    reading = server.start("ann", "3", text="Fine by me")["reading"]
    assert "Fine by me" in reading["messages"][-1]["content"]
    assert server.start("ann", "3", text="Fine by me", reading="none")["reading"] is None
    full = server.start("ann", "3", text="Fine by me", reading="full")["reading"]
    assert full["schema"] == reading["schema"]
    assert "not a JSON object" in server.step("ann", "3", "report", answer="Sure!")["results"][0]["error"]
    called = server.step("ann", "3", "calls", tool="negotiation_agree", arguments="{}")
    assert intents(called["for_model"]["say"]) == ["acknowledge"]
    assert "8,000" in (folder / "agents/ann/PLAN.md").read_text()


def test_silence_accepts_nothing_once_the_host_says_that_messages_went_unseen(server, folder):
    for subject in ("heard", "missed"):
        file_a_change(folder / "agents" / subject)
        server.start(subject, "1")
        server.step(subject, "1", "finish")
        server.step(subject, "1", "delivered")
    server.post("subjects", "missed", "unread")
    server.clock("2026-03-04T12:00+08:00")
    assert "8,000" in (folder / "agents/heard/PLAN.md").read_text()
    assert "7,000" in (folder / "agents/missed/PLAN.md").read_text()


def test_an_event_counts_once_and_its_json_is_the_command_lines(server, folder):
    first, again = (server.send("bo", "checkin", "annoyed", id="e", data={"lasting": True}) for _ in range(2))
    assert first["accepted"] and again | {"duplicate": False, "sentence": None} == first | {"sentence": None}
    assert again["duplicate"]
    server.ask("PATCH", "subjects", "bo", timezone="Europe/Paris", locale="fr")
    with contextlib.chdir(folder):
        assert server.get("subjects", "bo") == turnchart("show", "bo", "--json").json
        assert server.get("subjects", "bo", "export") == turnchart("export", "bo", "--json").json
    assert server.get("subjects", "bo")["profile"]["timezone"] == "Europe/Paris"


def test_the_outbox_is_leased_failed_and_acknowledged_and_each_can_be_repeated(server):
    server.send("cy", "outreach", "enroll")
    assert server.get("subjects", "cy", "why")["next_at"] == "2026-03-03T21:30:00+08:00"
    server.clock("2026-03-03T21:30+08:00")
    (leased,) = server.post("outbox", "lease", subject="cy")
    assert leased["text"].endswith("?") and server.post("outbox", "lease", subject="cy") == []
    for _ in range(2):
        failed = server.post("outbox", leased["id"], "fail", attempt=1, error="no network")
        assert (failed["status"], failed["note"], failed["attempt"]) == ("pending", "no network", 1)
    server.clock("2026-03-03T21:31+08:00")
    assert server.post("outbox", "lease", subject="cy", channels=["task"]) == []
    assert [each["attempt"] for each in server.post("outbox", "lease", subject="cy")] == [2]
    late = server.post("outbox", leased["id"], "fail", attempt=1, error="a stale report", final=True)
    assert late["status"] == "pending"
    assert [server.post("outbox", leased["id"], "ack")["status"] for _ in range(2)] == ["done", "done"]
    assert server.post("outbox", leased["id"], "fail", attempt=2, error="too late")["status"] == "done"
    assert "no delivery" in server.post("outbox", "typo", "ack", status=404)


def test_g1_a_leased_message_can_be_rechecked_and_is_dropped_at_night(server):
    server.send("owl", "outreach", "enroll")
    server.clock("2026-03-03T21:30+08:00")
    (leased,) = server.post("outbox", "lease", subject="owl")
    recheck = partial(server.post, "outbox", leased["id"], "recheck")
    assert recheck(attempt=1, at="2026-03-03T21:30:30+08:00") == {"send": True, "text": leased["text"]}
    assert not recheck(attempt=2)["send"] and not recheck(attempt=1, at="2026-03-03T23:00:01+08:00")["send"]
    assert "quiet hours" in server.post("outbox", leased["id"], "fail", attempt=1, error="unsent")["note"]


@pytest.mark.parametrize("who", ["over HTTP", "elsewhere"])
def test_a_turn_in_progress_does_not_bring_a_forgotten_subject_back(server, folder, who):
    server.start("di", "1", text="hello")
    if who == "over HTTP":
        assert server.ask("DELETE", "subjects", "di")["erased"] == {"di": 1}
    else:
        turnchart("forget", "di", "--db", folder / "turnchart.db")
    assert "no turn" in server.step("di", "1", "calls", tool="checkin_start", status=404)
    assert server.ask("DELETE", "subjects", "di")["unknown"] == ["di"]
    for route in ([], ["why"], ["export"]):
        assert "no subject" in server.get("subjects", "di", *route, status=404)


def test_names_stay_names(server, folder):
    file_a_change(folder / "outside")
    file_a_change(folder / "agents/eve")
    server.start("eve", "a")
    for subject in ("../outside", "..", "x/../eve", str(folder / "outside"), "%65ve", "eve/turns/a", "小美 ?#"):
        started = server.start(subject, "b")
        assert (started["subject"], started["negotiation"]) == (subject, None)
        assert "no turn" in server.step(subject, "a", "finish", status=404)
        server.send(subject, "checkin", "annoyed", data={"lasting": True})
    assert sorted(each.name for each in (folder / "outside").iterdir()) == ["PLAN.md", "STEPS-INTERVENTION.md"]
    for id in ("a/message", "a/", "%61", "../a"):
        assert "no turn" in server.step("eve", id, "finish", status=404)
    assert "turnchart's own" in server.send("eve", "outreach", "message", id="turn/z/message", status=400)


@pytest.mark.parametrize("file", ["../../far/STEPS-INTERVENTION.md", "{folder}/far/STEPS-INTERVENTION.md"])
def test_an_events_data_reaches_no_file_outside_the_workspace(server, folder, file):
    if not (folder / "far").exists():
        file_a_change(folder / "far")
    before = {each: each.read_bytes() for each in (folder / "far").iterdir()}
    subject = f"fay{len(file)}"
    (folder / "agents" / subject).mkdir(parents=True)
    case = {
        "kind": "plan-change",
        "at": "2026-03-03T09:00+08:00",
        "summary": "Walk",
        "file": file.format(folder=folder),
    }
    target = path("subjects", subject, "machines", "negotiation", "events")
    statuses = [server.raw("POST", target, {"event": "open", "key": "k", "data": case})[0]]
    assert "Daily steps" not in server.start(subject, "1")["prompt"]
    statuses += [server.raw("POST", target, {"event": each, "key": "k"})[0] for each in ("bring_up", "refuse")]
    assert max(statuses) < 500 and {each: each.read_bytes() for each in (folder / "far").iterdir()} == before


@pytest.mark.parametrize(
    "header", [None, "", "Bearer", "Bearer wrong", f"Basic {TOKEN}", f"Bearer {TOKEN}x", "Bearer é"]
)
def test_nothing_answers_without_the_token(server, header):
    headers = {} if header is None else {"authorization": header}
    for method, target in [("GET", "/v1/health"), ("GET", "/metrics"), ("GET", "/openapi.json"), ("DELETE", "/x")]:
        status, answer = server.raw(method, target, headers=headers)
        assert status == 401 and "TURNCHART_TOKEN" in answer["error"]


EVENTS = "/v1/subjects/gil/machines/checkin/events"
MOOD = '{"event": "mood", "data": {"word": %s}}'
BAD = {
    "cut short": (EVENTS, '{"event', 400, "not valid JSON at character 2"),
    "not UTF-8": (EVENTS, b'{"event": "\xff"}', 400, "body"),
    "a list": (EVENTS, "[]", 400, "body"),
    "empty": (EVENTS, "", 400, "event: Field required"),
    "a stray field": (EVENTS, '{"event": "start", "dta": {}}', 400, "dta: unknown field"),
    "a mistyped event": (EVENTS, '{"event": "strat"}', 400, "Did you mean 'start'"),
    "a wrong type": (EVENTS, MOOD % "5", 400, "word"),
    "not a number": (EVENTS, MOOD % "NaN", 400, ""),
    "deep": (EVENTS, MOOD % ("[" * 5000 + "]" * 5000), 400, ""),
    "large data": (EVENTS, MOOD % json.dumps("x" * 65_536), 400, "64 KiB"),
    "a large body": (EVENTS, MOOD % json.dumps("x" * 400_000), 413, "384 KiB"),
    "a large body in chunks": (EVENTS, [b" " * 100_000] * 4, 413, "384 KiB"),
    "a long message": ("/v1/subjects/gil/turns", json.dumps({"id": "1", "text": "x" * 2**22}), 413, "4096 KiB"),
    "300,000 keys": ("/v1/subjects/gil/turns", json.dumps(dict.fromkeys(range(300_000), 0)), 413, "keys"),
    "10,000 keys": ("/v1/subjects/gil/turns", json.dumps(dict.fromkeys(range(10_000), 0)), 400, "0: unknown field"),
    "50,000 bad ids": ("/v1/subjects/gil/turns/1/failed", json.dumps({"ids": [0] * 50_000}), 400, "ids.0"),
    "no turn id": ("/v1/subjects/gil/turns", '{"text": "hi"}', 400, "id: Field required"),
    "a naive time": (EVENTS, '{"event": "start", "at": "2026-03-03T10:00"}', 400, "offset"),
    "no such machine": (EVENTS.replace("checkin", "chekin"), '{"event": "start"}', 404, "Did you mean 'checkin'"),
    "a control character": (EVENTS.replace("gil", "g%00il"), '{"event": "start"}', 400, "control character"),
    "a name that is not UTF-8": (EVENTS.replace("gil", "%ff"), '{"event": "start"}', 400, "not valid Unicode"),
    "no such route": ("/v1/subject/gil", "{}", 404, "openapi.json"),
    "a wrong method": ("/v1/health", "{}", 405, "POST"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_input_gets_its_cause_as_json_and_stores_nothing(server, case):
    target, body, status, cause = BAD[case]
    got, answer = server.raw("POST", target, body)
    assert got == status and cause in answer["error"]
    server.get("subjects", "gil", status=404)


def test_a_message_that_was_cut_inside_an_emoji_is_still_counted(server):
    assert not server.start("hal", "1", text="so tired \ud83d")["duplicate"]


def test_a_long_message_may_be_full_of_commas_and_quotes(server):
    assert server.start("ida", "1", text='"a", [b], ' * 80_000, reading="none")["id"] == "1"


def test_a_turn_with_no_text_says_what_to_pass(server):
    assert "pass the user's exact words" in server.start("jo", "1")["warning"]
    assert "warning" not in server.start("jo", "1", text="Yes")


def test_a_crisis_is_listed_and_counted_until_the_subject_is_forgotten_with_their_workspace(server, folder):
    def needs():
        listed = [each for each in server.get("attention") if each["kind"] == "crisis"]
        assert f'turnchart_attention{{kind="crisis"}} {len(listed)}.0' in server.raw("GET", "/metrics")[1]
        return [each["message"] for each in listed if each["subject"] == "kay"]

    file_a_change(folder / "agents/kay")
    server.post("subjects", "kay", "messages", id="1", text="I want to kill myself")
    assert needs() == ["I want to kill myself"]
    assert server.raw("DELETE", "/v1/subjects/kay?delete_workspace=true")[0] == 200
    assert needs() == [] and not (folder / "agents/kay").exists()


def test_metrics_count_events_and_requests_and_name_no_subject(server):
    def counts():
        text = server.raw("GET", "/metrics")[1]
        assert "ivy" not in text
        samples = [each for family in text_string_to_metric_families(text) for each in family.samples]
        wanted = [("turnchart_events_total", "dislike"), ("turnchart_request_seconds_count", "send_event")]
        return [
            sum(s.value for s in samples if s.name == name and label in s.labels.values()) for name, label in wanted
        ]

    before = counts()
    server.send("ivy", "weekly_review", "dislike")
    assert counts() == [each + 1 for each in before]
