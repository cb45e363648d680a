"""What changed between a saved description of a chart and the present one: each edit once, with what it affects."""

import difflib
import json
import re
from collections.abc import Iterator, Mapping
from operator import attrgetter
from typing import Any

import attrs

from turnchart.diagrams.errors import DiagramError
from turnchart.diagrams.model.description import Description
from turnchart.diagrams.model.facts import Facts, conditions, facts_of
from turnchart.diagrams.model.words import in_every_language

_ends = attrgetter("source", "events", "targets")
_texts = attrgetter("states", "events", "transitions", "effects", "views", "rules")
"""The parts of a description that hold labels and translations."""


@attrs.frozen
class Change:
    kind: str
    """added, removed or changed."""
    what: str
    """policy, wording, chart, state, event, transition, guard, action, function, declaration, refusal or rule."""
    name: str
    aspect: str | None = None
    """For code it is "code", and `old` and `new` are the source before and after."""
    old: Any = None
    new: Any = None
    affects: list["Change"] = attrs.field(factory=list)
    """The other differences that follow from it."""

    def __str__(self) -> str:
        old, new = (json.dumps(each, ensure_ascii=False, default=str) for each in (self.old, self.new))
        is_value = self.kind == "changed" and self.aspect != "code"
        detail = f": {self.aspect}" if old == new else f": {self.aspect} was {old}, is {new}"
        lines = [f"{self.kind:<8}{self.what} {self.name}{detail if is_value else ''}"]
        lines += self.source_diff(context=2 if self.what == "declaration" else 20)
        return "\n".join([*lines, *map(str, self.affects)]).replace("\n", "\n    ")

    def source_diff(self, context: int) -> list[str]:
        """Return the lines of code that it removes and adds, after "-" and "+", and this many lines around them."""
        old, new = ((each or "").splitlines() if self.aspect == "code" else [] for each in (self.old, self.new))
        return [re.sub("^@@.*", "…", each) for each in difflib.unified_diff(old, new, n=context, lineterm="")][3:]


@attrs.frozen
class Comparison:
    changes: list[Change]
    chart: Description
    """Both versions in one, with one view, "diff": what changed, along the main path."""
    marks: dict[str, str]
    """For `Overlay.marks`."""


def compare(old: Description, new: Description) -> Comparison:
    """List the edits between two descriptions of one chart, and merge the two for drawing."""
    if old.machine != new.machine:
        raise DiagramError(
            f"the saved description is of {old.machine!r}, so it cannot be compared with {new.machine!r}"
        )
    ids, differs = _pair(old, new), bool(old.fingerprint) and _texts(old) != _texts(new)
    old = attrs.evolve(old, transitions=[attrs.evolve(each, id=ids[each.id]) for each in old.transitions])
    kept = old.transition.keys() & new.transition.keys()
    before, after = facts_of(old, kept), facts_of(new, kept)
    found = [each for what in before for each in _differences(what, before[what], after[what])]
    differences = [each for each in found if each.kind == "changed" or _is_an_edit(each, old)]
    differences += _code_changes(old, new) if old.fingerprint else []
    if differs and not differences:
        differences.append(Change("changed", "chart", new.machine, "labels, translations or views"))
    numbers = [each for each in differences if (each.what, each.kind) == ("policy", "changed")]
    both = _both(old, new, numbers)
    marks = {name: "changed" for each in differences for name in drawn_as(each, both)}
    marks |= {each.name: each.kind for each in differences if each.what in ("state", "transition")}
    return Comparison(_edits(differences, numbers, both), both, marks)


def drawn_as(change: Change, chart: Description) -> list[str]:
    """Return the states and transitions that a change concerns, itself or through what it affects."""
    callbacks = callbacks_of(change, chart)

    own = [change.name] if change.what in ("state", "transition") else []
    own += [each.id for each in chart.transitions if change.what == "event" and change.name in each.events]
    own += [e.id for e in chart.transitions if callbacks & {*(g.name for g in e.guards), *(a.name for a in e.actions)}]
    own += [state.name for state in chart.states if any(e.name in callbacks for e in state.enter + state.exit)]
    return list(dict.fromkeys(own + [name for each in change.affects for name in drawn_as(each, chart)]))


def callbacks_of(change: Change, chart: Description) -> set[str]:
    """Return the guards and actions that a change is to, or whose code it is part of."""
    code = chart.code.get(change.name) if change.aspect == "code" else None
    return {*([change.name] if change.what in ("guard", "action") else []), *(code.used_by if code else [])}


