"""Choosing among layouts. dot's search is local, so how many lines cross depends on the order of its input."""

import json
from itertools import combinations, pairwise
from math import dist
from typing import Any

from turnchart.diagrams.drawing.dot import Dot
from turnchart.diagrams.drawing.graphviz import lay_out
from turnchart.diagrams.drawing.picture import CROWDED, Picture

Point = tuple[float, float]
Area = tuple[float, float, float, float]

_TRIES = 16
_OVERLAP = 5
"""How many crossings are as bad as one line over words."""


def fewest_crossings(picture: Picture, *, title: bool = True, legend: bool = True) -> Dot:
    """The arrows in their own order if nothing crosses; else the order with fewest crossings, then shortest lines."""
    if len(picture.arrows) > CROWDED:
        return Dot(picture, title=title, legend=legend)
    tried: list[tuple[tuple[int, float], Dot]] = []
    for shuffle in range(_TRIES):
        dot = Dot(picture, title=title, legend=legend, shuffle=shuffle)
        score = _score(json.loads(lay_out(dot.text, "json0")))
        if not (shuffle or score[0]):
            return dot
        tried.append((score, dot))
    return min(tried, key=lambda pair: pair[0])[1]


def _score(layout: dict[str, Any]) -> tuple[int, float]:
    edges = [edge for edge in layout.get("edges", ()) if "pos" in edge and edge.get("style") != "invis"]
    lines = [_points(edge["pos"]) for edge in edges]
    areas = {each["_gvid"]: area for each in layout.get("objects", ()) if (area := _words_in(each))}
    overlaps = sum(
        any(left < x < right and bottom < y < top for x, y in line)
        for edge, line in zip(edges, lines, strict=True)
        for id, (left, bottom, right, top) in areas.items()
        if id not in (edge["head"], edge["tail"])
    )
    crossings = sum(_cross(*pair) for pair in combinations(lines, 2))
    return _OVERLAP * overlaps + crossings, sum(dist(*pair) for line in lines for pair in pairwise(line))


def _words_in(part: dict[str, Any]) -> Area | None:
    """A node with a little room around it, or a frame's title."""
    keys = ("pos", "width", "height") if "pos" in part else ("lp", "lwidth", "lheight")
    if not all(key in part for key in keys):
        return None
    x, y = map(float, part[keys[0]].split(","))
    across, up = (float(part[key]) * 36 + 3 for key in keys[1:])
    return x - across, y - up, x + across, y + up


def _points(spline: str) -> list[Point]:
    pairs = (each.split(",") for each in spline.replace(";", " ").split() if each[0] not in "se")
    controls = [complex(float(x), float(y)) for x, y in pairs]
    points = [
        (1 - t) ** 3 * a + 3 * t * (1 - t) ** 2 * b + 3 * t**2 * (1 - t) * c + t**3 * d
        for a, b, c, d in zip(controls[::3], controls[1::3], controls[2::3], controls[3::3], strict=False)
        for t in (n / 8 for n in range(9))
    ]
    return [(point.real, point.imag) for point in points]


def _cross(one: list[Point], other: list[Point]) -> bool:
    for axis in (0, 1):
        ours, theirs = [point[axis] for point in one], [point[axis] for point in other]
        if not ours or not theirs or max(ours) < min(theirs) or max(theirs) < min(ours):
            return False
    return any(
        _side(a, b, c) * _side(a, b, d) < 0 and _side(c, d, a) * _side(c, d, b) < 0
        for a, b in pairwise(one)
        for c, d in pairwise(other)
    )


def _side(start: Point, end: Point, point: Point) -> float:
    return (end[0] - start[0]) * (point[1] - start[1]) - (end[1] - start[1]) * (point[0] - start[0])
