"""A YAML text as plain values that fit the schema, with the line of each."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator
from statemachine.exceptions import InvalidDefinition

from turnchart.machines.errors import InvalidChart, unknown

SCHEMA = Path(__file__).with_name("chart.schema.json")
MAX_CHARACTERS = 200_000
MAX_DEPTH = 32
MAX_VALUES = 20_000
"""An alias counts as all the values that it stands for."""

Place = tuple[str | int, ...]
"""The keys and positions that lead to a value."""

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]{1,17})?")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_KINDS = {
    "string": "text",
    "object": "keys with values",
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "null": "nothing",
}
_TOO_DEEP = f"it is nested deeper than the limit of {MAX_DEPTH}"
_SYNTAX_FIXES = {
    "(?m)^```": "Remove the ``` lines around the chart.",
    "nesting depth": f"It is nested deeper than the limit of {MAX_DEPTH}.",
    r"(?m)^ *(\w+：|(\w+:)?[\u00a0\u3000])": "Retype the no-break or full-width space or colon here or just above.",
    "": "Indent with spaces, and put quotes around text that has any of : # , [ ] { } or begins with *.",
}
_RENAMED = {"datamodel": "`data`, with a first value for each name", "assign": "`set`, as in set: {count: count + 1}"}


class ChartFileError(InvalidChart):
    """A mistake in a chart's text. `line` counts from 1."""

    def __init__(self, source: str, line: int, problem: str) -> None:
        super().__init__(f"{source}, line {line}: {problem}")
        self.line, self.problem = line, problem


class Document:
    def __init__(self, text: str, source: str) -> None:
        self.text, self.source = text, source
        self.lines: dict[Place, int] = {(): 1}
        self.texts: dict[str, Place] = {}
        """Where each text value first stands."""
        if len(text) > MAX_CHARACTERS:
            raise self.error((), f"it is longer than the limit of {MAX_CHARACTERS:,} characters")
        root = self._parse(text)
        self.content: Any = self._convert(root, ()) if root else None
        errors = _validator().iter_errors(self.content)
        # A misspelt key is also a missing one, and its own line is the better one to show.
        for error in sorted(errors, key=lambda each: (each.validator == "required", self.lines[(*each.path,)])):
            raise self.error(*_explain(error))

    def error(self, place: Place, problem: str) -> ChartFileError:
        known = (place[:length] for length in range(len(place), -1, -1) if place[:length] in self.lines)
        return ChartFileError(self.source, self.lines[next(known)], problem)

    def place_of(self, name: str) -> Place | None:
        """Where a name is declared, or else where it is first used."""
        return min((each for each in self.lines if each[-1:] == (name,)), key=len, default=self.texts.get(name))

    @contextmanager
    def at(self, *place: str | int) -> Iterator[None]:
        """Blame this place for whatever is refused inside."""
        try:
            yield
        except ChartFileError:
            raise
        except (ValueError, InvalidChart, InvalidDefinition) as error:
            raise self.error(place, str(error)) from None

    def _parse(self, text: str) -> Any:
        raw = text.encode(errors="surrogatepass")
        try:
            # This loader leaves every value as text, and builds no object. It recurses in C, so depth is checked first.
            self._check_depth(yaml.parse(raw, yaml.CBaseLoader))
            return yaml.compose(raw, yaml.CBaseLoader)
        except yaml.MarkedYAMLError as error:
            # An unclosed quote or bracket is noticed far below the line that has to be mended.
            unclosed = re.search("flow|quoted|simple key", error.context or "")
            mark = (unclosed and error.context_mark) or error.problem_mark
            nearby = "\n".join([error.problem, *text.split("\n")[max(mark.line - 1, 0) : mark.line + 1]])
            fix = next(fix for sign, fix in _SYNTAX_FIXES.items() if re.search(sign, nearby))
            problem = ", ".join(filter(None, (error.context, error.problem)))
            raise ChartFileError(self.source, mark.line + 1, f"not valid YAML: {problem}. {fix}") from None
        except yaml.reader.ReaderError as error:
            line = raw.count(b"\n", 0, error.position) + 1
            raise ChartFileError(self.source, line, "it has a control character; remove it") from None

    def _check_depth(self, events: Iterator[Any]) -> None:
        depth = 0
        for event in events:
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise ChartFileError(self.source, event.start_mark.line + 1, _TOO_DEEP)

    def _convert(self, node: Any, place: Place) -> Any:
        self.lines.setdefault(place, node.start_mark.line + 1)
        if len(place) > MAX_DEPTH:
            raise self.error(place, _TOO_DEEP)
        if len(self.lines) > MAX_VALUES:
            raise self.error(place[:2], f"with its aliases written out, it has over the limit of {MAX_VALUES:,} values")
        if not re.fullmatch(r"tag:yaml.org,2002:(str|seq|map)", node.tag):
            raise self.error(place, f"a chart can have no tag such as {node.tag:.60}. Remove it, or quote the text")
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(each, (*place, number)) for number, each in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode):
            self.texts.setdefault(node.value, place)
            if node.style or not (node.value.lower() in _WORDS or _NUMBER.fullmatch(node.value)):
                return node.value
            return _WORDS[node.value.lower()] if node.value.lower() in _WORDS else json.loads(node.value)
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode) or key.value in mapping:
                problem = f"{key.value!r} is given twice" if isinstance(key.value, str) else "a key must be plain text"
                raise ChartFileError(self.source, line, problem)
            self.lines[(*place, key.value)] = line
            mapping[key.value] = self._convert(value, (*place, key.value))
        return mapping


@cache
def _validator() -> Any:
    return Draft202012Validator(json.loads(SCHEMA.read_bytes()))


def _explain(error: Any) -> tuple[Place, str]:
    """Where a value departs from the schema, and how, in plain words."""
    place, wanted, given, schema = (*error.path,), error.validator_value, error.instance, error.schema
    what = next((f"`{each}`" for each in reversed(place) if isinstance(each, str)), "a chart")
    if error.validator == "additionalProperties":
        key = next(each for each in given if each not in schema["properties"])
        if key in _RENAMED:
            return (*place, key), f"`{key}` is from the format of statemachine.io. Here it is {_RENAMED[key]}."
        comma = " If it is part of a text with a comma, put quotes around that text." if given[key] is None else ""
        return (*place, key), unknown("key", key, schema["properties"]) + comma
    if error.validator == "type":
        kinds = [wanted] if isinstance(wanted, str) else list(wanted)
        quote = " Put quotes around it." if "string" in kinds else ""
        fix = (
            " Give it a value, or put quotes around a text that a comma has cut." if given is None and place else quote
        )
        return place, f"{what} must be {' or '.join(_KINDS[each] for each in kinds)}.{fix}"
    if error.validator == "required":
        return place, f"{what} needs the key `{next(each for each in wanted if each not in given)}`."
    if error.validator == "enum":
        return place, unknown("value", given, wanted)
    if error.validator == "pattern":
        named = "propertyNames" in error.schema_path
        return (*place, str(given)) if named else place, f"{given!r:.60} must be {schema['description']}"
    return place, f"in {what}: {error.message:.200}"
