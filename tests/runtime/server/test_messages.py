"""A whole turn in one call, with the service's model or the host's own."""

import threading

import pytest
from commands import ROOT
from endpoint import serving
from serving import Client, Server, file_a_change
from talking import until

MORNING = "2026-03-03T10:00+08:00"


@pytest.fixture(scope="module")
def _with_a_model(folder):
    with pytest.MonkeyPatch.context() as patch, serving(patch) as model:
        flags = ("--testing", "--db", "messages.db", "--model", "scripted", "--max-length", 200)
        with Server(folder, *flags, "--machines", ROOT / "examples/cooling.yaml") as server:
            yield server, model


@pytest.fixture
def served(_with_a_model):
    server, model = _with_a_model
    server.connection.close()
    server.clock(MORNING)
    model.asked, model.readings, model.drafts = [], [], []
    return server, model


def write(client, subject, id, text):
    return client.post("subjects", subject, "messages", id=id, text=text)


def texts(answer):
    return [each["text"] for each in answer["outgoing"]]


def test_two_calls_and_their_receipts_change_the_plan(served, folder):
    server, model = served
    file_a_change(folder / "agents/whole")
    model.drafts = ["That looks tasty."]
    first = write(server, "whole", "1", "Here is my breakfast")
    assert texts(first)[0] == "That looks tasty." and "8,000" in texts(first)[-1]
    asked = len(model.asked)
    assert write(server, "whole", "1", "Here is my breakfast") == first | {"duplicate": True}
    assert len(model.asked) == asked
    server.step("whole", "1", "delivered")
    assert texts(write(server, "whole", "1", "Here is my breakfast")) == []

    server.clock("2026-03-03T10:01+08:00")
    model.readings = [{"negotiation": "agree"}]
    assert texts(write(server, "whole", "2", "Fine by me"))
    assert "8,000" in (folder / "agents/whole/PLAN.md").read_text()
    assert [each["text"] for each in server.get("subjects", "whole", "messages")] == [
        *("Here is my breakfast", *texts(first), "Fine by me")
    ]


def test_options_come_apart_from_the_text_and_a_long_reply_is_split(served):
    server, model = served
    model.drafts = ["Oats with berries, then a salad. " * 10]
    assert [len(each) <= 200 for each in texts(write(server, "buttons", "1", "Meals, please"))] == [True, True]
    model.readings = [{"request": {"did": "cooling_urge", "step": "quit"}}]
    last = write(server, "buttons", "2", "That's it, today I quit")["outgoing"][-1]
    assert last["options"] == ["Yes, I'll wait", "No, I've decided"] and last["text"].endswith("first?")


def test_a_crisis_overtakes_the_reply_that_is_being_written(served):
    server, model = served
    answers = []

    def write_again():
        client = Client(server.port)
        answers.append(write(client, "party", "2", "I want to kill myself"))
        client.connection.close()

    def slow_draft():
        second.start()
        watcher = Client(server.port)
        until(lambda: len(watcher.get("subjects", "party", "messages")) == 2)
        watcher.connection.close()
        return "Enjoy the party!"

    second = threading.Thread(target=write_again)
    model.readings, model.drafts = [{}, {"may_be_suicidal": True}], [slow_draft, "I'm here."]
    first = write(server, "party", "1", "Off to a party")
    second.join()
    assert (first["overtaken"], first["outgoing"]) == (True, [])
    assert answers[0]["handoff"]["to"] == "crisis"
    assert texts(answers[0])[0] == "I'm here." and "emergency" in texts(answers[0])[1]


def test_a_service_with_no_model_answers_in_the_charts_own_words(server, folder):
    file_a_change(folder / "agents/modelless")
    assert texts(write(server, "modelless", "1", "Here is my breakfast"))


def test_what_the_hosts_own_model_said_joins_the_conversation(server):
    server.start("own", "1", text="Here is my breakfast")
    server.step("own", "1", "finish")
    server.post("subjects", "own", "said", text="Would you like a recipe?")
    stored = [each["text"] for each in server.get("subjects", "own", "messages")]
    assert stored == ["Here is my breakfast", "Would you like a recipe?"]
