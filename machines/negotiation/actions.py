"""The negotiation's actions in conversation, and at its outcomes."""

import json
from typing import Any

from turnchart.machines.core.callbacks import action
from turnchart.machines.core.effects import Say
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.questions import SayFailed, Unread
from turnchart.machines.core.times import read_duration
from turnchart.machines.core.wording import one_line
from turnchart.machines.manners.signals import Crisis
from turnchart.machines.negotiation import events
from turnchart.machines.negotiation.asides import needs_wording
from turnchart.machines.negotiation.data import Silent, field_of
from turnchart.machines.negotiation.effects import DeleteFile, History, Status
from turnchart.machines.negotiation.file_actions import MOST_NOTES, FileActions
from turnchart.machines.negotiation.opener import OPENER
from turnchart.machines.negotiation.plan_actions import PlanActions
from turnchart.machines.negotiation.progress import progress_of

SEPARATOR = "🏁 ——— 方 案 调 优 ——— 🏁"
_MOST_UNREAD = 20
DEFAULT_RESPONSES = {
    "checkin": "未明确回应，按默认同意处理（24h无消息／有消息未表态）",
    "plan-change": "未明确回应，按默认接受生效（24h无消息／有消息未表态）",
}


class Actions(FileActions, PlanActions):
    def settled(self) -> None:
        """Every step rewrites the progress block, for as long as there is a file (N10)."""
        case = self.data
        case.ever_offered, case.put = not self.is_in("unseen"), self.is_in("seen")
        case.offered = self.is_in("offered") or (self.is_in("parked") and self._awaits_receipt())
        if case.at is None or case.file_gone or isinstance(self._step.event, Unread):
            return
        if progress := progress_of(self, self._local_now()):
            self.emit(progress)

    # Raising it

    @action("say:separator", "say:opener", "tell:interrupted", rule="N1")
    def put_to_user(self) -> None:
        """The separator, unless it has gone out before, and the opener."""
        case = self.data
        case.separator_seen |= self._opener is not None and self._opener.status == "handed_over"
        if not case.separator_seen:
            self.say("separator", verbatim=SEPARATOR)
        self._say_topic("opener")
        self.take_floor()

    @action("say:opener", rule="N5")
    def pick_up(self) -> None:
        self._say_topic("opener")

    @action("say:follow_up", rule="N2")
    def pull_back(self) -> None:
        """Return to the topic, counting nothing against the user."""
        self._say_topic("follow_up")

    @action(rule="N2")
    def take_a_turn(self) -> None:
        """Go to the back of the rotation."""
        self.data.attended_at, self.data.attended_turn = self.now, self.profile.messages

    @action(rule="N1")
    def take_receipt(self, delivered: events.Delivered) -> None:
        """Note when it arrived, with any values that the model put into it."""
        self._take_reading(delivered)
        if self._opener and self._opener.awaits_receipt:
            self._confirm_terms(self.world.moment)

    @action(rule="N7")
    def take_model_reading(self, terms: events.Terms) -> None:
        """Take the model's changes and watch, where the file names none."""
        self._take_reading(terms)

    def _take_reading(self, reading: events.Delivered | events.Terms) -> None:
        case = self.data
        if reading.changes and (not case.changes or case.prose):
            case.changes = {field_of(name): value for name, value in reading.changes.items()}
            case.added = [field_of(name) for name in reading.changes if field_of(name) != name.strip()]
        self._take_watch(reading.watch)

    @action(rule="G2")
    def forget_offer(self, cause: object) -> None:
        """It must be delivered afresh."""
        assert self._opener
        self._opener.status = "failed" if isinstance(cause, SayFailed) else "void"

    @action("tell:interrupted", rule="N2")
    def hold_floor(self) -> None:
        """Park any other case, and end a check-in or review."""
        case = self.data
        case.separator_seen, case.no_stances, case.rests_until = True, 0, None
        self.take_floor()

    @action("handoff:crisis", "tell:crisis", rule="G2")
    def hand_over_a_crisis(self, hold: object) -> None:
        """Distress and stop have been handed over by the chart that took them."""
        if isinstance(hold, Crisis):
            self.hold_subject()

    # Silence

    @action(rule="N4", timers=[events.Deadline])
    def start_default_clock(self) -> None:
        case, policy = self.data, self.policy
        after = read_duration(case.timeout) if case.timeout else policy.default_after
        self.start_timer(events.Deadline, max(case.counts_from + after, self.now + policy.min_notice))

    @action(rule="N4")
    def stop_default_clock(self) -> None:
        self.cancel_timer(events.Deadline)

    @action(rule="N5", timers=[events.Silence])
    def wait_for_user(self) -> None:
        self.start_timer(events.Silence, self.policy.negotiation_idle)

    @action("say:follow_up", rule="N4", timers=[events.Silence])
    def follow_up(self) -> None:
        case = self.data
        case.no_stances, case.silent = case.no_stances + 1, Silent(self.world.written.at, self.world.moment)
        self._say_topic("follow_up")
        if not self.is_in("raised"):
            self.start_timer(events.Silence, self.policy.negotiation_idle)

    @action(rule="N4")
    def mark_unread(self) -> None:
        """Until it is reported, it may be a no."""
        self.data.unread = [*self.data.unread, self.world.written.seq][:_MOST_UNREAD]

    @action(rule="N4")
    def mark_read(self) -> None:
        self._mark_read()

    @action(rule="N4")
    def accept_by_default(self) -> None:
        """Accept it by default, in silence."""
        case = self.data
        case.by_default, case.stance, case.user_response = True, None, DEFAULT_RESPONSES[case.kind]

    @action(rule="N5")
    def rest(self) -> None:
        """Leave it for {parked_wait}."""
        self.data.rests_until = self.now + self.policy.parked_wait

    # The question kind

    @action(rule="N6")
    def keep_answer(self, answer: events.Answer) -> None:
        """Count it for the question that was last asked, and any other that it covers."""
        case = self.data
        self._heard()
        case.answers = [*case.answers, one_line(answer.text)]
        case.answered = [*case.answered, *case.answered_by(answer.questions)]
        case.stance, case.asked = None, ""

    @action("say:tip", rule="N6")
    def tip(self) -> None:
        self.say("tip")

    @action("say:ask", rule="N6")
    def ask_next(self) -> None:
        self._say_topic("ask")

    @action(rule="N6")
    def collect_partial_answers(self) -> None:
        """End with the real answers so far."""
        self.data.by_default = False

    @action("say:wrap_up", rule="N6")
    def wrap_up(self) -> None:
        self.say("wrap_up")

    # The user's stance

    @action("say:acknowledge", rule="N7")
    def take_yes(self, agree: events.Agree) -> None:
        self._take_stance("agree", agree.words)
        self._take_watch(agree.watch)
        self.data.by_default = False
        self.say("acknowledge", "agreed", changes=self._terms())

    @action("say:acknowledge", "tell:negotiation.refuse", rule="N9")
    def take_no(self, refuse: events.Refuse) -> None:
        """It is a no to the same proposal under another date or name, too."""
        case = self.data
        self._take_stance("refuse", refuse.words)
        case.hesitated = True
        twins = self._twins()
        if self._has_replied(twins):
            return
        standing = [each for each in twins if each.data.in_force or "undecided" in each.states]
        for each in standing:
            self.tell(self.machine, refuse, each.key)
        touched = case.in_force or case.awaiting or any(each.data.in_force for each in standing)
        self.say("acknowledge", "undone" if touched else "refused")

    @action("say:discuss", "tell:negotiation.hesitate", rule="N5")
    def discuss(self, doubt: events.Hesitate | events.Counter) -> None:
        """Take any values of their own. From here on, only a yes changes the plan."""
        case = self.data
        was_put = self._was_put()
        self._take_stance("doubt", doubt.words)
        case.hesitated = True
        twins = self._twins()
        if case.withdrawn and self._has_replied(twins):
            return
        agreed = (case.in_force or case.awaiting) and not case.by_default
        for each in () if agreed else twins:
            if each.data.withdrawn and each.data.in_force and each.data.by_default:
                self.tell(self.machine, events.Hesitate(words=doubt.words), each.key)
        if isinstance(doubt, events.Counter):
            case.counter = case.counter | doubt.changes
            receipt = self._put_terms(own=True) if was_put else None
            if self._opener and not was_put:
                self._opener.void()
            self.say("discuss", "counter", receipt=receipt, changes=self._terms())
        else:
            self.say("discuss", "why" if doubt.asks_why else "text" if case.kind == "plan-change" else "question")

    # Observation and outcomes

    @action("history:applied", rule="N7")
    def log_applied(self) -> None:
        self._log("applied")

    @action(rule="N8")
    def begin_watching(self) -> None:
        """Start the observation period. The file is kept until it ends."""
        self.data.watching_since, self.data.clear_rounds, self.data.seen = self._local_now(), 0, []

    @action(rule="N8")
    def count_round(self, observe: events.Observe) -> None:
        """Add one clear round, or count from 0 again."""
        case = self.data
        case.clear_rounds = case.clear_rounds + 1 if observe.clear else 0
        if note := one_line(observe.note):
            case.seen = [*case.seen, note][-MOST_NOTES:]

    @action("delete_file", rule="N10")
    def finish_applied(self) -> None:
        self._delete_file()

    @action("history:closed", "delete_file", rule="N10")
    def finish_closed(self) -> None:
        case = self.data
        conclusion = self.phrase("history.closed", watch=case.watched, rounds=case.clear_rounds)
        self._log("closed", " ".join([conclusion, *case.seen[-1:]]))
        self._delete_file()

    @action("history:collected", "delete_file", rule="N10")
    def finish_collected(self) -> None:
        case = self.data
        if case.answers:
            case.user_response = self.phrase("list_separator").join(case.answers)
        self._log("collected")
        self._delete_file()

    @action("history:declined", "delete_file", rule="N10")
    def finish_declined(self) -> None:
        case = self.data
        note = self.phrase("history.kept", fields=self._kept()) if case.kept else ""
        self._log("declined", note=note)
        self._delete_file()

    def _heard(self) -> None:
        """The user has spoken on it, which may make up for a missing receipt (N1)."""
        opener = self._opener
        assert opener
        if self._can_answer():
            self._confirm_terms(opener.asked)
        opener.answered = max(self.world.written, opener.answered or self.world.written)
        self.data.separator_seen, self.data.no_stances = True, 0
        self._mark_read()

    def _has_replied(self, twins: list[Instance]) -> bool:
        """Whether one of them took this stance from this message, and passed it on."""
        same = (each for each in twins if each.data.stance == self.data.stance)
        return any(each.questions[OPENER].answered == self.world.written for each in same)

    def _mark_read(self) -> None:
        self.data.unread = self._other_unread()

    def _take_stance(self, stance: Any, words: str) -> None:
        self._heard()
        self.data.stance = stance
        self.data.user_response = one_line(words) or self.phrase(f"history.{stance}")

    def _take_watch(self, watch: str | bool | None) -> None:
        if watch is not None:
            self.data.model_watch = watch

    def _say_topic(self, intent: str) -> None:
        """Word it from the changes or the next question. The summary is the expert's, and is never quoted (G4)."""
        case = self.data
        self.mark("negotiation")
        case.attended_at, case.attended_turn = self.now, self.profile.messages
        receipt = None if intent != "opener" and self._has_arrived() else self._put_terms()
        if case.kind == "checkin" and case.open_questions:
            case.asked = case.open_questions[0]
            question = one_line(case.asked).rstrip("?？。.")
            if needs_wording(case.asked):
                brief = self.phrase("unworded_brief", question=json.dumps(question, ensure_ascii=False))
                self.emit(Say(intent, "", brief, proactive=self.world.proactive, receipt=receipt))
            else:
                self.say(intent, "question", receipt=receipt, question=question)
        elif case.kind == "plan-change" and case.changes:
            self.say(intent, "changes", receipt=receipt, changes=self._terms())
        else:
            self.say(intent, "open_question" if case.kind == "checkin" else "open_change", receipt=receipt)

    def _terms(self) -> str:
        terms = (
            self.phrase(
                "addition" if name in self.data.added else "change", field=name.rpartition(" / ")[2], value=value
            )
            for name, value in self.data.terms.items()
        )
        return self.phrase("list_separator").join(terms)

    def _log(self, status: Status, summary: str = "", note: str = "") -> None:
        case = self.data
        summary = one_line(summary or case.summary or self._terms(), 400) + one_line(note, 400)
        response = case.user_response or self.phrase("history.none")
        self.emit(History(status, case.filed_at, summary, response, self._local_now()))

    def _delete_file(self) -> None:
        self.data.file_gone = True
        self.emit(DeleteFile(self.data.filed_at, self.data.file))
