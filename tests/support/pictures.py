"""Reading an SVG as a page would, and a small chart that tests can edit and put files beside."""

import importlib.util
import itertools
import sys
from xml.etree import ElementTree

KETTLE = '''
from turnchart import machines as tc

@tc.user_event("fill")
class Fill: ...
@tc.user_event("switch_on")
class SwitchOn: ...
@tc.user_event("lift")
class Lift: ...
@tc.user_event("unplug")
class Unplug: ...
@tc.host_event("peek")
class Peek: ...
@tc.timer_event("boiled", rule="K3")
class Boiled: ...

class Kettle(tc.Chart):
    """Boils water."""

    machine = "kettle"
    accepts = (Fill, SwitchOn, Lift, Unplug, Peek, Boiled)
    policy_type = tc.Policy
    wording = {"en": {"ready.text": "Tea?"}}

    empty = tc.State(initial=True)

    class filled(tc.Compound):
        cold = tc.State(initial=True)
        heating = tc.State()

    hot = tc.State("ready to pour")

    fill = empty.to(filled)
    switch_on = filled.cold.to(filled.heating, cond="has_rested") | tc.stay(filled.cold)
    boiled = filled.heating.to(hot, on="announce")
    lift = filled.to(empty) | hot.to(empty)
    unplug = filled.to(empty)
    peek = tc.stay(hot)

    @tc.guard("rested for {pause}", rule="K1")
    def has_rested(self):
        return True

    @tc.action("say:ready", "remember", rule="K2")
    def announce(self):
        self.say("ready")
'''
_numbers = itertools.count()


def kettle(folder, *edits, **files):
    """The chart, with each (old, new) replaced in its source. `views="..."` writes kettle.views.toml beside it."""
    source = KETTLE
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    path = folder / f"kettle_{next(_numbers)}.py"
    path.write_text(source, "utf-8")
    for name, text in files.items():
        (folder / f"kettle.{name.replace('_', '.')}.toml").write_text(text, "utf-8")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.Kettle


def words(element):
    return " ".join(" ".join(element.itertext()).split())


class Svg:
    def __init__(self, text):
        self.root = ElementTree.fromstring(text)
        self.text = words(self.root)

    def parts(self, kind, edge=None):
        found = [each for each in self.root.iter() if f"tc-{kind}" in each.get("class", "").split()]
        return [each for each in found if edge is None or edge in each.get("data-edges", "").split()]

    def state(self, name):
        return next(each for each in self.root.iter() if each.get("data-state") == name)

    def row(self, edge):
        (row,) = self.parts("row", edge)
        return words(row)

    def edges(self, kind="row"):
        return {edge for each in self.parts(kind) for edge in each.get("data-edges", "").split()}

    @property
    def states(self):
        return {each.get("data-state") for each in self.root.iter()} - {None}
