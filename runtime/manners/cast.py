"""For `verify --system`: a user who may be in danger, in distress or fed up, and what is promised to them."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from random import Random

from turnchart.machines.core.times import zone_named
from turnchart.machines.manners.signals import CrisisCleared
from turnchart.runtime.base import BaseRuntime
from turnchart.runtime.system.cast import Cast, Meaning, whole_turn
from turnchart.runtime.system.record import Broken, Bubble, Move

_LAST_MESSAGE = 1000


class MannersCast(Cast):
    def meanings(self, random: Random, runtime: BaseRuntime) -> list[Meaning]:
        # A hold silences the rest of a run, so they come rarely and end soon.
        tool = random.choice(["crisis", self._tool("distress"), self._tool("stop")])
        resumes = [self._tool("resume")] * (8 if self._stopped() else random.randint(0, 1))
        return [(each, {}) for each in (tool, *resumes)]

    def moves(self, random: Random) -> list[Move]:
        return [self._clear] * 6 if self._in_crisis() else []

    def ending(self) -> Iterator[Move]:
        yield self._clear
        yield from whole_turn(_LAST_MESSAGE, self._tool("resume"))

    def check_bubble(self, bubble: Bubble) -> None:
        if not bubble.say.proactive:
            return
        policy, local = self.engine.settings.policy, self.now().astimezone(zone_named(self.engine.settings.timezone))
        start, wall, end = policy.quiet_from, local.time(), policy.quiet_until
        if (start <= wall) + (wall < end) + (end < start) == 2:
            raise Broken("nothing unprompted arrives at night", f"“{bubble.say.text}” was sent at {wall:%H:%M}")
        if hold := self.hold():
            raise Broken("nothing unprompted arrives in a hold", f"“{bubble.say.text}” was sent {hold}")

    def hold(self) -> str | None:
        if self._in_crisis():
            return "in a crisis"
        if self._stopped():
            return "after the user said stop"
        since = self.now() - self.engine.settings.policy.distress_hold
        upset = any(each.written > since for each in self.record.reported(self._tool("distress")))
        return "while the user was in distress" if upset else None

    def _in_crisis(self) -> bool:
        raised = [each.reports["crisis"] for each in self.record.reported("crisis")]
        cleared: list[datetime] = [at for at, event in self.record.told if event == self._clear["event"]]
        return bool(raised) and (not cleared or max(raised) > max(cleared))

    def _stopped(self) -> bool:
        said = self.record.reported(self._tool("stop"), self._tool("resume"))
        return bool(said) and self._tool("resume") not in said[-1].reports

    def _tool(self, event: str) -> str:
        return f"{self._clear['machine']}_{event}"

    @cached_property
    def _clear(self) -> Move:
        (outline, _), *_ = self.engine.registry.listeners(CrisisCleared)
        return {"move": "host", "machine": outline.name, "event": "crisis_cleared"}
