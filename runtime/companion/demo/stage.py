"""Plays the demo's story on the virtual host, with a real database and workspace, and reports each line."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any, Literal

import attrs

from turnchart.machines.companion.policy import Policy
from turnchart.machines.core.effects import Effect, Handoff, Say
from turnchart.machines.core.times import on_day, zone_named
from turnchart.runtime.engine.session import Outcome
from turnchart.runtime.testing.host import VirtualHost
from turnchart.store.workspace import plan
from turnchart.store.workspace.textfile import read_text

SUBJECT = "mei"
FIRST_MONDAY = date(2026, 3, 2)


@attrs.frozen
class Line:
    at: datetime
    who: Literal["user", "agent", "model", "aside", "diff"]
    """`agent` is a chart's own wording. `model` is scripted here, where a real host would have a model write."""
    text: str


class Stage:
    def __init__(
        self, folder: Path, timezone: str, policy: Policy, asides: dict[str, str], show: Callable[[Line], None]
    ) -> None:
        self.db, self.workspace = folder / "demo.db", folder / "workspace"
        self._options: dict[str, Any] = {"timezone": timezone, "policy": policy, "workspace": self.workspace}
        self._asides, self._show = asides, show
        self._host = VirtualHost(start=on_day(FIRST_MONDAY, time(9), zone_named(timezone)), worker=self._work)
        self._outcomes: list[Outcome] = []
        self._rules_shown: set[str | None] = set()
        self._plan = read_text(self.workspace / plan.PLAN)
        self._open()

    def restart(self) -> None:
        self.runtime.close()
        self._open()
        self.aside("restart")

    def wait_until(self, day: int, wall: str) -> None:
        """Run as a worker would, up to that time on the story's `day`, counted from 1."""
        self._host.run_until(on_day(FIRST_MONDAY + timedelta(days=day - 1), time.fromisoformat(wall), self._host.zone))

    def user(self, text: str, *calls: tuple[str, dict[str, Any]], reply: str = "", tip: str = "") -> None:
        """Play one turn, a minute on. `calls`, `reply` and `tip` are what a model would have come up with."""
        self._host.advance("1m")
        self._line("user", text)
        turn = self.runtime.turn(SUBJECT, id=f"message-{self._host.now:%d-%H%M}", text=text)
        # Reading the prompt is what looks for a note to recall.
        _ = turn.prompt
        for tool, arguments in calls:
            if not (result := turn.call(tool, arguments)).accepted:
                self.aside("refused", tool=tool, reason=result.reason)
        if reply:
            self._line("model", reply)
        for effect in turn.finish():
            self._say(effect, tip)
        turn.delivered()
        self._show_what_changed()

    def expert_files(self, name: str, text: str) -> None:
        (self.workspace / name).write_text(text.replace("{at}", self._host.now.isoformat()), encoding="utf-8")
        self.aside("filed", name=name)

    def aside(self, entry: str, **fields: object) -> None:
        self._line("aside", self._asides[entry].format(**fields))

    def _open(self) -> None:
        self.runtime = self._host.open(self.db, **self._options)
        self.runtime.observers.append(self._outcomes.extend)

    def _work(self) -> None:
        self.runtime.outbox.drain(lambda delivery: self._say(delivery.effect))
        self._show_what_changed()

    def _say(self, effect: Effect, tip: str = "") -> None:
        if isinstance(effect, Say) and effect.text:
            self._line("agent", effect.text + (f"\n[{' | '.join(effect.options)}]" if effect.options else ""))
        elif isinstance(effect, Say):
            self._line("model", tip)
        elif isinstance(effect, Handoff):
            self.aside("handoff", to=effect.to)

    def _show_what_changed(self) -> None:
        """Show what the user never sees: files written, and the first time that each rule keeps the agent quiet."""
        before, self._plan = self._plan, read_text(self.workspace / plan.PLAN)
        if before.text != self._plan.text:
            self._line(
                "diff", plan.diff(attrs.evolve(before, name=plan.PLAN), attrs.evolve(self._plan, name=plan.PLAN))
            )
        for outcome in self._outcomes:
            entry = outcome.entry
            if entry.source == "timer" and not entry.accepted and entry.rule not in self._rules_shown:
                self._rules_shown.add(entry.rule)
                self.aside("quiet", timer=entry.event, rule=entry.rule, reason=entry.reason)
            if entry.machine == "note" and entry.accepted and entry.event != "saved":
                self.aside("note", key=entry.key, event=entry.event, state=entry.state)
            for effect in entry.effects:
                if effect["type"] in ("remember", "history"):
                    self.aside(effect["type"], **effect)
        self._outcomes.clear()

    def _line(self, who: Any, text: str) -> None:
        self._show(Line(self._host.now, who, text.rstrip()))
