"""What changed between a saved description of a chart and the present one."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import attrs

from turnchart.diagrams.errors import DiagramError
from turnchart.diagrams.model.description import Action, Description, Guard, State, Transition
from turnchart.diagrams.model.words import word

Facts = dict[str, dict[str, Any]]
"""For each named thing, its aspects."""


@attrs.frozen
class Change:
    kind: str
    """added, removed or changed."""
    what: str
    """state, transition, guard, event, policy or wording."""
    name: str
    aspect: str | None = None
    old: Any = None
    new: Any = None

    def __str__(self) -> str:
        head = f"{self.kind:<8}{self.what} {self.name}"
        if self.kind != "changed":
            return head
        old, new = (json.dumps(each, ensure_ascii=False, default=str) for each in (self.old, self.new))
        return f"{head}: {self.aspect} was {old}, is {new}"


@attrs.frozen
class Comparison:
    changes: list[Change]
    chart: Description
    """Both versions in one, with one view, "diff": what changed, along the main path."""
    marks: dict[str, str]
    """For `Overlay.marks`."""


def compare(old: Description, new: Description) -> Comparison:
    if old.machine != new.machine:
        raise DiagramError(
            f"the saved description is of {old.machine!r}, so it cannot be compared with {new.machine!r}"
        )
    ids = _pair(old, new)
    old = attrs.evolve(old, transitions=[attrs.evolve(each, id=ids[each.id]) for each in old.transitions])
    kept = old.transition.keys() & new.transition.keys()
    guards = list(_differences("guard", _guards(old), _guards(new)))
    changes = [
        *_differences("state", _states(old), _states(new)),
        *_differences("transition", _transitions(old, kept), _transitions(new, kept)),
        *guards,
        *_differences("event", _events(old), _events(new)),
        *_differences("policy", _policy(old), _policy(new)),
        *_differences("wording", _wording(old), _wording(new)),
    ]
    reworded = {each.name for each in guards if each.kind == "changed"}
    altered = {each.name for each in changes if (each.what, each.kind) == ("event", "changed")}
    marks = {
        each.id: "changed"
        for each in new.transitions
        if reworded.intersection(guard.name for guard in each.guards) or altered.intersection(each.events)
    }
    marks |= {each.name: each.kind for each in changes if each.what in ("state", "transition")}
    return Comparison(changes, _both(old, new, changes), marks)


def _pair(old: Description, new: Description) -> dict[str, str]:
    """The present id of each old transition. `#2` is only a position, so guards decide first which is which."""
    ids: dict[str, str] = {}
    free = list(new.transitions)
    for likeness in (_conditions, lambda each: _deeds(each.actions), lambda _: None):
        for before in (each for each in old.transitions if each.id not in ids):
            alike = (each for each in free if _ends(each) == _ends(before) and likeness(each) == likeness(before))
            if match := next(alike, None):
                ids[before.id] = match.id
                free.remove(match)
    gone = (each.id for each in old.transitions if each.id not in ids)
    return ids | {id: f"{id}(old)" if id in new.transition else id for id in gone}


def _ends(transition: Transition) -> object:
    return transition.source, transition.events, transition.targets


def _conditions(transition: Transition) -> list[str]:
    return [_named(guard) for guard in transition.guards]


def _named(guard: Guard) -> str:
    return guard.name if guard.expected else f"not {guard.name}"


def _deeds(actions: Iterable[Action]) -> list[str]:
    return [f"{each.name} ({', '.join(each.effects)})" if each.effects else each.name for each in actions]


def _states(chart: Description) -> Facts:
    def facts(state: State) -> dict[str, Any]:
        place = {"kind": state.kind, "parent": state.parent, "initial": state.initial}
        timers = [timer for action in state.enter + state.exit for timer in action.timers]
        does = {"entry": _deeds(state.enter), "exit": _deeds(state.exit), "timers": timers}
        return place | does | {"note": state.note.get("en"), "holds the floor": state.name in chart.conversation}

    return {state.name: facts(state) for state in chart.states}


def _transitions(chart: Description, kept: set[str]) -> Facts:
    found: Facts = {}
    tried: dict[object, list[str]] = {}
    for each in chart.transitions:
        earlier = tried.setdefault((each.source, *each.events), [])
        found[each.id] = {"guards": _conditions(each), "actions": _deeds(each.actions), "tried after": list(earlier)}
        found[each.id] |= {"rules": each.rules, "timers": each.timers}
        earlier += [each.id] if each.id in kept else []
    return found


def _guards(chart: Description) -> Facts:
    guards = (guard for each in chart.transitions for guard in each.guards)
    return {
        each.name: {"text": (each.text if each.expected else each.opposite).get("en"), "rule": each.rule}
        for each in guards
    }


def _events(chart: Description) -> Facts:
    return {
        each.name: {"source": each.source, "fields": each.fields, "when": each.when.get("en")} for each in chart.events
    }


def _policy(chart: Description) -> Facts:
    # Through JSON, as the saved one went, since a custom setting may be a date or a tuple.
    return {name: {"value": json.loads(json.dumps(each.value, default=str))} for name, each in chart.policy.items()}


def _wording(chart: Description) -> Facts:
    return {
        f"{locale}.{name}": {"text": text}
        for locale, entries in chart.wording.items()
        for name, text in entries.items()
    }


def _differences(what: str, old: Facts, new: Mapping[str, dict[str, Any]]) -> Iterator[Change]:
    for name, facts in new.items():
        if name not in old:
            yield Change("added", what, name, new=facts)
            continue
        for aspect, value in facts.items():
            if value != old[name][aspect]:
                yield Change("changed", what, name, aspect, old[name][aspect], value)
    yield from (Change("removed", what, name, old=facts) for name, facts in old.items() if name not in new)


def _both(old: Description, new: Description, changes: list[Change]) -> Description:
    states = new.states + [state for state in old.states if state.name not in new.state]
    states = [attrs.evolve(each, children=[one.name for one in states if one.parent == each.name]) for each in states]
    numbers = [each for each in changes if (each.what, each.kind) == ("policy", "changed")]
    about = "; ".join(f"{each.name}: {each.old} → {each.new}" for each in numbers)
    title = {locale: word("changes", locale) for locale in ("en", "zh")}
    first = new.views[0]
    context = [id for id in first.transitions if not first.main or _near(new, id, first.main)]
    view = attrs.evolve(first, name="diff", title=title, about={"en": about}, transitions=context)
    return attrs.evolve(
        new,
        states=states,
        events=new.events + [event for event in old.events if event.name not in new.event],
        transitions=new.transitions + [each for each in old.transitions if each.id not in new.transition],
        views=[view],
    )


def _near(chart: Description, id: str, main: list[str]) -> bool:
    """Whether a transition joins states of the main path."""
    on_path = {state for name in main for state in chart.lineage(name)}
    transition = chart.transition[id]
    return bool(transition.targets) and on_path.issuperset([transition.source, *transition.targets])
