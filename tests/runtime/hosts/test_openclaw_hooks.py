"""The plugin with people who write in bursts, with models that misbehave, and with a service that is away."""

import hashlib
import json
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from answering import answer
from plugin_harness import CHANNEL, Plugin, session
from serving import Server, file_a_change
from talking import until

SETTINGS = (
    'timezone = "UTC"\nworkspace = "{subject}"\n[policy]\nlocale = "en"\nquiet_from = "00:00"\nquiet_until = "00:00"'
)
ENROL = [{"machine": "outreach", "event": "enroll"}]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "turnchart.toml").write_text(SETTINGS)
    return folder


@pytest.fixture(scope="module")
def server(folder):
    with Server(folder, "--no-timers") as server:
        yield server


@pytest.fixture
def plugin(tmp_path, server):
    with Plugin(tmp_path, server, firstEvents=ENROL) as plugin:
        yield plugin


def subject(who):
    return f"{CHANNEL}-{who}"


def texts(server, who):
    status, messages = server.raw("GET", f"/v1/subjects/{subject(who)}/messages")
    return [each["text"] for each in messages] if status == 200 else []


def events(server, who):
    return [each["event"] for each in server.get("subjects", subject(who), "export") if each.get("accepted")]


def plan(folder, who):
    return (folder / subject(who) / "PLAN.md").read_text()


def propose(plugin, server, folder, who):
    file_a_change(folder / subject(who))
    plugin.write(who, "Here is my breakfast")
    plugin.read()
    plugin.begin_run(who, "Here is my breakfast")
    assert plugin.end_run(who, "Looks tasty.")
    proposal = plugin.next("sent", "8,000")["text"]
    until(lambda: len(texts(server, who)) == 4)
    return proposal


def test_on_wechat_a_plain_yes_changes_the_plan_and_costs_no_reading(plugin, server, folder):
    propose(plugin, server, folder, "Ann")
    plugin.write("Ann", "Yes please")
    assert "8,000" in plugin.begin_run("Ann", "Yes please")
    plugin.end_run("Ann", "Great.")
    plugin.next("sent", "8,000")
    assert "8,000" in plan(folder, "Ann") and len(plugin.all("asked")) == 1
    assert texts(server, "Ann")[:2] == ["Here is my breakfast", "Looks tasty."]
    assert events(server, "Ann").count("enroll") == 1


def test_a_yes_to_the_agents_own_question_is_no_consent(plugin, server, folder):
    propose(plugin, server, folder, "bo")
    plugin.agent_sends("bo", "Would you like a recipe?")
    until(lambda: texts(server, "bo")[-1] == "Would you like a recipe?")
    plugin.write("bo", "Yes please")
    plugin.read(negotiation="agree")
    plugin.begin_run("bo", "Yes please")
    plugin.end_run("bo", "Here it is.")
    assert "Yes" in plugin.next("sent", "8,000")["text"].splitlines()[1]
    assert "7,000" in plan(folder, "bo")


def test_a_crisis_gets_the_line_of_help_at_once_and_the_cheerful_draft_is_not_sent(plugin, server):
    plugin.write("cy", "Off to a party")
    plugin.read()
    plugin.begin_run("cy", "Off to a party")
    plugin.write("cy", "I want to kill myself")
    plugin.model("I cannot help with that.")
    assert "emergency" in plugin.next("sent")["text"]
    assert not plugin.end_run("cy", "Ha, enjoy the party!")
    brief = plugin.begin_run("cy", "I want to kill myself")
    assert "was not sent" in brief and "in danger" in brief
    assert plugin.end_run("cy", "I'm here.")
    until(lambda: texts(server, "cy")[-1] == "I'm here.")
    assert len(plugin.all("sent")) == 1 and "Ha, enjoy the party!" not in texts(server, "cy")
    assert "crisis" in plugin.next("logged", "handed off")


def test_a_reply_that_was_held_back_goes_out_if_the_newer_message_gets_no_run(tmp_path, server):
    with Plugin(tmp_path, server, timeoutSeconds=6) as plugin:
        plugin.write("hal", "What is in lentils")
        plugin.read()
        plugin.begin_run("hal", "What is in lentils")
        plugin.write("hal", "And in beans")
        plugin.read()
        assert not plugin.end_run("hal", "Both have protein.")
        assert plugin.next("sent")["text"] == "Both have protein."


def test_messages_that_come_meanwhile_are_read_together_and_an_edit_replaces_its_message(plugin, server):
    plugin.write("di", "Lunch was rice", messageId="lunch")
    first = plugin.next("asked")
    for text, more in [("Lunch was noodles", {"messageId": "lunch"}), ("<media:image>", {}), ("and a pear", {})]:
        plugin.write("di", text, **more)
    until(lambda: len(texts(server, "di")) == 4)
    misread = answer(first["responseFormat"]["json_schema"]["schema"], asks_you_to_stop_messaging=True)
    plugin._type(n=first["n"], answer={"text": json.dumps(misread), "stopReason": "stop"})
    shown = plugin.read()["messages"][-1]["content"]
    assert "Lunch was noodles\\nand a pear" in shown and "rice" not in shown and "media" not in shown
    plugin.begin_run("di", "Lunch was noodles, and a pear")
    assert len(plugin.all("asked")) == 2 and "stop" not in events(server, "di")


