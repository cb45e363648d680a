"""Behaviour changes only on purpose."""

import pytest
from frozen import TRACES, demo_log, log_file, trace_log


def kept(name):
    return log_file(name).read_text("utf-8").split("\n")[:-1]


@pytest.mark.parametrize("trace", TRACES, ids=str)
def test_a_trace_logs_what_it_did(trace):
    assert trace_log(trace) == kept(trace)


@pytest.mark.parametrize("locale", ["en", "zh"])
def test_the_demo_logs_what_it_did(locale, tmp_path):
    assert demo_log(locale, tmp_path / "demo") == kept(f"demo-{locale}")
