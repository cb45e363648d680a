"""A chart class as plain data: the one reading of it that the engine, the diagrams and the checks share."""

import inspect
import re
from collections.abc import Callable, Container, Iterator, Mapping
from functools import cache, cached_property
from itertools import count
from typing import Any, Literal, get_args

import attrs
from statemachine import State
from statemachine.graph import iterate_states

from turnchart.machines.core.callbacks import Action, Guard
from turnchart.machines.core.definition import (
    OPTIONS,
    ChartDefinition,
    callback_groups,
    events_of,
    option,
    transitions_of,
)
from turnchart.machines.core.events import EventInfo, info_of, timer_event
from turnchart.machines.core.forms import EMPTY, Form
from turnchart.machines.core.questions import RECEIPT_EVENTS, SayDelivered
from turnchart.machines.core.shorthand import Inline, Timeout, setting_names
from turnchart.machines.core.wording import Catalogue
from turnchart.machines.errors import InvalidChart, InvalidEvent, unknown

Kind = Literal["atomic", "compound", "parallel", "final", "history", "deep_history"]


@attrs.frozen
class Node:
    name: str
    title: str
    """The words given as `State("...")`, else the name."""
    kind: Kind
    parent: str | None
    initial: bool
    children: tuple[str, ...]
    enter: tuple[Action, ...]
    exit: tuple[Action, ...]
    brief: str = ""
    form: Form | None = None
    timeouts: tuple[Action, ...] = ()
    """What sets the timers of its `after` transitions. These run ahead of `enter`."""


@attrs.frozen
class Condition:
    guard: Guard
    expected: bool
    """False for `unless=`."""

    @property
    def text(self) -> str:
        return self.guard.text if self.expected else self.guard.otherwise

    @property
    def otherwise(self) -> str:
        return self.guard.otherwise if self.expected else self.guard.text


@attrs.frozen
class Edge:
    id: str
    """`source>event>target`, with `#2` and on for repeats (see `numbered`). The log names transitions by it."""
    source: str
    targets: tuple[str, ...]
    """Empty when it stays where it is."""
    events: tuple[str, ...]
    """Empty when it is taken as soon as its guards pass."""
    conditions: tuple[Condition, ...]
    actions: tuple[Action, ...]
    implied: tuple[Condition, ...] = ()
    """Guards that a pack adds after the chart's own. No picture shows them, and if one fails the event is refused."""
    transition: Any = attrs.field(default=None, eq=False, repr=False)
    """python-statemachine's own, or None for one that a form adds."""

    @property
    def rules(self) -> tuple[str, ...]:
        cited = [action.rule for action in self.actions] + [each.guard.rule for each in self.conditions]
        return tuple(dict.fromkeys(filter(None, cited)))


