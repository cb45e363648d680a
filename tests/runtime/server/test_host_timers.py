"""What a host needs of the service to be safe across an outage, or when its model fails."""

from datetime import UTC, datetime, timedelta

from serving import Server, file_a_change


def test_without_timers_a_deadline_waits_for_a_tick_that_has_reached_it(tmp_path):
    file_a_change(tmp_path / "ann")
    file_a_change(tmp_path / "bob")
    with Server(tmp_path, "--no-timers", "--timezone", "UTC", "--workspace", "{subject}") as server:
        now = datetime.now(UTC)
        # Bob's twelve hours end three minutes from now, which a client's fast clock must not bring forward.
        raised = (now - timedelta(hours=12, minutes=-3)).isoformat()
        for subject, at in (("ann", "2026-03-03T10:00+08:00"), ("bob", raised)):
            server.start(subject, "1", at=at)
            server.step(subject, "1", "finish", at=at)
            server.step(subject, "1", "delivered", at=at)
        server.post("tick", at="2026-03-04T08:59+08:00")
        assert "7,000" in (tmp_path / "ann/PLAN.md").read_text()
        server.post("tick", at=(now + timedelta(minutes=4)).isoformat())
        assert "8,000" in (tmp_path / "ann/PLAN.md").read_text()
        assert "7,000" in (tmp_path / "bob/PLAN.md").read_text()


def test_a_service_that_fires_its_own_timers_says_so(tmp_path):
    with Server(tmp_path, "--timezone", "UTC") as server:
        assert "--no-timers" in server.post("tick", at=None, status=403)


def test_a_turn_can_be_finished_with_nothing_brought_up(server, folder):
    file_a_change(folder / "agents/unheard")
    server.start("unheard", "1")
    assert server.step("unheard", "1", "finish", bring_up=False)["outgoing"] == []
    assert len(server.step("unheard", "1", "finish")["outgoing"]) == 2
