"""Graphviz's SVG, made fit to put in a page: parts named for states and transitions, colours named for themes."""

from xml.etree import ElementTree

from turnchart.diagrams.drawing.dot import Dot
from turnchart.diagrams.drawing.graphviz import lay_out
from turnchart.diagrams.drawing.palette import LIGHT
from turnchart.diagrams.drawing.text import printable

_NAMES = {colour: name for name, colour in LIGHT.items()}
_FONTS = "Arial, 'Liberation Sans', Helvetica, 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif"


def to_svg(dot: Dot, title: str, locale: str) -> str:
    root = ElementTree.fromstring(lay_out(dot.text, "svg"))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    for element in list(root.iter()):
        _tidy(element, dot.tags)
    root.attrib |= {"xmlns": "http://www.w3.org/2000/svg", "class": "tc-picture", "font-family": _FONTS}
    root.attrib |= {"lang": locale, "aria-label": printable(title)}
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def _tidy(element: ElementTree.Element, tags: dict[str, dict[str, str]]) -> None:
    # Without ids, any number of pictures can share a page. Graphviz's titles are the names of its nodes.
    id = element.attrib.pop("id", "")
    for name in ("class", "font-family", "{http://www.w3.org/XML/1998/namespace}space"):
        element.attrib.pop(name, None)
    element[:] = [
        inner for child in element if child.tag != "title" for inner in (child if child.tag == "a" else [child])
    ]
    element.attrib |= tags.get(id, {})
    colours = [f"{use}-{_NAMES[element.attrib[use]]}" for use in ("fill", "stroke") if element.get(use) in _NAMES]
    if colours:
        element.set("class", " ".join(colours))
