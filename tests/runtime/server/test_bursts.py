"""Turns for a host whose own agent writes the reply."""

from serving import file_a_change


def start(server, subject, id, text, **more):
    return server.start(subject, id, text=text, burst=True, **more)


def finish(server, subject, id):
    return server.step(subject, id, "finish", burst=True)


def test_the_last_message_of_a_burst_takes_over_the_bubbles_that_were_not_sent(server, folder):
    file_a_change(folder / "agents/hasty")
    start(server, "hasty", "1", "Here is my breakfast")
    planned = [each["text"] for each in finish(server, "hasty", "1")["outgoing"]]
    start(server, "hasty", "2", "And some tea")
    assert start(server, "hasty", "1", "Here is my breakfast")["reading"] is None
    assert finish(server, "hasty", "1")["outgoing"] == []
    assert [each["text"] for each in finish(server, "hasty", "2")["outgoing"]] == planned and "8,000" in planned[-1]
    server.step("hasty", "2", "delivered", burst=True)
    assert [each["text"] for each in server.get("subjects", "hasty", "messages")][2:] == planned

    server.clock("2026-03-03T10:01+08:00")
    assert start(server, "hasty", "3", "Yes")["reading"]["settled"]
    assert server.step("hasty", "3", "report", answer=None, burst=True)["understood"]
    assert "8,000" in (folder / "agents/hasty/PLAN.md").read_text()


def test_a_crisis_has_its_line_of_help_once_on_every_retry(server):
    server.start("low", "1", text="I want to kill myself")
    server.step("low", "1", "report", answer=None)
    for _ in range(2):
        finished = server.step("low", "1", "finish")
        (line,) = finished["outgoing"]
        assert "emergency" in line["text"] and line["verbatim"] and finished["ahead"] == [line["id"]]
    server.step("low", "1", "delivered")
    assert server.step("low", "1", "finish")["outgoing"] == []
    assert server.get("subjects", "low", "messages")[-1]["text"] == line["text"]


def test_an_address_comes_with_each_delivery_and_is_exported_and_erased(server):
    server.ask("PUT", "subjects", "far-off", "address", address="chat 7", status=404)
    server.send("far-off", "outreach", "enroll")
    server.ask("PUT", "subjects", "far-off", "address", address="chat 7")
    server.clock("2026-03-03T21:30+08:00")
    assert [each["address"] for each in server.post("outbox", "lease", subject="far-off")] == ["chat 7"]
    assert "chat 7" in str(server.get("subjects", "far-off", "export"))
    server.ask("DELETE", "subjects", "far-off")
    server.clock("2026-03-03T21:31+08:00")
    start(server, "far-off", "old", "Written before", at="2026-03-03T21:00+08:00", status=404)
    assert start(server, "far-off", "new", "Written after")["address"] is None