@attrs.define(eq=False)
class Outline:
    chart: type[ChartDefinition]
    name: str
    summary: str
    data_type: Any
    events: dict[str, type]
    nodes: dict[str, Node]
    """In document order, parents first."""
    edges: list[Edge]
    """For each source, in the order in which they are tried."""
    catalogue: Catalogue
    restarts: list[tuple[str, Action]] = attrs.Factory(list)
    """Each state with a timeout that a user's event starts again, and the action that does so."""
    waits: dict[str, dict[str, None]] = attrs.Factory(dict)
    """For each timer that `after` or `every` declares, when it fires, in words."""
    fallbacks: dict[str, Callable[[Any], bool]] = attrs.Factory(dict)
    """From a pack: for an event that has no transition, what takes it and says whether it applied."""
    watchers: list[Callable[..., None]] = attrs.Factory(list)
    """From a pack: what runs after each accepted event, given the chart and its earlier states and timers."""

    def info(self, event: str) -> EventInfo:
        return info_of(self.events[event])

    def event_name(self, name: str) -> str:
        """Return today's name for an event that may have been renamed."""
        return self.renamed_events.get(name, name)

    @cached_property
    def renamed_events(self) -> Mapping[str, str]:
        return option(self.chart, "renamed_events")  # type: ignore[no-any-return]

    @cached_property
    def finished(self) -> frozenset[str]:
        """For a keyed chart, the states in which its instances end up."""
        final = (node.name for node in self.nodes.values() if node.kind == "final" and node.parent is None)
        return frozenset(self.nodes.keys() & {*option(self.chart, "finished"), *final} if self.chart.keyed else ())

    @cached_property
    def briefed(self) -> tuple[str, ...]:
        """The states that have a brief."""
        return tuple(node.name for node in self.nodes.values() if node.brief)

    @cached_property
    def may_be_held_back(self) -> frozenset[str]:
        """The events that have a transition with `implied` guards."""
        return frozenset(event for edge in self.edges if edge.implied for event in edge.events)

    @cached_property
    def questions(self) -> frozenset[str]:
        """The intents that a user's event answers."""
        infos = map(info_of, self.events.values())
        return frozenset(info.answers for info in infos if info.source == "user" and info.answers)

    @property
    def actions(self) -> list[Action]:
        """Those of its transitions, and then of its states."""
        own = (action for node in self.nodes.values() for action in (*node.timeouts, *node.enter, *node.exit))
        return [*(action for edge in self.edges for action in edge.actions), *own]

    @property
    def sendable(self) -> dict[str, type]:
        return {name: kind for name, kind in self.events.items() if info_of(kind).sendable}

    @cached_property
    def receipt_event(self) -> str:
        """What confirms that a question arrived: the chart's own kind of `SayDelivered`, or else that."""
        return next(name for name, kind in self.events.items() if issubclass(kind, SayDelivered))

    def lineage(self, state: str | None) -> Iterator[str]:
        """Return a state, then each of its ancestors."""
        while state is not None:
            yield state
            state = self.nodes[state].parent

    @cached_property
    def initial(self) -> tuple[str, ...]:
        """The configuration that a new instance enters."""
        nodes = self.nodes
        return tuple(name for name in nodes if all(nodes[state].initial for state in self.lineage(name)))

    @cached_property
    def first_history(self) -> dict[str, list[str]]:
        """Where a history state with no transition of its own leads before its parent has ever been left."""
        nodes, sources = self.nodes, {edge.source for edge in self.edges}
        histories = (node for node in nodes.values() if "history" in node.kind and node.name not in sources)
        return {
            node.name: [each for each in nodes[node.parent].children if nodes[each].initial]
            for node in histories
            if node.parent
        }

    @cache  # noqa: B019 (an outline lives as long as its class)
    def entered_through(self, history: str, kept: tuple[str, ...]) -> tuple[str, ...]:
        """Return what a history state restores. A deep one enters just the states listed, so they must reach leaves."""
        nodes, states = self.nodes, set(kept)
        for node in nodes.values() if nodes[history].kind == "deep_history" else ():
            if node.name in states and states.isdisjoint(node.children):
                states.update(child for child in node.children if nodes[child].initial)
        return self.in_order(states)

    def entered_by(self, edge: Edge) -> tuple[str, ...]:
        """Return the states that a transition enters: its targets, their initial descendants, and new ancestors."""
        entered = {state for target in edge.targets for state in self.lineage(target)} - {*self.lineage(edge.source)}
        entered.update(edge.targets)
        for node in self.nodes.values():
            if node.name in entered and (node.kind == "parallel" or entered.isdisjoint(node.children)):
                entered.update(child for child in node.children if self.nodes[child].initial)
        return self.in_order(entered)

    def actions_on(self, event: str) -> list[Action]:
        """Return the actions of an event's transitions, of the states that they enter, and of what follows at once."""
        edges = [edge for edge in self.edges if event in edge.events]
        for edge in edges:
            edges += [each for each in self.eventless(self.entered_by(edge)) if each not in edges]
        entered = (self.nodes[name] for edge in edges for name in self.entered_by(edge))
        own = (action for node in entered for action in (*node.timeouts, *node.enter))
        return [*(action for edge in edges for action in edge.actions), *own]

    def speaks_on(self, event: str) -> bool:
        return any(label.partition(":")[0] == "say" for each in self.actions_on(event) for label in each.effects)

    def in_order(self, states: Container[str]) -> tuple[str, ...]:
        return tuple(name for name in self.nodes if name in states)

    @cached_property
    def starts_quietly(self) -> bool:
        """Whether entering the initial states runs no action and takes no transition."""
        entered = (self.nodes[name] for name in self.initial)
        return not self.eventless(self.initial) and not any(node.enter or node.timeouts for node in entered)

    @cache  # noqa: B019
    def leaves(self, states: tuple[str, ...]) -> tuple[str, ...]:
        """Return those of these states that have no children."""
        return tuple(name for name in states if not self.nodes[name].children)

    @cache  # noqa: B019
    def eventless(self, states: tuple[str, ...]) -> tuple[Edge, ...]:
        """Return the transitions out of a configuration that wait only for their guards."""
        return tuple(edge for edge in self.edges if edge.source in states and not edge.events)

    @cache  # noqa: B019
    def stored_states(self, within: tuple[str, ...]) -> list[str]:
        """Return what a snapshot's `state`, the first region's leaf, can be while any of these states is active."""
        nodes = self.nodes
        later_regions = {region for node in nodes.values() if node.kind == "parallel" for region in node.children[1:]}
        unnamed = any(not later_regions.isdisjoint(self.lineage(state)) for state in within if state in nodes)
        return [
            name
            for name in self.leaves(tuple(nodes))
            if unnamed or any(state in within for state in self.lineage(name))
        ]

    @cache  # noqa: B019
    def states_with(self, event: str, *, moving: bool = False) -> tuple[str, ...]:
        """Return the states that have a transition for an event; with `moving`, one that has a target."""
        edges = (edge for edge in self.edges if event in edge.events and (edge.targets or not moving))
        return tuple(dict.fromkeys(edge.source for edge in edges))

    @cache  # noqa: B019
    def handled(self, states: tuple[str, ...]) -> dict[str, list[Edge]]:
        """Return the candidates, innermost first, for each event that has a transition in this configuration."""
        found: dict[str, list[Edge]] = {}
        for state in sorted(states, key=lambda name: -len(list(self.lineage(name)))):
            for edge in self.edges:
                for event in edge.events if edge.source == state else ():
                    found.setdefault(event, []).append(edge)
        return found


