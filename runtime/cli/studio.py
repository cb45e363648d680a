"""`turnchart studio`."""

import secrets
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from turnchart.machines.errors import StoreError, TurnchartError
from turnchart.runtime.cli.options import Options, common, print_json

if TYPE_CHECKING:
    from turnchart.runtime.studio.studio import Studio

USUAL_PORT = 8642
_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("paths", metavar="[TRACE|DIR]...", nargs=-1, type=_PATH)
@click.option("--trace", "more", metavar="TRACE|DIR", multiple=True, type=_PATH, help="The same as an argument.")
@click.option("--diff", metavar="OLD.json|DIR", multiple=True, type=_PATH, help="Saved by diagram --format json.")
@click.option("--export", metavar="FILE", type=_PATH, help="Write one HTML file, with Review and Replay, and exit.")
@click.option("--port", type=click.IntRange(0, 65535), help=f"0 picks a free one.  [default: {USUAL_PORT}, if free]")
@click.option("--no-open", is_flag=True, help="Do not open a browser.")
@common
def studio(
    options: Options,
    paths: tuple[Path, ...],
    more: tuple[Path, ...],
    diff: tuple[Path, ...],
    export: Path | None,
    port: int | None,
    no_open: bool,
) -> None:
    """Review, simulate and replay the charts in a browser.

    Traces that you name are offered in Replay. With --diff, it shows what has changed since.
    With --db, which it only reads, it also shows usage and histories.
    """
    from turnchart.runtime.studio.studio import Studio
    from turnchart.runtime.traces.format import trace_files

    content = Studio(options.engine(), trace_files((*paths, *more)), _descriptions(diff), timezone=options.timezone)
    if export:
        _export(content, export, options.json)
        return
    with ExitStack() as stack:
        try:
            content.store = (
                stack.enter_context(options.open(create=False, read_only=True)).store if options.db else None
            )
        except StoreError as error:
            # A designer may share a turnchart.toml whose database is not on their machine.
            if click.get_current_context().get_parameter_source("db") is ParameterSource.COMMANDLINE:
                raise
            click.echo(f"Warning: no usage or histories, since {error}", err=True)
        _serve(content, port, options.json, sys.stdout.isatty() and not no_open)


def _descriptions(paths: tuple[Path, ...]) -> list[Path]:
    files = []
    for path in paths:
        found = sorted(path.glob("*.json")) if path.is_dir() else [path]
        if not found:
            raise TurnchartError(f"{path}: the folder holds no *.json description")
        files += found
    return files


def _export(content: "Studio", path: Path, as_json: bool) -> None:
    # `--export *.jsonl` with the file's name forgotten would otherwise write over the first trace.
    if path.exists() and path.suffix.lower() not in (".html", ".htm"):
        raise TurnchartError(f"--export {path}: it exists and is not an HTML file. Name a file such as review.html.")
    html = content.export()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(html, "utf-8")
    if as_json:
        print_json({"file": str(path), "traces": len(content.traces)})
    else:
        click.echo(f"Wrote {path}")


def _serve(content: "Studio", port: int | None, as_json: bool, launch: bool) -> None:
    try:
        from turnchart.runtime.studio.server import application, listen, server
    except ModuleNotFoundError as error:
        raise TurnchartError(f"serving the studio needs {error.name}: pip install 'turnchart[studio]'") from None

    listener: socket.socket | None = None
    if port is None:
        with suppress(TurnchartError):
            listener = listen(USUAL_PORT)
    with listener or listen(port or 0) as listener:
        port, key = listener.getsockname()[1], secrets.token_urlsafe(18)
        running = server(application(content, port, key))
        url = f"http://127.0.0.1:{port}/" + (f"?key={key}" if content.store else "")
        if as_json:
            print_json({"url": url})
        else:
            click.echo(f"The studio is at {url}\nPress Ctrl+C to stop it.")
        if launch:
            click.launch(url)
        with suppress(KeyboardInterrupt):
            running.run([listener])
