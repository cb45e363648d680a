"""`turnchart init`."""

from pathlib import Path

import click

from turnchart.machines.core.codec import check_name
from turnchart.machines.core.times import zone_named
from turnchart.machines.errors import InvalidSetting
from turnchart.runtime.cli.options import CONFIG, DEFAULT_DB, Options, common, print_json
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
@click.option("--force", is_flag=True, help="Replace files that exist.")
@common
def init(options: Options, locale: str | None, skill: Path | None, subject: str, force: bool) -> None:
    """Write turnchart.toml here, and on request a skill folder."""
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
    kept = [path for path in files if path.exists() and not force]
    for path, text in files.items():
        if path not in kept:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
    if options.json:
        print_json({"written": [str(path) for path in files if path not in kept], "kept": [str(path) for path in kept]})
        return
    for path in files:
        click.echo(f"Kept {path}, which exists; --force replaces it." if path in kept else f"Wrote {path}.")