def outline_of(chart: type[ChartDefinition]) -> Outline:
    """Read a chart class, and refuse what could not be stored, restored or drawn."""
    if hasattr(chart, "_io_processor"):
        raise InvalidChart(
            f"{chart.__name__} was loaded by statemachine.io, whose datamodel would be lost between events. "
            'Write it in turnchart\'s YAML, with `data` for `datamodel`, and pass that file: machines=["chart.yaml"]'
        )
    if not (isinstance(chart, type) and issubclass(chart, ChartDefinition) and chart.states):
        raise InvalidChart(f"{chart!r} is not a subclass of turnchart.machines.Chart with states")
    return _read(chart)


@cache
def _read(chart: type[ChartDefinition]) -> Outline:
    name = getattr(chart, "machine", None)
    if not (isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_]*", name)):
        raise InvalidChart(f'{chart.__name__} needs a stored name in lower case, such as machine = "water"')
    states = list(iterate_states(chart.states))
    forms = {state.id: form for state in states if (form := vars(state).get("_form"))}
    for form in forms.values():
        install(chart, form.open, form.fill, form.filled, form.gave_up)
    install(chart, *(each.func for group in callback_groups(chart) for each in group if isinstance(each.func, Inline)))
    outline = Outline(
        chart,
        name,
        inspect.cleandoc(chart.__doc__ or ""),
        _data_type(chart),
        _events(chart),
        {state.id: _node(chart, state) for state in states},
        _edges(chart),
        Catalogue(name, chart.wording),
    )
    for state, form in forms.items():
        _add_form(outline, state, form)
    waits: dict[object, object] = {}
    for transition in transitions_of(chart):
        if timeout := vars(transition).get("timeout"):
            _add_timeout(outline, transition, timeout)
            timer = _event_names(transition)[0]
            if waits.setdefault((transition.source.id, timer), timeout.wait) != timeout.wait:
                raise InvalidChart(
                    f"{chart.__name__}: the timer {timer!r} has two waits in one state; give each a name"
                )
    for mistake in _mistakes(outline, states):
        raise InvalidChart(f"{chart.__name__}: {mistake}")
    chart._extend(outline)
    if outline.questions:
        _add_reports(outline)
    return outline


