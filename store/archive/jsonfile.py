"""JSON files that other programs and people write too."""

import json
import re
from typing import Any

from turnchart.store.workspace.textfile import TextFile


def read_json(file: TextFile) -> Any:
    try:
        return json.loads(file.text)
    except json.JSONDecodeError as error:
        cause = f"it is not valid JSON: {error.msg}" if file.text.strip() else "it is empty"
        raise file.error(cause, error.lineno - 1) from None
    except (RecursionError, ValueError):
        raise file.error("its JSON is nested too deep, or holds a number that is too long") from None


def read_object(file: TextFile) -> dict[str, Any]:
    """The file's top-level object; an empty one where there is no file."""
    value = read_json(file) if file.exists else {}
    if not isinstance(value, dict):
        raise file.error("expected a JSON object, in { }")
    return value


def styled(file: TextFile, value: Any) -> str:
    """`value` as JSON, indented and escaped as the file already is."""
    indent = re.search(r"\n([ \t]+)\S", file.text)
    compact = indent is None and len(file.text.strip()) > 2 and "\n" not in file.text.strip()
    escaped = file.text.isascii() and "\\u" in file.text
    return json.dumps(value, ensure_ascii=escaped, indent=None if compact else indent[1] if indent else 2)


def rewritten(file: TextFile, value: Any) -> TextFile:
    return file.rewrite(styled(file, value) + "\n")


def with_member(file: TextFile, key: str, value: Any) -> TextFile:
    """The file with one top-level member set. Where that is there already, the others keep their bytes."""
    whole = read_object(file)
    decoder, text = json.JSONDecoder(), file.text
    position = text.find("{") + 1
    while key in whole:
        name, position = decoder.raw_decode(text, text.index('"', position))
        start = re.compile(r"\s*:\s*").match(text, position).end()  # type: ignore[union-attr]
        _, position = decoder.raw_decode(text, start)
        if name == key:
            return with_span(file, start, position, value)
    return rewritten(file, whole | {key: value})


def with_span(file: TextFile, start: int, stop: int, value: Any) -> TextFile:
    """The file with `value` in place of the JSON at `text[start:stop]`."""
    line = file.text[file.text.rfind("\n", 0, start) + 1 : start]
    margin = line[: len(line) - len(line.lstrip())]
    text = styled(file, value).replace("\n", file.newline + margin)
    return TextFile(file.name, file.text[:start] + text + file.text[stop:], file.encoding, file.bom, file.original)
