"""The `turnchart` command, run in this process (quick, and obeys freezegun) or in its own."""

import contextlib
import io
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import click

from turnchart.runtime.cli import cli, main

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "turnchart.runtime"]


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def turnchart(*arguments, code=0, stdin=""):
    """Run it here, and check its exit code unless `code` is None."""
    streams = [io.TextIOWrapper(io.BytesIO(data), "utf-8", write_through=True) for data in (stdin.encode(), b"", b"")]
    with (
        mock.patch.object(sys, "argv", ["turnchart", *map(str, arguments)]),
        mock.patch.object(sys, "stdin", streams[0]),
        contextlib.redirect_stdout(streams[1]),
        contextlib.redirect_stderr(streams[2]),
    ):
        try:
            main()
        except SystemExit as exited:
            status = exited.code
    return _checked(Ran(status, *(stream.buffer.getvalue().decode() for stream in streams[1:])), code)


def turnchart_process(*arguments, code=0, stdin="", **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], input=stdin, capture_output=True, encoding="utf-8", timeout=300, **options
    )
    return _checked(Ran(done.returncode, done.stdout, done.stderr), code)


def _checked(ran, code):
    assert "Traceback" not in ran.err, ran.err
    assert code is None or ran.code == code, f"exit {ran.code}\n{ran.out}\n{ran.err}"
    return ran


def commands(group=cli, words=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from (
            commands(command, (*words, name)) if isinstance(command, click.Group) else [((*words, name), command)]
        )
