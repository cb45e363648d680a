"""The weekly review chart: every state and transition. Its guards and actions are in the files beside it."""

from pathlib import Path

from statemachine import State

from turnchart.machines.companion.queries import Mention
from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.states import Compound, Parallel, stay
from turnchart.machines.manners.signals import Crisis, Interrupted
from turnchart.machines.weekly_review import events
from turnchart.machines.weekly_review.actions import Actions
from turnchart.machines.weekly_review.guards import Guards

# G3 comes last, so that a refusal citing it means that nothing else stands in the way (O5).
MAY_SPEAK = [
    *("no_crisis", "review_evening", "daytime", "first_this_week", "cadence_allows", "need_not_yield"),
    *("enough_material", "something_to_say", "nothing_holds", "floor_is_ours"),
]
LISTEN = ["let_it_go", "comfort_subject"]


class WeeklyReview(Guards, Actions):
    """A look back at the week in four steps: overview, reflection, offer, anchor."""

    machine = "weekly_review"
    wording = rules = Path(__file__).parent
    conversation = ("talking",)
    accepts = (
        *(
            events.Due,
            events.Request,
            events.Reply,
            events.Choose,
            events.Distress,
            events.Dislike,
            events.Unmute,
        ),
        *(
            events.Material,
            events.CheckedIn,
            events.MemoryRead,
            events.NoReply,
            events.Recovered,
            events.Slowed,
        ),
        *(events.Welcomed, Crisis, Interrupted),
    )
    refusals = {
        ("talking", "due"): Refusal("W1", "a review is already under way"),
        ("talking", "request"): Refusal("G3", "a review is already under way"),
    }

    class review(Parallel):
        class steps(Compound):
            idle = State(initial=True)
            choosing = State("full or brief?")
            overview = State("step 1", enter="show_week")

            class talking(Compound):
                reflecting = State("step 2", initial=True, enter="reflect")
                offering = State("step 3", enter="offer")

            anchoring = State("step 4")

            due = idle.to(choosing, cond=MAY_SPEAK, on="speak_first")
            choosing.to(idle, cond="history_missing", on="ask_plainly")
            choosing.to(idle, cond="only_checkins", on="sum_up_lightly")
            choosing.to(overview, on="mention_slowing")
            request = idle.to(overview, cond=["no_crisis", "floor_is_ours"], on=["open_review", "welcome"])
            overview.to(talking.reflecting)
            reply = talking.reflecting.to(talking.offering)
            choose = (
                talking.to(anchoring, cond="wants_to_talk", on=["talk", "welcome"])
                | talking.to(anchoring, cond="refused_too_often", on=["close", "count_refusal", "slow_down"])
                | talking.to(anchoring, on=["close", "count_refusal"])
            )
            no_reply = talking.to(
                anchoring, cond="refused_too_often", on=["count_refusal", "slow_down_in_silence"]
            ) | talking.to(anchoring, on="count_refusal")
            anchoring.to(idle, on="anchor")

            distress = talking.to(idle, on=LISTEN) | stay(idle, cond="just_spoke_briefly", on=LISTEN)
            dislike = talking.to(idle)
            interrupted = talking.to(idle)
            crisis = talking.to(idle, on="hold_subject") | stay(idle, on="hold_subject")

        class cadence(Compound):
            weekly = State(initial=True)
            biweekly = State()
            off = State()

            slowed = weekly.to(biweekly)
            welcomed = weekly.from_(biweekly, off)
            recovered = biweekly.to(weekly, on="forget_refusals") | stay(weekly, on="forget_refusals")
            dislike = off.from_(weekly, biweekly, on="stop") | stay(off, on="stop")
            unmute = weekly.from_(biweekly, off, on=["resume", "forget_refusals"])

    material = stay(review, on="keep_material")
    checked_in = stay(review, on="keep_checkin")
    memory_read = stay(review, on="keep_memory_state")

    def mentions(self) -> list[Mention]:
        """Answers the query `MENTIONS`."""
        return [mention for piece in self.data.material if (mention := piece.mention())]
