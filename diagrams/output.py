"""Drawing a chart in each format, and writing its pictures to a folder."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from turnchart.diagrams.drawing.compose import compose
from turnchart.diagrams.drawing.dot import Dot
from turnchart.diagrams.drawing.graphviz import lay_out
from turnchart.diagrams.drawing.mermaid import to_mermaid
from turnchart.diagrams.drawing.picture import Overlay, Picture
from turnchart.diagrams.drawing.svg import to_svg
from turnchart.diagrams.errors import DiagramError
from turnchart.diagrams.model.describing import describe
from turnchart.diagrams.model.description import Description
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
    """Draw a view of a chart, by default its first, as "svg", "dot" or "mermaid". "json" gives its description."""
    if format == "png":
        raise DiagramError(unknown("text format", format, SUFFIXES.keys() - {"png"}))
    return render(chart, view, format=format, locale=locale, overlay=overlay, title=title, legend=legend).decode()


def render(
    chart: Drawable,
    view: str | None = None,
    *,
    format: str = "png",
    locale: str = "en",
    overlay: Overlay | None = None,
    **parts: bool,
) -> bytes:
    """Return a file's content, in "png" or any format of `draw`."""
    description = _described(chart)
    if format == "json":
        return (json.dumps(description.to_dict(), ensure_ascii=False, indent=1, default=str) + "\n").encode()
    if not speaks(locales_of(description), locale):
        raise DiagramError(unknown("locale", locale, locales_of(description)))
    picture = compose(description, view_named(description, view), locale, overlay or Overlay())
    return render_picture(picture, format, **parts)


def render_picture(picture: Picture, format: str, *, title: bool = True, legend: bool = True) -> bytes:
    if format not in SUFFIXES:
        raise DiagramError(unknown("format", format, SUFFIXES))
    if format == "mermaid":
        return to_mermaid(picture, legend=legend).encode()
    dot = Dot(picture, title=title, legend=legend)
    if format == "png":
        return lay_out(dot.text, "png")
    return (dot.text if format == "dot" else to_svg(dot, picture.title, picture.locale)).encode()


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
            stem = description.machine + ("" if view == OVERVIEW else f"-{view}")
            parts = [description.machine] if format == "json" else [stem, tag, "" if locale == "en" else locale]
            content = render(description, view, format=format, locale=locale, overlay=overlay)
            files[Path(folder, ".".join([*filter(None, parts), SUFFIXES[format]]))] = content
    return write_files(files)


def write_files(files: dict[Path, bytes]) -> list[Path]:
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return list(files)


def locales_of(description: Description) -> set[str]:
    """Return the languages that a chart can be drawn in."""
    return {*description.states[0].label, *vocabulary()}


def locale_for(description: Description, locale: str) -> str:
    """Return the locale if the chart can be drawn in it, and otherwise the last resort."""
    return locale if speaks(locales_of(description), locale) else LAST_RESORT


def _described(chart: Drawable) -> Description:
    return chart if isinstance(chart, Description) else describe(chart)
