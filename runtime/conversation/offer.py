"""Which tools apply to this message, and to which instances."""

from functools import cache
from itertools import islice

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
    focus: dict[str, str | None]
    """For each chart that a pack steers, the key of the instance that the turn attends to."""
    _keys: dict[str, list[str]] = attrs.field(factory=dict, init=False)

    def tools(self) -> list[Schema]:
        offered = []
        for tool in tools_of(self.subject.registry).values():
            keys = [] if (any_key := self.takes_new_keys(tool)) else self.keys(tool)
            if any_key or keys:
                offered.append(tool.describe(self.subject.policy, keys, None if any_key else self._default(tool, keys)))
        return offered

    def keys(self, tool: Tool) -> list[str]:
        """Return the instances that would take it; "" for a chart that has one."""
        if tool.name not in self._keys:
            keys = (each.key for each in self._instances(tool) if self.applies(tool, each))
            self._keys[tool.name] = list(islice(keys, _MOST_KEYS))
        return self._keys[tool.name]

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
        called = [e.key for e in self.journal.reported if (e.machine, e.event) == (tool.machine, tool.info.name)]
        default = self._default(tool, [*dict.fromkeys([*keys, *called])])
        if default is None and not keys and tool.machine in self.focus:
            default = self.focus[tool.machine]
            if default is None:
                raise InvalidEvent(f"{tool.name} does not apply now: no {tool.machine} is open to it")
        if default is None:
            raise InvalidEvent(
                f"{tool.name}: field {tool.key_field!r} is required" + (f": one of {keys}" if keys else "")
            )
        return default

    def obstacle(self, tool: Tool, instance: Instance) -> str | None:
        """Why this message cannot mean the tool's event, whatever the chart would say."""
        if _is_an_answer(tool.outline, tool.info.name) and self.journal.asked_since(instance):
            return "its question was asked only after this message was written"
        for part in self.parts:
            if why := part.obstacle(self.journal, instance, tool.info.name):
                return why
        return None

    def _default(self, tool: Tool, keys: list[str]) -> str | None:
        if (focus := self.focus.get(tool.machine)) is not None:
            return focus if focus in keys else None
        return keys[0] if len(keys) == 1 else None

    def _instances(self, tool: Tool) -> list[Instance]:
        if not tool.key_field:
            return [self.subject.peer(tool.machine)]
        if tool.machine in self.focus:
            return sorted(self.subject.latest(tool.machine), key=lambda each: each.key != self.focus[tool.machine])
        return self.subject.peers(tool.machine, tool.outline.states_with(tool.info.name))

    def takes_new_keys(self, tool: Tool) -> bool:
        starts = tool.key_field and tool.info.name in tool.outline.handled(tool.outline.initial)
        return bool(starts) and self.subject.refusal(tool.machine, tool.kind, _UNUSED_KEY) is None

    def applies(self, tool: Tool, instance: Instance) -> bool:
        """Whether this message can mean the tool's event, and the instance would take it."""
        outline, states = tool.outline, instance.states
        # Most tools are out of place, and wording that refusal would be most of their cost.
        if tool.info.source == "user" and not (tool.info.name in outline.handled(states) or outline.eventless(states)):
            return False
        if any(part.hides(self.journal, instance, tool.info.name) for part in self.parts):
            return False
        if self.subject.refusal(tool.machine, tool.kind, instance.key) or self.obstacle(tool, instance):
            return False
        return not (_is_an_answer(outline, tool.info.name) and self.journal.opened(instance))


@cache
def _is_an_answer(outline: Outline, event: str) -> bool:
    """Whether it is a user's event that applies only inside a conversation, or that gives one some text.

    A guarded transition that stays put outside the conversation only tidies up after it.
    """
    if outline.info(event).source != "user" or event in getattr(outline.chart, "corrections", ()):
        return False
    fields = attrs.fields(attrs.resolve_types(outline.events[event]))
    needs_text = any(each.type is str and each.default is attrs.NOTHING for each in fields)
    at_first = outline.handled(outline.initial).get(event, ())
    if needs_text and not any(each.targets or not each.conditions for each in at_first):
        return True
    conversation = set(outline.chart.conversation)
    edges = (each for each in outline.edges if event in each.events and (each.targets or not each.conditions))
    inside = [bool(conversation & set(outline.lineage(each.source))) for each in edges]
    return bool(inside) and all(inside)
