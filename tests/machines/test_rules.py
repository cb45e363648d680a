"""The rules, the manual, the traces and the charts' declarations, held against each other."""

import json
import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta

import attrs
import pytest
from scenes import ROOT, TRACES

from turnchart.machines.companion.policy import WEEKDAYS, Policy
from turnchart.machines.core.languages import read_languages
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.testing.traces.replay import replay_file

LAST = {"G": 7, "O": 6, "C": 10, "W": 10, "N": 11, "M": 10}
RULES = [f"{letter}{number}" for letter, last in LAST.items() for number in range(1, last + 1)]
OUTSIDE_THE_CHARTS = {"M7", "M8", "M9"}
"""Ranking, recall and archiving are no transitions, so they have tests and no traces."""

HEADERS = {path: json.loads(path.read_text("utf-8").partition("\n")[0]) for path in TRACES}
SETTINGS = [field for field in attrs.fields(Policy) if field.metadata["rule"]]
THRESHOLDS = [field for field in SETTINGS if field.metadata["rule"][0] != "M" and field.name != "emotions"]


def played(path, policy=None):
    return replay_file(path, Engine(Registry(), Settings("UTC", policy or Policy())))


def test_every_rule_has_a_trace_and_every_trace_a_title():
    assert [path.name for path, header in HEADERS.items() if not header.get("title")] == []
    cited = {rule for header in HEADERS.values() for rule in header.get("rules", ())}
    assert cited | OUTSIDE_THE_CHARTS == set(RULES)


def test_the_manual_states_every_rule_and_names_its_settings():
    manual = (ROOT / "docs/rules.md").read_text("utf-8")
    assert re.findall(r"^\*\*([A-Z]\d+)\*\* ", manual, re.MULTILINE) == RULES
    assert [field.name for field in SETTINGS if f"`{field.name}`" not in manual] == []


def sentences(locale):
    folders = [path.parent for path in (ROOT / "machines").rglob("rules.en.toml")]
    return {rule: text for folder in folders for rule, text in read_languages(folder, "rules.")[locale].items()}


@pytest.mark.parametrize("rule", RULES)
def test_the_manual_opens_a_rule_with_its_sentence_and_each_number_with_its_setting(rule):
    opening = Policy().fill(re.sub(r"{(\w+)}", r"{\1} (`\1`)", sentences("en")[rule]))
    assert f"**{rule}** {opening} " in " ".join((ROOT / "docs/rules.md").read_text("utf-8").split())


def test_every_rule_has_a_sentence_in_both_languages_with_the_same_settings():
    english, chinese = (
        {rule: set(re.findall(r"{(\w+)}", text)) for rule, text in sentences(each).items()} for each in ("en", "zh")
    )
    assert english == chinese and sorted(english) == sorted(RULES)
    assert set().union(*english.values()) <= {field.name for field in SETTINGS}


def nudged(value, direction):
    if value in WEEKDAYS:
        return WEEKDAYS[(WEEKDAYS.index(value) + direction) % 7]
    if isinstance(value, time):
        return (datetime.combine(date(2026, 1, 1), value) + timedelta(minutes=direction)).time()
    return value + (timedelta(minutes=direction) if isinstance(value, timedelta) else direction)


@pytest.mark.parametrize("direction", [-1, 1])
@pytest.mark.parametrize("field", THRESHOLDS, ids=lambda field: field.name)
def test_a_threshold_cannot_move_by_one_without_a_trace_of_its_rule_failing(field, direction):
    policy = Policy(**{field.name: nudged(getattr(Policy(), field.name), direction)})
    paths = (path for path, header in HEADERS.items() if field.metadata["rule"] in header.get("rules", ()))
    assert any(each.mismatches for path in paths for each in played(path, policy))


@pytest.fixture(scope="module")
def steps():
    return [step for path in TRACES for each in played(path) for outcome in each.outcomes for step in outcome.steps]


def yielded(step):
    tells = (".".join(filter(None, (tell.machine, tell.event.__event__.name))) for tell in step.tells)
    effects = {"progress" if effect.type == "progress" else effect.label for effect in step.effects}
    return effects | {f"tell:{tell}" for tell in tells}


def declared(step):
    """What a diagram shows on the transitions taken, and on the states that they may have entered."""
    outline = step.instance.outline
    edges = [edge for edge in outline.edges if edge.id in step.transitions]
    entered = {state for edge in edges for target in edge.targets for state in outline.lineage(target)}
    nodes = [
        node for node in outline.nodes.values() if node.name in entered or (node.initial and node.parent in entered)
    ]
    actions = [action for edge in edges for action in edge.actions] + [each for node in nodes for each in node.enter]
    return {(action.name, label) for action in actions for label in action.effects}


def test_a_transition_yields_only_what_its_actions_declare(steps):
    surprises = set()
    for step in (each for each in steps if each.transitions):
        # Every step of a negotiation rewrites its progress, and hold_subject's own tell is the handoff's reach.
        allowed = {label for _, label in declared(step)} | {"progress", "tell:crisis"}
        surprises |= {(step.instance.machine, *step.transitions, label) for label in yielded(step) - allowed}
    assert surprises == set()


def test_all_that_an_action_declares_is_yielded_in_some_trace(steps):
    seen = defaultdict(bool)
    for step in steps:
        for name, label in declared(step):
            seen[step.instance.machine, name, label] |= label in yielded(step)
    assert seen and [claim for claim, kept in seen.items() if not kept] == []
