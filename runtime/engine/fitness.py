"""Whether a chart can run among these packs and charts. One that cannot is refused on opening, with the fix."""

from collections.abc import Iterable, Sequence

import attrs

from turnchart.machines.core.definition import option
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.pack import Pack
from turnchart.machines.errors import InvalidChart, unknown


def check_fit(outline: Outline, packs: Sequence[Pack], others: Iterable[Outline]) -> None:
    for problem in (*_missing_packs(outline, packs), *_bad_declarations(outline, others)):
        raise InvalidChart(f"{outline.chart.__name__}: {problem}")


def _missing_packs(outline: Outline, packs: Sequence[Pack]) -> Iterable[str]:
    """Name the packs that are lacking. A base class with guards and actions needs its pack only if one is used."""
    guards = {each.guard.name for edge in outline.edges for each in edge.conditions}
    named = guards | {each.name for each in outline.actions}
    for base in outline.chart.__mro__:
        needed = vars(base).get("pack")
        if type(needed) is str and all(pack.name != needed for pack in packs):
            brought = [name for name, each in vars(base).items() if hasattr(each, "__declaration__")]
            used = [name for name in brought if name in named and getattr(outline.chart, name) is vars(base)[name]]
            if used or not brought:
                yield f"{' and '.join(used) or 'it'} cannot work without the pack {needed}: add that to `packs`"


def _bad_declarations(outline: Outline, others: Iterable[Outline]) -> Iterable[str]:
    for old, new in outline.renamed_events.items():
        if new not in outline.events:
            yield f"in `renamed_events`: {unknown('event', new, outline.events)}"
        if old in outline.events:
            yield f"in `renamed_events`: {old!r} is still an event; map the old name to the new one"
    if (kind := option(outline.chart, "settings_type")) and not attrs.has(kind):
        yield f"its settings_type, {kind.__name__}, must be an attrs class"
    for info in map(outline.info, outline.events):
        if info.source == "host" and info.answers:
            types = {label.partition(":")[0] for each in others for action in each.actions for label in action.effects}
            if info.answers not in types:
                yield f"{info.name} answers a task that no action declares: {unknown('effect', info.answers, types)}"
