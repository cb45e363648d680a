"""Makes the description of a chart from its class and the files beside it."""

import inspect
from collections.abc import Collection, Iterable
from typing import Any, Literal, get_args, get_origin

import attrs

from turnchart.diagrams.model.code import code_of, fingerprint
from turnchart.diagrams.model.description import (
    FORMAT,
    Action,
    Description,
    Event,
    Guard,
    State,
    Text,
    Transition,
)
from turnchart.diagrams.model.labels import Labels
from turnchart.diagrams.model.settings import settings_of
from turnchart.diagrams.model.views import ViewReader
from turnchart.diagrams.model.words import effect_words, with_weekdays, word
from turnchart.machines.core import callbacks
from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.definition import ChartDefinition, option
from turnchart.machines.core.outline import Condition, Edge, Node, Outline, outline_of
from turnchart.machines.core.rules import Rulebook


def describe(
    chart: type[ChartDefinition], policy: BasePolicy | None = None, *, beside: Iterable[type[ChartDefinition]] = ()
) -> Description:
    """Return all that a designer reviews about a chart, with the policy's numbers and wording filled in.

    It may cite the rules of the charts that run `beside` it.
    """
    outline, policy = outline_of(chart), policy or option(chart, "policy_type")()
    if kind := option(chart, "settings_type"):
        policy = policy.with_defaults({outline.name: kind})
    catalogue, spoken = outline.catalogue, outline.catalogue.languages(policy)
    labels = Labels(chart, policy, spoken)
    states = [_state(node, labels) for node in outline.nodes.values()]
    events = [_event(outline, name, labels) for name in outline.events]
    transitions = [_transition(outline, edge, labels) for edge in outline.edges]
    actions = [action for state in states for action in state.enter + state.exit]
    actions += [action for transition in transitions for action in transition.actions]
    effects = sorted({effect for action in actions for effect in action.effects})
    reader = ViewReader(outline, labels)
    views = reader.read()

    guards, names = {guard.name for each in transitions for guard in each.guards}, [view.name for view in views]
    known: dict[str, Collection[str]] = {"effects": effects, "actions": {action.name for action in actions}}
    known |= {"states": outline.nodes, "notes": outline.nodes, "events": outline.events, "timers": outline.events}
    known |= {"guards": guards, "unless": guards, "views": names, "about": names}
    rules = [rule for each in transitions for rule in each.rules] + [each.rule for each in actions if each.rule]
    settings = settings_of(outline, policy, rules, labels)
    known |= {table: [name.rpartition(".")[2] for name in settings] for table in ("settings", "meanings")}
    refusals = {f"{state}>{event}": each for (state, event), each in chart.refusals.items()}
    cited = {*rules, *(each.rule for each in events), *(each.rule for each in settings.values())}
    cited |= {each.rule for each in refusals.values()}
    rulebook, (code, questions) = Rulebook([*beside, chart]), code_of(outline)
    return Description(
        FORMAT,
        outline.name,
        labels.fill(outline.summary),
        chart.keyed,
        chart.version,
        list(outline.initial),
        list(chart.conversation),
        states,
        events,
        transitions,
        {effect: _effect(effect, labels) for effect in effects},
        {
            locale: {name: catalogue.find(name, locale, policy) for name in catalogue.entries(locale)}
            for locale in labels.locales
            if locale in spoken
        },
        settings,
        views,
        [*reader.warnings, *labels.unknown_names(known)],
        {
            rule: {locale: with_weekdays(text, locale) for locale, text in found.items()}
            for rule in sorted(filter(None, cited))
            if (found := rulebook.sentences(rule, policy, outline.name))
        },
        {place: each.reason for place, each in refusals.items()},
        questions,
        fingerprint([(name, each.fingerprint) for name, each in code.items()]),
        code,
    )


def _effect(effect: str, labels: Labels) -> Text:
    return {each: labels.own("effects", effect, each) or effect_words(effect, each) for each in labels.locales}


def _actions(actions: Iterable[callbacks.Action], labels: Labels) -> list[Action]:
    return [
        Action(
            each.name, _action_label(each, labels), labels.fill(each.text), each.rule, [*each.effects], [*each.timers]
        )
        for each in actions
    ]


def _action_label(action: callbacks.Action, labels: Labels) -> Text:
    if action.effects and not action.label and not labels.own("actions", action.name, "en"):
        effect = _effect(action.effects[0], labels)
        return {each: labels.own("actions", action.name, each) or words for each, words in effect.items()}
    return labels.text("actions", action.name, action.label or action.name.replace("_", " "))


def _state(node: Node, labels: Labels) -> State:
    return State(
        node.name,
        node.kind,
        node.parent,
        node.initial,
        list(node.children),
        labels.text("states", node.name, node.name),
        labels.text("notes", node.name, "" if node.title == node.name else node.title),
        _actions(node.enter, labels),
        _actions(node.exit, labels),
        labels.fill(node.brief),
    )


def _event(outline: Outline, name: str, labels: Labels) -> Event:
    info, kind = outline.info(name), outline.events[name]
    return Event(
        name,
        info.source,
        info.rule,
        labels.fill(" ".join(inspect.cleandoc(kind.__doc__ or "").split())),
        labels.text("events", name, name),
        labels.text("timers", name, " / ".join(filter(None, outline.waits.get(name, ())))),
        list(attrs.fields_dict(kind)),
        {field.name: _field(field) for field in attrs.fields(attrs.resolve_types(kind))},
        info.proactive,
    )


def _field(field: "attrs.Attribute[Any]") -> dict[str, Any]:
    about, required = field.metadata.get("about", ""), field.default is attrs.NOTHING
    return {"about": about, "options": _options(field.type), "required": required}


def _options(kind: Any) -> list[str]:
    if get_origin(kind) is Literal:
        return [*map(str, get_args(kind))]
    return [option for part in get_args(kind) for option in _options(part)]


def _transition(outline: Outline, edge: Edge, labels: Labels) -> Transition:
    cited = (outline.info(event).rule for event in edge.events if event in outline.events)
    return Transition(
        edge.id,
        edge.source,
        list(edge.targets),
        list(edge.events),
        [_guard(condition, labels) for condition in edge.conditions],
        _actions(edge.actions, labels),
        list(edge.rules or dict.fromkeys(filter(None, cited))),
        list(dict.fromkeys(effect for action in edge.actions for effect in action.effects)),
        list(dict.fromkeys(timer for action in edge.actions for timer in action.timers)),
    )


def _guard(condition: Condition, labels: Labels) -> Guard:
    guard = condition.guard
    passes = labels.text("guards", guard.name, guard.text)
    worded = not guard.otherwise.endswith(f" that {guard.text}")
    fails = labels.text("unless", guard.name, guard.otherwise if worded else word("not", "en", guard.text))
    for locale in fails:
        if locale != "en" and not labels.own("unless", guard.name, locale) and labels.own("guards", guard.name, locale):
            fails[locale] = word("not", locale, passes[locale])
    text, opposite = (passes, fails) if condition.expected else (fails, passes)
    return Guard(guard.name, condition.expected, guard.rule, text, opposite)
