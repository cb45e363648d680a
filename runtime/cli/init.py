"""`turnchart init`."""

import json
import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from turnchart.machines.core.codec import check_name
from turnchart.machines.core.times import zone_named
from turnchart.machines.errors import InvalidSetting
from turnchart.runtime.cli.options import CONFIG, DEFAULT_DB, Options, common
from turnchart.runtime.cli.results import print_report
from turnchart.runtime.hosts.openclaw import SETTINGS, plugin_files, plugin_settings
from turnchart.runtime.hosts.scaffold import config_text, skill_text
from turnchart.runtime.runtime import system_timezone


@click.command()
@click.option("--locale", metavar="TAG", help="The language of subjects that have none.  [default: the packs']")
@click.option(
    "--skill",
    is_flag=False,
    flag_value="skills/turnchart",
    type=click.Path(path_type=Path),
    metavar="[FOLDER]",
    help="Also write a skill that teaches an agent the commands.  [default: skills/turnchart]",
)
@click.option("--subject", default="me", show_default=True, help="The end user that the skill serves.")
@click.option(
    "--openclaw",
    is_flag=False,
    flag_value="openclaw-plugin",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="[FOLDER]",
    help="Also write the plugin for OpenClaw, and print the settings that load it.  [default: openclaw-plugin]",
)
@click.option("--force", is_flag=True, help="Replace files that exist.")
@common
def init(
    options: Options, locale: str | None, skill: Path | None, subject: str, openclaw: Path | None, force: bool
) -> None:
    """Write turnchart.toml here, and on request a skill or a plugin."""
    if skill and openclaw:
        raise click.UsageError("give --skill or --openclaw: an agent with both would count each message twice")
    if openclaw and find_spec("fastapi") is None:
        raise InvalidSetting('the plugin runs the service, which needs its extra: pip install ".[server]" in the clone')
    timezone = str(zone_named(options.timezone or system_timezone()))
    if "://" in (db := options.db or DEFAULT_DB) and ":" in db.partition("://")[2].rpartition("@")[0]:
        raise InvalidSetting(f"{CONFIG} is no place for a password: leave it out of --db, and set PGPASSWORD")
    policy = click.get_current_context().params["policy"]
    if policy and locale:
        raise click.UsageError(f"with --policy, the locale belongs in {policy}")
    chosen = options.policy.changed({"locale": locale} if locale else {})
    options.registry.check_wording(chosen)
    settings = (db, timezone, options.workspace, chosen.locale, options.modules, policy, options.packs)
    files = {Path(CONFIG): config_text(*settings)}
    if skill:
        files[skill / "SKILL.md"] = skill_text(skill, check_name("subject", subject), Path.cwd(), options.registry)
    if openclaw:
        files |= {openclaw / name: text for name, text in plugin_files().items()}
        to_add = plugin_settings(Path(CONFIG))
        files[openclaw / SETTINGS] = json.dumps(to_add, ensure_ascii=False, indent=2) + "\n"
    kept = [path for path in files if path.exists() and not force]
    for path, text in files.items():
        if path not in kept:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
    report: dict[str, Any] = {"written": [str(path) for path in files if path not in kept], "kept": [*map(str, kept)]}
    lines = [f"Kept {path}, which exists; --force replaces it." if path in kept else f"Wrote {path}." for path in files]
    if openclaw:
        report["openclaw"] = to_add
        lines += [
            "\nLoad the plugin with:\n",
            f"  openclaw config patch --file {shlex.quote(str(openclaw / SETTINGS))}",
            f"  openclaw plugins install --link {shlex.quote(str(openclaw))}",
            f"\nThe patch adds:\n\n{files[openclaw / SETTINGS].rstrip()}",
        ]
    print_report(options.json, report, *lines)
