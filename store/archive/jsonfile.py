"""JSON files that other programs and people write too."""

import json
import re
from typing import Any

import attrs

from turnchart.store.workspace.textfile import TextFile


def read_json(file: TextFile, **options: Any) -> Any:
    """Parse the file, with the options of `json.loads`. One that is not there reads as an empty object."""
    try:
        return json.loads(file.text, **options) if file.exists else {}
    except json.JSONDecodeError as error:
        cause = f"it is not valid JSON: {error.msg}" if file.text.strip() else "it is empty"
        raise file.error(cause, error.lineno - 1) from None
    except (RecursionError, ValueError):
        raise file.error("its JSON is nested too deep, or holds a number that is too long") from None


def with_json(file: TextFile, value: Any) -> TextFile:
    """Return the file with `value` as its whole content."""
    return file.rewrite(_styled(file, value) + "\n")


def with_member(file: TextFile, key: str, value: Any) -> TextFile:
    """Return the file with one top-level member set. If that is there already, the others keep their bytes."""
    whole, text = read_json(file), file.text
    for found in re.finditer(rf'(?m)^([ \t]*).*?(?<!\\)"{key}"\s*:\s*', text):
        stop = json.JSONDecoder().raw_decode(text, found.end())[1]
        edited = text[: found.end()] + _styled(file, value).replace("\n", file.newline + found[1]) + text[stop:]
        if json.loads(edited) == whole | {key: value}:
            return attrs.evolve(file, text=edited)
    return with_json(file, whole | {key: value})


def _styled(file: TextFile, value: Any) -> str:
    """Write `value` as JSON, indented and escaped as the file already is."""
    indent = re.search(r"\n([ \t]+)\S", file.text)
    escaped = file.text.isascii() and "\\u" in file.text
    return json.dumps(value, ensure_ascii=escaped, indent=indent[1] if indent else 2)
