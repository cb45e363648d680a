"""The map of how charts talk to each other: the events that they tell, and the questions that they ask."""

from collections.abc import Iterator, Sequence

import attrs

from turnchart.diagrams.drawing.dot import FONT
from turnchart.diagrams.drawing.mermaid import escape
from turnchart.diagrams.drawing.palette import LIGHT, SIGNS
from turnchart.diagrams.drawing.tables import lines_table
from turnchart.diagrams.model.description import Description, in_locale
from turnchart.diagrams.model.words import word


@attrs.frozen
class Link:
    source: str
    target: str
    asks: bool


class ChartMap:
    """Like `Dot`, it has the DOT as `text` and each part's attributes as `tags`."""

    def __init__(self, charts: Sequence[Description], locale: str, *, title: bool = True) -> None:
        self._charts, self._locale = {chart.machine: chart for chart in charts}, locale
        self.title = word("map", locale)
        self.links: dict[Link, list[str]] = {}
        self.broadcasts: dict[str, list[str]] = {}
        """Each event that goes to any chart that it would move, with its senders. Arrows would hide the rest."""
        for chart in charts:
            self._add(chart)
        self.tags: dict[str, dict[str, str]] = {}
        self.text = "\n".join(self._graph(title)) + "\n"

    def mermaid(self) -> str:
        ids = {name: f"c{n}" for n, name in enumerate(self._charts)}
        lines = ["flowchart TB", f"  accTitle: {escape(self.title)}"]
        lines += [f'  {id}["{escape(name)}"]' for name, id in ids.items()]
        for n, event in enumerate(self.broadcasts):
            lines.append(f'  all{n}>"{"<br>".join(map(escape, self._broadcast(event)))}"]')
        for link, names in self.links.items():
            caption = f'|"{"<br>".join(map(escape, names))}"|'
            lines.append(f"  {ids[link.source]} {'-.->' if link.asks else '-->'}{caption} {ids[link.target]}")
        return "\n".join(lines) + "\n"

    def _add(self, chart: Description) -> None:
        for told in (effect.removeprefix("tell:") for effect in chart.effects if effect.startswith("tell:")):
            machine, _, event = told.rpartition(".")
            if machine in self._charts and machine != chart.machine:
                self.links.setdefault(Link(chart.machine, machine, False), []).append(self._label(machine, event))
            elif not machine and self._moved_by(event):
                self.broadcasts.setdefault(event, []).append(chart.machine)
        for machine, _, question in (each.partition(".") for each in chart.asks):
            if machine in self._charts:
                self.links.setdefault(Link(chart.machine, machine, True), []).append(f"{question}?")

    def _moved_by(self, event: str) -> list[str]:
        charts = self._charts.items()
        return [name for name, chart in charts if any(event in e.events and e.targets for e in chart.transitions)]

    def _broadcast(self, event: str) -> list[str]:
        comma, targets = word("comma", self._locale), self._moved_by(event)
        senders = word("from", self._locale, comma.join(self.broadcasts[event]))
        return [self._label(targets[0], event), senders, word("whoever", self._locale, comma.join(targets))]

    def _label(self, machine: str, event: str) -> str:
        known = self._charts[machine].event.get(event)
        return in_locale(known.label, self._locale) if known else event

    def _graph(self, title: bool) -> Iterator[str]:
        locale = self._locale
        yield 'digraph "map" {'
        yield f'  graph [nodesep=0.35, ranksep=0.4, pad=0.2, mclimit=8, fontname="{FONT}", bgcolor="{LIGHT["paper"]}"];'
        if title:
            heading = lines_table([(self.title, 20, "ink", "b"), (word("key map", locale), 12, "muted", "")], 100)
            yield f"  graph [labelloc=t, label=<{heading}>];"
        yield f'  node [shape=box, style="rounded,filled", fontname="{FONT}", margin="0.12,0.06"];'
        for name, chart in self._charts.items():
            self.tags[f"chart {name}"] = {"class": "tc-state", "data-state": name}
            label = lines_table(
                [(name, 17, "ink", "b"), (in_locale(chart.views[0].about, locale), 11, "muted", "")], 30
            )
            looks = f'color="{LIGHT["main"]}", fillcolor="{LIGHT["main-fill"]}"'
            yield f'  "{name}" [id="chart {name}", {looks}, label=<{label}>];'
        for n, event in enumerate(self.broadcasts):
            name, *ends = self._broadcast(event)
            texts = [(f"{SIGNS['chart']} {name}", 13, "chart", "b"), *((end, 11, "muted", "") for end in ends)]
            looks = f'color="{LIGHT["chart"]}", fillcolor="{LIGHT["card"]}"'
            yield f'  "all {n}" [{looks}, label=<{lines_table(texts, 36)}>];'
            if n:
                yield f'  "all {n - 1}" -> "all {n}" [style=invis];'
        for n, (link, names) in enumerate(self.links.items()):
            line = f'color="{LIGHT["line" if link.asks else "chart"]}", style={"dashed" if link.asks else "solid"}'
            lines = [(word("asks" if link.asks else "tells", locale), 10, "muted", "")]
            lines += [(name, 13, "ink" if link.asks else "chart", "b") for name in names]
            card = f'style=filled, color="{LIGHT["rule"]}", fillcolor="{LIGHT["card"]}"'
            yield f'  "card {n}" [{card}, label=<{lines_table(lines, 36)}>];'
            yield f'  "{link.source}" -> "card {n}" [{line}, dir=none];'
            yield f'  "card {n}" -> "{link.target}" [{line}];'
        yield "}"
