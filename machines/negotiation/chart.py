"""The negotiation chart: every state and transition. Its guards and actions are in the files beside it.

The plan is written only on entering `applying`. The two ways in are a yes and a default, and `core.consent.authorise`
decides both. It is changed back only on entering `reverting`.
"""

from datetime import datetime, timedelta
from pathlib import Path

from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.questions import UnclearYes, Unread
from turnchart.machines.core.shorthand import after, say
from turnchart.machines.core.states import Compound, State, stay
from turnchart.machines.core.times import read_duration
from turnchart.machines.manners.signals import Crisis, Hushed, Interrupted
from turnchart.machines.negotiation import events
from turnchart.machines.negotiation.actions import Actions
from turnchart.machines.negotiation.guards import Guards
from turnchart.machines.negotiation.migrations import from_flags, from_regions
from turnchart.machines.negotiation.plan_actions import PlanActions
from turnchart.machines.negotiation.questions import QUESTIONS

ITS_TURN = ["nothing_holds", "no_other_case"]
READY = [*ITS_TURN, "has_rested", "plan_can_take_it"]
TIME_IS_UP, IDLE = ["deadline", "no_stance"], ["silence", "no_stance"]
OBJECTIONS = ["refuse", "hesitate", "counter"]
HOLDS = ["crisis", "hushed"]
PLANS_ANSWERS = ["plan_updated", "plan_failed"]

DOUBTS = "The user has doubts about a suggestion of yours. Do not argue for it: the choice is theirs."
NOT_YET = "The user's plan is about to be changed, and has not been yet. Do not say that it is done."


