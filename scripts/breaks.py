"""The ways in which break_guards.py breaks a chart: each is one small edit to one of its source files."""

import ast
import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from turnchart.machines.core.outline import Outline

KINDS = ("guard", "reset", "timer", "off-by-one")
_ONE_OFF: dict[type, type] = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}


class Break(NamedTuple):
    chart: str
    method: str
    kind: str
    what: str
    path: Path
    source: str
    """The whole file, broken."""

    def __str__(self) -> str:
        return f"{self.chart}.{self.method}: {self.what}"


def breaks_of(outline: Outline) -> Iterator[Break]:
    yield from _guard_breaks(outline)
    folder = Path(inspect.getfile(outline.chart)).parent
    for owner in (each for each in outline.chart.__mro__ if each.__module__.startswith("turnchart.")):
        if (path := Path(inspect.getfile(owner))).parent == folder:
            yield from _statement_breaks(outline.name, path, owner.__name__)


def _guard_breaks(outline: Outline) -> Iterator[Break]:
    """A guard that charts share is broken for one of them at a time."""
    for name in dict.fromkeys(each.guard.name for edge in outline.edges for each in edge.conditions):
        path = Path(getattr(outline.chart, name).__method__.__code__.co_filename)
        for always in (True, False):
            tree = ast.parse(path.read_text("utf-8"))
            method = next(each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef) and each.name == name)
            method.body[:0] = ast.parse(f"if self.machine == {outline.name!r}: return {always}").body
            yield Break(outline.name, name, "guard", f"always {str(always).lower()}", path, ast.unparse(tree))


def _statement_breaks(chart: str, path: Path, owner: str) -> Iterator[Break]:
    tree = ast.parse(path.read_text("utf-8"))
    body = next(each for each in tree.body if isinstance(each, ast.ClassDef) and each.name == owner).body
    for method in (each for each in body if isinstance(each, ast.FunctionDef)):
        for node in list(ast.walk(method)):
            for kind, what, field, value in _edits(node):
                sound = getattr(node, field)
                setattr(node, field, value)
                yield Break(chart, method.name, kind, what, path, ast.unparse(ast.fix_missing_locations(tree)))
                setattr(node, field, sound)


def _edits(node: ast.AST) -> Iterator[tuple[str, str, str, object]]:
    """Each with its kind, its words, and the field of the node that gets a new value."""
    match node:
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr="start_timer" | "cancel_timer"))):
            yield "timer", f"without {ast.unparse(node)}", "value", ast.Constant(None)
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
            for place, (target, value) in enumerate(zip(targets, values, strict=True)):
                if _is_reset(target, value):
                    kept = ast.Tuple([*targets[:place], ast.Name("_"), *targets[place + 1 :]])
                    yield "reset", f"without {ast.unparse(target)} = {ast.unparse(value)}", "targets", [kept]
        case ast.Assign(targets=targets, value=value):
            for place, target in enumerate(targets):
                if _is_reset(target, value):
                    others = [*targets[:place], ast.Name("_"), *targets[place + 1 :]]
                    yield "reset", f"without {ast.unparse(target)} = {ast.unparse(value)}", "targets", others
        case ast.Compare(ops=[op]) if type(op) in _ONE_OFF:
            yield "off-by-one", f"the bound of {ast.unparse(node)}", "ops", [_ONE_OFF[type(op)]()]
        case ast.AugAssign(op=ast.Add(), value=ast.Constant(value=1)):
            yield "off-by-one", f"2 for 1 in {ast.unparse(node)}", "value", ast.Constant(2)
        case ast.BinOp(op=ast.Add(), right=ast.Constant(value=1)):
            yield "off-by-one", f"2 for 1 in {ast.unparse(node)}", "right", ast.Constant(2)


def _is_reset(target: ast.expr, value: ast.expr) -> bool:
    return isinstance(target, ast.Attribute) and ast.unparse(value) in ("None", "False", "0", "''", "[]", "{}")
