"""The `turnchart` command. Each subcommand's module is imported only when it runs, so that `send` starts fast."""

import os
import sys
from collections.abc import Mapping
from pkgutil import resolve_name

import click

from turnchart.machines.core.codec import to_json
from turnchart.machines.errors import TurnchartError, unknown

SECTIONS = {
    "Run": ("send", "tick", "turn", "worker", "serve", "mcp", "init", "new", "chat"),
    "Look": ("play", "show", "why", "events", "outbox", "diagram", "studio"),
    "Check": ("replay", "trace", "verify", "regress", "eval"),
    "Operate": ("attention", "doctor", "backup", "export", "forget", "prune", "copy"),
}
"""The command `x` is the attribute `x` of the module `turnchart.runtime.cli.x`. Each pack adds a section."""
_OWN: dict[str, Mapping[str, str]] = {
    title: {name: f"{__name__}.{name}:{name}" for name in names} for title, names in SECTIONS.items()
}


def _sections() -> dict[str, Mapping[str, str]]:
    from turnchart.runtime.cli.options import packs_in_use

    return _OWN | {f"From the {pack.name} pack": pack.commands for pack in packs_in_use(sys.argv) if pack.commands}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _sections().values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        own = any(cmd_name in names for names in SECTIONS.values())
        for commands in (_OWN if own else _sections()).values():
            if cmd_name in commands:
                command: click.Command = resolve_name(commands[cmd_name])
                return command
        raise click.UsageError(unknown("command", cmd_name, self.list_commands(ctx)), ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for section, names in _sections().items():
            with formatter.section(section):
                formatter.write_dl([(name, self.get_command(ctx, name).get_short_help_str(70)) for name in names])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="turnchart")
def cli() -> None:
    """Run an agent's conversation protocols as explicit, durable statecharts."""


def main() -> None:
    """Exit 0 on success (a refusal included), 1 when a check fails, 2 on bad input."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        code = cli.main(prog_name="turnchart", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        _fail_in_json(error.format_message())
        code = 2
    except (click.Abort, KeyboardInterrupt):
        code = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 141
    except (TurnchartError, OSError) as error:
        message = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
        click.echo(f"Error: {message}", err=True)
        _fail_in_json(message)
        code = 2
    sys.exit(code if isinstance(code, int) else 0)


def _fail_in_json(message: str) -> None:
    if "--json" in sys.argv[1:]:
        click.echo(to_json({"error": message}))
