"""Reading a policy, and the wording that it points to, from TOML."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from turnchart.machines.companion.policy import LOCALES, Policy
from turnchart.machines.core.decoding import read_text
from turnchart.machines.errors import InvalidSetting

PolicySource = Policy | Mapping[str, Any] | str | os.PathLike[str] | None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, InvalidSetting))
    except tomllib.TOMLDecodeError as error:
        raise InvalidSetting(f"{path}: not valid TOML: {error}") from None
    except RecursionError:
        raise InvalidSetting(f"{path}: the TOML is nested too deep") from None


def load_policy(source: PolicySource) -> Policy:
    """A policy from itself, a mapping of settings or a TOML file."""
    if source is None or isinstance(source, Policy):
        return source or Policy()
    if isinstance(source, Mapping):
        return policy_from_table(source, Path())
    path = Path(source)
    table = read_toml(path)
    try:
        return policy_from_table(table["policy"] if isinstance(table.get("policy"), dict) else table, path.parent)
    except InvalidSetting as error:
        raise InvalidSetting(f"{path}: {error}") from None


def policy_from_table(table: Mapping[str, Any], base: Path) -> Policy:
    """`wording` may name a folder, relative to `base`, that holds en.toml or zh.toml."""
    if isinstance(table.get("wording"), str):
        folder = base / table["wording"]
        files = {locale: path for locale in LOCALES if (path := folder / f"{locale}.toml").exists()}
        if not files:
            raise InvalidSetting(f"the wording folder {folder} has neither en.toml nor zh.toml")
        table = {**table, "wording": {locale: read_toml(path) for locale, path in files.items()}}
    return Policy.from_dict(table)
