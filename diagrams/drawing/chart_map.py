"""The map of how charts talk to each other: the events that they tell, and the questions that they ask."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from turnchart.diagrams.drawing.picture import Arrow, Box, Picture, Row
from turnchart.diagrams.model.description import Description, in_locale
from turnchart.diagrams.model.words import word


def chart_map(descriptions: Sequence[Description], locale: str, names: Mapping[str, str] = {}) -> Picture:
    """Compose a picture with a box for each chart. Events that go to any chart are in a note, not on arrows.

    `names` translates the names of charts and of their questions.
    """
    charts, comma = {chart.machine: chart for chart in descriptions}, word("comma", locale)
    links: dict[tuple[str, str], list[Row]] = defaultdict(list)
    senders: dict[str, list[str]] = defaultdict(list)

    def listed(*given: str) -> str:
        return comma.join(names.get(each, each) for each in given)

    def told(machine: str, event: str, *remarks: str) -> Row:
        known = charts[machine].event.get(event)
        return Row((), "chart", (in_locale(known.label, locale) if known else event,), "", remarks, "", ())

    for name, chart in charts.items():
        for machine, _, event in (each[5:].rpartition(".") for each in chart.effects if each.startswith("tell:")):
            if not machine:
                senders[event].append(name)
            elif machine in charts and machine != name:
                links[name, machine].append(told(machine, event))
        for machine, _, question in (each.partition(".") for each in chart.asks if each.partition(".")[0] in charts):
            links[name, machine].append(Row((), "auto", (f"{listed(question)}?",), "", (), "", ()))
    to_all = []
    for event, sent_by in senders.items():
        if moved := [
            n for n, chart in charts.items() if any(event in e.events and e.targets for e in chart.transitions)
        ]:
            ends = word("from", locale, listed(*sent_by)), word("whoever", locale, listed(*moved))
            to_all.append(told(moved[0], event, *ends))
    boxes = [
        Box(n, "atomic", None, listed(n), (in_locale(e.views[0].about, locale),), main=True) for n, e in charts.items()
    ]
    boxes += [Box("note 1", "note", None, word("to all", locale), rows=tuple(to_all))] if to_all else []
    arrows = [Arrow(*ends, tuple(rows)) for ends, rows in links.items()]
    title, about = word("map", locale), word("key map", locale)
    return Picture("map", title, about, locale, {box.name: box for box in boxes}, arrows, (), False, ())
