"""The options that every subcommand takes: from its flags, else the environment, else turnchart.toml."""

import functools
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

import attrs
import click

from turnchart.machines.core.base_chart import BaseChart
from turnchart.machines.core.base_policy import PacksPolicy
from turnchart.machines.core.pack import Pack
from turnchart.machines.core.times import read_moment
from turnchart.machines.errors import InvalidSetting, StoreError, TurnchartError, unknown
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.importing import FILES, load_charts
from turnchart.runtime.engine.packs import NONE, load_packs
from turnchart.runtime.engine.policy_file import load_policy, policy_from_table, read_toml
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.runtime import Runtime
from turnchart.store import refuse_connection_string

DEFAULT_DB = "turnchart.db"
CONFIG = "turnchart.toml"
_SETTINGS = ("db", "timezone", "workspace", "policy", "machines", "packs", "json")
_TABLES = ("worker", "tick", "serve", "mcp", "notes", "settings")
"""Tables of turnchart.toml that hold one command's own settings, or the charts'."""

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
        help="A .yaml file, .py file or module with your own charts. Repeatable.",
    ),
    click.option(
        "--packs",
        envvar="TURNCHART_PACKS",
        multiple=True,
        metavar="PACK",
        help='A pack to load in place of the usual ones, or "none". PACK:-CHART leaves a chart out. Repeatable.',
    ),
    click.option("--json", "as_json", envvar="TURNCHART_JSON", is_flag=True, help="Print JSON alone."),
)


@attrs.frozen
class Options:
    db: str | None
    timezone: str | None
    workspace: str | None
    policy: PacksPolicy
    has_policy: bool
    """If not, `policy` holds the defaults, and a database's own policy is used in its place."""
    modules: tuple[str, ...]
    packs: tuple[str, ...] | None
    json: bool
    config: dict[str, Any]
    """All of turnchart.toml, for a command's own table."""
    base: Path
    """The folder that paths in turnchart.toml are relative to."""

    @functools.cached_property
    def machines(self) -> list[type[BaseChart[Any]]]:
        return load_charts([each for each in self.modules if each != NONE], load_packs(self.packs))

    @functools.cached_property
    def registry(self) -> Registry:
        return Registry(self.machines, self.packs)

    def open(self, *, create: bool = True, read_only: bool = False, **hooks: Any) -> Runtime:
        """Open the database. Without `create` it is only being looked after, so its settings stay as they are."""
        db = self.db or DEFAULT_DB
        if not create and db != ":memory:" and "://" not in db and not Path(db).exists():
            refuse_connection_string(db)
            raise StoreError(f"database {db}: no such file. Name yours with --db.")
        return Runtime.open(
            db,
            timezone=self.timezone,
            workspace=self.workspace,
            policy=self.policy if self.has_policy else None,
            machines=self.machines if self.modules else None,
            remember=create,
            read_only=read_only,
            packs=self.packs,
            **hooks,
        )

    def engine(self) -> Engine:
        """For commands that need no database. Its zone is UTC unless one is named, so that machines agree."""
        self.registry.check_wording(self.policy)
        return Engine(self.registry, Settings(self.timezone or "UTC", self.policy))


def common(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the common flags to a command, which gets them as its first argument, an `Options`."""

    @functools.wraps(command)
    def run(**values: Any) -> Any:
        names = ("db", "timezone", "workspace", "policy", "machines", "packs", "as_json")
        flags = {name: values.pop(name) for name in names}
        return command(resolve(flags, os.environ.get("TURNCHART_CONFIG")), **values)

    for flag in reversed(_FLAGS):
        run = flag(run)
    return run


def packs_in_use(arguments: list[str]) -> list[Pack]:
    """Packs bring commands, so they must be known before a command has read its flags."""
    words = [word for each in arguments for word in (each.split("=", 1) if each.startswith("--packs=") else [each])]
    named = [value for flag, value in pairwise(words) if flag == "--packs"]
    flags = dict.fromkeys(("db", "timezone", "workspace", "policy", "as_json"))
    flags["packs"] = named or os.environ.get("TURNCHART_PACKS", "").split()
    try:
        return load_packs(resolve(flags, os.environ.get("TURNCHART_CONFIG")).packs)
    except TurnchartError:
        # The command will say what is wrong, and `--help` should still work.
        return load_packs(None)


def moment(text: str | None, what: str = "--at") -> datetime | None:
    """A time from the command line. It must carry its offset: a guess at the zone could send a message at night."""
    return None if text is None else read_moment(text, None, what)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, ensure_ascii=False))


def resolve(flags: dict[str, Any], named: str | None) -> Options:
    path = Path(named or CONFIG)
    config, base = read_toml(path) if named or path.exists() else {}, path.parent

    def located(value: Any) -> Any:
        return value if value in (None, NONE, ":memory:") or "://" in value else str(base / value)

    def modules(setting: str) -> tuple[str, ...] | None:
        given = config.get(setting)
        listed = [given] if isinstance(given, str) else given
        if flags.get(setting) or listed is None:
            return tuple(flags.get(setting) or ()) or None
        return tuple(located(each) if each.partition(":-")[0].lower().endswith(FILES) else each for each in listed)

    with _blaming(path):
        _check(config)
    packs, table = modules("packs"), config.get("policy")
    kind = Registry.policy_type_of(load_packs(packs))
    with _blaming(path):
        inline = policy_from_table(table, base, kind) if isinstance(table, dict) else None
    policy = load_policy(flags["policy"] or inline or located(table), kind)
    if settings := config.get("settings"):
        with _blaming(path):
            policy = kind(settings=settings).changed(policy.to_dict())
    return Options(
        flags["db"] or located(config.get("db")),
        flags["timezone"] or config.get("timezone"),
        flags["workspace"] or located(config.get("workspace")),
        policy,
        bool(flags["policy"] or table is not None or settings),
        modules("machines") or (),
        packs,
        flags["as_json"] or config.get("json", False),
        config,
        base,
    )


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except InvalidSetting as error:
        raise InvalidSetting(f"{path}: {error}") from None


def _check(config: dict[str, Any]) -> None:
    kinds: dict[str, Any] = {"policy": str | dict, "machines": str | list, "packs": str | list, "json": bool}
    kinds |= dict.fromkeys(_TABLES, dict)
    for name, value in config.items():
        if name not in (*_SETTINGS, *_TABLES):
            raise InvalidSetting(unknown("setting", name, (*_SETTINGS, *_TABLES)))
        items = value if isinstance(value, list) else []
        if not isinstance(value, kinds.get(name, str)) or not all(isinstance(item, str) for item in items):
            raise InvalidSetting(f"the setting {name!r} cannot be {value!r}")
