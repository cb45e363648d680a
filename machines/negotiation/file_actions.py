"""The negotiation's actions that take in what its file says."""

from datetime import datetime

from turnchart.machines.core.callbacks import action
from turnchart.machines.core.wording import one_line
from turnchart.machines.negotiation import events
from turnchart.machines.negotiation.data import Case
from turnchart.machines.negotiation.opener import WithOpener

MOST_NOTES = 10


class FileActions(WithOpener):
    @action("progress", rule="N11")
    def file_case(self, filed: events.Open) -> None:
        case = self.data
        case.kind, case.at, case.file = filed.kind, filed.at or self._local_now(), filed.file
        case.timeout, case.rounds_needed = filed.timeout, filed.clear_rounds
        case.summary, case.questions, case.changes, case.watch = (
            filed.summary,
            filed.questions,
            filed.changes,
            filed.watch,
        )
        case.added, case.prose, case.at_text = filed.added, filed.prose, filed.at_text
        case.met_at = self._local_now() if case.filed_at > self.now else None

    @action(rule="N11")
    def resume_case(self, filed: events.Open) -> None:
        """Carry on from its progress block. A plan change under discussion is never accepted by default."""
        case, found = self.data, filed.resume
        assert found is not None
        case.separator_seen = True
        self._put_terms()
        self._confirm_terms(self.world.moment)
        case.answers, case.answered, case.deferred = found.answers, found.answered, found.deferred[-MOST_NOTES:]
        if found.stage == "observing" and case.kind == "plan-change":
            case.in_force, case.applied, case.previous = True, dict(case.changes), found.previous
            case.applied_at = case.watching_since = self._local_now()
            case.model_watch, case.seen, case.clear_rounds = found.watch, found.seen[-MOST_NOTES:], found.clear_rounds
            case.user_response, case.by_default = found.user_response, "按默认接受" in found.user_response
        elif found.stage != "raised" and not (case.kind == "checkin" and case.answers):
            case.stance, case.hesitated = "doubt", True

    @action(rule="N11")
    def take_revision(self, revised: events.Revised) -> None:
        """It must be raised again. The user's counter-offer and doubts stand."""
        case = self.data
        blank = Case()
        for name in ("kind", "summary", "questions", "changes", "added", "prose", "watch", "timeout", "clear_rounds"):
            own = "rounds_needed" if name == "clear_rounds" else name
            if (value := getattr(revised, name)) is not None:
                setattr(case, own, value)
            elif revised.whole and name != "kind":
                setattr(case, own, getattr(blank, own))
        self.raise_afresh()

    @action(rule="N3")
    def raise_afresh(self) -> None:
        """The user has not had it as it now stands."""
        case = self.data
        case.rests_until = case.problem = None
        case.obstacle = ""
        if self._opener:
            self._opener.void()

    @action(rule="N7")
    def note_obstacle(self, checked: events.PlanChecked) -> None:
        self.data.obstacle = one_line(checked.obstacle, 1000)

    @action(rule="N11")
    def note_withdrawal(self) -> None:
        """Log nothing, and leave the plan as it is."""
        self.data.file_gone = self.data.withdrawn = True

    @action(rule="N11")
    def take_file_back(self) -> None:
        self.data.file_gone = self.data.withdrawn = False

    @action(rule="N10")
    def note_task(self, defer: events.Defer) -> None:
        """Add a 待补 line."""
        self.data.deferred = list(dict.fromkeys([*self.data.deferred, one_line(defer.task)]))[-MOST_NOTES:]

    def _local_now(self) -> datetime:
        """With a fixed offset, as it will be once stored."""
        return datetime.fromisoformat(self.now.astimezone(self.zone).isoformat())
