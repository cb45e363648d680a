"""Finds the code that a chart runs, and gives each piece a fingerprint that comments and layout do not move.

It starts from the chart's own classes, and follows each name in them to the function, class or constant that it stands
for. It stops at the standard library, at installed packages and at the framework's core.
"""

import ast
import hashlib
import inspect
import linecache
import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType
from typing import Any

from turnchart.diagrams.model.description import Code
from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.definition import ChartDefinition, option
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.queries import Query

Name = tuple[ModuleType, str]
"""A name in a module. A method's is `Class.method`."""

GENERATED = re.compile(r"\w+_[0-9a-f]{12}")
"""The name of a guard or an action that a YAML chart spells out in its transition."""
_CORE = ("turnchart.machines.core", "turnchart.machines.yaml_charts", "turnchart.machines.errors")
_MANNERS = "turnchart.machines.manners"
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_NOT_RUN = ("ctx", "kind", "type_comment", "returns")
_DECLARATION = re.compile(r"(\w+\.)*(guard|action)\(")


def fingerprint(content: object) -> str:
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:16]


def yaml_of(chart: type) -> Any:
    """Return the document that a chart was loaded from, or None for a chart in Python."""
    return getattr(sys.modules.get(chart.__module__), "__yaml__", None)


@lru_cache(64)
def code_of(outline: Outline) -> tuple[dict[str, Code], list[str]]:
    """Return each piece of a chart's code by name, and the questions that this code asks of other charts."""
    chart, reader = outline.chart, _Reader(outline.chart)
    kinds = {action.name: "action" for action in outline.actions}
    kinds |= {each.guard.name: "guard" for edge in outline.edges for each in edge.conditions}
    reach = {name: reader.reach(_methods(chart.__mro__, name)) for name in kinds}
    names = reader.reach([*reader.own_definitions(), *(each for found in reach.values() for each in found)])
    pieces: dict[str, list[Name]] = defaultdict(list)
    for each in filter(reader.statements, names):
        pieces[outline.name if each in reader.classes else each[1].rpartition(".")[2]].append(each)
    code = {}
    for name, parts in pieces.items():
        nodes = [(module, node) for module, inner in parts for node in reader.statements((module, inner))]
        kind = kinds.get(name, "function") if isinstance(nodes[0][1], _FUNCTIONS) else "declaration"
        source = "\n".join(dict.fromkeys(_source(*each) for each in nodes))
        users = [user for user, found in reach.items() if user != name and set(parts).intersection(found)]
        code[name] = Code(kind, fingerprint(_shape([node for _, node in nodes])), source, users)
    if document := yaml_of(chart):
        guards = document.content.get("guards", {})
        code |= {name: Code("guard", fingerprint(e["cond"]), str(e["cond"]), []) for name, e in guards.items()}
        code[f"{outline.name}.yaml"] = Code("declaration", fingerprint(document.content), document.text, [])
    asked = (value for module, name in names if isinstance(value := vars(module).get(name), Query))
    return dict(sorted(code.items())), sorted({f"{e.machine}.{e.name}" for e in asked if e.machine != outline.name})


class _Reader:
    def __init__(self, chart: type[ChartDefinition]) -> None:
        self._chart = chart
        self._packages = {"turnchart", chart.__module__.partition(".")[0]}
        self.classes = {_name_of(cls): cls for cls in chart.__mro__ if not cls.__module__.startswith(_MANNERS)}
        """Of manners, only what the chart names counts. So most upgrades leave a user's fingerprints alone."""
        self._uses = cache(lambda name: [each for each in self._names_in(name) if not self._is_read_apart(each)])

    def own_definitions(self) -> list[Name]:
        """Return the chart's classes and all of their methods."""
        methods = (each for cls in self.classes.values() for name in vars(cls) for each in _methods([cls], name))
        return [*self.classes, *methods]

    def reach(self, start: list[Name]) -> list[Name]:
        """Return these names, and all that their code uses, however indirectly."""
        found = list(dict.fromkeys(start))
        for name in found:
            found += [each for each in dict.fromkeys(self._uses(name)) if each not in found]
        return found

    def statements(self, name: Name) -> list[ast.AST]:
        """Return what defines a name. Of the chart's class, that is all but its methods, which have their own names."""
        nodes = [each for each in self._index(name[0]).get(name[1], ()) if not isinstance(each, ast.ImportFrom)]
        if name not in self.classes:
            return [each for each in nodes if "." not in name[1] or isinstance(each, _FUNCTIONS)]
        parts = (part for each in nodes if isinstance(each, ast.ClassDef) for part in (*each.bases, *each.body))
        return [part for part in parts if not isinstance(part, _FUNCTIONS) and _runs(part)]

    def _index(self, module: ModuleType) -> dict[str, list[ast.AST]]:
        package, file = module.__name__.partition(".")[0], getattr(module, "__file__", None) or ""
        installed = package in sys.stdlib_module_names or re.search(r"(site|dist)-packages", file)
        is_foreign = module.__name__.startswith(_CORE) or (installed and package not in self._packages)
        return {} if is_foreign or not file.endswith(".py") else _read(module)[1]

    def _names_in(self, name: Name) -> Iterator[Name]:
        module, index = name[0], self._index(name[0])
        for each in index.get(name[1], index.get("*", [])):
            if isinstance(each, ast.ImportFrom):
                original = next((alias.name for alias in each.names if alias.asname == name[1]), name[1])
                with suppress(ImportError, TypeError):
                    yield import_module("." * each.level + (each.module or ""), module.__package__), original
        policies, is_method = option(self._chart, "policy_type").__mro__, name[1].rpartition(".")[0]
        for node in (node for statement in self.statements(name) for node in _walk(statement)):
            if isinstance(node, ast.Attribute):
                on_self = is_method and ast.unparse(node.value) in ("self", "cls", "super()")
                yield from _methods([*policies, *(self._chart.__mro__ if on_self else ())], node.attr)
            if found := _global(module, node):
                yield found

    def _is_read_apart(self, name: Name) -> bool:
        """Whether it is a chart or a policy, of which only the methods in use count."""
        bases = value.__mro__ if inspect.isclass(value := vars(name[0]).get(name[1])) else ()
        return ChartDefinition in bases or BasePolicy in bases or any(value is each for each in self._chart.__mro__)


