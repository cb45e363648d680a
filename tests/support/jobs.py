"""A chart that queues one task for each order, for tests and benchmarks of a backlog."""

from turnchart.machines import Chart, Effect, State, action, effect, host_event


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
