"""A chart's pictures, as the page lists them."""

from collections.abc import Sequence
from typing import Any

from turnchart.diagrams import Description, Overlay, draw
from turnchart.diagrams.drawing.compose import compose
from turnchart.diagrams.model.views import ALL, view_named
from turnchart.diagrams.output import locale_for


def picture_of(description: Description, view: str, locale: str, overlay: Overlay | None = None) -> str:
    return draw(description, view, locale=locale_for(description, locale), overlay=overlay, title=False, legend=False)


def pictures_of(
    description: Description, locales: Sequence[str], overlay: Overlay | None = None, *, complete: bool
) -> list[dict[str, Any]]:
    """Unless `complete`, the page is left to ask for each SVG when it shows it."""
    names = [view.name for view in description.views]
    pictures = []
    for name in dict.fromkeys([*names, ALL] if len(names) > 1 else names):
        view = view_named(description, name)
        composed = {locale: compose(description, view, locale, overlay or Overlay()) for locale in locales}
        first = composed[locales[0]]
        pictures.append(
            {
                "name": name,
                "title": view.title,
                "about": view.about,
                "caveats": {locale: " ".join(each.caveats) for locale, each in composed.items()},
                "summary": view.guards is not None,
                "drawn": sorted({*first.boxes, *(edge for row in first.rows for edge in row.edges)}),
                "svg": {each: picture_of(description, name, each, overlay) for each in locales if complete},
            }
        )
    return pictures
