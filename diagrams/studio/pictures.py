"""A chart's pictures, as the page lists them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import attrs

from turnchart.diagrams import Description, Overlay
from turnchart.diagrams.drawing.compose import compose
from turnchart.diagrams.drawing.dot import Dot
from turnchart.diagrams.drawing.picture import Picture
from turnchart.diagrams.model.views import ALL, view_named
from turnchart.diagrams.output import locale_for, render_picture


@attrs.frozen
class _Layout:
    """A picture, which counts as the same as any other with this DOT."""

    key: str
    picture: Picture = attrs.field(eq=False)


@lru_cache(300)
def _svg(layout: _Layout) -> str:
    """Laying out is slow, and an edit leaves most pictures as they were."""
    return render_picture(layout.picture, "svg", title=False, legend=False).decode()


def picture_of(description: Description, view: str, locale: str, overlay: Overlay | None = None) -> str:
    locale = locale_for(description, locale)
    picture = compose(description, view_named(description, view), locale, overlay or Overlay())
    return _svg(_Layout(f"{locale} {Dot(picture).text}", picture))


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
