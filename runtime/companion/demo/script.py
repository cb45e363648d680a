"""Plays the demo's script on the virtual host, with a real database and workspace."""

import tomllib
from datetime import datetime
from pathlib import Path
from typing import Any

import attrs

from turnchart.machines.companion.policy import Policy
from turnchart.machines.core.effects import Effect, Handoff, Say
from turnchart.machines.core.times import read_moment, zone_named
from turnchart.runtime.notes import Notes
from turnchart.runtime.testing.host import VirtualHost
from turnchart.store.workspace import plan
from turnchart.store.workspace.textfile import read_text

SUBJECT = "mei"
START = "2026-03-02T09:00"

Transcript = list[tuple[datetime, str, str]]
"""Each line's time, speaker and text.

The speaker is "user", "agent" for a chart's own words, "model" for scripted ones, "aside" or "diff".
"""


class Demo:
    """One run of a language's script, which leaves its database and its workspace in `folder`."""

    def __init__(self, folder: Path, locale: str, timezone: str, policy: Policy) -> None:
        self.db, self.workspace = folder / "demo.db", folder / "workspace"
        self.transcript: Transcript = []
        self._script = tomllib.loads(Path(__file__).with_name(f"{locale}.toml").read_text("utf-8"))
        self.workspace.mkdir(parents=True)
        (self.workspace / plan.PLAN).write_text(self._script["plan"], "utf-8")
        self._plan = read_text(self.workspace / plan.PLAN)
        self._rules_shown: set[str | None] = set()
        self._options: dict[str, Any] = {"timezone": timezone, "policy": policy, "workspace": self.workspace}
        self.host = VirtualHost(start=read_moment(START, zone_named(timezone)), worker=self._work)
        self._open()
        self.host.runtime.machine("outreach", SUBJECT).send("enroll", {"locale": locale, "widgets": True})

    def play(self) -> None:
        """Play every step of the script."""
        for step in self._script["steps"]:
            if "at" in step:
                self.host.move_to(step["at"])
            match step:
                case {"user": text}:
                    self._take_turn(text, step)
                case {"file": name, "text": text}:
                    (self.workspace / name).write_text(text.replace("{at}", self.host.now.isoformat()), "utf-8")
                    self._aside("filed", name=name)
                case {"note": fields}:
                    Notes(self.host.runtime, SUBJECT, semantic=False).create(**fields)
                case {"restart": True}:
                    self.host.runtime.close()
                    self._open()
                    self._aside("restart")

    def _open(self) -> None:
        self.host.open(self.db, **self._options).observers.append(self.host.outcomes.extend)

    def _take_turn(self, text: str, step: dict[str, Any]) -> None:
        """Answer a message, a minute on. The step's `tool`, `reply` and `tip` stand in for a model."""
        self.host.advance("1m")
        self._add("user", text)
        turn = self.host.runtime.turn(SUBJECT, id=f"message-{self.host.now:%d-%H%M}", text=text)
        # Reading the prompt is what looks for a note to recall.
        _ = turn.prompt
        if "tool" in step and not (result := turn.call(step["tool"], step.get("data", {}))).accepted:
            self._aside("refused", tool=step["tool"], reason=result.reason)
        if "reply" in step:
            self._add("model", step["reply"])
        for effect in turn.finish():
            self._say(effect, step.get("tip", ""))
        turn.delivered()
        self._show_changes()

    def _work(self) -> None:
        self.host.runtime.outbox.drain(lambda delivery: self._say(delivery.effect))
        self._show_changes()

    def _say(self, effect: Effect, tip: str = "") -> None:
        if isinstance(effect, Say):
            options = f"\n[{' | '.join(effect.options)}]" if effect.options else ""
            self._add("agent" if effect.text else "model", (effect.text or tip) + options)
        elif isinstance(effect, Handoff):
            self._aside("handoff", to=effect.to)

    def _show_changes(self) -> None:
        """Show what the user never sees: files written, and the first time that each rule keeps the agent quiet."""
        before, self._plan = self._plan, read_text(self.workspace / plan.PLAN)
        if before.text != self._plan.text:
            self._add("diff", plan.diff(*(attrs.evolve(each, name=plan.PLAN) for each in (before, self._plan))))
        for entry in (each.entry for each in self.host.outcomes):
            if entry.source == "timer" and not entry.accepted and entry.rule not in self._rules_shown:
                self._rules_shown.add(entry.rule)
                self._aside("quiet", timer=entry.event, rule=entry.rule, reason=entry.reason)
            if entry.machine == "note" and entry.accepted and entry.event != "saved":
                self._aside("note", key=entry.key, event=entry.event, state=entry.state)
            for effect in (each for each in entry.effects if each["type"] in ("remember", "history")):
                self._aside(effect["type"], **effect)
        self.host.outcomes.clear()

    def _aside(self, entry: str, **fields: object) -> None:
        self._add("aside", self._script["asides"][entry].format(**fields))

    def _add(self, speaker: str, text: str) -> None:
        self.transcript.append((self.host.now, speaker, text.rstrip()))
