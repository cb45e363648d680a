"""The pages on traces and on the command line leave nothing out."""

import re

import attrs
from commands import ROOT, commands, turnchart

from turnchart.runtime.testing.traces.expect import KEYS
from turnchart.runtime.testing.traces.format import Header, TraceStep

PAGE = (ROOT / "docs/traces.md").read_text("utf-8")


def named_in_column(text, column):
    cells = (row.split("|")[column] for row in text.splitlines() if row.startswith("| "))
    return {name for cell in cells for name in re.findall(r"`(\w+)`", cell)}


def test_the_opening_trace_passes(tmp_path):
    (tmp_path / "t.jsonl").write_text(re.search(r"(?s)```json\n(.*?)```", PAGE)[1], "utf-8")
    assert turnchart("replay", tmp_path / "t.jsonl").out == "1 of 1 traces passed\n"


def test_the_documented_keys_are_the_formats():
    assert named_in_column(PAGE, 1) == {*attrs.fields_dict(Header), *attrs.fields_dict(TraceStep), *KEYS}


def test_the_documented_commands_are_those_that_exist():
    assert named_in_column((ROOT / "docs/cli.md").read_text("utf-8"), 2) == {words[0] for words, _ in commands()}
