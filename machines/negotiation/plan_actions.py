"""The negotiation's actions that change the plan, change it back, and tell the user what was really done."""

import attrs

from turnchart.machines.core.callbacks import action
from turnchart.machines.core.notices import Notice
from turnchart.machines.core.wording import one_line
from turnchart.machines.negotiation import events
from turnchart.machines.negotiation.data import Change, Observation
from turnchart.machines.negotiation.effects import UpdatePlan
from turnchart.machines.negotiation.file_actions import FileActions


class PlanActions(FileActions):
    @action("update_plan", rule="N7")
    def ask_to_apply(self) -> None:
        """Write the proposal's fields, once any earlier update has been answered."""
        case = self.data
        if case.awaiting is None:
            case.awaiting = UpdatePlan(dict(case.terms), case.filed_at, added=list(case.added))
            self.emit(case.awaiting)

    @action("update_plan", rule="N9")
    def ask_to_revert(self) -> None:
        """Write the previous values back, once any earlier update has been answered."""
        case = self.data
        self._drop_notice()
        if case.awaiting is not None or isinstance(self._step.event, events.Withdraw):
            return
        values = {field: self._not_refused(field) for field in case.previous}
        case.awaiting = UpdatePlan(values, case.filed_at, revert=True, expected=dict(case.applied))
        self.emit(case.awaiting)
        if not case.applied:
            self.report("N9", "the proposal never named its fields: restore the plan by hand")
        if lost := [field for field in case.applied if field not in values]:
            self.report("N9", f"plan_updated gave no previous value for {', '.join(lost)}: restore it by hand")

    @action("update_plan", rule="N7")
    def ask_next_update(self, event: object) -> None:
        """Send the update that was waiting. A revert that has just failed waits for `retry`."""
        has_failed = isinstance(event, events.PlanFailed) and self.data.problem
        if self.is_in("applying"):
            self.ask_to_apply()
        elif self.is_in("reverting") and self.data.in_force and not has_failed:
            self.ask_to_revert()

    @action("say:acknowledge", "history:applied", rule="N7")
    def take_result(self, event: object) -> None:
        """Note what became of the plan, and tell the user. After a default, that is in the next message."""
        sent, self.data.awaiting = self.data.awaiting, None
        if isinstance(event, events.PlanFailed):
            assert sent
            self._take_failure(sent, one_line(event.reason, 1000) or "the plan could not be updated")
        elif isinstance(event, events.PlanUpdated):
            self.data.problem = None
            self._drop_notice()
            if sent and not sent.revert:
                self._take_change({field: value or "" for field, value in sent.changes.items()}, event.previous)
            else:
                self._take_revert(event.kept)

    def _drop_notice(self) -> None:
        """Only another change of the plan makes a notice needless. The reply to a yes may never go out."""
        own = self.machine, self.key
        self.profile.notices = [each for each in self.profile.notices if (each.machine, each.key) != own]

    def _take_change(self, values: dict[str, str], previous: dict[str, str | None]) -> None:
        """The first value known for a field is the one to go back to."""
        case = self.data
        before = {field: previous[field] for field in values if field in previous} | case.previous
        since = case.change.at if case.change and case.in_force else self._local_now()
        case.change = Change(since, case.applied | values, before)
        if case.stance in ("refuse", "undo") or (case.stance == "agree" and values != case.terms):
            return
        if case.stance == "agree":
            self.say("acknowledge", "agreed", changes=self._terms())
        else:
            text = self.phrase("notice.text", changes=self._terms(values))
            self.profile.notices = [*self.profile.notices, Notice(self.machine, self.key, text)]
        if self.is_in("applying"):
            self._log("applied")
            case.observation = Observation() if case.watched and case.stance != "doubt" else None

    def _take_revert(self, found: dict[str, str | None]) -> None:
        case = self.data
        assert case.change
        kept = {field: value for field, value in found.items() if field in case.applied}
        case.change = attrs.evolve(case.change, undone_at=self.now, kept=kept)
        if kept:
            self.report("N9", f"not restored, and left as the plan now has it: {self._kept()}")
        if case.stance in ("refuse", "undo"):
            self.say("acknowledge", "noted" if kept else "undone" if case.stance == "refuse" else "put_back")
        case.stance = "doubt" if case.stance == "undo" else case.stance

    def _take_failure(self, sent: UpdatePlan, reason: str) -> None:
        """Show the host the reason, unless the user has since asked for something else."""
        case = self.data
        wants_it_back = case.stance in ("refuse", "undo")
        has_moved_on = case.stance == "doubt" or (case.stance == "agree" and sent.changes != case.terms)
        if sent.revert != wants_it_back or has_moved_on:
            if wants_it_back and not case.in_force:
                self.say("acknowledge", "refused")
            case.problem, case.stance = None, "doubt" if case.stance == "undo" and not case.in_force else case.stance
            return
        if case.stance == "agree" or (sent.revert and not case.problem):
            self.say("acknowledge", "not_undone" if sent.revert else "failed")
        case.problem, case.stance = reason, None if case.by_default else case.stance
        self._asked.not_before = self.now + self.policy.parked_wait
        self.report("N7", reason)

    def _not_refused(self, field: str) -> str | None:
        """The field's previous value. Where that was another change's, since taken back, the one before that."""
        change = self.data.change
        assert change
        others = (each.data.change for each in self.world.peers(self.machine, ["undecided", "declined", "withdrawn"]))
        left = [each for each in others if each and field in each.kept and each.undone_at >= change.at]
        value = change.previous[field]
        while covered := next((each for each in left if each.values[field] == value), None):
            left.remove(covered)
            value = covered.previous.get(field, covered.kept[field])
        return value
