"""The negotiation's guards."""

from turnchart.machines.core.callbacks import Refusal, guard
from turnchart.machines.errors import unknown
from turnchart.machines.negotiation import events
from turnchart.machines.negotiation.asides import needs_wording
from turnchart.machines.negotiation.data import field_of
from turnchart.machines.negotiation.opener import WithOpener

OPEN = ("undecided", "applying", "observing", "reverting")
"""The states in which a case has a file, unless someone has removed it."""


def _squeezed(text: str) -> str:
    return "".join(text.casefold().split())


class Guards(WithOpener):
    @guard("a plan change", rule="N6", otherwise="this case only asks questions, and never changes the plan")
    def is_plan_change(self) -> bool:
        return self.data.kind == "plan-change"

    @guard("a question", rule="N6", otherwise="this case is a plan change, and has no questions")
    def is_question(self) -> bool:
        return self.data.kind == "checkin"

    @guard("no other case in conversation", rule="N2", otherwise="another negotiation is in conversation")
    def no_other_case(self) -> bool:
        return not any(other.machine == self.machine and other.key != self.key for other in self.world.talking())

    @guard("no crisis, distress or stop", rule="G6", otherwise="a crisis, distress or stop holds")
    def may_talk(self) -> bool | Refusal:
        """The day after a crisis holds only what is unprompted, so it ends no talk that the user is part of."""
        return self.profile.hold(self.now, proactive=False) or True

    @guard("a hold, or another conversation", rule="G3")
    def floor_is_taken(self) -> bool:
        return self.profile.hold(self.now, proactive=False) is not None or bool(self.world.talking())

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
        return not self.data.changes or bool(self.data.prose and (self.data.problem or self.data.obstacle))

    @guard("fields that the text names", rule="N7")
    def named_in_text(self, reading: events.Delivered | events.Terms) -> bool | Refusal:
        text = _squeezed(self.data.prose)
        for name in reading.changes if text else ():
            label = _squeezed(field_of(name).rpartition(" / ")[2])
            if not label or label not in text:
                return Refusal("N7", f"the field {name!r:.60} does not occur in the proposal's text")
        return True

    @guard("the plan can take it", rule="N7")
    def plan_can_take_it(self) -> bool | Refusal:
        return not self.data.obstacle or Refusal("N7", f"the plan cannot take it: {self.data.obstacle}")

    @guard("it was brought up", rule="N1", otherwise="it has not been brought up since it last changed or paused")
    def was_offered(self) -> bool:
        return self._awaits_receipt()

    @guard("these terms were said", rule="N1")
    def terms_are_out(self) -> bool:
        return self._has_arrived() or (self._opener is not None and self._opener.status not in ("failed", "void"))

    @guard("they have arrived", rule="N1")
    def terms_arrived(self) -> bool:
        return self._has_arrived()

    @guard("the proposal has changed", rule="N11")
    def terms_are_void(self) -> bool:
        return self._opener is not None and self._opener.status == "void"

    @guard("it was put to the user", rule="N1", otherwise="it has not been put to the user as it now stands")
    def was_put(self) -> bool:
        return self._was_put()

    @guard(
        "written after these terms reached the user",
        rule="N1",
        otherwise="it has not been put to the user as it now stands, before this message",
    )
    def answers_these_terms(self) -> bool:
        return self._can_answer()

    @guard("the user has heard of it", rule="N1", otherwise="it had never been put to the user")
    def was_ever_offered(self) -> bool:
        first = self.data.first_offered
        return not self.is_in("unseen") and (first is None or first < self.world.written)

    @guard(
        "their latest word",
        rule="N9",
        otherwise="the user has spoken on it in a later message, and their latest word wins",
    )
    def is_latest_word(self) -> bool:
        return not (self._opener and self._opener.is_overruled(self.world.written))

    @guard("rested {parked_wait}", rule="N5", otherwise="a parked case comes up at most every {parked_wait}")
    def has_rested(self) -> bool:
        return self.data.rests_until is None or self.now >= self.data.rests_until

    @guard("the user has spoken up", rule="N5")
    def has_spoken_up(self) -> bool:
        return self.data.stance is not None

    @guard("partly answered", rule="N6")
    def has_answers(self) -> bool:
        return bool(self.data.answers)

    @guard("nothing but silence, on terms that were shown", rule="N4")
    def may_default(self) -> bool:
        case = self.data
        shown = self._has_arrived() and (not self._needs_wording() if case.kind == "checkin" else bool(case.changes))
        if not shown or case.hesitated or self._other_unread():
            return False
        return not any(each.data.hesitated or each.data.unread for each in self._twins())

    @guard("silence could still accept it", rule="N4", otherwise="silence could not accept it as things stand")
    def silence_matters(self) -> bool:
        first, opener = self.data.first_offered, self._opener
        unsent = opener is None or (opener.status in ("queued", "failed") and not opener.arrived)
        return not (unsent or self.data.hesitated) and (first is None or first < self.world.written)

    @guard("within {silence_gap} of the last one counted", rule="N4")
    def same_silence(self) -> bool:
        return self._is_same_silence()

    @guard("time is up, or {no_stance_limit} silences in a row", rule="N4")
    def waited_enough(self, event: object) -> bool:
        if not isinstance(event, events.NoStance):
            return True
        return not self._is_same_silence() and self.data.no_stances + 1 >= self.policy.no_stance_limit

    @guard("more to ask", rule="N6")
    def more_to_ask(self, answer: events.Answer) -> bool:
        return bool(set(self.data.open_questions) - set(self.data.answered_by(answer.questions)))

    @guard("it has no outcome yet", rule="N10", otherwise="the case is over")
    def is_open(self) -> bool:
        return any(map(self.is_in, OPEN))

    @guard("the answers are in", rule="N6", otherwise="the answers are not in")
    def is_collected(self) -> bool:
        return self.is_in("collected")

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
    def own_fields(self, counter: events.Counter | events.Hesitate) -> bool | Refusal:
        if isinstance(counter, events.Hesitate):
            return True
        if self.data.kind == "checkin":
            return Refusal("N6", "this case only asks questions, and never changes the plan")
        for field in counter.changes:
            if field not in self.data.changes:
                reason = unknown("field", field, self.data.changes)
                return Refusal("N5", f"a counter-offer may change only the proposal's own fields: {reason}")
        return bool(counter.changes)

    @guard("in force or on its way", rule="N9")
    def plan_is_touched(self) -> bool:
        return self.data.in_force or self.data.awaiting is not None

    @guard("the change is to be written", rule="N7")
    def change_is_wanted(self) -> bool:
        return self.data.wanted == "apply"

    @guard("the change is to be undone", rule="N9")
    def revert_is_wanted(self) -> bool:
        return self.data.wanted == "revert"

    @guard("an earlier write stands", rule="N9")
    def in_force(self) -> bool:
        return self.data.in_force

    @guard("accepted by default, or being undone", rule="N9", otherwise="the change is not in force by default")
    def doubt_undoes_it(self) -> bool:
        by_default = self.data.by_default and not self.is_in("as_before")
        return by_default or self.is_in("reverting") or (self.is_in("applying") and self.is_in("restoring"))

    @guard("it answers this change", rule="N7", otherwise="it answers an earlier request")
    def answers_this_change(self) -> bool:
        return self.data.awaiting == "apply" and (self.data.sent == self.data.terms or self.data.stance == "doubt")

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

    def _needs_wording(self) -> bool:
        return self.data.kind == "checkin" and any(map(needs_wording, self.data.open_questions[:1]))

    def _is_same_silence(self) -> bool:
        """A message from before the opener arrived, or before the follow-up, adds no silence either."""
        case, written, opener = self.data, self.world.written, self._opener
        if opener and opener.arrived and written < opener.arrived:
            return True
        if not case.no_stances or case.silent is None:
            return False
        return written < case.silent.followed_up or written.at - case.silent.written < self.policy.silence_gap
