"""The options that every subcommand takes: from its flags, else the environment, else turnchart.toml."""

import functools
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

import attrs
import click

from turnchart.machines.core.base_chart import BaseChart
from turnchart.machines.core.base_policy import PacksPolicy
from turnchart.machines.core.decoding import read_toml
from turnchart.machines.core.pack import Pack
from turnchart.machines.core.times import read_moment
from turnchart.machines.errors import InvalidSetting, StoreError, TurnchartError, unknown
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.importing import FILES, load_charts
from turnchart.runtime.engine.packs import NONE, load_packs
from turnchart.runtime.engine.policy_file import load_policy, policy_from_table
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.runtime import Runtime
from turnchart.store import refuse_connection_string

DEFAULT_DB = "turnchart.db"
CONFIG = "turnchart.toml"
_COMMON = ("db", "timezone", "workspace", "policy", "machines", "packs", "as_json")

_EXPECTED = {str: "text in quotes", int: "a whole number", bool: "true or false", list: "a list", dict: "a table"}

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


_KINDS: dict[str, Any] = {
    **dict.fromkeys(("db", "timezone", "workspace"), str),
    "policy": str | dict,
    "machines": str | list,
    "packs": str | list,
    "json": bool,
    **dict.fromkeys(("worker", "tick", "serve", "mcp", "notes", "settings"), dict),
}
"""What turnchart.toml may hold. Its tables have one command's own settings, or the charts'."""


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

    def table(self, name: str, kinds: Mapping[str, type], **flags: Any) -> dict[str, Any]:
        """Return a command's own table of turnchart.toml, with each flag that was given in place of its setting."""
        found = self.config.get(name, {})
        _check(found, kinds, f"{CONFIG}: [{name}]")
        return {**found, **{name: value for name, value in flags.items() if value is not None}}

    def engine(self) -> Engine:
        """Return an engine with no database. Its zone is UTC unless one is named, so that machines agree."""
        self.registry.check_wording(self.policy)
        return Engine(self.registry, Settings(self.timezone or "UTC", self.policy))


def common(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the common flags to a command, which gets them as its first argument, an `Options`."""

    @functools.wraps(command)
    def run(**values: Any) -> Any:
        flags = {name: values.pop(name) for name in _COMMON}
        return command(resolve(flags, os.environ.get("TURNCHART_CONFIG")), **values)

    return with_flags(run, _FLAGS)


def with_flags(command: Callable[..., Any], flags: Sequence[Callable[..., Any]]) -> Callable[..., Any]:
    """Add several of click's options to a command, in this order."""
    return functools.reduce(lambda decorated, flag: flag(decorated), reversed(flags), command)


def packs_in_use(arguments: list[str]) -> list[Pack]:
    """Find the packs before a command has read its flags, since packs bring commands."""
    words = [word for each in arguments for word in (each.split("=", 1) if each.startswith("--packs=") else [each])]
    named = [value for flag, value in pairwise(words) if flag == "--packs"]
    flags = {"packs": named or os.environ.get("TURNCHART_PACKS", "").split()}
    try:
        return load_packs(resolve(flags, os.environ.get("TURNCHART_CONFIG")).packs)
    except TurnchartError:
        # The command will say what is wrong, and `--help` should still work.
        return load_packs(None)


def moment(text: str | None, what: str = "--at") -> datetime | None:
    """Read a time from the command line. It needs its offset: a guess at the zone could send a message at night."""
    return None if text is None else read_moment(text, None, what)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, ensure_ascii=False))


def resolve(flags: dict[str, Any], named: str | None) -> Options:
    """Combine the given flags with the configuration file that is `named`, or else turnchart.toml."""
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

    _check(config, _KINDS, str(path))
    packs, table = modules("packs"), config.get("policy")
    kind = Registry.policy_type_of(load_packs(packs))
    with _blaming(path):
        inline = policy_from_table(table, base, kind) if isinstance(table, dict) else None
    policy = load_policy(flags.get("policy") or inline or located(table), kind)
    if settings := config.get("settings"):
        with _blaming(path):
            policy = kind(settings=settings).changed(policy.to_dict())
    return Options(
        flags.get("db") or located(config.get("db")),
        flags.get("timezone") or config.get("timezone"),
        flags.get("workspace") or located(config.get("workspace")),
        policy,
        bool(flags.get("policy") or table is not None or settings),
        modules("machines") or (),
        packs,
        flags.get("as_json") or config.get("json", False),
        config,
        base,
    )


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except InvalidSetting as error:
        raise InvalidSetting(f"{path}: {error}") from None


def _check(table: dict[str, Any], kinds: Mapping[str, Any], place: str) -> None:
    """Raise for a setting that is unknown, or of the wrong kind. A list may hold only text."""
    for name, value in table.items():
        if name not in kinds:
            raise InvalidSetting(f"{place}: {unknown('setting', name, kinds)}")
        allowed, items = get_args(kinds[name]) or [kinds[name]], value if isinstance(value, list) else []
        if type(value) not in allowed or not all(isinstance(item, str) for item in items):
            expected = " or ".join(_EXPECTED[each] for each in allowed)
            raise InvalidSetting(f"{place}: the setting {name!r} cannot be {value!r}: expected {expected}")
