"""Which tools apply to this message, and to which instances."""

from functools import cache

import attrs

from turnchart.machines.core.instance import Instance
from turnchart.machines.core.outline import Outline
from turnchart.machines.errors import InvalidEvent, unknown
from turnchart.runtime.conversation.journal import Journal
from turnchart.runtime.conversation.part import TurnPart
from turnchart.runtime.conversation.schema import Schema
from turnchart.runtime.conversation.tools import Tool, tools_of
from turnchart.runtime.engine.subject import Subject

_MOST_KEYS = 20
_UNUSED_KEY = "\0"


@attrs.frozen
class Offer:
    """Valid inside the view that `subject` came from."""

    subject: Subject
    journal: Journal
    parts: list[TurnPart]

    def steering(self, machine: str) -> TurnPart | None:
        for part in self.parts:
            if part.steers == machine:
                return part
        return None

    def tools(self) -> list[Schema]:
        offered = []
        for tool in tools_of(self.subject.registry).values():
            keys = [] if (any_key := self.takes_new_keys(tool)) else self.keys(tool)
            if (any_key or keys) and not any(
                part.hides(self.subject, tool.machine, tool.info.name) for part in self.parts
            ):
                offered.append(tool.describe(self.subject.policy, keys, None if any_key else self._default(tool, keys)))
        return offered

    def keys(self, tool: Tool) -> list[str]:
        """The instances that would take it; "" for a chart that has one."""
        return [each.key for each in self._instances(tool) if self._applies(tool, each)][:_MOST_KEYS]

    def key_for(self, tool: Tool, named: object) -> str:
        """The instance that a call is about. Raises `InvalidEvent`."""
        if not tool.key_field:
            return ""
        if named is not None:
            key = self.subject.registry.check_key(tool.machine, named)  # type: ignore[arg-type]
            if not self.subject.stored(tool.machine, key) and not self.takes_new_keys(tool):
                raise InvalidEvent(f"{tool.name}: {unknown(tool.key_field, key, self.keys(tool))}")
            return key
        keys = [] if self.takes_new_keys(tool) else self.keys(tool)
        called = [
            e.key for e in self.journal.own if (e.machine, e.event, e.accepted) == (tool.machine, tool.info.name, True)
        ]
        default = self._default(tool, [*dict.fromkeys([*keys, *called])])
        if default is None and not keys and (part := self.steering(tool.machine)):
            default = part.focus
            if default is None:
                raise InvalidEvent(f"{tool.name} does not apply now: no {tool.machine} is open to it")
        if default is None:
            raise InvalidEvent(
                f"{tool.name}: field {tool.key_field!r} is required" + (f": one of {keys}" if keys else "")
            )
        return default

    def obstacle(self, tool: Tool, instance: Instance) -> str | None:
        """Why this message cannot mean the tool's event, whatever the chart would say."""
        if self.journal.overtaken and self._answers_a_later_question(tool, instance):
            return "that conversation began after this message, and the user has written since"
        for part in self.parts:
            if why := part.obstacle(self.journal, instance, tool.info.name):
                return why
        return None

    def _default(self, tool: Tool, keys: list[str]) -> str | None:
        part = self.steering(tool.machine)
        others = self.subject.latest(tool.machine) if part and part.focus is None and tool.info.answers else ()
        if part and (part.focus is not None or any(each.key not in keys for each in others)):
            # A yes meant for the one in hand, or for one that is kept from taking it, must not revive a declined one.
            return part.focus if part.focus in keys else None
        return keys[0] if len(keys) == 1 else None

    def _instances(self, tool: Tool) -> list[Instance]:
        if not tool.key_field:
            return [self.subject.peer(tool.machine)]
        if part := self.steering(tool.machine):
            return part.candidates(self.subject, tool.info.name)
        return self.subject.peers(tool.machine, tool.outline.states_with(tool.info.name))

    def takes_new_keys(self, tool: Tool) -> bool:
        starts = tool.key_field and tool.info.name in tool.outline.handled(tool.outline.initial)
        return bool(starts) and self.subject.refusal(tool.machine, tool.kind, _UNUSED_KEY) is None

    def _applies(self, tool: Tool, instance: Instance) -> bool:
        outline, states = tool.outline, instance.states
        # Most tools are out of place, and wording that refusal would be most of their cost.
        if tool.info.source == "user" and not (tool.info.name in outline.handled(states) or outline.eventless(states)):
            return False
        if self.subject.refusal(tool.machine, tool.kind, instance.key) or self.obstacle(tool, instance):
            return False
        return not self._answers_a_later_question(tool, instance)

    def _answers_a_later_question(self, tool: Tool, instance: Instance) -> bool:
        return (
            tool.info.source == "user"
            and _only_in_conversation(tool.outline, tool.info.name)
            and self.journal.opened(instance)
        )


@cache
def _only_in_conversation(outline: Outline, event: str) -> bool:
    """A guarded transition that stays put outside it only tidies up after the conversation."""
    conversation = set(outline.chart.conversation)
    edges = (each for each in outline.edges if event in each.events and (each.targets or not each.conditions))
    inside = [bool(conversation & set(outline.lineage(each.source))) for each in edges]
    return bool(inside) and all(inside)
