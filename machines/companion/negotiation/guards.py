"""The negotiation's guards."""

from turnchart.machines.companion.base import CompanionChart
from turnchart.machines.companion.negotiation import events
from turnchart.machines.companion.negotiation.data import Case, field_of
from turnchart.machines.core.callbacks import Refusal, guard
from turnchart.machines.errors import unknown


def _squeezed(text: str) -> str:
    return "".join(text.casefold().split())


class Guards(CompanionChart[Case]):
    @guard("a plan change", rule="N6", otherwise="this case only asks questions, and never changes the plan")
    def is_plan_change(self) -> bool:
        return self.data.kind == "plan-change"

    @guard("a question", rule="N6", otherwise="this case is a plan change, and has no questions")
    def is_question(self) -> bool:
        return self.data.kind == "checkin"

    @guard("no other case in conversation", rule="N2", otherwise="another negotiation is in conversation")
    def no_other_case(self) -> bool:
        return not any(other.machine == self.machine and other.key != self.key for other in self.world.talking())

    @guard("a crisis, or another conversation", rule="G3")
    def floor_is_taken(self) -> bool:
        return self.profile.crisis or bool(self.world.talking())

    @guard("found part-way", rule="N11")
    def found_begun(self, filed: events.Open) -> bool:
        return filed.resume is not None

    @guard("found awaiting a reply", rule="N11")
    def found_raised(self, filed: events.Open) -> bool:
        return filed.resume is not None and filed.resume.stage == "raised"

    @guard("found partly answered", rule="N11")
    def found_collecting(self, filed: events.Open) -> bool:
        return filed.resume is not None and filed.kind == "checkin" and bool(filed.resume.answers)

    @guard("found under observation", rule="N11")
    def found_observing(self, filed: events.Open) -> bool:
        return filed.resume is not None and filed.kind == "plan-change" and filed.resume.stage == "observing"

    @guard("no terms yet that work", rule="N7", otherwise="the proposal's fields are known already")
    def terms_unknown(self) -> bool:
        return not self.data.changes or bool(self.data.prose and self.data.problem)

    @guard("fields that the text names", rule="N7")
    def named_in_text(self, reading: events.Delivered | events.Terms) -> bool | Refusal:
        text = _squeezed(self.data.prose)
        for name in reading.changes if text else ():
            label = _squeezed(field_of(name).rpartition(" / ")[2])
            if not label or label not in text:
                return Refusal("N7", f"the field {name!r:.60} does not occur in the proposal's text")
        return True

    @guard("it was brought up", rule="N1", otherwise="it has not been brought up since it last changed or paused")
    def was_offered(self) -> bool:
        return self.data.offered

    @guard("it was put to the user", rule="N1", otherwise="it has not been put to the user as it now stands")
    def was_put(self) -> bool:
        return self.data.offered or self.data.put

    @guard("the user has heard of it", rule="N1", otherwise="it has never been put to the user")
    def was_ever_offered(self) -> bool:
        return self.data.ever_offered

    @guard("rested {parked_wait}", rule="N5", otherwise="a parked case comes up at most every {parked_wait}")
    def has_rested(self) -> bool:
        return self.data.rests_until is None or self.now >= self.data.rests_until

    @guard("the user has spoken up", rule="N5")
    def has_spoken_up(self) -> bool:
        return self.data.stance is not None

    @guard("partly answered", rule="N6")
    def has_answers(self) -> bool:
        return bool(self.data.answers)

    @guard("no doubt voiced, terms known", rule="N4")
    def may_default(self) -> bool:
        case = self.data
        return not case.hesitated and (case.kind == "checkin" or bool(case.changes))

    @guard("{no_stance_limit} in a row", rule="N4")
    def last_chance(self) -> bool:
        return self.data.no_stances + 1 >= self.policy.no_stance_limit

    @guard("more to ask", rule="N6")
    def more_to_ask(self) -> bool:
        return len(self.data.open_questions) > 1

    @guard("not withdrawn", rule="N11", otherwise="the proposal was withdrawn")
    def still_proposed(self) -> bool:
        return not self.data.withdrawn

    @guard(
        "the changes are known",
        rule="N7",
        otherwise="the proposal names no field: send `terms`, or give `changes` with `delivered`",
    )
    def changes_known(self) -> bool:
        return bool(self.data.changes)

    @guard("the proposal's own fields", rule="N5", otherwise="a counter-offer needs a field of the proposal")
    def own_fields(self, counter: events.Counter) -> bool | Refusal:
        for field in counter.changes:
            if field not in self.data.changes:
                reason = unknown("field", field, self.data.changes)
                return Refusal("N5", f"a counter-offer may change only the proposal's own fields: {reason}")
        return bool(counter.changes)

    @guard("in force or on its way", rule="N9")
    def plan_is_touched(self) -> bool:
        return self.data.in_force or self.data.awaiting is not None

    @guard("in force", rule="N9")
    def in_force(self) -> bool:
        return self.data.in_force

    @guard("accepted by default", rule="N9", otherwise="the change is not in force by default")
    def in_force_by_default(self) -> bool:
        return self.data.by_default and (self.data.in_force or self.data.awaiting is not None)

    @guard("it answers this change", rule="N7", otherwise="it answers an earlier request")
    def answers_this_change(self) -> bool:
        return self.data.awaiting == "apply" and (self.data.sent == self.data.terms or self.data.stance == "doubt")

    @guard("the change was on its way", rule="N9")
    def awaits_apply(self) -> bool:
        return self.data.awaiting == "apply"

    @guard("an update is on its way", rule="N7", otherwise="no update is on its way")
    def awaits_answer(self) -> bool:
        return self.data.awaiting is not None

    @guard("the user has doubts", rule="N9", otherwise="the user refused")
    def has_doubts(self) -> bool:
        return self.data.stance == "doubt"

    @guard("something to watch", rule="N8")
    def has_watch(self) -> bool:
        return self.data.watched is not None

    @guard("it was under observation", rule="N11")
    def was_watching(self) -> bool:
        return self.data.in_force and self.data.stance != "doubt" and self.data.watching_since is not None

    @guard("clear", rule="N8")
    def is_clear(self, observe: events.Observe) -> bool:
        return observe.clear

    @guard("{clear_rounds} in a row", rule="N8")
    def last_round(self) -> bool:
        return self.data.clear_rounds + 1 >= (self.data.rounds_needed or self.policy.clear_rounds)
