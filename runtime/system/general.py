"""What is promised for any chart, and the messages and events that a user's own are tried with."""

from collections.abc import Iterator
from functools import cached_property
from random import Random

from turnchart.machines.core.base_properties import Send
from turnchart.machines.core.questions import Report
from turnchart.runtime.base import BaseRuntime
from turnchart.runtime.system.cast import SUBJECT, Cast, Meaning, whole_turn
from turnchart.runtime.system.record import Broken, Bubble, Message, Move
from turnchart.runtime.turns.tools import tools_of
from turnchart.runtime.verification.plans import plans_for

_KEY = "a"
_OWN_NUMBERS = 2000
"""Its messages are numbered from here, clear of a run's others."""


class General(Cast):
    def meanings(self, random: Random, runtime: BaseRuntime) -> list[Meaning]:
        meanings: list[Meaning] = []
        for tool in tools_of(self.engine.registry).values():
            key = {tool.key_field: _KEY} if tool.key_field else {}
            own = [(tool.name, dict(send.data) | key) for send in self._sends(tool.machine, tool.info.name)]  # type: ignore[arg-type]
            states = runtime.machine(tool.machine, SUBJECT, _KEY if key else None).states if own else ()
            meanings += own * (
                1 if tool.info.name not in tool.outline.handled(states) else 60 if tool.info.answers else 15
            )
        return meanings

    def stirring(self, random: Random, runtime: BaseRuntime) -> Iterator[Move]:
        """An eager model, which answers in the same turn whatever its first call may have made a chart ask."""
        tools, meanings = tools_of(self.engine.registry), self.meanings(random, runtime)
        answers = [each for each in meanings if tools[each[0]].info.answers]
        if answers and random.random() < 0.4:
            number = max([_OWN_NUMBERS, *self.record.messages]) + 1
            *asking, reply = whole_turn(number, *random.choice(meanings))
            yield from (*asking, whole_turn(number, *random.choice(answers))[1], reply)

    def moves(self, random: Random) -> list[Move]:
        return [
            {"move": "host", "machine": outline.name, "event": event, "data": dict(send.data)}  # type: ignore[arg-type]
            | ({"key": _KEY} if outline.chart.keyed else {})
            for outline in self.engine.registry
            for event, kind in outline.events.items()
            # Receipts are the channel's to give.
            if outline.info(event).source == "host" and not outline.info(event).model and not issubclass(kind, Report)
            for send in self._sends(outline.name, event)
        ]

    def check_bubble(self, bubble: Bubble) -> None:
        if bubble.confirmed:
            raise Broken("nothing arrives twice", f"“{bubble.say.text}” was sent again after its receipt")

    def check_answer(self, message: Message, tool: str) -> None:
        answering = tools_of(self.engine.registry).get(tool)
        info = answering.info if answering else None
        if not (answering and info and info.source == "user" and info.answers) or info.stand_in:
            return
        said = (each for each in self.record.bubbles.values() if each.machine == answering.machine)
        asked = [each for each in said if each.say.intent == info.answers]
        seen = max(
            (each for each in asked if each.arrived and each.arrived < message.written), key=_order, default=None
        )
        if seen is None:
            happened = f"{tool} was taken from message {message.number}, written before any say:{info.answers} arrived"
            raise Broken("an answer is written after its question reached the user", happened)
        if any(_order(each) > _order(seen) and each.say.details != seen.say.details for each in asked):
            happened = f"{tool} was taken from message {message.number}, whose writer had seen only “{seen.say.text}”"
            raise Broken("an answer is about the latest question", happened)

    def _sends(self, machine: str, event: str) -> Iterator[Send]:
        return (send for its, name, send in self._declared if (its, name) == (machine, event))

    @cached_property
    def _declared(self) -> list[tuple[str, str, Send]]:
        """The events of the own charts' searches, but for those whose data is worked out as they go."""
        registry = self.engine.registry
        plans = (plan for name in registry.own for plan in plans_for(registry[name], self.engine))
        events = (each for plan in plans for each in (*(move.event for move in plan.setup), *plan.events) if each)
        found = {repr(each.send): (each.machine, each.name, each.send) for each in events}
        return [each for each in found.values() if each[0] in registry.own and not callable(each[2].data)]


def _order(bubble: Bubble) -> int:
    receipt = bubble.say.receipt
    return int(receipt.data.get("edition", 0)) if receipt else 0