def _code_changes(old: Description, new: Description) -> Iterator[Change]:
    """Yield edited functions first, since the other changes are often their consequence."""
    pieces = old.code | new.code
    for name in sorted(
        pieces, key=lambda name: pieces[name].kind == "declaration" or name not in old.code or name not in new.code
    ):
        before, after = old.code.get(name), new.code.get(name)
        if before != after:
            kind = "changed" if before and after else "added" if after else "removed"
            yield Change(kind, pieces[name].kind, name, "code", before and before.source, after and after.source)


def _is_an_edit(change: Change, old: Description) -> bool:
    """Whether an addition or a removal is listed. Most things come and go with the transitions that name them."""
    if change.what == "policy":
        return "." in change.name and (old.rules is not None or change.kind == "removed")
    return change.what not in ("guard", "action", "rule") and (change.what != "refusal" or old.rules is not None)


def _edits(differences: list[Change], numbers: list[Change], chart: Description) -> list[Change]:
    edits: list[Change] = []
    for change in differences:
        causes = (
            _quoted(change, numbers)
            or _written_for(change, edits)
            or [e for e in edits if _follows(change, e, chart)][:1]
        )
        for cause in causes:
            cause.affects.append(change)
        edits += [] if causes else [change]
    return edits


def _quoted(change: Change, numbers: list[Change]) -> list[Change]:
    """Return the numbers whose new values are all that differs in a text."""
    is_text = isinstance(change.old, str) and isinstance(change.new, str) and change.aspect != "code"
    if change.what in ("policy", "wording") or not is_text:
        return []
    quoted = [each for each in numbers if str(each.old) in change.old and str(each.new) in change.new]
    values = sorted({str(value) for each in quoted for value in (each.old, each.new)}, key=len, reverse=True)
    pattern = "|".join(map(re.escape, values))
    return quoted if quoted and re.split(pattern, change.old) == re.split(pattern, change.new) else []


def _written_for(change: Change, edits: list[Change]) -> list[Change]:
    """Return the edit that a change of code is part of, if there is one.

    A new helper is part of the edit that calls it. Lines that declare states are the same edit as those states.
    """
    lines = [words_in(line, change.name) for line in change.source_diff(0) if words_in(line)]
    for edit in edits if lines else ():
        if change.kind != "changed" and change.name in words_in(edit.old, edit.new):
            return [edit]
        names = words_in(*(f"{each.name} {each.aspect or ''}" for each in edits if each.what == edit.what))
        if change.what == "declaration" and all(line & names for line in lines):
            return [edit]
    return []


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


def words_in(*values: object) -> set[str]:
    return set(re.findall(r"\w+", " ".join(map(str, filter(None, values))).replace("\\n", " ")))


def _pair(old: Description, new: Description) -> dict[str, str]:
    """Return the present id of each old transition. `#2` is only a position, so guards decide first which is which."""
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


def _differences(what: str, old: Facts, new: Mapping[str, dict[str, Any]]) -> Iterator[Change]:
    for name, facts in new.items():
        if name not in old:
            yield Change("added", what, name, new=facts)
            continue
        for aspect, value in facts.items():
            if aspect in old[name] and value != old[name][aspect]:
                yield Change("changed", what, name, aspect, old[name][aspect], value)
    yield from (Change("removed", what, name, old=facts) for name, facts in old.items() if name not in new)


def _both(old: Description, new: Description, numbers: list[Change]) -> Description:
    states = new.states + [state for state in old.states if state.name not in new.state]
    states = [attrs.evolve(each, children=[one.name for one in states if one.parent == each.name]) for each in states]
    about = "; ".join(f"{each.name}: {each.old} → {each.new}" for each in numbers)
    first = new.views[0]
    context = [id for id in first.transitions if not first.main or _near(new, id, first.main)]
    view = attrs.evolve(
        first, name="diff", title=in_every_language("changes"), about={"en": about}, transitions=context
    )
    return attrs.evolve(
        new,
        states=states,
        events=new.events + [event for event in old.events if event.name not in new.event],
        transitions=new.transitions + [each for each in old.transitions if each.id not in new.transition],
        views=[view],
        code=old.code | new.code,
    )


def _near(chart: Description, id: str, main: list[str]) -> bool:
    """Whether a transition joins states of the main path."""
    on_path = {state for name in main for state in chart.lineage(name)}
    transition = chart.transition[id]
    return bool(transition.targets) and on_path.issuperset([transition.source, *transition.targets])
