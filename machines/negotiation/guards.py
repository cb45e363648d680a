"""The negotiation's guards."""

from turnchart.machines.core.callbacks import Refusal, guard
from turnchart.machines.core.consent import Grant, bears_out_a_doubt, bears_out_a_no
from turnchart.machines.core.events import info_of
from turnchart.machines.core.questions import UnclearYes
from turnchart.machines.errors import unknown
from turnchart.machines.negotiation import events
from turnchart.machines.negotiation.data import field_of
from turnchart.machines.negotiation.opener import WithOpener
from turnchart.machines.negotiation.questions import corrects

OPEN = ("undecided", "applying", "observing", "reverting")
"""The states in which a case has a file, unless someone has removed it."""

_ONLY_ASKS = Refusal("N6", "this case only asks questions, and never changes the plan")
_NEVER_PUT = Refusal("N1", "it had never been put to the user")
_OVERRULED = Refusal("N9", "the user has spoken on it in a later message, and their latest word wins")


class Guards(WithOpener):
    # Consent

    @guard("a yes to these very terms", rule="N1")
    def yes_is_authorised(self, _agree: events.Agree) -> Grant | Refusal:
        return self._authorise(self._opener, self.now, self.world.message)

    @guard("a plan change, and nothing but silence", rule="N4")
    def change_by_default(self, event: object) -> bool:
        return self.data.kind == "plan-change" and bool(self.data.changes) and self._silence_consents(event)

    @guard("a question, and nothing but silence", rule="N4")
    def end_by_default(self, event: object) -> bool:
        return self.data.kind == "checkin" and not self._needs_wording() and self._silence_consents(event)

    @guard("the words do not bear it out", rule="N9", otherwise="there is nothing to confirm")
    def needs_confirming(self, event: object) -> bool:
        case, message = self.data, self.world.message
        if isinstance(event, UnclearYes):
            return self._why_no_proposal() is None and not self.is_in("accepted")
        if case.by_default and case.change and message.written.at < case.change.at:
            # It was written before the default, which it voids whatever it meant.
            return False
        if isinstance(event, events.Hesitate | events.Counter):
            return case.by_default and case.in_force and not bears_out_a_doubt(message)
        return case.stance != "refuse" and not bears_out_a_no(message)

    # The talk

    @guard("a standing proposal", rule="N6")
    def is_proposal(self) -> bool | Refusal:
        return self._why_no_proposal() or True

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

    @guard("it must wait", rule="G3")
    def must_wait(self) -> bool:
        """Whether a hold, a failed write or another conversation keeps it from being discussed now.

        Another conversation gives way if the user has just spoken on this case, or it is being brought up.
        """
        event = self._step.event
        if (isinstance(event, events.PlanFailed) and self.data.problem) or self.profile.hold(self.now, proactive=False):
            return True
        return not (info_of(event).source == "user" or isinstance(event, events.BringUp)) and bool(self.world.talking())

    @guard("rested {parked_wait}", rule="N5", otherwise="a parked case comes up at most every {parked_wait}")
    def has_rested(self) -> bool:
        return self._opener is None or self._opener.not_before is None or self.now >= self._opener.not_before

    @guard("it awaits a receipt", rule="N1", otherwise="it has not been brought up since it last changed or paused")
    def is_out(self) -> bool:
        return self._opener is not None and self._opener.awaits_receipt

    @guard("it was put to the user", rule="N1", otherwise="it has not been put to the user as it now stands")
    def was_put(self) -> bool:
        return self._was_put()

    @guard("the user has heard of it", rule="N1", otherwise=_NEVER_PUT.reason)
    def heard_of_it(self) -> bool:
        return self._has_heard()

    @guard("it has been said", rule="N4", otherwise=_NEVER_PUT.reason)
    def was_asked(self) -> bool:
        """A message's date is the channel's, and our clock may be ahead of it. So here the order of coming counts."""
        return self._opener is not None

    @guard("their latest word", rule="N9", otherwise=_OVERRULED.reason)
    def is_latest_word(self) -> bool:
        return not (self._opener and self._opener.is_overruled(self.world.written))

    @guard("they have heard of it, and said nothing later", rule="N9")
    def concerns_it(self) -> bool | Refusal:
        event, case = self._step.event, self.data
        if not self._has_heard():
            return _NEVER_PUT
        # A later doubt does not take back a no to a change that is in force.
        still_stands = events.Refuse in (event, type(event)) and case.in_force and case.stance == "doubt"
        if self._asked.is_overruled(self.world.written) and not still_stands:
            return _OVERRULED
        if events.Counter in (event, type(event)) and case.kind == "checkin":
            return _ONLY_ASKS
        if events.Hesitate in (event, type(event)) and self.is_in("collected"):
            return Refusal("N6", "the answers are in")
        return self._own_fields(event) if isinstance(event, events.Counter) else True

    @guard("it is being written, or was edited", rule="N5")
    def doubt_must_wait(self) -> bool:
        case = self.data
        if self.is_in("applying"):
            return case.stance in ("agree", "doubt") and not (case.awaiting and case.awaiting.revert)
        undoes = case.in_force and case.stance not in ("agree", "doubt")
        return self.is_in("undecided") and not self._was_put() and not undoes

    @guard("the user has spoken up", rule="N5")
    def has_spoken_up(self) -> bool:
        return self.data.stance is not None or bool(self.data.answers)

    @guard("time is up, or {no_stance_limit} silences in a row", rule="N4")
    def waited_enough(self, event: object) -> bool:
        return self._has_waited(event)

    @guard("they refused", rule="N9")
    def was_refused(self) -> bool:
        return self.data.stance == "refuse"

    # The question kind

    @guard("it is partly answered", rule="N6")
    def has_answers(self) -> bool:
        return bool(self.data.answers) and self.data.stance is None

    @guard("every question is answered", rule="N6")
    def all_answered(self) -> bool:
        return bool(self.data.answers) and not self.data.open_questions

    @guard("still open, or a correction", rule="N6", otherwise="the case is over")
    def takes_answers(self, answer: events.Answer) -> bool:
        return self.is_in("undecided") or (self.is_in("collected") and corrects(self, answer))

    # The plan

    @guard("the plan can take it", rule="N7")
    def plan_can_take_it(self) -> bool | Refusal:
        return not self.data.obstacle or Refusal("N7", f"the plan cannot take it: {self.data.obstacle}")

    @guard("a change must be undone", rule="N9")
    def must_be_undone(self) -> bool:
        case = self.data
        return case.stance in ("refuse", "undo") and (case.in_force or case.awaiting is not None)

    @guard("the terms still stand", rule="N7", otherwise="it answers an earlier request")
    def stands_as_written(self) -> bool:
        case = self.data
        return self._is_applying() and case.stance != "doubt" and case.awaiting.changes == case.terms  # type: ignore[union-attr]

    @guard("it failed, or they have doubts", rule="N7", otherwise="it answers an earlier request")
    def answers_this_change(self) -> bool:
        case = self.data
        return self._is_applying() and (case.stance == "doubt" or case.awaiting.changes == case.terms)  # type: ignore[union-attr]

    @guard("an update was on its way, or a revert had failed", rule="N7", otherwise="no update awaits this")
    def plan_has_news(self, event: object) -> bool:
        if self.data.awaiting:
            return not isinstance(event, events.Retry)
        return self.is_in("reverting") and not isinstance(event, events.PlanFailed)

    @guard("an update is on its way", rule="N7", otherwise="no update is on its way")
    def awaits_plan(self) -> bool:
        return self.data.awaiting is not None

    @guard("there is something to watch", rule="N8")
    def has_watch(self) -> bool:
        return self.data.watched is not None

    @guard("the last of {clear_rounds} clear rounds in a row", rule="N8")
    def last_clear_round(self, observe: events.Observe) -> bool:
        return observe.clear and self.data.clear_rounds + 1 >= (self.data.rounds_needed or self.policy.clear_rounds)

    # The file

    @guard("found part-way", rule="N11")
    def found_begun(self, filed: events.Open) -> bool:
        return filed.resume is not None

    @guard("found awaiting a reply", rule="N11")
    def found_raised(self, filed: events.Open) -> bool:
        return filed.resume is not None and filed.resume.stage == "raised"

    @guard("found under observation", rule="N11")
    def found_observing(self, filed: events.Open) -> bool:
        return filed.resume is not None and filed.kind == "plan-change" and filed.resume.stage == "observing"

    @guard("an edit, or no terms yet that work", rule="N7", otherwise="the proposal's fields are known already")
    def terms_wanted(self) -> bool:
        case, event = self.data, self._step.event
        lacking = not case.changes or bool(case.prose and (case.problem or case.obstacle))
        return events.Revised in (event, type(event)) or (case.kind == "plan-change" and lacking)

    @guard("fields that the text names", rule="N7")
    def named_in_text(self, event: events.Delivered | events.Terms | events.Revised) -> bool | Refusal:
        text = "" if isinstance(event, events.Revised) else _squeezed(self.data.prose)
        for name in event.changes or () if text else ():
            label = _squeezed(field_of(name).rpartition(" / ")[2])
            if not label or label not in text:
                return Refusal("N7", f"the field {name!r:.60} does not occur in the proposal's text")
        return True

    @guard("it has no outcome yet", rule="N10", otherwise="the case is over")
    def is_open(self) -> bool:
        return any(map(self.is_in, OPEN))

    @guard("its file was removed", rule="N11")
    def was_withdrawn(self) -> bool:
        return self.data.gone == "withdrawn"

    @guard("it was under observation", rule="N11")
    def was_watching(self) -> bool:
        return self.data.in_force and self.data.stance != "doubt" and self.data.observation is not None

    def _silence_consents(self, event: object) -> bool:
        opener = self._after_silence() if isinstance(event, events.NoStance) else self._opener
        return self._has_waited(event) and isinstance(self._authorise(opener, self.now), Grant)

    def _has_waited(self, event: object) -> bool:
        is_timer = not isinstance(event, events.NoStance)
        return is_timer or len(self._after_silence().replies.silences) >= self.policy.no_stance_limit

    def _has_heard(self) -> bool:
        if (opener := self._opener) is None or (
            opener.status == "failed" and not (opener.may_be_seen or opener.after_others or opener.answered)
        ):
            return False
        return opener.first_asked is None or opener.first_asked < self.world.written

    def _is_applying(self) -> bool:
        return self.data.awaiting is not None and not self.data.awaiting.revert

    def _why_no_proposal(self) -> Refusal | None:
        if self.data.kind == "checkin":
            return _ONLY_ASKS
        if self.data.gone == "withdrawn":
            return Refusal("N11", "the proposal was withdrawn")
        unnamed = Refusal("N7", "the proposal names no field: send `terms`, or give `changes` with `delivered`")
        return None if self.data.changes else unnamed

    def _own_fields(self, counter: events.Counter) -> bool | Refusal:
        for field in (each for each in counter.changes if each not in self.data.changes):
            reason = unknown("field", field, self.data.changes)
            return Refusal("N5", f"a counter-offer may change only the proposal's own fields: {reason}")
        return bool(counter.changes) or Refusal("N5", "a counter-offer needs a field of the proposal")


def _squeezed(text: str) -> str:
    return "".join(text.casefold().split())
