"""Widening a view, so that it shows all of a path or of a comparison."""

import attrs

from turnchart.diagrams.drawing.picture import Overlay
from turnchart.diagrams.model.description import Description, View

Steps = dict[tuple[str, str], list[int]]
"""For a transition and the state that it is drawn from, its places in the path."""


def overlaid(chart: Description, view: View, overlay: Overlay) -> tuple[View, Steps]:
    sources = {id: list(view.drawn_from.get(id, [chart.transition[id].source])) for id in view.transitions}
    framed = {state for states in sources.values() for state in states}
    steps: Steps = {}
    entered: list[str] = [name for name in chart.initial if not chart.state[name].children]
    for step, id in enumerate(overlay.path, 1):
        # A log may be older than the chart.
        if (transition := chart.transition.get(id)) is None:
            continue
        source = transition.source
        inner = [name for name in entered if source in chart.lineage(name)]
        if source not in sources.get(id, ()) and inner and not chart.state[inner[-1]].kind.endswith("history"):
            source = inner[-1]
        if source not in sources.setdefault(id, []):
            sources[id].append(source)
        steps.setdefault((id, source), []).append(step)
        entered += transition.targets
    sources |= {id: [chart.transition[id].source] for id in overlay.marks if id in chart.transition}
    widened = {state for states in sources.values() for state in states} - framed
    view = attrs.evolve(
        view,
        transitions=list(sources),
        drawn_from=sources,
        assume=view.assume if len(sources) == len(view.transitions) and not overlay.marks else {},
        flatten=view.flatten + sorted(name for name in widened if chart.state[name].children),
    )
    return view, steps
