"""Refusing, on opening, wording that would fail or change language in the middle of a conversation."""

from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import product
from string import Formatter
from typing import Any

import attrs

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.definition import option
from turnchart.machines.core.languages import fallbacks_of, speaks
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.rules import Rulebook
from turnchart.machines.core.shorthand import placeholders
from turnchart.machines.core.wording import Catalogue
from turnchart.machines.errors import InvalidChart, InvalidSetting, unknown


def check_wording(outlines: Iterable[Outline], policy: BasePolicy) -> None:
    catalogues = {outline.name: check_catalogue(outline) for outline in outlines}
    for locale, entries in policy.wording.items():
        for name, entry in entries.items():
            machine, _, rest = name.partition(".")
            if machine not in catalogues:
                raise InvalidSetting(f"wording {locale}.{name}: {unknown('machine', machine, catalogues)}")
            if fault := _fault_of_override(catalogues[machine].entries(locale), rest, entry):
                raise InvalidSetting(f"wording {locale}.{name}: {fault}")
    for machine, catalogue in catalogues.items() if policy.wording else ():
        for locale in catalogue.languages(policy):
            if missing := _missing(catalogue, locale, policy):
                raise InvalidSetting(f"wording {locale}.{machine}: a new language needs every entry, {missing}")
    spoken = {locale for catalogue in catalogues.values() for locale in catalogue.languages(policy)}
    if spoken and not speaks(spoken, policy.locale) and policy.locale != type(policy)().locale:
        raise InvalidSetting(f"policy setting 'locale': {unknown('locale', policy.locale, spoken)}")


@cache
def check_catalogue(outline: Outline) -> Catalogue:
    """Return a chart's own wording, once it is known to be whole. Raises `InvalidChart`."""
    Rulebook([outline.chart]).ids()  # A broken file of rules would otherwise be met at the first refusal.
    catalogue, chart = outline.catalogue, outline.chart.__name__
    languages = catalogue.languages()
    for locale in languages:
        if missing := _missing(catalogue, locale, BasePolicy()):
            raise InvalidChart(f"{chart}: the wording in {locale!r} needs every entry of the others, {missing}")
    worded = {name.partition(".")[0] for locale in languages for name in catalogue.own(locale)}
    labels = (label for action in outline.actions for label in action.effects)
    said = {label.removeprefix("say:") for label in labels if label.startswith("say:")}
    for intent in sorted(said - worded):
        raise InvalidChart(
            f"{chart}: say:{intent} has no wording. Add {intent}.text, or {intent}.brief if code gives the text."
        )
    if problem := next(_faults_of_lines(outline), None):
        raise InvalidChart(f"{chart}: {problem}")
    return catalogue


def _fault_of_override(entries: dict[str, Any], name: str, entry: Any) -> str | None:
    """Return why an override would fail, or do nothing, in the middle of a conversation."""
    if (original := entries.get(name)) is None:
        return unknown("entry", name, entries)
    if isinstance(original, list):
        if not (isinstance(entry, list) and all(type(each) is str and each.strip() for each in entry)):
            return "expected a list of texts"
        # Options are only shown. Any other list is looked up by position.
        fits = len(entry) == len(original) or name.endswith(".options")
        return None if fits else f"expected a list of {len(original)} texts"
    if not isinstance(entry, str):
        return "expected text"
    if original.strip() and not entry.strip():
        return "it is empty; remove the line to keep the built-in words"
    try:
        extra = _braces(entry) - _braces(original)
    except ValueError as error:
        return f"{error} (write a literal brace twice)"
    return f"{unknown('placeholder', min(extra), _braces(original))} (write a literal brace twice)" if extra else None


def _braces(template: str) -> set[str]:
    """Return what stands in each pair of braces, with any format."""
    parts = Formatter().parse(template)
    return {name + (spec or "") + (flag or "") for _, name, spec, flag in parts if name is not None}


def _faults_of_lines(outline: Outline) -> Iterator[str]:
    """Check the lines that `say(...)` and forms say, since no code of the chart's own fills those in."""
    said = [each.name.removeprefix("say:") for each in outline.actions if each.name.startswith("say:")]
    asked = [f"ask_{field}" for node in outline.nodes.values() if node.form for field in node.form.fields]
    holders = filter(None, (outline.data_type, option(outline.chart, "settings_type"), *outline.events.values()))
    known = {name for each in holders for name in attrs.fields_dict(each)}
    for line, locale in product(said + asked, outline.catalogue.languages()):
        name, entries = line if "." in line else f"{line}.text", outline.catalogue.entries(locale)
        if name not in entries:
            yield f"it says a line that has no wording: {unknown('entry', name, entries)}"
        for field in (each for each in placeholders(entries.get(name, "")) if each not in known):
            yield f"in the line {name}: {unknown('placeholder', field, known)}"


def _missing(catalogue: Catalogue, locale: str, policy: BasePolicy) -> str:
    """Name the entries that a user of this locale would get in another language. Briefs are for a model."""
    have = {
        name for each in fallbacks_of(locale) for name in (*catalogue.own(each), *catalogue.overrides(each, policy))
    }
    entries = catalogue.entries(locale)
    names = [name for name, entry in entries.items() if entry and name not in have and not _is_optional(name, entries)]
    rest = f" and {len(names) - 8} more" if len(names) > 8 else ""
    return f"and lacks {', '.join(names[:8])}{rest}" if names else ""


def _is_optional(name: str, entries: Collection[str]) -> bool:
    """Whether an entry is a brief, or another way of saying an entry, as `text_2` is of `text`."""
    usual, _, number = name.rpartition("_")
    return name.endswith("brief") or (number.isdigit() and usual in entries)
