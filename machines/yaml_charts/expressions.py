"""The expressions of a YAML chart, on python-statemachine's restricted evaluator.

That evaluator calls no function and has no `in` or slices. Each is rewritten as a subscript, which it does have.
"""

import ast
from collections.abc import Callable, Collection, Mapping
from typing import Any

import attrs
from statemachine.spec_parser import build_expression, operator_mapping

from turnchart.machines.errors import unknown

MAX_LENGTH = 500
Expression = Callable[[Mapping[str, Any]], Any]
"""Takes the value of each name."""


@attrs.frozen
class _Function:
    apply: Callable[..., Any]

    def __getitem__(self, arguments: tuple[Any, ...]) -> Any:
        return self.apply(*arguments)


_FUNCTIONS = {"len": _Function(len), "min": _Function(min), "max": _Function(max)}
_OPERATORS = {"in": _Function(lambda item, whole: item in whole), ":": _Function(slice)}
_CONSTANTS = {"true": True, "false": False, "null": None}


def _call(function: _Function, *arguments: ast.expr) -> ast.expr:
    return ast.Subscript(ast.Constant(function), ast.Tuple(list(arguments)))  # type: ignore[arg-type]


@attrs.frozen
class _Rewriter(ast.NodeTransformer):
    names: Collection[str]

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in (*self.names, *_CONSTANTS):
            raise ValueError(f"{unknown('name', node.id, self.names)} Text in an expression needs 'quotes' of its own.")
        return ast.Constant(_CONSTANTS[node.id]) if node.id in _CONSTANTS else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        return self.visit_Name(ast.Name(ast.unparse(node)))

    def visit_Call(self, node: ast.Call) -> ast.expr:
        if (name := ast.unparse(node.func)) not in _FUNCTIONS or node.keywords:
            raise ValueError(unknown("function", name, _FUNCTIONS))
        return _call(_FUNCTIONS[name], *map(self.visit, node.args))

    def visit_Slice(self, node: ast.Slice) -> ast.expr:
        bounds = (self.visit(each or ast.Constant(None)) for each in (node.lower, node.upper, node.step))
        return _call(_OPERATORS[":"], *bounds)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if len(node.ops) == 1 and isinstance(node.ops[0], ast.In | ast.NotIn):
            found = _call(_OPERATORS["in"], node.left, *node.comparators)
            return found if isinstance(node.ops[0], ast.In) else ast.UnaryOp(ast.Not(), found)
        if any(type(each) not in operator_mapping for each in node.ops):
            raise ValueError("compare with ==, !=, <, <=, > or >=, or with one `in`, as in `seen == null`")
        return node


def compile_expression(source: Any, names: Collection[str]) -> Expression:
    """A value that is not text stands for itself. `names` may be dotted, as `event.step` is. Raises ValueError."""
    if not isinstance(source, str):
        return lambda _: source
    if len(source) > MAX_LENGTH:
        raise ValueError(f"an expression may have {MAX_LENGTH} characters at most")
    try:
        tree = _Rewriter(names).visit(ast.parse(source.strip(), mode="eval").body)
    except (SyntaxError, RecursionError) as error:
        cause = getattr(error, "msg", "it is nested too deep")
        hint = " A duration cannot be written here; name a setting." if "decimal literal" in cause else ""
        raise ValueError(f"{source!r} is not an expression such as `count + 1 >= most`: {cause}.{hint}") from None
    return build_expression(tree, lambda name: lambda values: values[name], operator_mapping, allow_value_nodes=True)  # type: ignore[no-any-return]
