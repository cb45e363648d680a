"""A chart as JSON. Every picture is drawn from this alone, so a saved one can be drawn and compared later."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import attrs

from turnchart.machines.core.events import Source
from turnchart.machines.core.languages import closest_first
from turnchart.machines.core.outline import Kind

FORMAT = 1
Text = dict[str, str]
"""Words by locale."""


@attrs.frozen
class Action:
    name: str
    label: Text
    """Its main effect, or else its name, in plain words."""
    text: str
    rule: str | None
    effects: list[str]
    timers: list[str]


@attrs.frozen
class Guard:
    name: str
    expected: bool
    """False for `unless=`."""
    rule: str | None
    text: Text
    """What holds when the transition may be taken."""
    opposite: Text


@attrs.frozen
class State:
    name: str
    kind: Kind
    parent: str | None
    initial: bool
    children: list[str]
    label: Text
    note: Text
    enter: list[Action]
    exit: list[Action]
    brief: str = ""


@attrs.frozen
class Event:
    name: str
    source: Source
    rule: str | None
    about: str
    label: Text
    when: Text
    """For a timer, when it fires."""
    fields: list[str]
    details: dict[str, dict[str, Any]] = attrs.field(factory=dict)
    """For each field, its `about`, its `options` and whether it is `required`."""
    proactive: bool = False


@attrs.frozen
class Transition:
    id: str
    source: str
    targets: list[str]
    events: list[str]
    guards: list[Guard]
    actions: list[Action]
    rules: list[str]
    effects: list[str]
    timers: list[str]


@attrs.frozen
class Setting:
    value: Any
    rule: str | None
    label: Text = attrs.field(factory=dict, eq=False)
    about: Text = attrs.field(factory=dict, eq=False)


@attrs.frozen
class Code:
    """A piece of the code that a chart runs."""

    kind: str
    """guard, action, function, or declaration for a class, a constant or a YAML file."""
    fingerprint: str
    source: str = attrs.field(eq=False)
    used_by: list[str] = attrs.field(eq=False)
    """The guards and actions that use it, however indirectly."""


@attrs.frozen
class Comment:
    on: str
    """The name of a state, or the id of a transition."""
    text: str
    by: str = ""
    date: str = ""


@attrs.frozen
class SignOff:
    by: str
    date: str
    comments: list[Comment] = attrs.field(factory=list)
    """Those that were still open."""


@attrs.frozen
class View:
    name: str
    title: Text
    about: Text
    transitions: list[str]
    main: list[str] = attrs.field(factory=list)
    """The states of the main path, in order."""
    drawn_from: dict[str, list[str]] = attrs.field(factory=dict)
    """For a compound state's transition, the inner states that it is drawn from instead."""
    assume: dict[str, bool] = attrs.field(factory=dict)
    guards: list[str] | None = None
    """The only guards that it spells out, if it is a summary."""
    flatten: list[str] = attrs.field(factory=list)
    """Compound states that are drawn as a box of their own, and not as a frame."""
    order: list[str] = attrs.field(factory=list)
    """States from top to bottom."""


@attrs.frozen
class Description:
    format: int
    machine: str
    summary: str
    keyed: bool
    version: int
    initial: list[str]
    conversation: list[str]
    states: list[State]
    """Parents first."""
    events: list[Event]
    transitions: list[Transition]
    """For each source, in the order in which they are tried."""
    effects: dict[str, Text]
    wording: dict[str, dict[str, Any]]
    policy: dict[str, Setting]
    views: list[View]
    warnings: list[str] = attrs.field(eq=False)
    """What the views and labels name that the chart does not have."""
    rules: dict[str, Text] | None = None
    """The sentence of each rule that it cites. None in a description from before this and the fields below."""
    refusals: dict[str, str] = attrs.field(factory=dict)
    """The reason given for `state>event`, where that has no transition."""
    asks: list[str] = attrs.field(factory=list)
    """Its questions to other charts, as `machine.question`."""
    fingerprint: str = ""
    """Of all its code. It is empty in a description from a release that had none."""
    code: dict[str, Code] = attrs.field(factory=dict)
    sign_off: SignOff | None = attrs.field(default=None, eq=False)

    def to_dict(self) -> dict[str, Any]:
        return attrs.asdict(self)

    @cached_property
    def state(self) -> dict[str, State]:
        return {state.name: state for state in self.states}

    @cached_property
    def event(self) -> dict[str, Event]:
        return {event.name: event for event in self.events}

    @cached_property
    def transition(self) -> dict[str, Transition]:
        return {transition.id: transition for transition in self.transitions}

    def lineage(self, state: str | None) -> Iterator[str]:
        """A state, then each of its ancestors."""
        while state is not None:
            yield state
            state = self.state[state].parent


def in_locale(text: Text, locale: str) -> str:
    return next(filter(None, map(text.get, closest_first(text, locale))), "")
