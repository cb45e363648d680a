"""The fingerprint of a chart's code: what moves it, and what is then named."""

import shutil
import sys

import pytest
from commands import ROOT
from pictures import kettle

from turnchart.diagrams import compare, describe
from turnchart.machines import read_chart

GUARD = "        return True\n"
HELPED = (
    ("class Kettle(", "LIMIT = 3\ndef is_low(n):\n    return n < LIMIT\nclass Kettle("),
    (GUARD, "        return self._level()\n    def _level(self):\n        return is_low(1)\n"),
)
COOLING = (ROOT / "examples/cooling.yaml").read_text("utf-8")


def changes(folder, *edits, both=()):
    return compare(describe(kettle(folder, *both)), describe(kettle(folder, *both, *edits)))


def test_an_edited_guard_is_named_with_its_source_before_and_after(tmp_path):
    found = changes(tmp_path, (GUARD, "        return False\n"))
    (change,) = found.changes
    assert (change.kind, change.what, change.name) == ("changed", "guard", "has_rested")
    assert change.old.endswith("return True") and change.new.endswith("return False")
    assert str(change).startswith("changed guard has_rested\n")
    assert str(change).endswith("def has_rested(self):\n    -    return True\n    +    return False")
    assert found.marks == {"cold>switch_on>heating": "changed"}


@pytest.mark.parametrize(
    "edit",
    [
        (GUARD, "        # Always.\n        return (\n            True\n        )  # Really.\n"),
        ("def has_rested(self):", 'def has_rested(self: "Kettle") -> bool:\n        """Words."""'),
        ('self.say("ready")', "self.say('ready',)"),
        ("from turnchart import", "\n\nimport os\ndef unused():\n    return 1\nfrom turnchart import"),
    ],
)
def test_comments_layout_annotations_and_unused_code_do_not_move_it(tmp_path, edit):
    assert describe(kettle(tmp_path, edit)).fingerprint == describe(kettle(tmp_path)).fingerprint
    assert changes(tmp_path, edit).changes == []


@pytest.mark.parametrize(
    ("edit", "what", "name"),
    [
        (("is_low(1)", "is_low(9)"), "function", "_level"),
        (("n < LIMIT", "n <= LIMIT"), "function", "is_low"),
        (("LIMIT = 3", "LIMIT = 3.0"), "declaration", "LIMIT"),
    ],
)
def test_an_edit_to_what_a_guard_uses_marks_that_guards_transition(tmp_path, edit, what, name):
    found = changes(tmp_path, edit, both=HELPED)
    assert [(each.what, each.name) for each in found.changes] == [(what, name)]
    assert found.marks == {"cold>switch_on>heating": "changed"}


@pytest.mark.parametrize(
    ("imported", "call"),
    [
        ("import levels", "levels.is_low"),
        ("from levels import is_low as low", "low"),
        ("from levels import *", "is_low"),
        ("from empty import levels", "levels.is_low"),
    ],
)
def test_code_is_followed_into_the_users_other_modules(tmp_path, monkeypatch, imported, call):
    def described(limit):
        (folder := tmp_path / limit).mkdir()
        (folder / "levels.py").write_text(f"LIMIT = {limit}\ndef is_low(n):\n    return n < LIMIT\n")
        (folder / "empty").mkdir()
        (folder / "empty/__init__.py").touch()
        shutil.copy(folder / "levels.py", folder / "empty")
        monkeypatch.syspath_prepend(folder)
        try:
            return describe(
                kettle(
                    tmp_path, ("class Kettle(", f"{imported}\nclass Kettle("), (GUARD, f"        return {call}(1)\n")
                )
            )
        finally:
            for name in ("levels", "empty", "empty.levels"):
                sys.modules.pop(name, None)

    assert [each.name for each in compare(described("3"), described("40")).changes] == ["LIMIT"]


@pytest.mark.parametrize(
    ("edit", "name"),
    [
        (('user_event("lift")', 'user_event("lift", examples=["up"])'), "Lift"),
        (("    policy_type =", '    without_manners = ("all",)\n    policy_type ='), "kettle"),
        (("    @tc.guard(", "    def missed(self, timer):\n        pass\n    @tc.guard("), "missed"),
    ],
)
def test_what_no_picture_shows_is_a_change_too(tmp_path, edit, name):
    assert [each.name for each in changes(tmp_path, edit).changes] == [name]


def test_a_second_edit_to_the_declarations_does_not_hide_under_the_first(tmp_path):
    found = changes(
        tmp_path, ("Tea?", "Coffee?"), ("    policy_type =", "    floor_limit = tc.Policy().pause\n    policy_type =")
    )
    assert [each.name for each in found.changes] == ["en.ready.text", "kettle"]


def test_a_changed_label_is_a_change(tmp_path):
    old = describe(kettle(tmp_path, labels_zh='[states]\nhot = "热"'))
    (change,) = compare(old, describe(kettle(tmp_path, labels_zh='[states]\nhot = "烫"'))).changes
    assert "labels" in str(change)


def test_it_is_the_same_on_every_python(tmp_path):
    """The value was taken on 3.11. The guard uses the syntax whose tree has changed since."""
    body = (
        "        def inner(a, /, b=None, *c, d: int = 0, **e):\n            return lambda: {**e, 1: u'好\\u0378'}\n"
        "        import os\n        from os import sep\n"
        "        class Local:\n            x: int = 0\n"
        "        try:\n            return f'{inner!r:>{1}} {1=}' f'{2:}' ''\n"
        "        except ValueError:\n            return [n for n in ()] if 0 else b''[::2], ..., 1e3\n"
    )
    assert describe(kettle(tmp_path, (GUARD, body))).code["has_rested"].fingerprint == "c29d387df3da8033"


def test_a_yaml_chart_goes_by_its_content():
    def edited(old, new):
        assert old in COOLING
        return compare(describe(read_chart(COOLING)), describe(read_chart(COOLING.replace(old, new)))).changes

    assert edited("name: cooling", '# A remark.\n\nname:   "cooling"') == []
    (guarded,) = edited("{event: urge, ", "{event: urge, cond: len(event.step) > 3, ")
    assert (guarded.name, guarded.old, guarded.new) == ("idle>urge>offering", [], ["len(event.step) > 3"])
    (hidden,) = edited("consent: true", "consent: false")
    assert hidden.name == "cooling.yaml" and "+  agree:" in str(hidden)
