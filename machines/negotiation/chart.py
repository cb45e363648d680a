"""The negotiation chart: every state and transition. Its guards and actions are in the files beside it.

Three regions run side by side. `talk` is the conversation and its outcome. `exposure` is what the user has seen of the
proposal as it now stands. `plan` does what the talk asks of it, one update at a time.
"""

from datetime import datetime
from pathlib import Path

from statemachine import State

from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.questions import SayFailed, Unread
from turnchart.machines.core.states import Compound, Parallel, numbered, stay
from turnchart.machines.manners.signals import Crisis, Hushed, Interrupted
from turnchart.machines.negotiation import events
from turnchart.machines.negotiation.actions import Actions
from turnchart.machines.negotiation.guards import Guards
from turnchart.machines.negotiation.migrations import into_regions

ITS_TURN = ["nothing_holds", "no_other_case"]
READY = [*ITS_TURN, "has_rested", "plan_can_take_it"]
RESUME = ["file_case", "resume_case"]
ANSWERED = ["is_question", "was_put"]
DOUBT = ["is_latest_word", "own_fields"]
DOUBTS = ["hesitate", "counter"]


class Negotiation(Guards, Actions):
    """An expert's question or plan change, from its file to its outcome."""

    machine = "negotiation"
    keyed = True
    wording = rules = Path(__file__).parent
    conversation = ("in_conversation",)
    finished = ("applied", "closed", "collected", "declined", "withdrawn")
    version, migrations = 2, {1: into_regions}
    accepts = (
        *(events.Open, events.BringUp, events.Delivered, events.Answer, events.Enough, events.Agree, events.Refuse),
        *(events.Hesitate, events.Counter, events.NoStance, events.Defer, events.PlanUpdated, events.PlanFailed),
        *(events.Retry, events.Observe, events.Revised, events.Withdraw, events.Deadline, events.Silence),
        *(events.Terms, events.Restored, events.PlanChecked, Unread, SayFailed, Crisis, Hushed, Interrupted),
    )
    refusals = {
        ("pending", "no_stance"): Refusal("N3", "it has not been raised, so saying nothing means nothing"),
        ("parked", "no_stance"): Refusal("N5", "it is parked, so saying nothing means nothing"),
    }

    class case(Parallel):
        class talk(Compound):
            new = State(initial=True)

            class filed(Compound):
                class undecided(Compound, initial=True):
                    pending = State(initial=True)

                    class in_conversation(Compound, enter="hold_floor"):
                        raised = State(initial=True, enter="start_default_clock", exit="stop_default_clock")
                        collecting = State(enter="wait_for_user")
                        negotiating = State(enter="wait_for_user")

                    parked = State()

                class accepted(Compound):
                    applying = State(initial=True, enter="want_change", exit="want_nothing")
                    observing = State()
                    applied = State(enter="finish_applied")
                    closed = State(enter="finish_closed")

                reverting = State(enter="want_revert", exit="want_nothing")
                reverted = State("plan settled")
                collected = State(enter="finish_collected")
                declined = State(enter="finish_declined")
                withdrawn = State(enter="note_withdrawal")

        class exposure(Compound):
            class untold(Compound, initial=True):
                unseen = State(initial=True)
                stale = State()

            class told(Compound):
                offered = State(initial=True)
                seen = State()

        class plan(Compound):
            class at_rest(Compound, initial=True):
                as_before = State(initial=True)
                changed = State()
                stuck = State()

            class on_its_way(Compound):
                writing = State(initial=True, enter="ask_to_apply")
                restoring = State(enter="ask_to_revert")

    new, filed = case.talk.new, case.talk.filed
    undecided, accepted, reverting, reverted = filed.undecided, filed.accepted, filed.reverting, filed.reverted
    collected, declined, withdrawn = filed.collected, filed.declined, filed.withdrawn
    pending, in_conversation, parked = undecided.pending, undecided.in_conversation, undecided.parked
    raised, collecting, negotiating = in_conversation.raised, in_conversation.collecting, in_conversation.negotiating
    applying, observing, applied, closed = accepted.applying, accepted.observing, accepted.applied, accepted.closed
    untold, told, at_rest, on_its_way = (
        case.exposure.untold,
        case.exposure.told,
        case.plan.at_rest,
        case.plan.on_its_way,
    )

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
        stay(in_conversation, cond="nothing_holds", on="pull_back")
        | parked.to(negotiating, cond=[*READY, "has_spoken_up"], on="pick_up")
        | parked.to(collecting, cond=[*READY, "has_answers"], on="pick_up")
        | stay(undecided, cond=READY, on="put_to_user")
        | stay(observing, cond="nothing_holds", on="take_a_turn")
    )
    delivered = stay(in_conversation, cond="named_in_text", on="take_receipt") | undecided.to(
        raised, cond=["was_offered", *ITS_TURN, "named_in_text"], on="take_receipt"
    )

    # What the user has seen (N1, N3)

    untold.to(told.offered, cond="terms_are_out")
    told.offered.to(told.seen, cond="terms_arrived")
    told.offered.to(untold.stale, event=["say_failed", "crisis", "hushed"], on="forget_offer")
    told.to(untold.stale, cond="terms_are_void")

    # Silence (N4 to N6)

    unread = stay(undecided, cond="silence_matters", on="mark_unread")
    no_stance = stay(in_conversation, cond="same_silence", on="mark_read")
    raised.to(
        collected,
        event=["deadline", "no_stance"],
        cond=["waited_enough", "is_question", "may_default"],
        on="accept_by_default",
    )
    raised.to(applying, event=["deadline", "no_stance"], cond=["waited_enough", "may_default"], on="accept_by_default")
    collecting.to(collected, event=["silence", "no_stance"], cond="waited_enough", on="collect_partial_answers")
    in_conversation.to(parked, event=["deadline", "silence", "no_stance"], cond="waited_enough", on="rest")
    numbered(2, stay(in_conversation, event="no_stance", on=["mark_read", "follow_up"]))

    # The question kind (N6)

    answer = (
        undecided.to(collecting, cond=[*ANSWERED, "may_talk", "more_to_ask"], on=["keep_answer", "tip", "ask_next"])
        | undecided.to(collected, cond=[*ANSWERED, "may_talk"], on=["keep_answer", "tip", "wrap_up"])
        | numbered(2, undecided.to(collected, cond=ANSWERED, unless="more_to_ask", on="keep_answer"))
        | stay(undecided, cond=["is_question", "was_ever_offered"], on="keep_answer")
    )
    enough = in_conversation.to(collected, cond="is_question", on="wrap_up")

    # The user's stance, where the latest word wins (N5, N9)

    agree = stay(accepted, on="take_yes") | filed.to(
        applying, cond=["is_plan_change", "answers_these_terms", "still_proposed", "changes_known"], on="take_yes"
    )
    refuse = (
        stay(declined, cond="is_latest_word", on="take_no")
        | filed.to(reverting, cond=["is_latest_word", "plan_is_touched"], on="take_no")
        | filed.to(declined, cond=["is_latest_word", "was_ever_offered"], on="take_no")
    )
    stay(applying, event=DOUBTS, cond=DOUBT, unless="doubt_undoes_it", on="discuss")
    stay(undecided, event=DOUBTS, cond=[*DOUBT, "was_ever_offered"], unless="was_put", on="discuss")
    filed.to(reverting, event=DOUBTS, cond=[*DOUBT, "doubt_undoes_it"], on="discuss")
    filed.to(negotiating, event=DOUBTS, cond=[*DOUBT, "was_put", "still_proposed"], unless="is_collected", on="discuss")

    # The plan (N7, N9)

    at_rest.to(on_its_way.writing, cond="change_is_wanted")
    at_rest.changed.to(on_its_way.restoring, cond="revert_is_wanted")
    at_rest.as_before.to(at_rest.changed, cond="in_force")
    plan_updated = on_its_way.writing.to(at_rest.changed, on="take_result") | at_rest.as_before.from_(
        on_its_way.restoring, at_rest.stuck, on="take_result"
    )
    plan_failed = on_its_way.restoring.to(at_rest.stuck, cond="revert_is_wanted", on="show_failure") | on_its_way.to(
        at_rest.as_before, on="end_request"
    )
    at_rest.stuck.to(on_its_way.restoring, event=["retry", "refuse"], cond="is_latest_word")

    # The talk, once the plan has caught up (N7 to N9)

    applying.to(reverted, event="plan_updated", cond=["answers_this_change", "has_doubts"], on="log_applied")
    applying.to(
        observing, event="plan_updated", cond=["answers_this_change", "has_watch"], on=["log_applied", "begin_watching"]
    )
    applying.to(applied, event="plan_updated", cond="answers_this_change", on="log_applied")
    applying.to(parked, event="plan_failed", cond="answers_this_change", on="rest")
    reverting.to(reverted, unless="plan_is_touched")
    reverted.to(declined, unless="has_doubts")
    reverted.to(withdrawn, unless="still_proposed")
    reverted.to(parked, cond="floor_is_taken")
    reverted.to(negotiating)
    observe = observing.to(closed, cond=["is_clear", "last_round"], on="count_round") | stay(
        observing, on="count_round"
    )

    # The file, and the rest of the subject (N2, N7, N10, N11, G2, G6, G7)

    defer = stay(filed, cond="is_open", on="note_task")
    plan_checked = stay(undecided, on="note_obstacle")
    revised = undecided.to(pending, on="take_revision")
    terms = undecided.to(
        pending, cond=["is_plan_change", "terms_unknown", "named_in_text"], on=["take_model_reading", "raise_afresh"]
    )
    withdraw = stay(reverting, on="note_withdrawal") | filed.to(withdrawn, cond="is_open")
    restored = withdrawn.to(observing, cond="was_watching", unless="awaits_answer", on="take_file_back") | withdrawn.to(
        pending, unless="awaits_answer", on=["take_file_back", "raise_afresh"]
    )
    in_conversation.to(parked, event=["interrupted", "crisis", "hushed"])
    in_conversation.to(parked, unless="may_talk")
    stay(case, event=["crisis", "hushed"], on="hand_over_a_crisis")

    def filed_at(self) -> datetime | None:
        """Answers the query `PENDING_SINCE`: None if it could not be brought up unprompted."""
        return None if self.data.obstacle or self._needs_wording() or self._may_be_repeated() else self.data.counts_from

    def _may_be_repeated(self) -> bool:
        """A host that gives no receipt, or a late one, has probably sent it. The user's next turn takes it up (O3)."""
        opener = self._opener
        return opener is not None and opener.status in ("said", "handed_over")
