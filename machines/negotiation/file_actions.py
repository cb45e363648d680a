"""The negotiation's actions that take in what its file says, and write its outcome."""

from copy import deepcopy

import attrs

from turnchart.machines.core.callbacks import action
from turnchart.machines.core.consent import OBJECTION_LASTS
from turnchart.machines.core.questions import UNKNOWN_MESSAGE, Moment, Question, Unread, UserMessage
from turnchart.machines.core.wording import one_line
from turnchart.machines.manners.signals import Crisis
from turnchart.machines.negotiation import events
from turnchart.machines.negotiation.data import Case, Change, Observation, answers_by_question, field_of
from turnchart.machines.negotiation.effects import DeleteFile, History, Status
from turnchart.machines.negotiation.opener import OPENER, WithOpener
from turnchart.machines.negotiation.progress import progress_of

MOST_NOTES = 10
_FILED = ("kind", "summary", "questions", "changes", "added", "prose", "watch", "timeout", "clear_rounds")


class FileActions(WithOpener):
    def settled(self) -> None:
        """Every step rewrites the progress block, for as long as there is a file (N10)."""
        case, event = self.data, self._step.event
        is_news = not (isinstance(event, Unread) or (isinstance(event, Crisis) and self.is_in("pending")))
        if case.at and not case.gone and is_news and (progress := progress_of(self, self._local_now())):
            self.emit(progress)

    # What the file says

    @action("progress", rule="N11")
    def file_case(self, filed: events.Open) -> None:
        """Take the proposal, and carry on from its progress block if it has one."""
        case = self.data
        case.at, case.at_text, case.file = filed.at or self._local_now(), filed.at_text, filed.file
        self._take_proposal(filed, whole=True)
        if filed.resume:
            self._resume(filed.resume)
        elif replaced := self._replaced():
            # To the user it is the same topic, so what they say next, or left unread, still counts.
            opener = attrs.evolve(deepcopy(replaced), answered=None, not_before=None)
            self._step.instance.questions[OPENER], opener.replies.waiting_since = opener, None
            self._listen_again()

    @action(rule="N11")
    def take_revision(self, event: events.Revised | events.Terms) -> None:
        """It must be raised again. The user's counter-offer and doubts stand."""
        if isinstance(event, events.Terms):
            self._take_terms(event)
        else:
            self._take_proposal(event, whole=event.whole)
        self._raise_afresh()

    @action(rule="N1")
    def take_reading(self, delivered: events.Delivered) -> None:
        """Take any values that the model put into the message, where the file names none."""
        before = self.data.changes
        if self.is_in("undecided") and self._take_terms(delivered) and self.data.changes != before:
            self._restate_terms()
            self._asked.replies.waiting_since, self._asked.replies.silences = self.now, []

    @action(rule="N10")
    def take_note(self, event: events.Defer | events.PlanChecked) -> None:
        """Note a task for later, or why the plan cannot take it."""
        if isinstance(event, events.Defer):
            self.data.deferred = list(dict.fromkeys([*self.data.deferred, one_line(event.task)]))[-MOST_NOTES:]
        else:
            self.data.obstacle = one_line(event.obstacle, 1000)

    @action(rule="N11")
    def note_withdrawal(self) -> None:
        """Log nothing, and leave the plan as it is."""
        self.data.gone = "withdrawn"
        if self._opener:
            self._opener.replies.heard_until = self.profile.messages

    @action(rule="N11")
    def take_file_back(self) -> None:
        self.data.gone = None
        if self._opener and not (self.data.in_force and self.data.stance != "doubt" and self.data.observation):
            self._listen_again()
            self._raise_afresh()

    # Outcomes

    @action(rule="N8")
    def count_round(self, observe: events.Observe | events.BringUp) -> None:
        """Add one clear round, or count from 0 again. An unrelated turn counts for nothing."""
        if isinstance(observe, events.Observe):
            so_far = self.data.observation or Observation()
            seen = [*so_far.seen, *filter(None, [one_line(observe.note)])][-MOST_NOTES:]
            self.data.observation = Observation(so_far.clear_rounds + 1 if observe.clear else 0, seen)

    @action("delete_file", rule="N10")
    def delete_file(self) -> None:
        self.data.gone = self.data.gone or "deleted"
        self.emit(DeleteFile(self.data.filed_at, self.data.file))

    @action("history:closed", "delete_file", rule="N10")
    def finish_closed(self) -> None:
        case = self.data
        conclusion = self.phrase("history.closed", watch=case.watched, rounds=case.clear_rounds)
        self._log("closed", " ".join([conclusion, *(case.observation or Observation()).seen[-1:]]))
        self.delete_file()

    @action("history:collected", "delete_file", rule="N10")
    def finish_collected(self) -> None:
        self._log("collected")
        self.delete_file()

    @action("history:declined", "delete_file", rule="N10")
    def finish_declined(self) -> None:
        if not self.is_in("declined"):
            self._log("declined", note=self.phrase("history.kept", fields=kept) if (kept := self._kept()) else "")
            self.delete_file()

    def _log(self, status: Status, summary: str = "", note: str = "") -> None:
        case = self.data
        if status == "collected" and case.replies:
            case.user_response = self.phrase("list_separator").join(case.replies)
        summary = one_line(summary or case.summary or self._terms(), 400) + one_line(note, 400)
        response = case.user_response or self.phrase("history.none")
        self.emit(History(status, case.filed_at, summary, response, self._local_now()))

    def _kept(self) -> str:
        kept = self.data.change.kept if self.data.change else {}
        return self.phrase("list_separator").join(f"{field} = {found or '—'}" for field, found in kept.items())

    def _take_proposal(self, filed: events.Open | events.Revised, *, whole: bool) -> None:
        for name in _FILED:
            own = "rounds_needed" if name == "clear_rounds" else name
            if (value := getattr(filed, name)) is not None:
                setattr(self.data, own, value)
            elif whole and name != "kind":
                setattr(self.data, own, getattr(Case(), own))

    def _take_terms(self, reading: events.Delivered | events.Terms) -> bool:
        """Returns whether it took any changes."""
        case = self.data
        self._take_watch(reading.watch)
        if taken := bool(reading.changes and (not case.changes or case.prose)):
            case.changes = {field_of(name): value for name, value in reading.changes.items()}
            case.added = [field_of(name) for name in reading.changes if field_of(name) != name.strip()]
        return taken

    def _take_watch(self, watch: str | bool | None) -> None:
        """The model says what to watch only where nobody has."""
        if self.data.watch in (None, True, "") and watch is not None:
            self.data.watch = watch

    def _raise_afresh(self) -> None:
        self.data.problem, self.data.obstacle = None, ""
        if self._opener:
            self._opener.void()
            self._opener.not_before = None

    def _replaced(self) -> Question | None:
        """The last question about any of these fields, if it was put lately and withdrawn with no outcome."""
        asked = ((each.questions.get(OPENER), each) for each in self.world.peers(self.machine, ["case"]))
        same = ((opener, each) for opener, each in asked if opener and opener.fields.keys() & self.data.changes.keys())
        opener, case = max(same, key=lambda each: (each[0].asked, each[0].replies.heard_until), default=(None, None))
        is_dropped = case and case.state == "withdrawn" and not case.data.in_force
        return opener if opener and is_dropped and self.now - opener.asked.at < OBJECTION_LASTS else None

    def _listen_again(self) -> None:
        """A withdrawn case hears of no message, so any that it has missed counts as an objection (N4)."""
        opener, wrote_at = self._asked, self.profile.wrote_at
        if wrote_at and opener.may_be_seen and self.profile.messages > opener.replies.heard_until:
            opener.take_unread(UserMessage(Moment(wrote_at, UNKNOWN_MESSAGE), "doubt"))
        opener.void()

    def _resume(self, found: events.Resume) -> None:
        """A plan change that was found under discussion is never accepted by default."""
        case = self.data
        self._put_terms()
        self._asked.confirm(self.world.moment)
        self._asked.replies.waiting_since = self.now
        case.answers, case.deferred = answers_by_question(found.answered, found.answers), found.deferred[-MOST_NOTES:]
        if found.stage == "observing" and case.kind == "plan-change":
            case.change = Change(self._local_now(), dict(case.changes), found.previous)
            case.observation = Observation(found.clear_rounds, found.seen[-MOST_NOTES:])
            case.user_response = found.user_response
            case.stance = "default" if "按默认接受" in found.user_response else "agree"
            self._take_watch(found.watch)
        elif found.stage != "raised" and not (case.kind == "checkin" and case.answers):
            case.stance = "doubt"
            self._asked.take_stance(self.world.moment, objects=True)
