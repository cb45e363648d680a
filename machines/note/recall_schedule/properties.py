"""What must hold of scheduled recall's timer, and the events that `turnchart verify` tries it with."""

from datetime import timedelta

from turnchart.machines.companion.seen import Seen
from turnchart.machines.core.properties import Properties, Search, Send, always


class RecallScheduleProperties(Properties):
    machine = "recall_schedule"
    searches = (
        Search(
            "the archive's rounds",
            [
                Send("plan_round", lambda _, now: {"began_at": now, "next_at": now + timedelta(days=1)}),
                Send("plan_round", lambda _, now: {"began_at": now}),
                Send("tally", {"schedule": "evening", "note": "visa.md"}),
            ],
            calendar=None,
            ignore=("offers", "last_round"),
            downtime=True,
            steps=500,
        ),
    )

    round_asked: bool = False

    @always("M10", "it asks for no round while one is waiting", on="archive_round")
    def asks_once(self, seen: Seen) -> bool:
        return not self.round_asked

    @always("M10", "the next round is when it was planned for", on="plan_round")
    def keeps_its_round(self, seen: Seen) -> bool:
        planned = seen.event.next_at
        return not seen.alone or seen.timers.get("round_due") == (planned and max(planned, seen.at))

    def learn(self, seen: Seen) -> None:
        self.round_asked = seen.name == "round_due" or (self.round_asked and seen.name != "plan_round")