def install(chart: type, *callbacks: Inline) -> tuple[Any, ...]:
    """Make methods of these, so that they are found by name like any other. Returns their declarations."""
    for each in callbacks:
        setattr(chart, each, each.method)
    return tuple(vars(each.method)["__declaration__"] for each in callbacks)


def _add_form(outline: Outline, state: str, form: Form) -> None:
    """Give a form its event, its place in the data, and the actions that ask for it."""
    chart, node, own = outline.chart, outline.nodes[state], attrs.fields_dict(outline.data_type)
    if outline.events.setdefault(form.name, form.event) is not form.event:
        raise InvalidChart(f"{chart.__name__}: the form {form.name!r} makes its own event, so no other may be so named")
    if isinstance(form.tries, str) and form.tries not in setting_names(chart):
        raise InvalidChart(f"{chart.__name__}: in `tries`: {unknown('setting', form.tries, setting_names(chart))}")
    for name in (name for name in form.fields if name in own and own[name].default not in EMPTY):
        raise InvalidChart(f'{chart.__name__}: a form asks for {name!r}, so its default must be None or ""')
    if lacking := {name: field for name, field in form.data_fields().items() if name not in own}:
        outline.data_type = attrs.make_class(outline.data_type.__name__, lacking, (outline.data_type,), slots=True)
    opening, filling = install(chart, form.open, form.fill)
    outline.nodes[state] = attrs.evolve(node, form=form, enter=(*node.enter, opening))
    own_edges = [edge for edge in outline.edges if edge.source == state and form.name in edge.events]
    if all(edge.conditions for edge in own_edges):
        number = sum(not edge.targets for edge in own_edges)
        label = f"{state}>{form.name}>" + (f"#{number + 1}" if number else "")
        outline.edges.append(Edge(label, state, (), (form.name,), (), (filling,)))


def _add_timeout(outline: Outline, transition: Any, timeout: Timeout) -> None:
    """Give an `after` transition its timer event, and have its source state set that timer."""
    chart, node = outline.chart, outline.nodes[transition.source.id]
    if not (names := _event_names(transition)):
        raise InvalidChart(f"{chart.__name__}: a timeout from {node.name} needs a name, as in gone = after(...)")
    timer = names[0]
    if timer not in outline.events:
        proactive = outline.speaks_on(timer) if timeout.proactive is None else timeout.proactive
        kind = type(timer, (), {"__doc__": f"A timer that fires {timeout.describe(chart) or 'when it is due'}."})
        outline.events[timer] = timer_event(timer, rule=timeout.rule, proactive=proactive, every=timeout.every)(kind)
    if outline.info(timer).source != "timer" or outline.info(timer).every != timeout.every:
        raise InvalidChart(f"{chart.__name__}: the timer {timer!r} has the name of another kind of event")
    outline.waits.setdefault(timer, {})[timeout.describe(chart)] = None
    if timeout.every:
        return
    (start,) = install(chart, timeout.starter(chart, timer, node.name))
    if all(each.name != start.name for each in node.timeouts):
        outline.nodes[node.name] = attrs.evolve(node, timeouts=(*node.timeouts, start))
        outline.restarts += [(node.name, start)] if timeout.restart else []


