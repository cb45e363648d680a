from turnchart.machines import Chart, Effect, State, action, effect, host_event
from turnchart.runtime import Outbox, Pace, Runtime, Worker


@host_event("order")
class Order:
    pass


@effect("backlog_job", queue="task")
class Job(Effect):
    pass


class Jobs(Chart):
    machine = "jobs"
    accepts = (Order,)
    idle = State(initial=True)
    order = idle.to.itself(on="queue_one")

    @action("backlog_job")
    def queue_one(self):
        self.emit(Job())


def test_a_worker_sends_each_backlog_whole_and_in_order(tmp_path):
    with Runtime.open(tmp_path / "agent.db", timezone="UTC", machines=[Jobs]) as runtime:
        for subject, count in (("mei", 12), ("lin", 3), ("bo", 1)):
            runtime.send_many([runtime.machine("jobs", subject).request("order")] * count)
        queued, sent = [(each.subject, each.id) for each in runtime.outbox.rows()], []
        Worker(Outbox(runtime), lambda each: sent.append((each.subject, each.id)), Pace(concurrency=2)).run_once()
        assert len(queued) == 16
        assert sorted(sent, key=lambda each: each[0]) == queued
