"""What is promised for any chart, and the messages and events that a user's own are tried with."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from turnchart.machines.core.properties import Send
from turnchart.machines.core.questions import ReceiptEvent
from turnchart.runtime.conversation.tools import Tool, tools_of
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.testing.system.actors import SUBJECT, Actors, Meaning, whole_turn
from turnchart.runtime.testing.system.dice import Dice
from turnchart.runtime.testing.system.record import NO, UNCLEAR, YES, Broken, Bubble, Message, Move
from turnchart.runtime.testing.verification.plans import plans_for

_KEY = "a"


class General(Actors):
    def meanings(self, dice: Dice, runtime: BaseRuntime) -> list[Meaning]:
        meanings: list[Meaning] = []
        for tool in tools_of(self.engine.registry).values():
            key = {tool.key_field: _KEY} if tool.key_field else {}
            own = [(tool.name, dict(send.data) | key) for send in self._sends(tool.machine, tool.info.name)]  # type: ignore[arg-type]
            if own and self._is_awaited(runtime, tool.machine, tool.info.name):
                # What has been taken least comes first, or a way out that is always open would end every talk early.
                taken = sum(tool.name in each.taken for each in self.record.messages.values())
                own *= 60 if tool.info.answers else 1 + 30 // (1 + taken) ** 2
            meanings += own
        return meanings

    def random_moves(self, dice: Dice, runtime: BaseRuntime) -> Iterator[Move]:
        """A host that does what a chart waits for, and a model that answers its own question in the same turn."""
        awaited = [each for each in self.moves(dice) if self._is_awaited(runtime, each["machine"], each["event"])]
        if awaited and dice.random() < 0.5:
            yield dice.choice(awaited)
        tools, meanings = tools_of(self.engine.registry), self.meanings(dice, runtime)
        answers = [each for each in meanings if tools[each[0]].info.answers]
        if answers and dice.sometimes("eager", 0.2):
            number = next(dice.numbers)
            *asking, reply = whole_turn(number, YES[0], *dice.choice(meanings))
            yield from (*asking, whole_turn(number, YES[0], *dice.choice(answers))[1], reply)

    def words(self, dice: Dice, tool: str | None, data: dict[str, Any]) -> str | None:
        known = tools_of(self.engine.registry).get(tool or "")
        if not (known and known.machine in self.engine.registry.own and known.info.answers):
            return None
        meant = YES if self._consents(known) else NO
        return dice.choice((*NO, *UNCLEAR) if dice.sometimes("misheard", 0.15) else meant)

    def moves(self, dice: Dice) -> list[Move]:
        return [
            {"move": "host", "machine": outline.name, "event": event, "data": dict(send.data)}  # type: ignore[arg-type]
            | ({"key": _KEY} if outline.chart.keyed else {})
            for outline in self.engine.registry
            for event, kind in outline.events.items()
            # Receipts are the channel's to give.
            if outline.info(event).source == "host"
            and not outline.info(event).model
            and not issubclass(kind, ReceiptEvent)
            for send in self._sends(outline.name, event)
        ]

    def check_bubble(self, bubble: Bubble) -> None:
        if bubble.settled:
            raise Broken("nothing arrives twice", f"“{bubble.say.text}” was sent again after its receipt")

    def check_reply(self, messages: list[Message], bubbles: list[Bubble]) -> None:
        last = [*dict.fromkeys(each for each in bubbles if not messages or each.reply_to is messages[-1])]
        if messages and not last:
            raise Broken("a message gets a reply", f"message {messages[-1].number} got none")
        for each in (each for each in last[:-1] if each.asks):
            raise Broken("a reply ends in one question at most", f"“{last[-1].say.text}” followed “{each.say.text}”")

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
        if self._consents(answering) and message.text not in YES:
            raise Broken("consent needs a plain yes", f"{tool} was taken from “{message.text}”")
        if self._consents(answering) and not any(
            each.machine == answering.machine for each in self.record.last_said(message)
        ):
            happened = f"{tool} was taken from message {message.number}, though something else had been said since"
            raise Broken("a yes answers the last thing that was said", happened)

    def _consents(self, tool: Tool) -> bool:
        """Tell whether an answer gives consent: its chart says so, or it is its question's only answer."""
        tools, question = tools_of(self.engine.registry).values(), (tool.machine, tool.info.answers)
        is_only = sum((each.machine, each.info.answers) == question for each in tools) == 1
        return is_only if tool.info.consent is None else tool.info.consent

    def _is_awaited(self, runtime: BaseRuntime, machine: str, event: str) -> bool:
        outline = self.engine.registry[machine]
        return event in outline.handled(runtime.machine(machine, SUBJECT, _KEY if outline.chart.keyed else None).states)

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