def _add_reports(outline: Outline) -> None:
    """Make a chart that asks questions take their receipts, whether or not it has a transition for them."""
    said = {label.partition(":")[2] for each in outline.actions for label in each.effects if label.startswith("say")}
    chart = outline.chart.__name__
    for intent in sorted(outline.questions - said) if said and "" not in said else ():
        raise InvalidChart(f"{chart}: no action says what answers= names: {unknown('intent', intent, said)}")
    for kind in RECEIPT_EVENTS:
        name, own = info_of(kind).name, any(issubclass(each, kind) for each in outline.events.values())
        if not own and outline.events.setdefault(name, kind) is not kind:
            raise InvalidChart(f"{chart}: the event name {name!r} is taken by receipts; choose another")


def _data_type(chart: type) -> Any:
    for cls in chart.__mro__:
        for base in vars(cls).get("__orig_bases__", ()):
            for kind in (each for each in get_args(base) if isinstance(each, type) and each is not Any):
                if not attrs.has(kind):
                    raise InvalidChart(f"{chart.__name__}: its data, {kind.__name__}, must be an attrs class")
                if any(field.default is attrs.NOTHING for field in attrs.fields(kind)):
                    raise InvalidChart(f"{chart.__name__}: every field of {kind.__name__} needs a default")
                return kind
    return NoData


@attrs.define
class NoData:
    """The data of a chart that declares none."""


def _events(chart: type[ChartDefinition]) -> dict[str, type]:
    try:
        return {info_of(kind).name: kind for kind in chart.accepts}
    except InvalidEvent:
        raise InvalidChart(f"{chart.__name__}.accepts may list only classes declared as events") from None


def _declared(chart: type, spec: Any) -> Any:
    method = spec.func.method if isinstance(spec.func, Inline) else getattr(chart, spec.attr_name, None)
    return getattr(method, "__declaration__", None)


def _actions(chart: type, *groups: Any) -> tuple[Action, ...]:
    specs = [spec for group in groups for spec in group if spec.attr_name != "before_transition"]
    return tuple(
        _declared(chart, spec) or Action(spec.attr_name)
        for spec in specs
        if not spec.is_convention or hasattr(chart, spec.attr_name)
    )


def _node(chart: type, state: Any) -> Node:
    kinds: dict[Kind, object] = {
        "deep_history": state.is_history and state.type.is_deep,
        "history": state.is_history,
        "final": state.final,
        "parallel": state.parallel,
        "compound": state.states,
    }
    named = state.name.lower().replace(" ", "_") != state.id.lower()
    return Node(
        state.id,
        str(state.name) if named else state.id,
        next((kind for kind, applies in kinds.items() if applies), "atomic"),
        state.parent.id if state.parent else None,
        bool(state.initial),
        tuple(child.id for child in [*state.states, *state.history]),
        _actions(chart, state.enter),
        _actions(chart, state.exit),
        vars(state).get("_brief", ""),
    )


def _edges(chart: type[ChartDefinition]) -> list[Edge]:
    transitions = [each for each in transitions_of(chart) if not each.initial]
    ids = _ids(chart, transitions)
    return [
        Edge(
            ids[id(each)],
            each.source.id,
            tuple(target.id for target in each.targets),
            _event_names(each),
            tuple(_condition(chart, spec) for spec in each.cond),
            _actions(chart, each.before, each.on, each.after),
            transition=each,
        )
        for each in transitions
    ]


def _event_names(transition: Any) -> tuple[str, ...]:
    # python-statemachine gives done_state_x the alias done.state.x.
    return tuple(str(event) for event in transition.events if "." not in event)


