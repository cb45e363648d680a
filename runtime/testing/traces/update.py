"""Rewrites a trace's expectations to what happens now. Every other byte of the file stays."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from turnchart.machines.core.decoding import text_stream
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.testing.traces.expect import KEYS, observed
from turnchart.runtime.testing.traces.format import TraceStep, bare, read_lines, read_trace
from turnchart.runtime.testing.traces.replay import StepResult, replay_file


def update_trace(path: Path, engine: Engine) -> int:
    """Rewrite a trace, and return how many steps changed. One that expects nothing gets expectations throughout."""
    blank = not any(item.expect for _, item in read_trace(path) if isinstance(item, TraceStep))
    steps = replay_file(path, engine)
    fixes = {each.line: fix for each in steps if (fix := _observed(each) if blank else _corrected(each))}
    if fixes:
        _rewrite(path.resolve(), fixes)
    return len(fixes)


def _corrected(played: StepResult) -> dict[str, Any]:
    return {each.key: each.actual for each in played.mismatches if each.key in KEYS}


def _observed(played: StepResult) -> dict[str, Any]:
    step, view = played.step, played.host.view(played.subject)
    state = {"state": view.instance(step.machine, step.key or "").state} if step.machine else {}
    return observed(played.results) | state


def _rewrite(path: Path, fixes: dict[int, dict[str, Any]]) -> None:
    with path.open("rb", buffering=0) as file, text_stream(file, "strict") as text:
        encoding = text.encoding
    lines = (_fixed(line, fixes[n], encoding) if n in fixes else line for n, line in enumerate(read_lines(path), 1))
    with TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        (draft := Path(folder, "draft")).write_text("".join(lines), encoding, newline="")
        shutil.copymode(path, draft)
        draft.replace(path)


def _fixed(line: str, fix: dict[str, Any], encoding: str) -> str:
    step = json.loads(bare(line))
    step["expect"] = step.get("expect", {}) | fix
    written = json.dumps(step, ensure_ascii=False)
    fits = written.encode(encoding, "replace").decode(encoding) == written
    return line.replace(bare(line), written if fits else json.dumps(step))