def _name_of(cls: type) -> Name:
    return sys.modules.get(cls.__module__, ast), cls.__qualname__


def _methods(classes: Sequence[type], name: str) -> list[Name]:
    """Return each of these classes' definitions of a method, since one may call the next."""
    return [(_name_of(cls)[0], f"{cls.__qualname__}.{name}") for cls in classes if name in vars(cls)]


def _global(module: ModuleType, node: ast.AST) -> Name | None:
    """Return the module-level name that `name` or `module.name` stands for."""
    if isinstance(node, ast.Attribute) and (outer := _global(module, node.value)):
        inner = vars(outer[0]).get(outer[1])
        return (inner, node.attr) if inspect.ismodule(inner) else None
    return (module, node.id) if isinstance(node, ast.Name) else None


@cache
def _read(module: ModuleType) -> tuple[list[str], dict[str, list[ast.AST]]]:
    """Return a module's lines, and the statements that define each name in it."""
    index: dict[str, list[ast.AST]] = defaultdict(list)

    def add(node: ast.AST, scope: str) -> None:
        if isinstance(node, (ast.ClassDef, *_FUNCTIONS)):
            index[scope + node.name].append(node)
            scope += f"{node.name}." if isinstance(node, ast.ClassDef) else f"{node.name}.<locals>."
        elif isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign) and not scope:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            for name in (each.id for target in targets for each in ast.walk(target) if isinstance(each, ast.Name)):
                index[name].append(node)
        for alias in node.names if isinstance(node, ast.ImportFrom) else ():
            index[alias.asname or alias.name].append(node)
        for child in (each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.expr)):
            add(child, scope)

    source = "".join(linecache.updatecache(module.__file__ or "", vars(module)))
    add(ast.parse(source), "")
    return source.split("\n"), dict(index)


def _source(module: ModuleType, node: Any) -> str:
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    return textwrap.dedent("\n".join(_read(module)[0][first - 1 : node.end_lineno]))


def _runs(node: object) -> bool:
    """Whether a node does anything. A guard's or an action's declaration is compared in the description instead."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute):
        return not _DECLARATION.match(f"{ast.unparse(node.func)}(")
    return not (isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)))


def _fields(node: ast.AST) -> Iterator[tuple[str, Any]]:
    """Yield the fields that affect what a node does. A field that a newer Python adds is empty in older syntax."""
    for field, value in ast.iter_fields(node):
        if field in ("body", "decorator_list") and isinstance(value, list):
            value = [*filter(_runs, value)]
        elif isinstance(node, ast.JoinedStr):
            value = [each for each in value if getattr(each, "value", None) != ""]
        if (
            (value or field == "value")
            and field not in _NOT_RUN
            and not (field == "annotation" and type(node) is ast.arg)
        ):
            yield field, value


def _walk(node: Any) -> Iterator[ast.AST]:
    if isinstance(node, ast.AST):
        yield node
    for child in dict(_fields(node)).values() if isinstance(node, ast.AST) else node if type(node) is list else ():
        yield from _walk(child)


def _shape(node: Any) -> Any:
    """Return a syntax tree as plain values, which are the same on every version of Python."""
    if isinstance(node, ast.AST):
        return type(node).__name__, [(field, _shape(value)) for field, value in sorted(_fields(node))]
    return [*map(_shape, node)] if isinstance(node, list) else node
