"""`turnchart studio`."""

import glob
import os
import secrets
import socket
import sys
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from turnchart.machines.core.decoding import read_toml
from turnchart.machines.core.definition import ChartDefinition
from turnchart.machines.errors import StoreError, TurnchartError, needing
from turnchart.runtime.cli.model_options import model_flags, model_named
from turnchart.runtime.cli.options import CONFIG, Options, common, resolve
from turnchart.runtime.cli.results import print_report

if TYPE_CHECKING:
    from turnchart.runtime.studio.reloading import Load, Watched
    from turnchart.runtime.studio.studio import Studio

USUAL_PORT = 8642
_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("paths", metavar="[TRACE|DIR]...", nargs=-1, type=_PATH)
@click.option("--trace", "more", metavar="TRACE|DIR", multiple=True, type=_PATH, help="The same as an argument.")
@click.option("--diff", metavar="OLD.json|DIR", multiple=True, type=_PATH, help="Saved by diagram --format json.")
@click.option(
    "--signed-off", metavar="DIR", default="signed-off", show_default=True, type=_PATH, help="The folder for sign-offs."
)
@click.option("--export", metavar="FILE", type=_PATH, help="Write the review file, which is one HTML page, and exit.")
@click.option("--port", type=click.IntRange(0, 65535), help=f"0 picks a free one.  [default: {USUAL_PORT}, if free]")
@click.option("--no-open", is_flag=True, help="Do not open a browser.")
@model_flags
@common
def studio(options: Options, export: Path | None, port: int | None, no_open: bool, **_: Any) -> None:
    """Review, edit, simulate, replay and sign off the charts in a browser.

    Traces that you name are offered in Replay. With --diff, it shows what has changed since.
    With --db, which it only reads, it also shows usage and histories.
    With --model, that model reads and answers what you type in Simulate.
    """
    context = click.get_current_context()
    flags = context.params
    if export:
        _export(_studio(options, flags), export, options.json)
    else:
        load = partial(_load, flags, context.get_parameter_source("db") is ParameterSource.COMMANDLINE)
        private = ["subjects", "history", "save", "sign", *(["simulate"] if flags["model"] else [])]
        _serve(load, port, private, options.json, sys.stdout.isatty() and not no_open)


def _studio(options: Options, flags: dict[str, Any]) -> "Studio":
    from turnchart.runtime.studio.studio import Studio
    from turnchart.runtime.testing.traces.format import trace_files

    traces = trace_files((*flags["paths"], *flags["more"]))
    return Studio(options.registry, options.policy, traces, flags["diff"], flags["signed_off"], options.timezone)


def _load(flags: dict[str, Any], db_is_named: bool) -> tuple["Studio", "Watched"]:
    """Load everything from the files as they are now, and say which files those are."""
    from turnchart.runtime.studio.edits import policy_table
    from turnchart.runtime.testing.evaluation.recording import Recording

    options = resolve(flags, os.environ.get("TURNCHART_CONFIG"))
    content = _studio(options, flags)
    if flags["model"]:
        # Every request plays all the moves again, and the recording answers for those that the model has seen.
        live = model_named(*(flags[name] for name in ("model", "base_url", "timeout", "extras")))
        content.model = Recording(None, live, replies=True)
    try:
        content.store = options.open(create=False, read_only=True).store if options.db else None
    except StoreError as error:
        # A designer may share a turnchart.toml whose database is not on their machine.
        if db_is_named:
            raise
        click.echo(f"Warning: no usage or histories, since {error}", err=True)
    files, watched = (
        [_config_path(), *flags["paths"], *flags["more"], *flags["diff"]],
        [(flags["signed_off"], "*.json")],
    )
    if policy := _policy_path(options, flags):
        content.policy_file = policy
        words = policy_table(read_toml(policy)).get("wording")
        files += [policy, *([policy.parent / words] if isinstance(words, str) else [])]
    classes = {cls for outline in options.registry for cls in outline.chart.__mro__ if issubclass(cls, ChartDefinition)}
    sources = [Path(file) for cls in classes if (file := getattr(sys.modules.get(cls.__module__), "__file__", None))]
    for path in (*files, *sources):
        inside = [(path, pattern) for pattern in ("**/*.jsonl", "*.json", "*.toml")]
        watched += inside if path.is_dir() else [(path.parent, glob.escape(path.name))]
    folders = {
        each for cls in classes for name in ("wording", "rules") if isinstance(each := vars(cls).get(name), Path)
    }
    folders |= {path.parent for path in sources}
    return content, watched + [(folder, pattern) for folder in folders for pattern in ("*.py", "*.toml")]


def _config_path() -> Path:
    return Path(os.environ.get("TURNCHART_CONFIG") or CONFIG)


def _policy_path(options: Options, flags: dict[str, Any]) -> Path | None:
    configured = options.config.get("policy")
    if flags["policy"] or configured is None:
        return Path(flags["policy"]) if flags["policy"] else None
    return options.base / configured if isinstance(configured, str) else _config_path()


def _export(content: "Studio", path: Path, as_json: bool) -> None:
    # `--export *.jsonl` with the file's name forgotten would otherwise write over the first trace.
    if path.exists() and path.suffix.lower() not in (".html", ".htm"):
        raise TurnchartError(f"--export {path}: it exists and is not an HTML file. Name a file such as review.html.")
    html = content.export({}, {})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(html, "utf-8")
    print_report(as_json, {"file": str(path), "traces": len(content.traces)}, f"Wrote {path}")


def _key() -> str:
    """Return this account's key. It is kept between runs, so that a page that is open can save after a restart."""
    path, key = Path(click.get_app_dir("turnchart"), "studio-key"), secrets.token_urlsafe(18)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        path.write_text(key := path.read_text("ascii", "ignore").strip() or key)
    return key


def _serve(load: "Load", port: int | None, private: list[str], as_json: bool, launch: bool) -> None:
    with needing("studio"):
        from turnchart.runtime.studio.reloading import Reloading
        from turnchart.runtime.studio.server import application, listen, server

    listener: socket.socket | None = None
    if port is None:
        with suppress(TurnchartError):
            listener = listen(USUAL_PORT)
    with listener or listen(port or 0) as listener, closing(Reloading(load)) as content:
        port, key = listener.getsockname()[1], _key()
        running = server(application(content, port, key, private))
        url = f"http://127.0.0.1:{port}/?key={key}"
        print_report(as_json, {"url": url}, f"The studio is at {url}", "Press Ctrl+C to stop it.")
        if launch:
            click.launch(url)
        with suppress(KeyboardInterrupt):
            running.run([listener])
