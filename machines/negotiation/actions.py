"""The negotiation's actions in conversation."""

from copy import deepcopy
from typing import Any

import attrs

from turnchart.machines.core.callbacks import action
from turnchart.machines.core.consent import Grant, bears_out_a_no
from turnchart.machines.core.effects import Receipt, Say
from turnchart.machines.core.questions import UNKNOWN_MESSAGE, UnclearYes
from turnchart.machines.core.wording import one_line
from turnchart.machines.manners.signals import Crisis
from turnchart.machines.negotiation import events, questions
from turnchart.machines.negotiation.file_actions import FileActions
from turnchart.machines.negotiation.opener import conversation_of

SEPARATOR = "🏁 ——— 方 案 调 优 ——— 🏁"
DEFAULT_RESPONSES = {
    "checkin": "未明确回应，按默认同意处理（24h无消息／有消息未表态）",
    "plan-change": "未明确回应，按默认接受生效（24h无消息／有消息未表态）",
}


class Actions(FileActions):
    # Raising it

    @action("say:separator", "say:opener", "tell:interrupted", rule="N1")
    def put_to_user(self) -> None:
        """Say the separator, unless it has gone out before, and the opener."""
        if not self._may_repeat():
            return
        opener, separator = self._opener, self._step.instance.questions.get("separator")
        has_talked = opener and (opener.answered or opener.replies.waiting_since)
        if not (has_talked or (separator and separator.status in ("handed_over", "arrived"))):
            # It asks nothing, so its receipt says only that it has gone out.
            receipt = Receipt(self.machine, self.key, "say_handed_over", self._ask("separator", "").data)
            self.say("separator", verbatim=SEPARATOR, receipt=receipt)
        self._say_topic("opener")
        self.take_floor()

    @action("say:opener", rule="N5")
    def pick_up(self) -> None:
        self._may_repeat()
        self._say_topic("opener")

    @action("tell:interrupted", rule="N2")
    def hold_floor(self) -> None:
        """Park any other case, and end a check-in or review."""
        self._asked.replies.silences, self._asked.not_before = [], None
        self.take_floor()

    @action(rule="N5")
    def set_aside(self) -> None:
        """A late receipt does not raise it again."""
        if self._asked.arrived:
            self._asked.status = "arrived"

    @action(rule="G2")
    def forget_opener(self) -> None:
        """It must be said again."""
        self._asked.void()

    @action("handoff:crisis", "tell:crisis", rule="G2")
    def hand_over_a_crisis(self, hold: object) -> None:
        """Distress and stop have been handed over by the chart that took them."""
        if isinstance(hold, Crisis):
            self.hold_subject()

    # Silence

    @action(rule="N4")
    def start_notice(self) -> None:
        """The user's time to object counts from now."""
        self._asked.replies.waiting_since = self.now

    @action(rule="N4")
    def end_notice(self) -> None:
        self.cancel_timer(events.Deadline)

    @action(rule="N5", timers=[events.Silence])
    def wait_for_user(self) -> None:
        self.start_timer(events.Silence, self.policy.negotiation_idle)

    @action("say:follow_up", rule="N4", timers=[events.Silence])
    def follow_up(self, event: object) -> None:
        """Return to the topic, twice a day at most, and say what silence will mean."""
        is_burst = isinstance(event, events.NoStance) and not self._note_silence(event)
        if isinstance(event, events.NoStance) and self.is_in("negotiating"):
            self.wait_for_user()
        if is_burst or not self._may_repeat():
            return
        self._say_topic("follow_up")
        if self.data.kind == "plan-change" and self.data.changes and not self.data.in_force:
            if not (may_default := self._may_still_default()):
                # The user is being told that nothing will change, so a report that comes later must not undo that.
                self._asked.replies.unread = [UNKNOWN_MESSAGE]
            self._add_to_question("if_silent.default" if may_default else "if_silent.unchanged")

    @action(rule="N4")
    def mark_unread(self) -> None:
        """Until it is reported, it may be a no."""
        self._asked.take_unread(self.world.message)

    @action(rule="N4")
    def accept_by_default(self, event: object) -> None:
        self._note_silence(event)
        self.data.stance, self.data.user_response = "default", DEFAULT_RESPONSES[self.data.kind]

    @action(rule="N5")
    def rest(self, event: object) -> None:
        """Leave it for {parked_wait}."""
        self._note_silence(event)
        self._asked.not_before = self.now + self.policy.parked_wait

    # The question kind

    @action("history:collected", rule="N6")
    def keep_answer(self, answer: events.Answer) -> None:
        """Keep it in silence. A correction of answers that were collected is logged."""
        questions.keep(self, answer)
        if self.is_in("collected"):
            self._log("collected")

    @action("say:wrap_up", rule="N6")
    def wrap_up(self) -> None:
        if isinstance(self._step.event, events.Answer) and not self.profile.hold(self.now, proactive=False):
            self.say("wrap_up")

    # The user's stance

    @action(rule="N7")
    def take_yes(self, agree: events.Agree) -> None:
        self._take_stance("agree", agree.words)
        self._take_watch(agree.watch)

    @action("say:acknowledge", rule="N7")
    def take_yes_again(self) -> None:
        self.take_yes()
        if not self.is_in("applying"):
            self.say("acknowledge", "agreed", changes=self._terms())

    @action("say:confirm", "say:follow_up", rule="N9")
    def confirm(self, event: object) -> None:
        """Ask once, with options. A no that is not plain stops the default, and does nothing else."""
        case, message = self.data, self.world.message
        if not isinstance(event, UnclearYes):
            self._asked.take_stance(message.written, objects=True)
            self.report("N9", "the user's words do not bear it out, so nothing has changed until they confirm it")
            if not (message.may_object or self._asked.may_recheck(self.now)):
                return
        is_upset = self.profile.hold(self.now, proactive=False) and not self.profile.stopped
        if is_upset or self.profile.crisis or (case.gone == "withdrawn" and not case.in_force):
            return
        if case.changes:
            variant = "keep" if case.in_force and case.applied == case.terms else "change"
            self.say("confirm", variant, options=True, receipt=self._put_terms(), changes=self._terms())
        elif self.is_in("undecided"):
            self._say_topic("follow_up")
            self._add_to_question("confirm.go_on")
        self._asked.rechecked = self.now

    @action("say:acknowledge", "say:discuss", "tell:negotiation.refuse", "tell:negotiation.hesitate", rule="N9")
    def take_objection(self, event: events.Refuse | events.Hesitate | events.Counter) -> None:
        """From here on, only a yes changes the plan. It counts for the same terms under another date or name, too."""
        case, was_put, twins = self.data, self._was_put(), self._twins()
        refuses = isinstance(event, events.Refuse) and (case.stance == "refuse" or bears_out_a_no(self.world.message))
        is_touched = case.in_force or case.awaiting is not None
        was_agreed = is_touched and case.stance in ("agree", "doubt") and not (case.awaiting and case.awaiting.revert)
        self._take_stance("refuse" if refuses else "undo" if is_touched and not was_agreed else "doubt", event.words)
        others = (each for each in conversation_of(self.world, None).others if each is not self._asked)
        if not isinstance(event, events.Counter) and any(each.answered == self.world.written for each in others):
            return  # Another case has answered this message.
        if refuses:
            for each in twins:
                if each.data.in_force or "undecided" in each.states:
                    self.tell(self.machine, event, each.key)
            if not is_touched:
                self.say("acknowledge", "noted" if any(each.data.in_force for each in twins) else "refused")
            case.problem = None
        else:
            for each in twins:
                if not was_agreed and each.data.gone == "withdrawn" and each.data.in_force and each.data.by_default:
                    self.tell(self.machine, events.Hesitate(words=event.words), each.key)
            self._discuss(event, was_put)

    def _discuss(self, doubt: Any, was_put: bool) -> None:
        case = self.data
        if case.gone == "withdrawn" or not isinstance(doubt, events.Counter):
            asks_why = isinstance(doubt, events.Hesitate) and doubt.asks_why
            self.say("discuss", "why" if asks_why else "text" if case.kind == "plan-change" else "question")
        else:
            asked_since = self.world.written < self._asked.asked
            case.counter = case.counter | doubt.changes
            self.say("discuss", "counter", receipt=self._put_terms() if was_put else None, changes=self._terms())
            # These terms are the user's own, so a yes can be meant for others only if those were put again since.
            self._asked.after_others &= asked_since or not was_put
            if not was_put:
                self._asked.void()

    def _take_stance(self, stance: Any, words: str) -> None:
        self._heard()
        # A yes to their own counter-offer is still a no to what the expert proposed.
        self._asked.take_stance(self.world.written, objects=stance != "agree" or self.data.terms != self.data.changes)
        self.data.stance = stance
        self.data.user_response = one_line(words) or self.phrase(f"history.{'doubt' if stance == 'undo' else stance}")

    def _add_to_question(self, entry: str) -> None:
        """Add a sentence to what has just been said, unless that is left to a model to word."""
        said = self._step.effects.pop()
        assert isinstance(said, Say)
        self.emit(attrs.evolve(said, text=said.text and self.phrase(entry, question=said.text)))

    def _note_silence(self, event: object) -> bool:
        """Note a message about something else, and return whether it is a new silence. A timer is none."""
        return isinstance(event, events.NoStance) and self._asked.take_aside(
            self.world.message, self.policy.silence_gap
        )

    def _may_still_default(self) -> bool:
        """Whether silence from here on would accept it. A later message may yet be read, so that is left out."""
        opener = deepcopy(self._asked)
        opener.replies.unread = [seq for seq in opener.replies.unread if seq <= self.world.message.last]
        return self.is_in("raised") and isinstance(self._authorise(opener, self.now + self.policy.min_notice), Grant)