def test_a_photo_costs_no_reading_and_has_no_proposal_brought_up(plugin, server, folder):
    file_a_change(folder / subject("ed"))
    plugin.write("ed", "", media=[{"kind": "image"}])
    plugin.begin_run("ed", "")
    assert (texts(server, "ed"), plugin.all("asked"), "bring_up" in events(server, "ed")) == ([""], [], False)


def test_a_provider_that_takes_no_schema_and_thinks_aloud_is_understood(plugin, server):
    plugin.write("fay", "Could you leave me be for a while")
    strict = plugin.model(stop="error")["responseFormat"]
    assert strict["type"] == "json_schema" and strict["json_schema"]["strict"]
    heard = json.dumps(answer(strict["json_schema"]["schema"], asks_you_to_stop_messaging=True))
    assert plugin.model(f"<think>{{hm}}</think>\n```json\n{heard}\n```")["responseFormat"] == {"type": "json_object"}
    until(lambda: "stop" in events(server, "fay"))
    plugin.write("fay", "Lunch was good")
    assert plugin.model("{}")["responseFormat"] == {"type": "json_object"}


@pytest.mark.parametrize("stop", ["error", "length", "aborted"])
def test_an_answer_that_was_broken_off_is_not_used_and_the_log_has_no_words(plugin, server, stop):
    plugin.write(stop, "My secret is kumquats")

    def whole(asked):
        return json.dumps(answer(asked["responseFormat"]["json_schema"]["schema"], asks_you_to_stop_messaging=True))

    plugin.model(whole, stop)
    assert stop in plugin.next("logged", "cut short")
    plugin.begin_run(stop, "My secret is kumquats")
    assert "stop" not in events(server, stop) and "kumquats" not in str(plugin.all("logged"))


def test_a_model_that_never_answers_is_given_up_on(tmp_path, server):
    with Plugin(tmp_path, server, timeoutSeconds=4) as plugin:
        plugin.write("gil", "Lunch was good")
        plugin.next("logged", "did not answer within 4 seconds")
        assert "Write in" in plugin.begin_run("gil", "Lunch was good")


def test_a_message_that_the_provider_rejects_is_kept_out_of_the_next_reading(plugin):
    plugin.write("ivy", "Something flagged")
    assert ["responseFormat" in plugin.model(stop="error") for _ in range(3)] == [True, True, False]
    plugin.begin_run("ivy", "Something flagged")
    plugin.end_run("ivy", "Let's talk about lunch.")
    plugin.write("ivy", "Lunch was good")
    shown = str(plugin.read()["messages"])
    assert "talk about lunch" in shown and "flagged" not in shown


def test_each_direct_message_that_is_passed_over_is_logged(tmp_path, server):
    with Plugin(tmp_path, server, {"channels": {"whatsapp": {"allowFrom": ["+1555"]}}}) as plugin:
        plugin.next("logged", "channels.whatsapp.pluginHooks.messageReceived true")
        plugin.write("jo", "In a group", sessionKey="agent:main:telegram:group:7")
        plugin.write("jo", "In the main session", sessionKey="agent:main:main")
        plugin.write("", "From nobody", sessionKey=session("jo"))
        run = {"trigger": "user", "sessionKey": "agent:main:whatsapp:direct:+1555"}
        plugin.hook("before_prompt_build", {"prompt": "Unannounced"}, run)
        _, main, nobody, whatsapp = plugin.all("logged")
    assert "dmScope" in main and "no sender" in nobody and "passed over" in whatsapp and "pluginHooks" in whatsapp


def test_no_words_or_address_reach_the_disk_and_nothing_brings_a_forgotten_subject_back(tmp_path, server):
    with Plugin(tmp_path, server, firstEvents=ENROL) as plugin:
        plugin.write("kim", "Hello")
        plugin.read()
        plugin.begin_run("kim", "Hello")
        assert plugin.files() == ""
    with Plugin(tmp_path, SimpleNamespace(url=f"{server.url}/away"), token="not the token") as plugin:
        plugin.write("kim", "I grow kumquats", messageId="late")
        plugin.write("lu", "I grow kumquats")
        plugin.agent_sends("kim", "Kumquats are lovely")
        assert subject("kim") in plugin.files() and "umquats" not in plugin.files() and "bot" not in plugin.files()
    server.ask("DELETE", "subjects", subject("kim"))
    with Plugin(tmp_path, server, firstEvents=ENROL) as plugin:
        plugin.next("logged", "stays unread")
        until(lambda: not any(plugin.state.rglob("*.json")))
    assert texts(server, "lu") == [None]
    server.get("subjects", subject("kim"), status=404)


def test_the_files_of_the_released_plugin_are_handed_over_and_deleted(tmp_path, server):
    name, now = subject("max"), datetime.now(UTC).isoformat()
    server.send(name, "outreach", "enroll")
    address = {"channel": CHANNEL, "accountId": "bot", "to": "max"}
    chat = {"subject": name, "address": address | {"sessionKey": session("max")}, "said": [{"at": now, "text": "Hi"}]}
    call = {"subject": name, "path": f"/v1/subjects/{name}/turns", "body": {"id": "1", "at": now}, "text": "stop"}
    for path, record in [(f"chats/{hashlib.sha256(name.encode()).hexdigest()}", chat), ("backlog/1", call)]:
        (file := tmp_path / f"state/turnchart/{path}.json").parent.mkdir(parents=True)
        file.write_text(json.dumps(record))
    with Plugin(tmp_path, server) as plugin:
        until(lambda: not any(plugin.state.rglob("*.json")))
    assert "stop" in events(server, "max")
    assert json.loads(server.start(name, "2", burst=True)["address"]) == address
