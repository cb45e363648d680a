"""A designer's edits: applying them to a policy, and writing them into files.

An edit of the policy is named as in its file: `pause`, `custom.seats`, `settings.MACHINE.field` or
`wording.LOCALE.MACHINE.entry`. The text of a YAML chart is `chart.PATH`.
"""

import os
import tempfile
import tomllib
from collections.abc import Mapping, MutableMapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.decoding import read_text
from turnchart.machines.core.languages import language_files
from turnchart.machines.errors import InvalidSetting

Edits = Mapping[str, Any]
CHART = "chart."
_DEPTHS = {"wording": 2, "settings": 2, "custom": 1}


def edited(policy: BasePolicy, edits: Edits) -> BasePolicy:
    """Return a policy with these edits. Raises `InvalidSetting`. None takes away an entry of a table."""
    values = policy.to_dict()
    for name, value in (each for each in edits.items() if not each[0].startswith(CHART)):
        depth = _DEPTHS.get(name.partition(".")[0], 0)
        (*tables, last), table = name.split(".", depth), values
        if len(tables) < depth:
            raise InvalidSetting(f"the edit {name!r} must name one value of that table")
        for each in tables:
            table[each] = dict(table.get(each, {}))
            table = table[each]
        table[last] = value
        if value is None and tables:
            del table[last]
    return policy.from_dict(values)


def policy_table(document: Any) -> Any:
    """Return the policy in a policy file, or in a turnchart.toml with a [policy] table."""
    return document["policy"] if isinstance(document.get("policy"), Mapping) else document


def policy_files(file: Path, edits: Edits) -> dict[Path, str]:
    """Return the new text of a policy file, and of any in its wording folder. Only the edits' lines change."""
    import tomlkit

    @cache
    def opened(path: Path) -> Any:
        # tomlkit would run a new key on from a last line that has no ending.
        text = read_text(path, InvalidSetting) if path.exists() else ""
        return tomlkit.parse(text if text[-1:] in ("", "\n") else f"{text}\n")

    policy, touched = policy_table(opened(file)), {}
    for name, value in edits.items():
        path, table, keys = file, policy, name.split(".")
        if keys[0] == "wording" and isinstance(policy.get("wording"), str):
            folder = file.parent / str(policy["wording"])
            path = language_files(folder).get(keys[1], folder / f"{keys[1]}.toml")
            table, keys = opened(path), keys[2:]
        elif keys[0] == "settings" and "settings" not in policy:
            table = opened(file)
        _put(table, keys, value)
        touched[path] = opened(path)
    return {path: _checked(path, tomlkit.dumps(changed), changed.unwrap()) for path, changed in touched.items()}


def chart_files(edits: Edits) -> dict[Path, str]:
    """Return the new text of each YAML chart, with the line endings that its file has."""
    files = {Path(name.removeprefix(CHART)): text for name, text in edits.items()}
    return {
        path: text.replace("\n", "\r\n") if "\r\n" in read_text(path, InvalidSetting) else text
        for path, text in files.items()
    }


def as_toml(policy: BasePolicy) -> str:
    """Return all that differs from the defaults, for a designer who has no policy file yet."""
    import tomlkit

    return tomlkit.dumps(policy.overrides())


def _put(table: MutableMapping[Any, Any], keys: list[str], value: Any) -> None:
    """Set a value. Its name may already be there as nested tables, or as one quoted key with dots in it."""
    import tomlkit.items

    for length in range(1, len(keys)):
        if isinstance(inner := table.get(".".join(keys[:length])), MutableMapping) and ".".join(keys) not in table:
            return _put(inner, keys[length:], value)
    if ".".join(keys) in table:
        table[".".join(keys)] = value
    elif isinstance(table, tomlkit.items.InlineTable) and len(keys) > 1:
        _put(table.setdefault(keys[0], tomlkit.inline_table()), keys[1:], value)
    else:
        table[tomlkit.key(keys)] = value
    return None


def _checked(path: Path, text: str, expected: dict[str, Any]) -> str:
    """Return the text if it reads back as expected. A runtime would not start on a spoilt policy."""
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(text) == expected:
            return text
    raise InvalidSetting(f"{path}: these edits cannot be fitted into its layout, so it is left as it was")


def replace_files(files: Mapping[Path, str]) -> list[str]:
    """Write each file whole or not at all, and return their names."""
    for path, text in ((path.resolve(), text) for path, text in files.items()):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                (draft := Path(folder, path.name)).write_text(text, "utf-8", newline="")
                draft.chmod((path if path.exists() else draft).stat().st_mode)
                os.replace(draft, path)
        except OSError as error:
            raise InvalidSetting(f"{path}: cannot write it: {error.strerror}") from None
    return [path.name for path in files]
