"""What changed between a saved description of a chart and the present one: each edit once, with what it affects."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from turnchart.diagrams.errors import DiagramError
from turnchart.diagrams.model.description import Description, Transition
from turnchart.diagrams.model.facts import Facts, conditions, facts_of
from turnchart.diagrams.model.words import everywhere


@attrs.frozen
class Change:
    kind: str
    """added, removed or changed."""
    what: str
    """policy, wording, chart, state, event, transition, guard, action, refusal or rule."""
    name: str
    aspect: str | None = None
    old: Any = None
    new: Any = None
    affects: list["Change"] = attrs.field(factory=list)
    """The other differences that follow from it."""

    def __str__(self) -> str:
        old, new = (json.dumps(each, ensure_ascii=False, default=str) for each in (self.old, self.new))
        detail = f": {self.aspect} was {old}, is {new}" if self.kind == "changed" else ""
        return "\n    ".join([f"{self.kind:<8}{self.what} {self.name}{detail}", *map(str, self.affects)])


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
    before, after = facts_of(old, kept), facts_of(new, kept)
    found = [each for what in before for each in _differences(what, before[what], after[what])]
    differences = [each for each in found if each.kind == "changed" or _is_an_edit(each, old)]
    both = _both(old, new, differences)
    marks = {name: "changed" for each in differences for name in drawn_as(each, both)}
    marks |= {each.name: each.kind for each in differences if each.what in ("state", "transition")}
    return Comparison(_edits(differences, both), both, marks)


def drawn_as(change: Change, chart: Description) -> list[str]:
    """The states and transitions that a change concerns, itself or through what it affects."""

    def uses(transition: Transition) -> bool:
        guards, actions = [each.name for each in transition.guards], [each.name for each in transition.actions]
        return change.name in {"event": transition.events, "guard": guards, "action": actions}.get(change.what, ())

    own = [change.name] if change.what in ("state", "transition") else [e.id for e in chart.transitions if uses(e)]
    if change.what == "action":
        own += [state.name for state in chart.states if change.name in (e.name for e in state.enter + state.exit)]
    return list(dict.fromkeys(own + [name for each in change.affects for name in drawn_as(each, chart)]))


def _is_an_edit(change: Change, old: Description) -> bool:
    """Guards, actions, rules and a pack's numbers come and go with the transitions that name them."""
    if change.what == "policy":
        return "." in change.name and (old.rules is not None or change.kind == "removed")
    return change.what not in ("guard", "action", "rule") and (change.what != "refusal" or old.rules is not None)


def _edits(differences: list[Change], chart: Description) -> list[Change]:
    numbers = [each for each in differences if (each.what, each.kind) == ("policy", "changed")]
    edits: list[Change] = []
    for change in differences:
        causes = _quoted(change, numbers) or [each for each in edits if _follows(change, each, chart)][:1]
        for cause in causes:
            cause.affects.append(change)
        edits += [] if causes else [change]
    return edits


def _quoted(change: Change, numbers: list[Change]) -> list[Change]:
    """The numbers whose new values are all that differs in a text."""
    if change.what in ("policy", "wording") or not (isinstance(change.old, str) and isinstance(change.new, str)):
        return []
    quoted = [each for each in numbers if str(each.old) in change.old and str(each.new) in change.new]
    values = sorted({str(value) for each in quoted for value in (each.old, each.new)}, key=len, reverse=True)
    pattern = "|".join(map(re.escape, values))
    return quoted if quoted and re.split(pattern, change.old) == re.split(pattern, change.new) else []


def _follows(change: Change, edit: Change, chart: Description) -> bool:
    if change.what == edit.what == "wording":
        # One language borrows the entry from the other.
        same = change.name.partition(".")[2] == edit.name.partition(".")[2]
        return same and (change.kind, change.old, change.new) == (edit.kind, edit.old, edit.new)
    if change.aspect == edit.aspect == "tried after":
        return change.name in edit.old + edit.new
    if change.what != "transition" or change.kind != edit.kind or edit.kind == "changed":
        return False
    transition = chart.transition[change.name]
    ends = {"state": [transition.source, *transition.targets], "event": transition.events}
    return edit.name in ends.get(edit.what, ())


def _pair(old: Description, new: Description) -> dict[str, str]:
    """The present id of each old transition. `#2` is only a position, so guards decide first which is which."""
    ids: dict[str, str] = {}
    free = list(new.transitions)
    for likeness in (conditions, lambda each: [action.name for action in each.actions], lambda _: None):
        for before in (each for each in old.transitions if each.id not in ids):
            alike = (each for each in free if _ends(each) == _ends(before) and likeness(each) == likeness(before))
            if match := next(alike, None):
                ids[before.id] = match.id
                free.remove(match)
    gone = (each.id for each in old.transitions if each.id not in ids)
    return ids | {id: f"{id}(old)" if id in new.transition else id for id in gone}


def _ends(transition: Transition) -> object:
    return transition.source, transition.events, transition.targets


def _differences(what: str, old: Facts, new: Mapping[str, dict[str, Any]]) -> Iterator[Change]:
    for name, facts in new.items():
        if name not in old:
            yield Change("added", what, name, new=facts)
            continue
        for aspect, value in facts.items():
            if aspect in old[name] and value != old[name][aspect]:
                yield Change("changed", what, name, aspect, old[name][aspect], value)
    yield from (Change("removed", what, name, old=facts) for name, facts in old.items() if name not in new)


def _both(old: Description, new: Description, changes: list[Change]) -> Description:
    states = new.states + [state for state in old.states if state.name not in new.state]
    states = [attrs.evolve(each, children=[one.name for one in states if one.parent == each.name]) for each in states]
    numbers = [each for each in changes if (each.what, each.kind) == ("policy", "changed")]
    about = "; ".join(f"{each.name}: {each.old} → {each.new}" for each in numbers)
    first = new.views[0]
    context = [id for id in first.transitions if not first.main or _near(new, id, first.main)]
    view = attrs.evolve(first, name="diff", title=everywhere("changes"), about={"en": about}, transitions=context)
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
