"""The ways in which break_guards.py breaks a chart: each is one small edit to one of its methods."""

import ast
import inspect
import sys
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.outline import Outline

KINDS = ("guard", "reset", "timer", "off-by-one")
_ONE_OFF: dict[type, type] = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}


class Break(NamedTuple):
    chart: str
    kind: str
    what: str
    function: FunctionType
    code: CodeType
    """The function's, broken."""
    sign: Hashable
    """What `signs` shows of any run that the break could change."""

    @property
    def name(self) -> str:
        return f"{self.chart}.{self.function.__name__}"

    def __str__(self) -> str:
        return f"{self.name}: {self.what}"


def breaks_of(outline: Outline) -> Iterator[Break]:
    yield from _guard_breaks(outline)
    folder = Path(inspect.getfile(outline.chart)).parent
    for owner in (each for each in outline.chart.__mro__ if each.__module__.startswith("turnchart.")):
        if Path(inspect.getfile(owner)).parent == folder:
            members = (getattr(each, "__method__", getattr(each, "fget", each)) for each in vars(owner).values())
            for function in (each for each in members if inspect.isfunction(each)):
                if function.__module__ == owner.__module__:
                    yield from _statement_breaks(outline.name, function)


@contextmanager
def signs(breaks: list[Break]) -> Iterator[Counter[Hashable]]:
    """Count the lines that are run in these breaks' files, and each guard's answers."""
    files, seen = {each.code.co_filename for each in breaks}, Counter[Hashable]()

    def follow(frame: FrameType, event: str, value: object) -> Any:
        if event == "line":
            seen[frame.f_code.co_filename, frame.f_lineno] += 1
        elif event == "return" and isinstance(value, bool | Refusal) and "self" in frame.f_locals:
            seen[frame.f_locals["self"].machine, frame.f_code.co_name, value is True] += 1
        return follow

    sys.settrace(lambda frame, *_: follow if frame.f_code.co_filename in files else None)
    try:
        yield seen
    finally:
        sys.settrace(None)


def _guard_breaks(outline: Outline) -> Iterator[Break]:
    """A guard that charts share is broken for one of them at a time."""
    for name in dict.fromkeys(each.guard.name for edge in outline.edges for each in edge.conditions):
        function = getattr(outline.chart, name).__method__
        for always in (True, False):
            tree = _parsed(function)
            tree.body[:0] = ast.parse(f"if self.machine == {outline.name!r}: return {always}").body
            code, sign = _compiled(tree, function), (outline.name, name, not always)
            yield Break(outline.name, "guard", f"always {str(always).lower()}", function, code, sign)


def _statement_breaks(chart: str, function: FunctionType) -> Iterator[Break]:
    tree = _parsed(function)
    for node in list(ast.walk(tree)):
        for kind, what, field, value in _edits(node):
            sound = getattr(node, field)
            setattr(node, field, value)
            sign = function.__code__.co_filename, node.lineno
            yield Break(chart, kind, what, function, _compiled(tree, function), sign)
            setattr(node, field, sound)


def _parsed(function: FunctionType) -> ast.FunctionDef:
    lines, first = inspect.getsourcelines(function)
    return ast.increment_lineno(ast.parse("class Owner:\n" + "".join(lines)).body[0].body[0], first - 2)


def _compiled(tree: ast.FunctionDef, function: FunctionType) -> CodeType:
    module = compile(ast.unparse(ast.fix_missing_locations(tree)), function.__code__.co_filename, "exec")
    return next(each for each in module.co_consts if isinstance(each, CodeType) and each.co_name == tree.name)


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
