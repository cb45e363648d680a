"""Drawing a chart in each format, and writing its pictures to a folder."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from turnchart.diagrams.drawing.chart_map import ChartMap
from turnchart.diagrams.drawing.compose import compose
from turnchart.diagrams.drawing.dot import Dot
from turnchart.diagrams.drawing.graphviz import lay_out
from turnchart.diagrams.drawing.mermaid import to_mermaid
from turnchart.diagrams.drawing.picture import Overlay, Picture
from turnchart.diagrams.drawing.svg import to_svg
from turnchart.diagrams.drawing.tangles import untangled
from turnchart.diagrams.errors import DiagramError
from turnchart.diagrams.model.description import Description
from turnchart.diagrams.model.reading import describe
from turnchart.diagrams.model.views import OVERVIEW, view_named
from turnchart.diagrams.model.words import vocabulary
from turnchart.machines.core.base_chart import BaseChart
from turnchart.machines.core.languages import LAST_RESORT, speaks
from turnchart.machines.errors import unknown

SUFFIXES = {"svg": "svg", "png": "png", "dot": "dot", "mermaid": "mmd", "json": "json"}
Drawable = Description | type[BaseChart[Any]]


def draw(
    chart: Drawable,
    view: str | None = None,
    *,
    format: str = "svg",
    locale: str = "en",
    overlay: Overlay | None = None,
    title: bool = True,
    legend: bool = True,
) -> str:
    """One view of a chart, by default its first, as "svg", "dot" or "mermaid". "json" gives its description."""
    description = _described(chart)
    if format == "json":
        return json.dumps(description.to_dict(), ensure_ascii=False, indent=1, default=str) + "\n"
    picture = _picture(description, view, locale, overlay)
    if format == "mermaid":
        return to_mermaid(picture, legend=legend)
    if format not in ("svg", "dot"):
        raise DiagramError(unknown("text format", format, SUFFIXES.keys() - {"png"}))
    if format == "dot":
        return Dot(picture, title=title, legend=legend).text
    return to_svg(untangled(picture, title=title, legend=legend), picture.title, locale)


def render(
    chart: Drawable, view: str | None = None, *, format: str = "png", locale: str = "en", overlay: Overlay | None = None
) -> bytes:
    """A file's content, in "png" or any format of `draw`."""
    if format == "png":
        return lay_out(untangled(_picture(_described(chart), view, locale, overlay)).text, "png")
    return draw(chart, view, format=format, locale=locale, overlay=overlay).encode()


def write_pictures(
    chart: Drawable,
    folder: Path | str,
    formats: Sequence[str] = ("svg",),
    *,
    locale: str = "en",
    views: Sequence[str] | None = None,
    overlay: Overlay | None = None,
    tag: str = "",
) -> list[Path]:
    """Write every view, or those named, as `MACHINE[-VIEW][.TAG][.LOCALE].SUFFIX`. An overview has no -VIEW."""
    description = _described(chart)
    files: dict[Path, bytes] = {}
    for view in views or [each.name for each in description.views]:
        for format in formats:
            if format not in SUFFIXES:
                raise DiagramError(unknown("format", format, SUFFIXES))
            stem = description.machine + ("" if view == OVERVIEW else f"-{view}")
            parts = [description.machine] if format == "json" else [stem, tag, "" if locale == "en" else locale]
            path = Path(folder, ".".join([*filter(None, parts), SUFFIXES[format]]))
            files[path] = render(description, view, format=format, locale=locale, overlay=overlay)
    Path(folder).mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        path.write_bytes(content)
    return list(files)


def render_map(charts: Sequence[Description], format: str = "svg", locale: str = "en", *, title: bool = True) -> bytes:
    """How these charts talk to each other."""
    found = ChartMap(charts, locale, title=title)
    if format == "png":
        return lay_out(found.text, "png")
    if format == "svg":
        return to_svg(found, found.title, locale).encode()
    return (found.mermaid() if format == "mermaid" else found.text).encode()


def locales_of(description: Description) -> set[str]:
    """The languages that it can be drawn in."""
    return {*description.states[0].label, *vocabulary()}


def spoken_for(description: Description, locale: str) -> str:
    """The locale to draw it in, among charts of which only some have that language."""
    return locale if speaks(locales_of(description), locale) else LAST_RESORT


def _described(chart: Drawable) -> Description:
    return chart if isinstance(chart, Description) else describe(chart)


def _picture(description: Description, view: str | None, locale: str, overlay: Overlay | None) -> Picture:
    if not speaks(locales_of(description), locale):
        raise DiagramError(unknown("locale", locale, locales_of(description)))
    return compose(description, view_named(description, view), locale, overlay or Overlay())
