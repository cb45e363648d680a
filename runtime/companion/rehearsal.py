"""For the studio's simulator: a sample plan that really changes, and some scenarios to start from."""

from pathlib import Path

from turnchart.machines.core.languages import closest_first
from turnchart.machines.negotiation.effects import UpdatePlan
from turnchart.runtime.conversation.delivery.outbox import Delivery
from turnchart.runtime.engine.policy_file import read_toml
from turnchart.runtime.studio.rehearsal import Move, Rehearsal, Scenario


class PlanRehearsal(Rehearsal):
    def __init__(self, locale: str) -> None:
        super().__init__(locale)
        languages = read_toml(Path(__file__).with_suffix(".toml"))
        self._words = languages[closest_first(languages, locale)[0]]
        self._plan: dict[str, str] = dict(self._words["plan"])

    def samples(self) -> dict[str, dict[str, str]]:
        return {"Sample plan": self._plan}

    def scenarios(self) -> list[Scenario]:
        words = self._words
        enroll, hello = Move("outreach", event="enroll", data={"widgets": True}), Move(text=words["hello"])
        change = Move("negotiation", "first", "open", {"kind": "plan-change", "changes": words["changes"]})
        question = Move("negotiation", "first", "open", {"kind": "checkin", "questions": words["questions"]})
        day = [
            Move("checkin", event="start"),
            Move("checkin", event="mood", data={"word": words["mood"]}),
            Move("checkin", event="share", data={"text": words["share"], "people": [words["person"]]}),
            Move(clock="+1d"),
        ]
        return [
            Scenario("The evening check-in", [enroll, Move(clock="next")]),
            Scenario("An expert proposes a change", [change, hello]),
            Scenario("A change is accepted by default", [change, hello, Move(clock="+25h")]),
            Scenario("An expert has questions", [question, hello]),
            Scenario("A week to look back on", [*day * 3, Move("weekly_review", event="request")]),
            Scenario(
                "The channel is down overnight", [enroll, Move(delivers=False), Move(clock="+22h"), Move(delivers=True)]
            ),
        ]

    def perform(self, delivery: Delivery) -> Move | None:
        update, plan = delivery.effect, self._plan
        if not isinstance(update, UpdatePlan):
            return None
        if lacking := [name for name in update.changes if name not in (*plan, *update.added) and not update.revert]:
            reason = f"the sample plan has no field {lacking[0]!r}"
            return Move(delivery.machine, delivery.key, "plan_failed", {"reason": reason})
        kept = {name: plan.get(name) for name, value in update.expected.items() if plan.get(name) != value}
        previous = {name: plan.get(name) for name in update.changes if name not in kept}
        for name in previous:
            if (value := update.changes[name]) is None:
                plan.pop(name, None)
            else:
                plan[name] = value
        return Move(delivery.machine, delivery.key, "plan_updated", {"previous": previous, "kept": kept})
