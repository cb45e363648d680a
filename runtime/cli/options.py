"""The options that every subcommand takes: from its flags, else the environment, else turnchart.toml."""

import functools
import importlib
import importlib.util
import json
import os
import sys
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from types import ModuleType
from typing import Any

import attrs
import click

from turnchart.machines.companion.policy import Policy
from turnchart.machines.core.base_chart import BaseChart
from turnchart.machines.core.times import read_moment
from turnchart.machines.errors import InvalidChart, InvalidSetting, StoreError, TurnchartError, unknown
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.policy_file import load_policy, policy_from_table, read_toml
from turnchart.runtime.runtime import Runtime

DEFAULT_DB = "turnchart.db"
CONFIG = "turnchart.toml"
_SETTINGS = ("db", "timezone", "workspace", "policy", "machines", "json")
_TABLES = ("worker", "tick", "mcp", "notes")
"""Tables of turnchart.toml that hold one command's own settings."""

_FLAGS = (
    click.option("--db", envvar="TURNCHART_DB", help=f"SQLite file or postgresql:// URL.  [default: {DEFAULT_DB}]"),
    click.option("--timezone", envvar="TURNCHART_TIMEZONE", help="Zone of subjects that have none of their own."),
    click.option("--workspace", envvar="TURNCHART_WORKSPACE", help='Folder, or a pattern like "agents/{subject}".'),
    click.option("--policy", envvar="TURNCHART_POLICY", metavar="FILE", help="TOML file of numbers and wording."),
    click.option(
        "--machines",
        envvar="TURNCHART_MACHINES",
        multiple=True,
        metavar="MODULE",
        help="Module or .py file with your own charts. Repeatable.",
    ),
    click.option("--json", "as_json", envvar="TURNCHART_JSON", is_flag=True, help="Print JSON alone."),
)


@attrs.frozen
class Options:
    db: str | None
    timezone: str | None
    workspace: str | None
    policy: Policy
    modules: tuple[str, ...]
    json: bool
    config: dict[str, Any]
    """All of turnchart.toml, for a command's own table."""
    base: Path
    """The folder that paths in turnchart.toml are relative to."""

    @functools.cached_property
    def machines(self) -> list[type[BaseChart[Any]]]:
        return [chart for module in self.modules for chart in _charts_in(module)]

    def open(self, *, create: bool = True, read_only: bool = False) -> Runtime:
        db = self.db or DEFAULT_DB
        if not create and db != ":memory:" and "://" not in db and not Path(db).exists():
            raise StoreError(f"database {db}: no such file. Name yours with --db.")
        return Runtime.open(
            db,
            timezone=self.timezone,
            workspace=self.workspace,
            policy=self.policy,
            machines=self.machines,
            read_only=read_only,
        )

    def engine(self) -> Engine:
        """For commands that need no database. Its zone is UTC unless one is named, so that machines agree."""
        registry = Registry(self.machines)
        registry.check_wording(self.policy)
        return Engine(registry, Settings(self.timezone or "UTC", self.policy))


def common(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the common flags to a command, which gets them as its first argument, an `Options`."""

    @functools.wraps(command)
    def run(**values: Any) -> Any:
        flags = {name: values.pop(name) for name in ("db", "timezone", "workspace", "policy", "machines", "as_json")}
        return command(resolve(flags, os.environ.get("TURNCHART_CONFIG")), **values)

    for flag in reversed(_FLAGS):
        run = flag(run)
    return run


def moment(text: str | None, what: str = "--at") -> datetime | None:
    """A time from the command line. It must carry its offset: a guess at the zone could send a message at night."""
    return None if text is None else read_moment(text, None, what)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, ensure_ascii=False))


def resolve(flags: dict[str, Any], named: str | None) -> Options:
    path = Path(named or CONFIG)
    config = read_toml(path) if named or path.exists() else {}
    try:
        _check(config)
        base = path.parent
        table = config.get("policy")
        policy = policy_from_table(table, base) if isinstance(table, dict) else None
    except InvalidSetting as error:
        raise InvalidSetting(f"{path}: {error}") from None

    def located(value: Any) -> Any:
        return value if value is None or value == ":memory:" or "://" in value else str(base / value)

    modules = config.get("machines", [])
    modules = [
        located(each) if each.endswith(".py") else each for each in ([modules] if isinstance(modules, str) else modules)
    ]
    return Options(
        flags["db"] or located(config.get("db")),
        flags["timezone"] or config.get("timezone"),
        flags["workspace"] or located(config.get("workspace")),
        load_policy(flags["policy"] or policy or located(table)),
        tuple(flags["machines"] or modules),
        flags["as_json"] or config.get("json", False),
        config,
        base,
    )


def _check(config: dict[str, Any]) -> None:
    kinds: dict[str, Any] = {"policy": str | dict, "machines": str | list, "json": bool} | dict.fromkeys(_TABLES, dict)
    for name, value in config.items():
        if name not in (*_SETTINGS, *_TABLES):
            raise InvalidSetting(unknown("setting", name, (*_SETTINGS, *_TABLES)))
        items = value if isinstance(value, list) else []
        if not isinstance(value, kinds.get(name, str)) or not all(isinstance(item, str) for item in items):
            raise InvalidSetting(f"the setting {name!r} cannot be {value!r}")


def _charts_in(name: str) -> list[type[BaseChart[Any]]]:
    try:
        module = _import(name)
    except TurnchartError:
        raise
    except Exception as error:
        raise InvalidChart(f"--machines {name}: cannot import it: {type(error).__name__}: {error}") from error
    found = (each for each in vars(module).values() if isinstance(each, type) and issubclass(each, BaseChart))
    charts = [each for each in dict.fromkeys(found) if each.states and not each.__module__.startswith("turnchart.")]
    if not charts:
        raise InvalidChart(f"--machines {name}: it holds no subclass of turnchart.machines.Chart")
    return charts


def _import(name: str) -> ModuleType:
    if not name.endswith(".py"):
        sys.path.append(str(Path.cwd()))
        return importlib.import_module(name)
    path = Path(name).resolve()
    known = sys.modules.get(path.stem)
    if known is not None and getattr(known, "__file__", None) == str(path):
        return known
    spec = importlib.util.spec_from_file_location(f"_charts_{path.stem}" if known else path.stem, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))
    spec.loader.exec_module(module)
    return module
