"""The state-by-event table: what each event does in each state that a chart can rest in."""

from typing import Any

from turnchart.machines.core.outline import Outline


def table_of(outline: Outline) -> dict[str, dict[str, dict[str, Any]]]:
    """Cells by state, then event. A verdict is "taken", "guarded", "refused", or "elsewhere": up to another region."""
    passed_through = {edge.source for edge in outline.edges if not edge.events and not edge.conditions}
    resting = (name for name, node in outline.nodes.items() if node.kind in ("atomic", "final"))
    return {
        state: {event: _cell(outline, state, event) for event in outline.events}
        for state in resting
        if not passed_through.intersection(outline.lineage(state))
    }


def _cell(outline: Outline, state: str, event: str) -> dict[str, Any]:
    lineage = tuple(outline.lineage(state))
    edges = []
    for edge in outline.handled(lineage).get(event, []):
        edges.append(edge.id)
        if not edge.conditions:
            return {"verdict": "taken", "edges": edges}
    if edges:
        return {"verdict": "guarded", "edges": edges}
    if others := [each.id for each in outline.edges if event in each.events and _beside(outline, state, each.source)]:
        return {"verdict": "elsewhere", "edges": others}
    refusals = outline.chart.refusals
    refusal = next((refusals[each, event] for each in lineage if (each, event) in refusals), None)
    rule, reason = (refusal.rule, refusal.reason) if refusal else (outline.info(event).rule, "")
    return {"verdict": "refused", "edges": [], "rule": rule, "reason": reason}


def _beside(outline: Outline, one: str, other: str) -> bool:
    """Whether two states are in different regions of a parallel state."""
    shared = next((state for state in outline.lineage(one) if state in outline.lineage(other)), None)
    return shared is not None and outline.nodes[shared].kind == "parallel"
