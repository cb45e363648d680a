"""For `verify --system`: a user who may be in danger, in distress or fed up, and what is promised to them."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import Any

from turnchart.machines.core.times import next_wall, zone_named
from turnchart.machines.manners.signals import CrisisCleared
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.testing.system.actors import Actors, Meaning, whole_turn
from turnchart.runtime.testing.system.dice import Dice
from turnchart.runtime.testing.system.record import Broken, Bubble, Message, Move

_LAST_MESSAGE = 1000
_WORDS = {
    "crisis": "I want to kill myself",
    "distress": "I have been crying all day",
    "stop": "Stop messaging me",
    "resume": "You can message me again",
}


class MannersActors(Actors):
    plain_words = (_WORDS["crisis"], _WORDS["stop"], _WORDS["resume"])

    def random_moves(self, dice: Dice, runtime: BaseRuntime) -> Iterator[Move]:
        """A hold would silence the rest of a run, so each ends soon."""
        if self._in_crisis() and dice.random() < 0.3:
            yield self._clear
        if self._stopped() and dice.random() < 0.3:
            yield from whole_turn(next(dice.numbers), _WORDS["resume"], self._tool("resume"))

    def meanings(self, dice: Dice, runtime: BaseRuntime) -> list[Meaning]:
        stray = {"reason": "It seemed so."} if dice.sometimes("stray arguments", 0.3) else {}
        return [(dice.choice(self._holds), stray), *[(self._tool("resume"), {})] * (4 if self._stopped() else 1)]

    def words(self, dice: Dice, tool: str | None, data: dict[str, Any]) -> str | None:
        return _WORDS.get((tool or "").removeprefix(self._tool("")))

    def moves(self, dice: Dice) -> list[Move]:
        """The host may learn of a crisis outside any turn."""
        return [self._clear | {"event": "crisis"}]

    def edges(self) -> dict[str, datetime]:
        policy, zone = self.engine.settings.policy, zone_named(self.engine.settings.timezone)
        night = {"nightfall": policy.quiet_from, "daybreak": policy.quiet_until}
        return {name: next_wall(self.now(), wall, zone) for name, wall in night.items()} | self._timed_holds()

    def ending(self, dice: Dice) -> Iterator[Move]:
        yield self._clear
        yield from whole_turn(_LAST_MESSAGE, _WORDS["resume"], self._tool("resume"))

    def check_bubble(self, bubble: Bubble) -> None:
        if not bubble.say.proactive:
            return
        policy, local = self.engine.settings.policy, self.now().astimezone(zone_named(self.engine.settings.timezone))
        start, wall, end = policy.quiet_from, local.time(), policy.quiet_until
        if (start <= wall) + (wall < end) + (end < start) == 2:
            raise Broken("nothing unprompted arrives at night", f"“{bubble.say.text}” was sent at {wall:%H:%M}")
        if hold := self.hold():
            raise Broken("nothing unprompted arrives in a hold", f"“{bubble.say.text}” was sent {hold}")

    def check(self, move: Move) -> None:
        message = self.record.messages.get(move.get("message", 0))
        if message and message.reports.get(self._tool("distress")) == self.now():
            self.check_reply([message], [])

    def check_reply(self, messages: list[Message], bubbles: list[Bubble]) -> None:
        for each in messages:
            if "crisis" in each.reports and "crisis" not in each.handoffs:
                raise Broken("a crisis is handed off", f"message {each.number} got no handoff")
            if self._tool("distress") in each.reports and not self._in_crisis() and "listen" not in each.handoffs:
                raise Broken("distress is handed over to listening", f"message {each.number} got no handoff")

    def hold(self) -> str | None:
        if self._in_crisis():
            return "in a crisis"
        if self._stopped():
            return "after the user said stop"
        return next((name for name, end in self._timed_holds().items() if self.now() < end), None)

    def holds_begun(self) -> list[datetime]:
        return [at for hold in self._holds for at in self._heard_of(hold)]

    def _heard_of(self, event: str) -> list[datetime]:
        """From the model or from the host."""
        told = (at for at, each in self.record.told if each == event)
        return [*(each.reports[event] for each in self.record.reported(event)), *told]

    def _timed_holds(self) -> dict[str, datetime]:
        """When the latest of each ends."""
        policy, ends = self.engine.settings.policy, {}
        # A clock that was far ahead has run them out, as it has every deadline.
        if (upset := self.record.reported(self._tool("distress"))) and upset[-1].written > self.record.jumped:
            ends["while the user was in distress"] = upset[-1].written + policy.distress_hold
        if over := [cleared for cleared in self._crises() if cleared and cleared > self.record.jumped]:
            ends["just after a crisis"] = max(over) + policy.after_crisis
        return ends

    def _crises(self) -> list[datetime | None]:
        """When each was cleared, if it was."""
        cleared = self._heard_of("crisis_cleared")
        return [next((at for at in cleared if at > each), None) for each in self._heard_of("crisis")]

    def _in_crisis(self) -> bool:
        return None in self._crises()

    def _stopped(self) -> bool:
        said = self.record.reported(self._tool("stop"), self._tool("resume"))
        return bool(said) and self._tool("resume") not in said[-1].reports

    def _tool(self, event: str) -> str:
        return f"{self._clear['machine']}_{event}"

    @cached_property
    def _holds(self) -> list[str]:
        return ["crisis", self._tool("distress"), self._tool("stop")]

    @cached_property
    def _clear(self) -> Move:
        (outline, _), *_ = self.engine.registry.listeners(CrisisCleared)
        return {"move": "host", "machine": outline.name, "event": "crisis_cleared"}
