from jobs import Jobs

from turnchart.runtime import Outbox, Pace, Runtime, Worker


def test_a_worker_sends_each_backlog_whole_and_in_order(tmp_path):
    with Runtime.open(tmp_path / "agent.db", timezone="UTC", machines=[Jobs]) as runtime:
        for subject, count in (("mei", 12), ("lin", 3), ("bo", 1)):
            runtime.send_many([runtime.machine("jobs", subject).request("order")] * count)
        queued, sent = [(each.subject, each.id) for each in runtime.outbox.rows()], []
        Worker(Outbox(runtime), lambda each: sent.append((each.subject, each.id)), Pace(concurrency=2)).run_once()
        assert len(queued) == 16
        assert sorted(sent, key=lambda each: each[0]) == queued
