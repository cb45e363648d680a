"""The outcome of each trace, and those outcomes as JUnit XML."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import attrs

from turnchart.runtime.testing.traces.replay import Mismatch

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@attrs.define
class Verdict:
    path: Path
    seconds: float = 0
    mismatches: list[Mismatch] = attrs.Factory(list)
    error: str | None = None
    """Why it could not be read or run."""


def write_junit(path: Path, verdicts: Sequence[Verdict], gate: tuple[str, str | None] | None = None) -> None:
    """`gate` is one more case: its name, and why it failed if it did."""
    suite = ElementTree.Element("testsuite", name="turnchart traces")

    def add(group: str, name: str, seconds: float, failure: str | None, error: str | None = None) -> None:
        fields = {"classname": _clean(group), "name": _clean(name), "time": f"{seconds:.3f}"}
        case = ElementTree.SubElement(suite, "testcase", fields)
        if text := _clean(error or failure or ""):
            ElementTree.SubElement(case, "error" if error else "failure", message=text.split("\n")[0]).text = text

    for each in verdicts:
        add(each.path.parent.as_posix(), each.path.name, each.seconds, "\n".join(map(str, each.mismatches)), each.error)
    if gate:
        add("coverage", gate[0], 0, gate[1])
    suite.set("tests", str(len(suite)))
    suite.set("failures", str(len(suite.findall("*/failure"))))
    suite.set("errors", str(len(suite.findall("*/error"))))
    suite.set("time", f"{sum(each.seconds for each in verdicts):.3f}")
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(root).write(path, "utf-8", xml_declaration=True)


def _clean(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)
