"""Every picture of a chart, drawn ahead, since an exported page has no server to ask."""

from typing import Any

from turnchart.diagrams import Description, Overlay, draw
from turnchart.diagrams.model.views import ALL, view_named
from turnchart.machines.core.policy import LOCALES


def pictures_of(description: Description, overlay: Overlay | None = None) -> list[dict[str, Any]]:
    names = [view.name for view in description.views]
    pictures = []
    for name in dict.fromkeys([*names, ALL] if len(names) > 1 else names):
        view = view_named(description, name)
        svg = {
            each: draw(description, name, locale=each, overlay=overlay, title=False, legend=False) for each in LOCALES
        }
        pictures.append({"name": name, "title": view.title, "about": view.about, "svg": svg})
    return pictures
