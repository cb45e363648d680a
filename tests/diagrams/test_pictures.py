"""The pictures that are committed."""

import os
import shutil
from pathlib import Path

import pytest
from commands import turnchart
from pictures import Svg, words

from turnchart.diagrams import describe, draw, write_pictures
from turnchart.machines.core.outline import outline_of
from turnchart.runtime.companion.pack import CHARTS

PICTURES = Path(__file__).parents[2] / "diagrams" / "pictures"
STALE = "stale pictures. Run: turnchart diagram --format dot --format svg --format json --out diagrams/pictures"

OVERLAPS = """() => {
  const svg = document.querySelector("svg"), found = [];
  const inside = (r, x, y) => x > r.x && x < r.x + r.width && y > r.y && y < r.y + r.height;
  const shrunk = (r, by) => ({x: r.x + by, y: r.y + by, width: r.width - 2 * by, height: r.height - 2 * by});
  const boxes = [...svg.querySelectorAll(".tc-state, .tc-card, .tc-note")];
  const titles = [...svg.querySelectorAll(".tc-frame text")];
  const areas = [...boxes.map(box => [box, box.firstElementChild]), ...titles.map(text => [text, text])]
    .map(([part, shape]) => [part.textContent.trim(), shrunk(shape.getBBox(), 3)]);
  for (const line of svg.querySelectorAll(".tc-line path"))
    for (let at = 6; at < line.getTotalLength() - 6; at += 8) {
      const point = line.getPointAtLength(at);
      for (const [name, area] of areas) if (inside(area, point.x, point.y)) found.push(`a line over ${name}`);
    }
  for (const box of boxes)
    for (const text of box.querySelectorAll("text")) {
      const own = text.getBBox(), outline = box.firstElementChild.getBBox();
      const spills = own.x < outline.x || own.x + own.width > outline.x + outline.width;
      if (own.width && spills) found.push(`spills: ${text.textContent}`);
    }
  return [areas.length, [...new Set(found)]];
}"""


def test_the_committed_descriptions_are_current():
    assert turnchart("diagram", "--check", PICTURES, "--json").json["compared"] == [each.machine for each in CHARTS]


def test_the_committed_dot_is_current(tmp_path):
    fresh = {
        path.name: path.read_text("utf-8") for chart in CHARTS for path in write_pictures(chart, tmp_path, ["dot"])
    }
    kept = {path.name: path.read_text("utf-8") for path in PICTURES.glob("*.dot")}
    assert not sorted(name for name in fresh.keys() | kept.keys() if fresh.get(name) != kept.get(name)), STALE


def test_the_committed_svg_says_what_the_charts_do(tmp_path):
    """Positions depend on the machine's fonts, so only the words are compared."""

    def content(paths):
        texts = {
            path.name: Svg(path.read_text("utf-8")).root.iter("{http://www.w3.org/2000/svg}text") for path in paths
        }
        return {name: sorted(map(words, found)) for name, found in texts.items()}

    fresh = content(path for chart in CHARTS for path in write_pictures(chart, tmp_path))
    kept = content(PICTURES.glob("*.svg"))
    assert not sorted(name for name in fresh.keys() | kept.keys() if fresh.get(name) != kept.get(name)), STALE


@pytest.mark.parametrize("chart", CHARTS)
def test_every_state_and_transition_can_be_found_in_some_view(chart):
    description, outline = describe(chart), outline_of(chart)
    assert description.warnings == []
    views = [Svg(draw(description, view.name, locale="zh")) for view in description.views if view.guards is None]
    for pictures in (views, [Svg(draw(description, "all"))]):
        assert set().union(*(svg.edges() for svg in pictures)) == {edge.id for edge in outline.edges}
        assert set().union(*(svg.states for svg in pictures)) >= {
            n.name for n in outline.nodes.values() if not n.children
        }


def test_nothing_overlaps_in_a_browser():
    chromium = shutil.which("chromium")
    if not chromium and os.environ.get("CI") != "true":
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium or "chromium").new_page()
        found = {}
        for path in PICTURES.glob("*.svg"):
            page.set_content(path.read_text("utf-8"))
            checked, found[path.name] = page.evaluate(OVERLAPS)
            assert checked > 2
    assert "negotiation.svg" in found
    assert {name: faults for name, faults in found.items() if faults} == {}
