"""What a chart relies on besides itself: settings, and the answers of other charts."""

import inspect
import sys
from collections import Counter
from collections.abc import Iterator

import attrs

from turnchart.diagrams.model.description import Setting
from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.definition import option
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.queries import Query
from turnchart.machines.core.rules import Rulebook


def settings_of(outline: Outline, policy: BasePolicy, rules: list[str]) -> dict[str, Setting]:
    """The numbers of the rules that bind it, of the rest of its own series of rules, and those that it quotes."""
    series = [letter for letter, _ in Counter(rule.rstrip("0123456789") for rule in rules).most_common(1)]
    quoted = " ".join(each.guard.text + each.guard.otherwise for edge in outline.edges for each in edge.conditions)
    if any(outline.info(event).proactive for event in outline.events):
        # Whatever speaks first is bound by the rules that it inherits, though no guard of its own cites them.
        rules = [*rules, *Rulebook(each for each in outline.chart.__mro__ if not hasattr(each, "machine")).ids()]
    values = policy.to_dict()
    found = {
        field.name: Setting(values[field.name], rule)
        for field in attrs.fields(type(policy))
        if (rule := field.metadata.get("rule"))
        and (rule in rules or rule.rstrip("0123456789") in series or f"{{{field.name}}}" in quoted)
    }
    kind = option(outline.chart, "settings_type")
    for field in attrs.fields(kind) if kind else ():
        value = policy.settings[outline.name][field.name]
        found[f"settings.{outline.name}.{field.name}"] = Setting(value, field.metadata.get("rule"))
    if outline.catalogue.languages():
        found["locale"] = Setting(policy.locale, None)
    # Nothing declares which chart reads which of these, so each lists them all.
    return found | {f"custom.{name}": Setting(value, None) for name, value in policy.custom.items()}


def questions_of(outline: Outline) -> list[str]:
    """The queries that its methods name."""
    asked = (query for cls in outline.chart.__mro__ for query in _queries_in(cls))
    return sorted({f"{each.machine}.{each.name}" for each in asked if each.machine != outline.name})


def _queries_in(cls: type) -> Iterator[Query[object]]:
    methods = (getattr(each, "__method__", getattr(each, "fget", each)) for each in vars(cls).values())
    codes = [each.__code__ for each in methods if inspect.isfunction(each)]
    for code in codes:
        codes += filter(inspect.iscode, code.co_consts)
    names = {name for code in codes for name in code.co_names}
    found = [getattr(sys.modules.get(cls.__module__), name, None) for name in names]
    found += [vars(module).get(name) for module in found if inspect.ismodule(module) for name in names]
    return (each for each in found if isinstance(each, Query))
