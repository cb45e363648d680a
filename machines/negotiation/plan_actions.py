"""The negotiation's actions that change the plan, and change it back."""

from turnchart.machines.companion.base import CompanionChart
from turnchart.machines.core.callbacks import action
from turnchart.machines.core.wording import one_line
from turnchart.machines.negotiation import events
from turnchart.machines.negotiation.data import Case, Kept
from turnchart.machines.negotiation.effects import UpdatePlan


class PlanActions(CompanionChart[Case]):
    @action(rule="N7")
    def want_change(self) -> None:
        self.data.wanted = "apply"

    @action(rule="N9")
    def want_revert(self) -> None:
        self.data.wanted = "revert"

    @action(rule="N7")
    def want_nothing(self) -> None:
        self.data.wanted = None

    @action("update_plan", rule="N7")
    def ask_to_apply(self) -> None:
        """Write the proposal's fields."""
        case = self.data
        case.awaiting, case.sent = "apply", case.terms
        self.emit(UpdatePlan(dict(case.sent), case.filed_at, added=list(case.added)))

    @action("update_plan", rule="N9")
    def ask_to_revert(self) -> None:
        """Write the previous values back."""
        case = self.data
        case.awaiting = "revert"
        values = {field: self._not_refused(field, value) for field, value in case.previous.items()}
        self.emit(UpdatePlan(values, case.filed_at, revert=True, expected=dict(case.applied)))
        if not case.applied:
            self.report("N9", "the proposal never named its fields: restore the plan by hand")
        if lost := [field for field in case.applied if field not in case.previous]:
            self.report("N9", f"plan_updated gave no previous value for {', '.join(lost)}: restore it by hand")

    @action(rule="N7")
    def take_result(self, updated: events.PlanUpdated) -> None:
        """Report any field that a revert had to leave alone."""
        case = self.data
        if case.awaiting != "apply":
            case.kept = {
                field: Kept(case.previous.get(field, found), case.applied[field], found, self.now)
                for field, found in updated.kept.items()
                if field in case.applied
            }
        case.take_answer(updated.previous, self.now)
        if case.kept:
            self.report("N9", f"not restored, and left as the plan now has it: {self._kept()}")

    @action(rule="N7")
    def end_request(self, failed: events.PlanFailed) -> None:
        """Show the host the reason, unless the user has since asked for something else."""
        if self.data.wanted is None:
            self._show(failed)
        self.data.awaiting = None

    @action(rule="N7")
    def show_failure(self, failed: events.PlanFailed) -> None:
        """Show the host the reason, and log nothing."""
        self._show(failed)

    def _show(self, failed: events.PlanFailed) -> None:
        case = self.data
        case.awaiting, case.problem = None, one_line(failed.reason, 1000) or "the plan could not be updated"
        self.report("N7", case.problem)

    def _kept(self) -> str:
        return self.phrase("list_separator").join(f"{f} = {kept.found or '—'}" for f, kept in self.data.kept.items())

    def _not_refused(self, field: str, value: str | None) -> str | None:
        """Where this change overwrote another that has been taken back since, go back to before that one."""
        since = self.data.applied_at
        others = self.world.peers(self.machine, ["undecided", "declined", "withdrawn"])
        left = [kept for each in others if (kept := each.data.kept.get(field)) and since and kept.at >= since]
        while covered := next((kept for kept in left if kept.written == value), None):
            left.remove(covered)
            value = covered.before
        return value
