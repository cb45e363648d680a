"""A designer's edits to the policy: trying them, and writing them into her file.

Each is named as in a policy file: `pause`, `custom.seats`, `settings.MACHINE.field`, `wording.LOCALE.MACHINE.entry`.
"""

import os
import tempfile
import tomllib
from collections.abc import Mapping, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.decoding import read_text
from turnchart.machines.core.languages import language_files
from turnchart.machines.errors import InvalidSetting

Edits = Mapping[str, Any]
_DEPTHS = {"wording": 2, "settings": 2, "custom": 1}


def edited(policy: BasePolicy, edits: Edits) -> BasePolicy:
    """Raises `InvalidSetting`. None takes away an entry of a table."""
    values = policy.to_dict()
    for name, value in edits.items():
        *tables, last = _path(name)
        table = values
        for each in tables:
            table[each] = dict(table.get(each, {}))
            table = table[each]
        table[last] = value
        if value is None and tables:
            del table[last]
    return policy.from_dict(values)


def _path(name: str) -> list[str]:
    depth = _DEPTHS.get(name.partition(".")[0], 0)
    if len(path := name.split(".", depth)) <= depth:
        raise InvalidSetting(f"the edit {name!r} must name one value of that table")
    return path


@attrs.frozen
class PolicyFile:
    path: Path
    """A policy file, or a turnchart.toml with a [policy] table."""

    def save(self, edits: Edits) -> list[Path]:
        """Change only the lines of these edits, here or in the wording folder that it names. Returns the files."""
        import tomlkit

        documents: dict[Path, Any] = {}

        def opened(path: Path) -> Any:
            if path not in documents:
                try:
                    # tomlkit would run a new key on from a last line that has no ending.
                    text = read_text(path, InvalidSetting) if path.exists() else ""
                    documents[path] = tomlkit.parse(text if text[-1:] in ("", "\n") else f"{text}\n")
                except ValueError as error:
                    raise InvalidSetting(f"{path}: not valid TOML: {error}") from None
            return documents[path]

        document = opened(self.path)
        policy = document["policy"] if isinstance(document.get("policy"), Mapping) else document
        touched = {}
        for name, value in edits.items():
            path, table, keys = self.path, policy, name.split(".")
            if keys[0] == "wording" and isinstance(policy.get("wording"), str):
                folder = self.path.parent / str(policy["wording"])
                path = language_files(folder).get(keys[1], folder / f"{keys[1]}.toml")
                table, keys = opened(path), keys[2:]
            elif keys[0] == "settings" and "settings" not in policy:
                table = document
            _put(table, keys, value)
            touched[path] = documents[path]
        texts = {path: _checked(path, tomlkit.dumps(changed), changed.unwrap()) for path, changed in touched.items()}
        for path, text in texts.items():
            _replace(path, text)
        return list(touched)


def as_toml(policy: BasePolicy) -> str:
    """All that differs from the defaults, for a designer who has no policy file yet."""
    import tomlkit

    return tomlkit.dumps(policy.overrides())


def _put(table: MutableMapping[Any, Any], keys: list[str], value: Any) -> None:
    """A name may already be there as nested tables, or as one quoted key with dots in it."""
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
    """A runtime that starts on a spoilt policy would not run at all."""
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(text) == expected:
            return text
    raise InvalidSetting(f"{path}: these edits cannot be fitted into its layout, so it is left as it was")


def _replace(path: Path, text: str) -> None:
    path = path.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_text(text, "utf-8", newline="")
            if path.exists():
                draft.chmod(path.stat().st_mode)
            os.replace(draft, path)
    except OSError as error:
        raise InvalidSetting(f"{path}: cannot write it: {error.strerror}") from None
