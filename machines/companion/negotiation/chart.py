"""The negotiation chart: every state and transition. Its guards and actions are in the files beside it."""

from datetime import datetime
from pathlib import Path

from statemachine import State

from turnchart.machines.companion.negotiation import events
from turnchart.machines.companion.negotiation.actions import Actions
from turnchart.machines.companion.negotiation.guards import Guards
from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.states import Compound, numbered, stay
from turnchart.machines.manners.signals import Crisis, Interrupted

ITS_TURN = ["no_crisis", "no_other_case"]
PLAN = ["is_plan_change", "was_put"]
QUESTION = ["is_question", "was_put"]
RESUME = ["file_case", "resume_case"]


class Negotiation(Guards, Actions):
    """An expert's question or plan change, from its file to its outcome."""

    machine = "negotiation"
    keyed = True
    wording = Path(__file__).parent
    conversation = ("in_conversation",)
    accepts = (
        *(
            events.Open,
            events.BringUp,
            events.Delivered,
            events.Answer,
            events.Enough,
            events.Agree,
            events.Refuse,
        ),
        *(
            events.Hesitate,
            events.Counter,
            events.NoStance,
            events.Defer,
            events.PlanUpdated,
            events.PlanFailed,
        ),
        *(events.Retry, events.Observe, events.Revised, events.Withdraw, events.Deadline, events.Silence),
        *(events.Terms, events.Restored, Crisis, Interrupted),
    )
    refusals = {
        ("pending", "no_stance"): Refusal("N3", "it has not been raised, so saying nothing means nothing"),
        ("parked", "no_stance"): Refusal("N5", "it is parked, so saying nothing means nothing"),
    }

    new = State(initial=True)

    class undecided(Compound):
        pending = State(initial=True)

        class in_conversation(Compound, enter="hold_floor"):
            raised = State(initial=True, enter="start_default_clock")
            collecting = State(enter="wait_for_user")
            negotiating = State(enter="wait_for_user")

        parked = State()

    class accepted(Compound):
        applying = State(initial=True, enter="ask_to_apply")
        observing = State()
        applied = State(enter="finish_applied")
        closed = State(enter="finish_closed")

    reverting = State(enter="ask_to_revert")
    reverted = State("plan as before")
    collected = State(enter="finish_collected")
    declined = State(enter="finish_declined")
    withdrawn = State(enter="note_withdrawal")

    pending, in_conversation, parked = undecided.pending, undecided.in_conversation, undecided.parked
    raised, collecting, negotiating = in_conversation.raised, in_conversation.collecting, in_conversation.negotiating
    applying, observing, applied, closed = accepted.applying, accepted.observing, accepted.applied, accepted.closed

    # Raising it (N1 to N3)

    open = (
        new.to(pending, unless="found_begun", on="file_case")
        | new.to(observing, cond="found_observing", on=RESUME)
        | new.to(parked, cond="floor_is_taken", on=RESUME)
        | new.to(raised, cond="found_raised", on=RESUME)
        | new.to(collecting, cond="found_collecting", on=RESUME)
        | new.to(negotiating, on=RESUME)
    )
    bring_up = (
        stay(pending, cond=ITS_TURN, on="put_to_user")
        | stay(in_conversation, cond="no_crisis", on="pull_back")
        | parked.to(
            negotiating,
            cond=[*ITS_TURN, "has_rested", "has_spoken_up"],
            on="pick_up",
        )
        | parked.to(collecting, cond=[*ITS_TURN, "has_rested", "has_answers"], on="pick_up")
        | stay(parked, cond=[*ITS_TURN, "has_rested"], on="put_to_user")
        | stay(observing, cond="no_crisis", on="take_a_turn")
    )
    delivered = raised.from_(
        pending, parked, cond=["was_offered", *ITS_TURN, "named_in_text"], on="take_model_reading"
    ) | stay(in_conversation, cond="named_in_text", on="take_model_reading")
    terms = undecided.to(
        pending, cond=["is_plan_change", "terms_unknown", "named_in_text"], on=["take_model_reading", "raise_afresh"]
    )

    # Silence (N4 to N6)

    deadline = (
        raised.to(collected, cond=["is_question", "may_default"], on="accept_by_default")
        | raised.to(applying, cond=["is_plan_change", "may_default"], on="accept_by_default")
        | raised.to(parked, on="rest")
    )
    silence = collecting.to(collected, on="make_do") | negotiating.to(parked, on="rest")
    no_stance = (
        raised.to(collected, cond=["last_chance", "is_question", "may_default"], on="accept_by_default")
        | raised.to(applying, cond=["last_chance", "is_plan_change", "may_default"], on="accept_by_default")
        | collecting.to(collected, cond="last_chance", on="make_do")
        | in_conversation.to(parked, cond="last_chance", on="rest")
        | stay(in_conversation, on="follow_up")
    )

    # The question kind (N6)

    answer = (
        undecided.to(collecting, cond=[*QUESTION, "no_crisis", "more_to_ask"], on=["keep_answer", "tip", "ask_next"])
        | undecided.to(collected, cond=[*QUESTION, "no_crisis"], on=["keep_answer", "tip", "wrap_up"])
        | numbered(2, undecided.to(collected, cond=QUESTION, unless="more_to_ask", on="keep_answer"))
        | stay(undecided, cond=["is_question", "was_ever_offered"], on="keep_answer")
    )
    enough = in_conversation.to(collected, cond="is_question", on="wrap_up")

    # The user's stance, where the latest word wins (N5, N9)

    agree = applying.from_(
        undecided, reverting, declined, cond=[*PLAN, "still_proposed", "changes_known"], on="take_yes"
    ) | stay(accepted, on="take_yes")
    refuse = (
        reverting.from_(undecided, withdrawn, cond="plan_is_touched", on="take_no")
        | declined.from_(undecided, withdrawn, cond="was_ever_offered", on="take_no")
        | reverting.from_(accepted, reverting, on="take_no")
        | collected.to(declined, on="take_no")
        | stay(declined, on="take_no")
    )
    hesitate = (
        negotiating.from_(undecided, declined, cond=["was_put", "still_proposed"], on="discuss")
        | reverting.from_(accepted, withdrawn, cond="in_force_by_default", on="discuss")
        | applying.to(reverting, unless="awaits_apply", on="discuss")
        | stay(applying, unless="in_force_by_default", on="discuss")
        | stay(reverting, on="discuss")
        | accepted.to(negotiating, on="discuss")
        | stay(undecided, cond="was_ever_offered", on="discuss")
    )
    counter = (
        negotiating.from_(undecided, declined, cond=[*PLAN, "still_proposed", "own_fields"], on="take_counter")
        | accepted.to(reverting, cond=["own_fields", "in_force_by_default"], on="take_counter")
        | applying.to(reverting, cond="own_fields", unless="awaits_apply", on="take_counter")
        | stay(applying, cond="own_fields", unless="in_force_by_default", on="take_counter")
        | stay(reverting, cond="own_fields", on="take_counter")
        | accepted.to(negotiating, cond="own_fields", on="take_counter")
        | stay(undecided, cond=["is_plan_change", "was_ever_offered", "own_fields"], on="take_counter")
    )

    # The plan (N7, N9)

    plan_updated = (
        stay(applying, unless="answers_this_change", on=["take_result", "ask_to_apply"])
        | applying.to(parked, cond=["has_doubts", "floor_is_taken"], on=["take_result", "log_applied"])
        | applying.to(negotiating, cond="has_doubts", on=["take_result", "log_applied"])
        | applying.to(observing, cond="has_watch", on=["take_result", "log_applied", "begin_watching"])
        | applying.to(applied, on=["take_result", "log_applied"])
        | stay(reverting, cond="awaits_apply", on=["take_result", "ask_to_revert"])
        | reverting.to(reverted, on="take_result")
        | stay(withdrawn, cond="awaits_answer", on="take_result")
    )
    plan_failed = (
        stay(applying, unless="answers_this_change", on=["drop_request", "ask_to_apply"])
        | applying.to(parked, on=["show_failure", "rest"])
        | stay(reverting, cond=["awaits_apply", "in_force"], on=["drop_request", "ask_to_revert"])
        | reverting.to(reverted, cond="awaits_apply", on="drop_request")
        | numbered(2, stay(reverting, cond="awaits_answer", on="show_failure"))
        | stay(withdrawn, cond="awaits_answer", on="show_failure")
    )
    retry = stay(reverting, unless="awaits_answer", on="ask_to_revert")
    reverted.to(declined, unless="has_doubts")
    reverted.to(withdrawn, unless="still_proposed")
    reverted.to(parked, cond="floor_is_taken")
    reverted.to(negotiating)

    # Observation (N8)

    observe = (
        observing.to(closed, cond=["is_clear", "last_round"], on="count_clear")
        | stay(observing, cond="is_clear", on="count_clear")
        | numbered(2, stay(observing, on="start_over"))
    )

    # The file, and the rest of the subject (N10, N11, G2, N2)

    defer = stay(undecided, applying, observing, reverting, on="note_task")
    revised = undecided.to(pending, on="take_revision")
    withdraw = withdrawn.from_(undecided, applying, observing) | stay(reverting, on="note_withdrawal")
    restored = withdrawn.to(observing, cond="was_watching", unless="awaits_answer", on="take_file_back") | withdrawn.to(
        pending, unless="awaits_answer", on=["take_file_back", "raise_afresh"]
    )
    interrupted = in_conversation.to(parked)
    in_conversation.to(parked, unless="no_crisis")
    crisis = (
        in_conversation.to(parked, on="hold_subject")
        | pending.to(pending, on=["hold_subject", "forget_offer"])
        | parked.to(parked, on=["hold_subject", "forget_offer"])
        | stay(new, accepted, reverting, collected, declined, withdrawn, on="hold_subject")
    )

    def filed_at(self) -> datetime | None:
        """Answers the query `PENDING_SINCE`."""
        return self.data.at
