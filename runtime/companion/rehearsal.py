"""For the studio's simulator: a sample plan that really changes, and some scenarios to start from."""

import re
from pathlib import Path

from turnchart.machines.core.decoding import read_toml
from turnchart.machines.core.languages import closest_first
from turnchart.runtime.studio.rehearsal import Move, Rehearsal, Scenario
from turnchart.store.workspace.plan import PLAN


class PlanRehearsal(Rehearsal):
    def __init__(self, locale: str, folder: Path) -> None:
        super().__init__(locale, folder)
        languages = read_toml(Path(__file__).with_suffix(".toml"))
        self._words = languages[closest_first(languages, locale)[0]]
        (folder / PLAN).write_text("".join(f"- {name}: {it}\n" for name, it in self._words["plan"].items()), "utf-8")

    def samples(self) -> dict[str, dict[str, str]]:
        return {"Sample plan": dict(re.findall(r"(?m)^- (.+?)[:：] ?(.*)$", (self.folder / PLAN).read_text("utf-8")))}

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
