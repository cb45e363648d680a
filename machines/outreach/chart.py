"""The outreach chart: every state and transition. Its guards and actions are in the files beside it."""

from datetime import datetime
from pathlib import Path
from typing import Any

from statemachine import State

from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.events import Configured, UserWrote
from turnchart.machines.core.states import Compound, Parallel, stay
from turnchart.machines.manners.signals import Crisis, CrisisCleared, Distress, Hushed, Resume, Stop
from turnchart.machines.outreach import events
from turnchart.machines.outreach.actions import Actions
from turnchart.machines.outreach.guards import Guards

ENROLMENT = {"cond": "evening_can_fire", "on": ["take_settings", "set_timers"]}
SLOT = ["slot_is_free", "no_follow_up_today"]
CHECK_IN = ["pace_allows", *SLOT, "checkin_would_open"]
HEARTBEAT = ["feature_is_on", "long_silence", "cooled_down", "review_decided", *CHECK_IN, "knows_enough"]
FOLLOW_UP = ["slot_is_free", "questions_welcome", "floor_is_free"]
WORTH_RETRYING = ["briefly_busy", "review_only_waits", "evening_has_time"]


def add_holds(snapshot: dict[str, Any]) -> None:
    snapshot["states"] = [*snapshot["states"], "comfort", "at_ease", "permission", "allowed"]


class Outreach(Guards, Actions):
    """Decides when the agent speaks first."""

    machine = "outreach"
    version = 2
    migrations = {1: add_holds}
    wording = rules = Path(__file__).parent
    message_event = events.Message
    accepts = (
        *(events.Enroll, events.Clue, events.FollowUp, events.DropFollowUp, events.Message),
        *(events.FollowUpDue, events.Sunday, events.Heartbeat, events.Evening),
        *(events.FollowUpMissed, events.ReviewMissed, events.HeartbeatMissed, events.EveningMissed),
        *(events.Answered, events.Unanswered, UserWrote, Configured),
        *(Crisis, CrisisCleared, Distress, Hushed, events.HoldOver, Stop, Resume),
    )
    refusals = {
        **{
            ("unenrolled", event): Refusal(rule, "the subject is not enrolled: send outreach enroll first")
            for event, rule in {"heartbeat": "O1", "evening": "O3", "follow_up": "O4", "sunday": "O5"}.items()
        },
        ("clear", "crisis_cleared"): Refusal("G2", "there is no crisis to clear"),
        ("allowed", "resume"): Refusal("G7", "the user has not asked for silence"),
    }

    class outreach(Parallel):
        class schedule(Compound):
            unenrolled = State(initial=True)
            enrolled = State()
            opening = State("evening")

            enroll = unenrolled.to(enrolled, **ENROLMENT) | stay(enrolled, **ENROLMENT)
            configured = stay(enrolled, on="set_timers")
            message = stay(enrolled, on="restart_silence") | stay(unenrolled)
            user_wrote = stay(enrolled, on="restart_silence")
            follow_up = stay(enrolled, cond=["feature_is_on", "room_for_more", "not_past"], on="promise")
            drop_follow_up = stay(enrolled, cond=["has_follow_ups", "was_promised"], on="drop_promise")

            # The four openings, in the order of O4.
            follow_up_due = stay(enrolled, cond=FOLLOW_UP, on="keep_promise")
            sunday = stay(enrolled, cond=["feature_is_on", *SLOT, "review_would_start"], on="start_review")
            heartbeat = stay(enrolled, cond=HEARTBEAT, on="open_with_clue")
            evening = enrolled.to(opening, cond=["feature_is_on", "not_review_day", "no_checkin_today", *CHECK_IN])
            opening.to(enrolled, cond="negotiation_pending", on="remind_and_bring_up")
            opening.to(enrolled, on="open_evening")

            # The next chance of an opening that was refused or skipped.
            follow_up_missed = stay(enrolled, cond="briefly_busy", on="follow_up_soon") | stay(
                enrolled, on="follow_up_next_morning"
            )
            review_missed = stay(enrolled, cond=WORTH_RETRYING, on="review_soon") | stay(
                enrolled, on="review_next_week"
            )
            heartbeat_missed = (
                stay(enrolled, cond="review_is_next", on="heartbeat_after_review")
                | stay(enrolled, cond="met_a_conversation", on="heartbeat_soon")
                | stay(enrolled, on="heartbeat_next_morning")
            )
            evening_missed = stay(enrolled, on="next_evening")

        class pace(Compound):
            regular = State(initial=True)
            resting = State("no check-ins")
            slow = State("one a week")

            unanswered = regular.to(resting, cond="too_many_unanswered") | stay(regular, on="count_unanswered")
            message = resting.to(slow)
            user_wrote = resting.to(slow)
            answered = slow.to(regular, on="reset_count") | stay(regular, on="reset_count")

        class safety(Compound):
            clear = State(initial=True)
            held = State()

            crisis = clear.to(held, on="hold_subject") | stay(held, on="hold_subject")
            crisis_cleared = held.to(clear, on="release_subject")

        class comfort(Compound):
            at_ease = State(initial=True)
            distressed = State("nothing is opened")
            recovering = State("nothing unprompted")

            distress = distressed.from_(at_ease, recovering, distressed, on=["comfort_subject", "time_distress"])
            hushed = distressed.from_(at_ease, recovering, distressed, on="time_distress")
            crisis_cleared = at_ease.to(recovering, cond="rests_after_crisis", on="time_recovery") | stay(
                recovering, cond="rests_after_crisis", on="time_recovery"
            )
            hold_over = distressed.to(recovering, cond="still_recovering", on="time_recovery") | at_ease.from_(
                distressed, recovering
            )

        class permission(Compound):
            allowed = State(initial=True)
            stopped = State("nothing starts")

            stop = allowed.to(stopped, on=["silence_subject", "confirm_stop"]) | stay(stopped, on="confirm_stop")
            resume = stopped.to(allowed, on=["end_silence", "confirm_resume"])

    clue = stay(outreach, on="keep_clue")

    def missed(self, timer: Any, refusal: Refusal, due: datetime) -> None:
        self.tell(self.machine, events.MISSED[type(timer)](refusal.rule, due))

    def follow_ups_waiting(self) -> dict[str, datetime]:
        """Answers the query `FOLLOW_UPS`."""
        return {each.topic: each.due for each in self.data.follow_ups}
