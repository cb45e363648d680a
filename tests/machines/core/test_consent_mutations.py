"""Every part of every condition in `authorise` matters: without it, some case in test_consent.py goes wrong."""

import ast
import copy
import inspect
import runpy
from pathlib import Path

import pytest

from turnchart.machines.core import consent

SOURCE = ast.parse("".join(map(inspect.getsource, (consent.authorise, consent._latest_objection, consent._bare))))
OTHER_WAY = {ast.Lt: ast.LtE, ast.Gt: ast.GtE}


def conditions(tree):
    """Yield each test of an `if`, and each operand of an `and` or an `or`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.If):
            yield node.test.value if isinstance(node.test, ast.NamedExpr) else node.test
        elif isinstance(node, ast.BoolOp):
            yield from node.values
        elif isinstance(node, ast.comprehension):
            yield from node.ifs


def with_replaced(old, new):
    return copy.deepcopy(SOURCE, {id(old): new})


def mutants():
    for node in conditions(SOURCE):
        for value in (True, False):
            yield f"{ast.unparse(node)} is {value}", with_replaced(node, ast.Constant(value))
    for node in ast.walk(SOURCE):
        if isinstance(node, ast.Compare) and (other := OTHER_WAY.get(type(node.ops[0]))):
            yield (
                f"{ast.unparse(node)} or equal",
                with_replaced(node, ast.Compare(node.left, [other()], node.comparators)),
            )


def wrong_cases(tree, monkeypatch):
    functions = dict(vars(consent))
    exec(compile(ast.fix_missing_locations(tree), "mutant", "exec"), functions)
    monkeypatch.setattr(consent, "authorise", functions["authorise"])
    try:
        cases = runpy.run_path(str(Path(__file__).with_name("test_consent.py")))
    except (AttributeError, TypeError) as error:
        return [repr(error)]  # The condition kept a None from the lines below it.
    return [
        *(name for name, (verdict, by) in cases["GRANTED"].items() if verdict != consent.Grant(by)),
        *(name for name, verdict in cases["REFUSED"].items() if type(verdict) is not consent.Refusal),
        *(name for name, verdict in cases["UNCLEAR"].items() if type(verdict) is not consent.Unclear),
    ]


def test_no_case_goes_wrong_with_nothing_undone(monkeypatch):
    assert wrong_cases(SOURCE, monkeypatch) == []


@pytest.mark.parametrize("tree", [pytest.param(tree, id=name) for name, tree in mutants()])
def test_undoing_a_condition_is_noticed(tree, monkeypatch):
    assert wrong_cases(tree, monkeypatch)
