"""Laying DOT out: with the Graphviz in pygraphviz's wheel, else with `dot` on PATH."""

import os
import shutil
import subprocess
import tempfile
import threading
from functools import cache
from types import ModuleType

from turnchart.diagrams.errors import DiagramError

_ONE_AT_A_TIME = threading.Lock()
"""Graphviz keeps its state in globals."""
_PNG_DPI = 144


class NoGraphviz(DiagramError):
    """Neither pygraphviz nor `dot` works here. DOT, Mermaid and JSON need neither."""


def lay_out(dot: str, format: str) -> bytes:
    """Return the picture in one of Graphviz's formats. Raises `NoGraphviz`."""
    dot = dot.replace("{", f"{{ dpi={_PNG_DPI};", 1) if format == "png" else dot
    try:
        import pygraphviz
    except (ImportError, OSError) as error:
        return _with_program(dot, format, error)
    with _ONE_AT_A_TIME:
        _load_fonts(pygraphviz)
        graph = pygraphviz.AGraph(string=dot)
        try:
            return bytes(graph.draw(format=format, prog="dot"))
        except (OSError, ValueError, RuntimeError) as error:
            raise DiagramError(f"Graphviz could not draw it: {error}") from None
        finally:
            graph.close()


@cache
def _load_fonts(pygraphviz: ModuleType) -> None:
    """Load the fonts, and hide the harmless warnings that the wheel's old Fontconfig prints from C."""
    try:
        stderr = os.dup(2)
    except OSError:
        return
    with tempfile.TemporaryFile() as held:
        os.dup2(held.fileno(), 2)
        try:
            pygraphviz.AGraph(string="digraph { a }").draw(format="svg", prog="dot")
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
            held.seek(0)
            os.write(2, b"".join(line for line in held if not line.startswith(b"Fontconfig warning")))


def _with_program(dot: str, format: str, cause: Exception) -> bytes:
    program = shutil.which("dot")
    if program is None:
        raise NoGraphviz(
            f"SVG and PNG need Graphviz, but pygraphviz does not load ({cause}) and there is no `dot` on PATH. "
            "Install your system's graphviz package."
        )
    done = subprocess.run([program, f"-T{format}"], input=dot.encode(), capture_output=True, check=False)
    if done.returncode:
        raise DiagramError(f"{program} could not draw it: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
