"""Reading a policy, and the wording that it points to, from TOML."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.decoding import read_toml
from turnchart.machines.core.languages import language_files
from turnchart.machines.errors import InvalidSetting

PolicySource = BasePolicy | Mapping[str, Any] | str | os.PathLike[str] | None


def load_policy(source: PolicySource, kind: type[BasePolicy]) -> BasePolicy:
    """Return a checked policy, given itself, a mapping of settings or a TOML file."""
    if source is None or isinstance(source, BasePolicy):
        return _checked(source or kind())
    if isinstance(source, Mapping):
        return policy_from_table(source, Path(), kind)
    path = Path(source)
    table = read_toml(path)
    try:
        if isinstance(table.get("policy"), dict):
            table = {"settings": table.get("settings", {})} | table["policy"]
        return policy_from_table(table, path.parent, kind)
    except InvalidSetting as error:
        raise InvalidSetting(f"{path}: {error}") from None


def policy_from_table(table: Mapping[str, Any], base: Path, kind: type[BasePolicy]) -> BasePolicy:
    """Build a policy. `wording` may name a folder, relative to `base`, with a LOCALE.toml for each language."""
    if isinstance(table.get("wording"), str):
        folder = base / table["wording"]
        if not (files := language_files(folder)):
            raise InvalidSetting(f"the wording folder {folder} has no file named for a language, such as en.toml")
        table = {**table, "wording": {locale: read_toml(path) for locale, path in files.items()}}
    return _checked(kind.from_dict(table))


def _checked(policy: BasePolicy) -> BasePolicy:
    policy.check()
    return policy
