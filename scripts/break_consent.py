"""Undo each rule of consent and tact in turn, in a scratch copy, and see whether `verify --system` notices.

It exits 1 if one goes unnoticed. Run it from a checkout: python scripts/break_consent.py [--runs N] [WORDS]...
"""

import argparse
import ast
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import turnchart.machines
import turnchart.runtime
import turnchart.store

PACKAGES = [Path(each.__file__).parent for each in (turnchart.machines, turnchart.runtime, turnchart.store)]
NEGOTIATION = "machines/companion/negotiation"
GUARDS, QUESTIONS, CONDUCT = f"{NEGOTIATION}/guards.py", "machines/core/questions.py", "machines/manners/conduct.py"

# Each rule, and the functions that keep it, with a statement to put first in each.
RULES = {
    "a yes needs these terms to have been shown": [(QUESTIONS, "obstacle", "return None")],
    "a yes must be written after the question": [
        (QUESTIONS, "obstacle", "written = Moment(written.at.replace(year=9000), 0)")
    ],
    "a lost question cannot be answered": [(QUESTIONS, "obstacle", "if self.status == 'failed': return None")],
    "an edit must be put again": [(f"{NEGOTIATION}/file_actions.py", "raise_afresh", "return")],
    "the default waits for a receipt": [("runtime/turns/sending.py", "failed", "return self.delivered(ids, at)")],
    "no default after an objection": [(GUARDS, "may_default", "self.data.hesitated = False")],
    "no default after an unread message": [(GUARDS, "may_default", "self.data.unread = []")],
    "a refusal undoes the change": [(GUARDS, "plan_is_touched", "return False")],
    "the latest word wins": [(QUESTIONS, "is_overruled", "return False")],
    "a failed change is not confirmed": [("runtime/companion/cases.py", "_has_failed", "return False")],
    "nothing at night": [("machines/manners/policy.py", name, "return False") for name in ("is_quiet", "met_quiet")],
    "nothing queued is sent at night": [("machines/manners/policy.py", "met_quiet", "return False")],
    "nothing in a crisis": [("machines/manners/profile.py", "hold", "if self.crisis: return None")],
    "nothing after stop": [("machines/manners/profile.py", "hold", "self.stopped = False")],
    "nothing in distress": [("machines/manners/profile.py", "hold", "self.distress_until = None")],
    "no reply is sent twice": [("runtime/turns/sending.py", "_sent", "return []")],
    "a stalled talk gives way": [
        (f"{NEGOTIATION}/actions.py", "wait_for_user", "return"),
        (GUARDS, "is_open", "return False"),
    ],
}


def undo(path: Path, function: str, statement: str) -> None:
    tree = ast.parse(path.read_text("utf-8"))
    (found,) = (each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef) and each.name == function)
    found.body[:0] = ast.parse(statement).body
    path.write_text(ast.unparse(tree), "utf-8")


def noticed(edits: list[tuple[str, str, str]], runs: int) -> str | None:
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch, "turnchart")
        for each in PACKAGES:
            shutil.copytree(each, package / each.name)
        for file, function, statement in edits:
            undo(package / file, function, statement)
        command = [sys.executable, "-m", "turnchart.runtime", "verify", "--system", "--first", "--json"]
        done = subprocess.run(
            [*command, "--walks", str(runs)],
            cwd=scratch,
            env=os.environ | {"PYTHONPATH": scratch},
            capture_output=True,
            text=True,
        )
    if not done.stdout:
        raise SystemExit(f"verify gave no verdict:\n{done.stderr}")
    report = json.loads(done.stdout)
    found = (f"in run {report['runs']}, {len(each['moves'])} moves: {each['promise']}" for each in report["violations"])
    return next(found, None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="undo only the rules whose names hold one of these")
    parser.add_argument("--runs", type=int, default=100)
    options, missed = parser.parse_args(), 0
    if how := noticed([], options.runs):
        raise SystemExit(f"It fails with nothing undone, {how}")
    chosen = [rule for rule in RULES if not options.words or any(word in rule for word in options.words)]
    for rule in chosen:
        how = noticed(RULES[rule], options.runs)
        missed += not how
        print(f"{rule}: {how or 'NOT NOTICED'}", flush=True)
    print(f"{len(chosen) - missed} of {len(chosen)} noticed")
    return int(bool(missed))


if __name__ == "__main__":
    raise SystemExit(main())
