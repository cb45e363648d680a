"""Whether a chart can run among these packs and charts. One that cannot is refused on opening, with the fix."""

from collections.abc import Iterable, Mapping, Sequence

import attrs

from turnchart.machines.core.definition import option
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.pack import Pack
from turnchart.machines.errors import InvalidChart, unknown


def renamed_events(outline: Outline) -> Mapping[str, str]:
    renamed: Mapping[str, str] = option(outline.chart, "renamed_events")
    return renamed


def settings_type(outline: Outline) -> type | None:
    kind: type | None = option(outline.chart, "settings_type")
    return kind


def check_fit(outline: Outline, packs: Sequence[Pack], others: Iterable[Outline]) -> None:
    for problem in (*_missing_packs(outline, packs), *_bad_declarations(outline, others)):
        raise InvalidChart(f"{outline.chart.__name__}: {problem}")


def _missing_packs(outline: Outline, packs: Sequence[Pack]) -> Iterable[str]:
    """A base class that brings guards and actions needs its pack only if one is used. Any other always does."""
    for base in outline.chart.__mro__:
        needed = vars(base).get("pack")
        if type(needed) is str and all(pack.name != needed for pack in packs):
            brought = [name for name, each in vars(base).items() if hasattr(each, "__declaration__")]
            named = {each.guard.name for edge in outline.edges for each in edge.conditions} | _actions(outline).keys()
            used = [name for name in brought if name in named and getattr(outline.chart, name) is vars(base)[name]]
            if used or not brought:
                yield f"{' and '.join(used) or 'it'} cannot work without the pack {needed}: add that to `packs`"


def _bad_declarations(outline: Outline, others: Iterable[Outline]) -> Iterable[str]:
    for old, new in renamed_events(outline).items():
        if new not in outline.events:
            yield f"in `renamed_events`: {unknown('event', new, outline.events)}"
        if old in outline.events:
            yield f"in `renamed_events`: {old!r} is still an event; map the old name to the new one"
    if (kind := settings_type(outline)) and not attrs.has(kind):
        yield f"its settings_type, {kind.__name__}, must be an attrs class"
    for event in outline.events:
        if (info := outline.info(event)).source == "host" and info.answers:
            effects = {label for each in others for labels in _actions(each).values() for label in labels}
            if info.answers not in (types := {label.partition(":")[0] for label in effects}):
                yield f"{event} answers a task that no action declares: {unknown('effect', info.answers, types)}"


def _actions(outline: Outline) -> dict[str, tuple[str, ...]]:
    """What each action may yield."""
    return {action.name: action.effects for action in outline.actions}
