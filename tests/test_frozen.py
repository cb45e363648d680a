"""Behaviour changes only on purpose, and a released name never goes."""

import json

import pytest
from frozen import TESTS, TRACES, demo_log, log_file, surface, trace_log


def kept(name):
    return log_file(name).read_text("utf-8").split("\n")[:-1]


@pytest.mark.parametrize("trace", TRACES, ids=str)
def test_a_trace_logs_what_it_did(trace):
    assert trace_log(trace) == kept(trace)


@pytest.mark.parametrize("locale", ["en", "zh"])
def test_the_demo_logs_what_it_did(locale, tmp_path):
    assert demo_log(locale, tmp_path / "demo") == kept(f"demo-{locale}")


def test_every_released_name_parameter_and_flag_is_still_there():
    lines = (TESTS / "data" / "released-names.txt").read_text("utf-8").splitlines()
    released = {name: json.loads(given) for name, _, given in (line.partition("\t") for line in lines)}
    today = surface()
    assert [name for name in released if name not in today] == []
    assert [name for name, given in released.items() if not accepts(today[name], given)] == []


def accepts(parameters, released):
    """Whether every call that was valid still is."""
    by_position = [name for name, positional, _ in released if positional]
    required = {name for name, _, needed in released if needed}
    return (
        [name for name, positional, _ in parameters if positional][: len(by_position)] == by_position
        and {name for name, *_ in released} <= {name for name, *_ in parameters}
        and {name for name, _, needed in parameters if needed} <= required
    )