def _ids(chart: type, transitions: list[Any]) -> dict[int, str]:
    alike: dict[str, list[Any]] = {}
    for each in transitions:
        label = f"{each.source.id}>{','.join(_event_names(each))}>{','.join(target.id for target in each.targets)}"
        alike.setdefault(label, []).append(each)
    ids = {}
    for label, group in alike.items():
        given = [each.number for each in group if hasattr(each, "number")]
        if len(set(given)) < len(given):
            raise InvalidChart(f"{chart.__name__}: two transitions {label} have the same number; give each its own")
        free = (number for number in count(1) if number not in given)
        for each in group:
            number = getattr(each, "number", None) or next(free)
            ids[id(each)] = label if number == 1 else f"{label}#{number}"
    return ids


def _condition(chart: type, spec: Any) -> Condition:
    declared = _declared(chart, spec)
    if not isinstance(declared, Guard):
        raise InvalidChart(
            f"{chart.__name__}: the guard {spec.attr_name!r} must be a method declared with @guard(...), so that "
            "diagrams and refusals can say what it means. For several, pass a list."
        )
    return Condition(declared, bool(spec.expected_value))


def _reserved(chart: type[ChartDefinition]) -> set[str]:
    """Return the names of the framework's and the packs' base classes. A name that a chart only declares is free."""
    bases = [each for each in chart.__mro__ if issubclass(each, ChartDefinition) and not each.states]
    ours = (each for each in bases if "pack" in vars(each) and vars(each)["pack"] is option(each, "pack"))
    names = {name for each in ours for name in dir(each)} - OPTIONS.keys()
    return names if option(chart, "settings_type") else names - {"settings"}


def _mistakes(outline: Outline, states: list[State]) -> Iterator[str]:
    """Yield what would keep a chart from being stored, restored or drawn."""
    chart = outline.chart
    if len(outline.nodes) != len(states) or any(state.value != state.id for state in states):
        yield "states are stored by name, so each needs a name of its own and no value="
    if any(getattr(event, "delay", 0) for event in events_of(chart)) or any(
        not spec.is_convention or hasattr(chart, spec.attr_name) for state in states for spec in state.invoke
    ):
        yield "delay=, timeout() and invoke do not survive a restart. Use after(), or start_timer()."
    specs = [spec for group in callback_groups(chart) for spec in group]
    members = {name: each for base in reversed(chart.__mro__) for name, each in vars(base).items()}
    called = {*vars(chart), "settled", "missed", *(spec.attr_name for spec in specs)}
    methods = [each for name, each in members.items() if name in called or hasattr(each, "__method__")]
    for method in (*methods, *(spec.func for spec in specs)):
        if inspect.iscoroutinefunction(getattr(method, "__method__", method)):
            yield (
                "guards and actions run inside a transaction, so they cannot be async. Make "
                f"{getattr(method, '__name__', method)!r} a plain method, "
                "and leave slow work to the host with an effect."
            )
    used = {event for edge in outline.edges for event in edge.events if not event.startswith("done_state_")}
    for event in sorted(used - outline.events.keys()):
        yield f"a transition has an event that `accepts` does not list: {unknown('event', event, outline.events)}"
    for event in sorted(outline.events.keys() - used):
        yield f"no transition handles the event {event!r}"
    for name in sorted((used | outline.nodes.keys()) & _reserved(chart)):
        yield f"{name!r} is a name that Chart itself uses; choose another for this state or event"
    for spec in specs:
        if isinstance(spec.func, str) and not spec.is_convention and not hasattr(chart, spec.func):
            yield unknown("action", spec.func, set(dir(chart)) - _reserved(chart))
    for state in (each for each in chart.conversation if each not in outline.nodes):
        yield f"in `conversation`: {unknown('state', state, outline.nodes)}"
    ends = {*option(chart, "finished"), *(edge.source for edge in outline.edges)}
    for node in outline.nodes.values():
        if node.parent is None and node.kind == "atomic" and node.name not in ends:
            yield f"nothing leads out of the state {node.name!r}. Give it a transition, or final=True"
    for event, kind in outline.events.items():
        if info_of(kind).source == "timer" and attrs.fields(kind):
            yield f"the timer {event!r} has fields; keep what it needs in the chart's data"
