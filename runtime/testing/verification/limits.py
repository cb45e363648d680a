"""Reads from the charts' source which numbers and durations each field is compared with.

The reading goes by names, so it can find too much, which costs states, or too little, which the random walks of a
search make up for. It never causes a false report.
"""

import ast
import inspect
import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from functools import cache
from types import ModuleType
from typing import Any

import attrs

from turnchart.machines.core import properties
from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.times import read_duration
from turnchart.runtime.testing.judging.checklist import settings_of
from turnchart.runtime.testing.judging.declarations import declared_for

MINUTE, DAY = 60, 86400
_UNITS = {"weeks": 7 * DAY, "days": DAY, "hours": 3600, "minutes": MINUTE, "seconds": 1, "total_seconds": 1}
DAY_NAMES = {"zone", "today", "is_today", "day_of", "local", "hour", "date", "time"}
"""Code that mentions one of these reads the calendar."""
_ORDERINGS = ast.Lt, ast.LtE, ast.Gt, ast.GtE
_ARITHMETIC = ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow


@attrs.define
class Limits:
    """By a field's name, the values at which some decision about it changes."""

    ages: defaultdict[str, set[float]] = attrs.Factory(lambda: defaultdict(set))
    """For a time or a day, in seconds."""
    counts: defaultdict[str, set[float]] = attrs.Factory(lambda: defaultdict(set))
    """For a counter. One that is multiplied or divided has an infinite limit."""
    daily: set[str] = attrs.Factory(set)
    """The times whose calendar day matters."""
    names: set[str] = attrs.Factory(set)
    """Every name that the chart itself, and not its pack, mentions in a comparison or a call."""


def limits_of(outline: Outline, policy: BasePolicy) -> Limits:
    """Read the limits of a chart and its properties, under a policy."""
    limits, classes = Limits(), [outline.chart, *declared_for(outline)]
    given = {name: getattr(kind, name) for kind in classes for name in dir(kind) if name.isupper()}
    given |= settings_of(outline, policy)
    sources = [(_source(module), vars(module)) for module in _modules(classes)]
    members = (each for kind in classes for each in vars(kind).values())
    sources += [(f"lambda: ({each.__source__})", {}) for each in members if hasattr(each, "__source__")]
    for source, namespace in sources:
        known = namespace | given
        for node, names, literals in _expressions(source):
            _add(limits, node, names, [*literals, *(each for name in names for each in _items(known.get(name)))])
            limits.names |= set() if known.get("__name__", "").startswith("turnchart.") else names
    for form in filter(None, (node.form for node in outline.nodes.values())):
        limits.counts[form.failures].add(given.get(str(form.tries), form.tries))
    return limits


def _add(limits: Limits, node: ast.expr, names: set[str], values: list[Any]) -> None:
    numbers = {each for each in values if type(each) in (int, float) and 0 < each < 1e6}
    ages = {each.total_seconds() for each in values if isinstance(each, timedelta)}
    ages |= {number * _UNITS[unit] for number in numbers for unit in names & _UNITS.keys()}
    counts = {math.inf} if isinstance(node, ast.BinOp) else set()
    if isinstance(node, ast.Compare):
        # `age >= limit` changes at the limit, and any other comparison may change just after it.
        exact, equality = isinstance(node.ops[0], ast.GtE | ast.Lt), not isinstance(node.ops[0], _ORDERINGS)
        ages = set() if equality else ages | {each + MINUTE * (not exact) for each in ages}
        counts = {each + (not exact) for each in numbers}
    limits.daily |= names if names & DAY_NAMES else set()
    for name in names if ages or counts else ():
        limits.ages[name] |= ages
        limits.counts[name] |= counts


def _items(value: Any) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, tuple | list) else [value]


def _modules(classes: list[type]) -> list[ModuleType]:
    """Find where these classes and their parents are written, and the other modules of those packages."""
    files = {name: getattr(module, "__file__", None) for name, module in sys.modules.copy().items()}
    homes = {parent.__module__ for kind in classes for parent in kind.__mro__}
    homes -= {name for name in homes if name.startswith(("statemachine", "typing", str(properties.__package__)))}
    packages = {name.rpartition(".")[0] for name in homes} - {""}
    beside = {name for name in files if name.rpartition(".")[0] in packages}
    return [sys.modules[name] for name in homes | beside if str(files.get(name)).endswith(".py")]


@cache
def _source(module: ModuleType) -> str:
    try:
        return inspect.getsource(module)
    except OSError:
        return ""


@cache
def _expressions(source: str) -> list[tuple[ast.expr, set[str], list[Any]]]:
    """List each comparison, call and product in the source's functions, with the names and literals that it uses."""
    functions: list[ast.AST] = []
    # A YAML chart's methods keep their text, of which only the conditions are expressions.
    with suppress(SyntaxError):
        functions = [each for each in ast.walk(ast.parse(source)) if isinstance(each, ast.FunctionDef | ast.Lambda)]
    units = {getattr(each, "name", ""): {*map(_name, ast.walk(each))} & _UNITS.keys() for each in functions}
    found = []
    for function in functions:
        variables = dict(_assignments(function))
        for node in ast.walk(function):
            decides = isinstance(node, ast.Call) and _name(node.func) not in ("min", "max")
            if decides or isinstance(node, ast.Compare) or isinstance(getattr(node, "op", None), _ARITHMETIC):
                parts = [node, *(part for each in ast.iter_child_nodes(node) for part in _parts(each, variables))]
                names = {*map(_name, parts)} - {""}
                # In `self._is_over(since, 30)`, only the helper knows that these are minutes.
                names |= units.get(_name(getattr(node, "func", node)) or "?", set())
                found.append((node, names, [*map(_literal, parts)]))
    return found  # type: ignore[return-value]


def _assignments(function: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    for node in ast.walk(function):
        match node:
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
                yield from zip(map(ast.unparse, targets), values, strict=False)
            case (
                ast.Assign(targets=[target], value=value)
                | ast.NamedExpr(target=target, value=value)
                | ast.comprehension(target=target, iter=value)
                | ast.For(target=target, iter=value)
            ):
                yield ast.unparse(target), value


def _parts(node: ast.AST, variables: dict[str, ast.expr]) -> Iterator[ast.AST]:
    """Walk an expression, and what its local variables stand for, but no other comparison."""
    if isinstance(node, ast.Compare):
        return
    yield node
    if isinstance(node, ast.Name) and node.id in variables:
        yield from _parts(variables[node.id], {})
    elif _literal(node) is None:
        for child in ast.iter_child_nodes(node):
            yield from _parts(child, variables)


def _name(node: ast.AST) -> str:
    match node:
        # This is the present moment, and no field called `at`.
        case ast.Attribute(value=ast.Name(id="seen"), attr="at"):
            return ""
        case ast.Attribute(attr=name) | ast.Name(id=name) | ast.keyword(arg=str(name)) | ast.Constant(value=str(name)):
            return name
    return ""


def _literal(node: ast.AST) -> Any:
    """Return the number or the duration that is written out here, or else None."""
    with suppress(ValueError, TypeError, OverflowError):
        if isinstance(node, ast.Call) and _name(node.func) == "timedelta":
            named = {str(each.arg): ast.literal_eval(each.value) for each in node.keywords}
            return timedelta(*map(ast.literal_eval, node.args), **named)
        if isinstance(node, ast.Constant):
            return read_duration(node.value) if isinstance(node.value, str) else node.value
    return None
