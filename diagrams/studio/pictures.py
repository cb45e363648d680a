"""A chart's pictures, as the page lists them."""

from typing import Any

from turnchart.diagrams import Description, Overlay, draw
from turnchart.diagrams.model.views import ALL, view_named


def picture_of(description: Description, view: str, locale: str, overlay: Overlay | None = None) -> str:
    return draw(description, view, locale=locale, overlay=overlay, title=False, legend=False)


def pictures_of(description: Description, overlay: Overlay | None = None, *, complete: bool) -> list[dict[str, Any]]:
    """Drawing is slow. Unless `complete`, the page is left to ask for Chinese labels and for everything in one."""
    names = [view.name for view in description.views]
    pictures = []
    for name in dict.fromkeys([*names, ALL] if len(names) > 1 else names):
        view = view_named(description, name)
        locales = [*description.wording] if complete else ["en"] if name in names else []
        svg = {locale: picture_of(description, name, locale, overlay) for locale in locales}
        pictures.append({"name": name, "title": view.title, "about": view.about, "svg": svg})
    return pictures
