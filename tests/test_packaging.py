"""pygraphviz has no wheel for musl, so only the other systems require it, and only pictures need it."""

import os
import runpy
import subprocess
import sys
from types import SimpleNamespace

from commands import COMMAND, ROOT


def build_on(monkeypatch, *tags):
    given = {}
    monkeypatch.setattr("packaging.tags.platform_tags", lambda: iter(tags))
    monkeypatch.setitem(sys.modules, "setuptools", SimpleNamespace(setup=given.update))
    runpy.run_path(str(ROOT / "setup.py"))
    return given


def test_a_build_on_musl_leaves_out_pygraphviz_alone_and_installs_nowhere_else(monkeypatch):
    musl = build_on(monkeypatch, "linux_x86_64", "musllinux_1_2_x86_64", "musllinux_1_1_x86_64")
    assert musl["options"] == {"bdist_wheel": {"plat_name": "musllinux_1_2_x86_64"}}
    for tag in ("manylinux_2_28_x86_64", "macosx_14_0_arm64", "win_amd64"):
        assert build_on(monkeypatch, tag) == {"install_requires": [*musl["install_requires"], "pygraphviz>=2"]}


def test_with_no_graphviz_the_demo_runs_and_a_picture_says_what_to_install(tmp_path):
    (tmp_path / "absent").mkdir()
    (tmp_path / "absent/pygraphviz.py").write_text("raise ModuleNotFoundError('pygraphviz')", "utf-8")
    paths = [str(tmp_path / "absent"), *filter(None, [os.environ.get("PYTHONPATH")])]
    bare = os.environ | {"PYTHONPATH": os.pathsep.join(paths), "PATH": ""}

    def run(*arguments):
        return subprocess.run([*COMMAND, *arguments], cwd=tmp_path, env=bare, capture_output=True, encoding="utf-8")

    demo = run("demo", "--out", "demo")
    assert demo.returncode == 0, demo.stderr
    assert {file.suffix for file in (tmp_path / "demo/diagrams").iterdir()} == {".dot", ".mmd"}

    studio = run("studio", "--export", "review.html")
    assert studio.returncode == 2 and studio.stderr.endswith("Install your system's graphviz package.\n")
    assert not (tmp_path / "review.html").exists()
