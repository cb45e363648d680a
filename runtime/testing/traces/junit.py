"""Writes the results of traces as JUnit XML."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import attrs

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@attrs.define
class TestCase:
    path: Path
    seconds: float = 0
    failure: str = ""
    """What did not hold."""
    error: str = ""
    """Why it could not be read or run."""


def write_junit(path: Path, cases: Sequence[TestCase]) -> None:
    root = ElementTree.Element("testsuites")
    totals = {
        "tests": str(len(cases)),
        "failures": str(sum(bool(each.failure) for each in cases)),
        "errors": str(sum(bool(each.error) for each in cases)),
        "time": f"{sum(each.seconds for each in cases):.3f}",
    }
    suite = ElementTree.SubElement(root, "testsuite", totals, name="turnchart traces")
    for each in cases:
        names = {"classname": each.path.parent.as_posix(), "name": each.path.name}
        case = ElementTree.SubElement(suite, "testcase", names, time=f"{each.seconds:.3f}")
        if text := each.error or each.failure:
            ElementTree.SubElement(case, "error" if each.error else "failure", message=text.split("\n")[0]).text = text
    ElementTree.indent(root)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_NOT_XML.sub("\ufffd", ElementTree.tostring(root, "unicode")), "utf-8")
