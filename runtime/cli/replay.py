"""`turnchart replay`."""

from pathlib import Path

import attrs
import click

from turnchart.runtime.cli.options import Options, common, print_json
from turnchart.runtime.traces.format import trace_files
from turnchart.runtime.traces.replay import Mismatch, replay_file


@click.command()
@click.argument("paths", metavar="FILE|DIR...", nargs=-1, required=True, type=click.Path(path_type=Path))
@common
def replay(options: Options, paths: tuple[Path, ...]) -> int:
    """Run traces on a virtual clock, and check what they expect."""
    engine, files = options.engine(), trace_files(paths)
    mismatches: list[Mismatch] = []
    failed = 0
    for path in files:
        found = next((step.mismatches for step in replay_file(path, engine) if step.mismatches), [])
        mismatches += found
        failed += bool(found)
    if options.json:
        print_json({"passed": len(files) - failed, "failed": failed, "mismatches": [*map(attrs.asdict, mismatches)]})
    else:
        click.echo("\n".join([*map(str, mismatches), f"{len(files) - failed} of {len(files)} traces passed"]))
    return 1 if failed else 0
