"""Which tools apply to a message, and to which instances."""

from functools import cache
from itertools import islice

import attrs

from turnchart.machines.core.instance import Instance
from turnchart.machines.core.outline import Outline
from turnchart.machines.errors import InvalidEvent, unknown
from turnchart.runtime.conversation.schema import Schema
from turnchart.runtime.conversation.tools import Tool, tools_of
from turnchart.runtime.conversation.view import TurnView, in_conversation

_MOST_KEYS = 20
_MOST_INSTANCES = 10


def offered_tools(view: TurnView) -> list[Schema]:
    offered = []
    for tool in tools_of(view.subject.registry).values():
        if takes_new_keys(view, tool):
            offered.append(tool.describe(view.subject.policy))
        elif keys := open_keys(view, tool):
            offered.append(tool.describe(view.subject.policy, keys, _default_key(view, tool, keys)))
    return offered


def under_way(view: TurnView) -> list[Instance]:
    """Return the instances that hold the floor, and those that never do but have begun and listen to the user."""
    subject = view.subject
    found = [each for each in subject.talking() if each.machine not in view.focus]
    spoken_to = {tool.outline for tool in tools_of(subject.registry).values() if tool.info.source == "user"}
    for outline in subject.registry:
        # The chart that counts messages hears from the user all the time, so it is no matter that is under way.
        if outline in spoken_to and not (outline.chart.conversation or outline.chart.message_event):
            begun = [
                name for name, node in outline.nodes.items() if name not in outline.initial and node.kind != "final"
            ]
            found += subject.peers(outline.name, begun) if begun else []
    return found[:_MOST_INSTANCES]


def open_keys(view: TurnView, tool: Tool) -> list[str]:
    """Return the keys of the instances that would take it. A chart that has one instance has the key ""."""
    if not tool.key_field:
        instances = [view.subject.peer(tool.machine)]
    elif tool.machine in view.focus:
        instances = _in_focus(view, tool)
    else:
        instances = view.subject.peers(tool.machine, tool.outline.states_with(tool.info.name))
    return list(islice((each.key for each in instances if applies(view, tool, each)), _MOST_KEYS))


def takes_new_keys(view: TurnView, tool: Tool) -> bool:
    """Whether it would begin an instance, under any key that is not in use."""
    starts = bool(tool.key_field) and tool.info.name in tool.outline.handled(tool.outline.initial)
    return starts and view.subject.refusal(tool.machine, tool.kind, "\0") is None


def key_for(view: TurnView, tool: Tool, named: str | None) -> str:
    """Return the key of the instance that a call is about. Raises `InvalidEvent`."""
    if not tool.key_field:
        return ""
    if named is not None:
        key = view.subject.registry.check_key(tool.machine, named)
        if not (view.subject.stored(tool.machine, key) or takes_new_keys(view, tool)):
            raise InvalidEvent(f"{tool.name}: {unknown(tool.key_field, key, open_keys(view, tool))}")
        return key
    keys = [] if takes_new_keys(view, tool) else open_keys(view, tool)
    called = [each.key for each in view.reported if (each.machine, each.event) == (tool.machine, tool.info.name)]
    if default := _default_key(view, tool, [*{*keys, *called}]) or (not keys and view.focus.get(tool.machine)):
        return default
    if not keys and tool.machine in view.focus:
        raise InvalidEvent(f"{tool.name} does not apply now: no {tool.machine} is open to it")
    raise InvalidEvent(f"{tool.name}: field {tool.key_field!r} is required" + (f": one of {keys}" if keys else ""))


def is_offered(view: TurnView, tool: Tool, instance: Instance) -> bool:
    """Whether a tool applies to an instance, which may be one that a pack has not picked for the turn."""
    is_own = view.focus.get(tool.machine, instance.key) == instance.key
    return (is_own or any(each.key == instance.key for each in _in_focus(view, tool))) and applies(view, tool, instance)


def applies(view: TurnView, tool: Tool, instance: Instance) -> bool:
    """Whether this message can mean the tool's event, and the instance would take it."""
    outline, event, states = tool.outline, tool.info.name, instance.states
    # Most tools are out of place, and wording that refusal would be most of their cost.
    if tool.info.source == "user" and not (event in outline.handled(states) or outline.eventless(states)):
        return False
    return not (
        any(part.hides(view, instance, event) for part in view.parts)
        or view.subject.refusal(tool.machine, tool.kind, instance.key)
        or obstacle(view, tool, instance)
        or (_is_an_answer(outline, event) and instance.talking and view.crossed(instance, into=True))
    )


def obstacle(view: TurnView, tool: Tool, instance: Instance) -> str | None:
    """Return why this message cannot mean the tool's event, whatever the chart would say."""
    # A correction is about an earlier question, so it is too early only if the whole conversation came after it.
    if tool.info.name in tool.outline.chart.corrections:
        too_early = instance.talking and view.crossed(instance, into=True)
    else:
        too_early = _is_an_answer(tool.outline, tool.info.name) and view.asked_since(instance)
    if too_early:
        return "its question was asked only after this message was written"
    return next(filter(None, (part.obstacle(view, instance, tool.info.name) for part in view.parts)), None)


def _in_focus(view: TurnView, tool: Tool) -> list[Instance]:
    """Return the instance that a pack has picked for the turn, and any others that it opens the tool to."""
    picked = [view.subject.peer(tool.machine, key)] if (key := view.focus[tool.machine]) else []
    return picked + [each for part in view.parts for each in part.also_open(view, tool.machine, tool.info.name)]


def _default_key(view: TurnView, tool: Tool, keys: list[str]) -> str | None:
    if focus := view.focus.get(tool.machine):
        return focus if focus in keys else None
    return keys[0] if len(keys) == 1 else None


@cache
def _is_an_answer(outline: Outline, event: str) -> bool:
    """Whether it is a user's event that applies only inside a conversation, or that gives one some text.

    A guarded transition that stays put outside the conversation only tidies up after it.
    """
    fields = attrs.fields(attrs.resolve_types(outline.events[event]))
    needs_text = any(each.type is str and each.default is attrs.NOTHING for each in fields)
    sources = [each.source for each in outline.edges if event in each.events and (each.targets or not each.conditions)]
    inside = bool(sources) and all(in_conversation(outline, [each]) for each in sources)
    return outline.info(event).source == "user" and (inside or (needs_text and {*sources}.isdisjoint(outline.initial)))
