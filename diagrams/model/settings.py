"""The settings that a chart relies on."""

from collections import Counter

import attrs

from turnchart.diagrams.model.description import Setting
from turnchart.diagrams.model.labels import Labels
from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.definition import option
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.rules import Rulebook


def settings_of(outline: Outline, policy: BasePolicy, rules: list[str], labels: Labels) -> dict[str, Setting]:
    """Return the numbers of the rules that bind it, of the rest of its series of rules, and those that it quotes."""

    def setting(name: str, value: object, rule: str | None = None) -> Setting:
        return Setting(
            value, rule, labels.text("settings", name, name.replace("_", " ")), labels.text("meanings", name)
        )

    series = [letter for letter, _ in Counter(rule.rstrip("0123456789") for rule in rules).most_common(1)]
    quoted = " ".join(each.guard.text + each.guard.otherwise for edge in outline.edges for each in edge.conditions)
    if any(outline.info(event).proactive for event in outline.events):
        # Whatever speaks first is bound by the rules that it inherits, though no guard of its own cites them.
        rules = [*rules, *Rulebook(each for each in outline.chart.__mro__ if not hasattr(each, "machine")).ids()]
    values = policy.to_dict()
    found = {
        field.name: setting(field.name, values[field.name], rule)
        for field in attrs.fields(type(policy))
        if (rule := field.metadata.get("rule"))
        and (rule in rules or rule.rstrip("0123456789") in series or f"{{{field.name}}}" in quoted)
    }
    kind = option(outline.chart, "settings_type")
    for field in attrs.fields(kind) if kind else ():
        value = policy.settings[outline.name][field.name]
        found[f"settings.{outline.name}.{field.name}"] = setting(field.name, value, field.metadata.get("rule"))
    if outline.catalogue.languages():
        found["locale"] = setting("locale", policy.locale)
    # Nothing declares which chart reads which of these, so each lists them all.
    return found | {f"custom.{name}": setting(name, value) for name, value in policy.custom.items()}
