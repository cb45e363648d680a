"""A chart of your own. Try: turnchart send laundry load --subject flat3 --machines examples/laundry.py"""

from datetime import timedelta

from turnchart import machines as tc


@tc.user_event("load")
class Load:
    """The user put a load of washing in."""


@tc.user_event("pause")
class Pause:
    """The user paused the machine, or set it going again."""


@tc.timer_event("done")
class Done:
    """Half an hour is up."""


class Laundry(tc.Chart):
    machine = "laundry"
    accepts = (Load, Pause, Done)
    wording = {"en": {"ready.text": "Your washing is dry.", "ready.brief": "Say so in one cheerful line."}}

    class washer(tc.Parallel):
        class drum(tc.Compound):
            empty = tc.State(initial=True)
            paused = tc.State()

            class running(tc.Compound):
                washing = tc.State(initial=True, enter="start_half_hour")
                drying = tc.State(enter="start_half_hour")
                where_it_was = tc.HistoryState()

            load = empty.to(running, cond="daytime")
            pause = running.to(paused) | paused.to(running.where_it_was)
            done = running.drying.to(empty, cond=["daytime", "no_crisis"], on="announce") | running.drying.to(empty)
            done |= running.washing.to(running.drying)

        class door(tc.Compound):
            unlocked = tc.State(initial=True)
            locked = tc.State()
            load = unlocked.to(locked, cond="daytime")
            done = locked.to(unlocked, cond="dry")

    @tc.guard("the load is dry", rule="L1")
    def dry(self) -> bool:
        return self.is_in("drying")

    @tc.action(rule="L1", timers=[Done])
    def start_half_hour(self) -> None:
        self.start_timer(Done, timedelta(minutes=30))

    @tc.action("say:ready", rule="L2")
    def announce(self) -> None:
        self.say("ready")