class Negotiation(Guards, Actions, PlanActions):
    """An expert's question or plan change, from its file to its outcome."""

    machine = "negotiation"
    keyed = True
    wording = rules = Path(__file__).parent
    conversation = ("in_conversation",)
    finished = ("applied", "closed", "collected", "declined", "withdrawn")
    corrections = ("no_stance",)  # Small talk that crossed a follow-up is small talk all the same.
    version, migrations = 3, {1: from_flags, 2: from_regions}
    accepts = (
        *(events.Open, events.BringUp, events.Delivered, events.Answer, events.Enough, events.Agree, events.Refuse),
        *(events.Hesitate, events.Counter, events.NoStance, events.Defer, events.PlanUpdated, events.PlanFailed),
        *(events.Retry, events.Observe, events.Revised, events.Withdraw, events.Deadline, events.Silence),
        *(events.Terms, events.Restored, events.PlanChecked, Unread, UnclearYes, Crisis, Hushed, Interrupted),
    )
    refusals = {
        ("pending", "no_stance"): Refusal("N3", "it has not been raised, so saying nothing means nothing"),
        ("parked", "no_stance"): Refusal("N5", "it is parked, so saying nothing means nothing"),
    }

    class case(Compound):
        new = State(initial=True)

        class undecided(Compound):
            class waiting(Compound, initial=True):
                pending = State(initial=True)
                parked = State(enter="set_aside")

            class in_conversation(Compound, enter="hold_floor"):
                raised = State(initial=True, enter="start_notice", exit="end_notice")
                collecting = State(form=QUESTIONS)
                negotiating = State(enter="wait_for_user", brief=DOUBTS)

        class accepted(Compound):
            applying = State(initial=True, enter="ask_to_apply", brief=NOT_YET)
            observing = State()
            applied = State(enter="delete_file")
            closed = State(enter="finish_closed")

        deciding = State("where it stands")
        reverting = State(enter="ask_to_revert", brief=NOT_YET)
        collected = State(enter="finish_collected")
        declined = State(enter="finish_declined")
        withdrawn = State()

    new, undecided, accepted, deciding = case.new, case.undecided, case.accepted, case.deciding
    reverting, collected, declined, withdrawn = case.reverting, case.collected, case.declined, case.withdrawn
    waiting, in_conversation = undecided.waiting, undecided.in_conversation
    pending, parked = waiting.pending, waiting.parked
    raised, collecting, negotiating = in_conversation.raised, in_conversation.collecting, in_conversation.negotiating
    applying, observing, applied, closed = accepted.applying, accepted.observing, accepted.applied, accepted.closed

    # Raising it (N1 to N3)

    open = (
        new.to(pending, unless="found_begun", on="file_case")
        | new.to(observing, cond="found_observing", on="file_case")
        | new.to(raised, cond="found_raised", unless="must_wait", on="file_case")
        | new.to(deciding, on="file_case")
    )
    bring_up = parked.to(deciding, cond=[*READY, "has_spoken_up"], on="pick_up") | stay(
        waiting, cond=READY, on="put_to_user"
    )
    delivered = waiting.to(raised, cond=["is_out", *ITS_TURN, "named_in_text"], on="take_reading") | stay(
        case, cond=["is_out", "named_in_text"], on="take_reading"
    )

    # A yes (N1, N9)

    agree = stay(accepted, on="take_yes_again") | case.to(
        applying, cond=["is_proposal", "is_latest_word", "yes_is_authorised"], on="take_yes"
    )
    stay(case, event=["unclear_yes", *OBJECTIONS], cond=["concerns_it", "needs_confirming"], on="confirm")

    # Silence (N4 to N6)

    after("default_due", raised.to(applying, event=TIME_IS_UP, cond="change_by_default", on="accept_by_default"))
    raised.to(collected, event=TIME_IS_UP, cond="end_by_default", on="accept_by_default")
    after("negotiation_idle", collecting.to(collected, event=IDLE, cond="waited_enough"), restart=True)
    in_conversation.to(parked, event=["deadline", *IDLE], cond="waited_enough", on="rest")
    stay(in_conversation, event=["no_stance", "bring_up"], on="follow_up")
    unread = stay(undecided, cond="was_asked", on="mark_unread")

    # The question kind (N6). In `collecting`, the form takes each answer and asks the next question.

    answer = undecided.to(collecting, cond=["is_question", "was_put", "may_talk"]) | stay(
        case, cond=["is_question", "heard_of_it", "takes_answers"], on="keep_answer"
    )
    undecided.to(collected, cond="all_answered", on="wrap_up")
    enough = in_conversation.to(collected, cond="is_question", on=say("wrap_up", rule="N6"))

    # A no, a doubt or a counter-offer (N5, N9)

    stay(case, event=["hesitate", "counter"], cond=["concerns_it", "doubt_must_wait"], on="take_objection")
    case.to(deciding, event=OBJECTIONS, cond="concerns_it", on="take_objection")

    deciding.to(reverting, cond="must_be_undone")
    deciding.to(declined, cond="was_refused")
    deciding.to(withdrawn, cond="was_withdrawn")
    deciding.to(parked, cond="must_wait")
    deciding.to(collecting, cond="has_answers")
    deciding.to(negotiating)

    # The plan, which takes one update at a time (N7 to N9)

    applying.to(observing, event="plan_updated", cond=["stands_as_written", "has_watch"], on="take_result")
    applying.to(applied, event="plan_updated", cond="stands_as_written", on="take_result")
    applying.to(deciding, event=PLANS_ANSWERS, cond="answers_this_change", on="take_result")
    stay(case, event=[*PLANS_ANSWERS, "retry"], cond="plan_has_news", on=["take_result", "ask_next_update"])
    reverting.to(deciding, unless="must_be_undone")
    observing.to(closed, event="observe", cond="last_clear_round", on="count_round")
    stay(observing, event=["observe", "bring_up"], on="count_round")

    # The file, and the rest of the subject (N2, N7, N10, N11, G2, G6, G7)

    stay(case, event=["defer", "plan_checked"], cond="is_open", on="take_note")
    undecided.to(pending, event=["revised", "terms"], cond=["terms_wanted", "named_in_text"], on="take_revision")
    withdraw = case.to(deciding, cond="is_open", on="note_withdrawal")
    restored = withdrawn.to(observing, cond="was_watching", unless="awaits_plan", on="take_file_back") | withdrawn.to(
        pending, unless="awaits_plan", on="take_file_back"
    )
    in_conversation.to(parked, event=["interrupted", *HOLDS], on="hand_over_a_crisis")
    waiting.to(pending, event=HOLDS, cond=["is_out", "has_rested"], on=["forget_opener", "hand_over_a_crisis"])
    crisis = stay(case, on="hold_subject")

    def default_due(self) -> datetime:
        """When silence accepts it. A filing date in the future counts as now."""
        case, policy = self.data, self.policy
        wait: timedelta = read_duration(case.timeout) if case.timeout else policy.default_after
        return max(min(case.filed_at, self.now) + wait, self.now + policy.min_notice)

    def filed_at(self) -> datetime | None:
        """Answers the query `PENDING_SINCE`: None if it could not be brought up unprompted.

        A host that gives no receipt, or a late one, has probably sent it. The user's next turn takes it up (O3).
        """
        was_sent = self._opener is not None and self._opener.status in ("said", "handed_over")
        return None if self.data.obstacle or self._needs_wording() or was_sent else min(self.data.filed_at, self.now)
