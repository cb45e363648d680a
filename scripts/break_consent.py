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
EXAMPLE = Path(__file__).parent.parent / "examples" / "support"
GUARDS, ACTIONS, FILE_ACTIONS, DATA = (
    f"machines/negotiation/{name}.py" for name in ("guards", "actions", "file_actions", "data")
)
POLICY, PROFILE, MANNERS = (f"machines/manners/{name}.py" for name in ("policy", "profile", "chart"))
QUESTIONS, SENDING, OUTBOX = (
    "machines/core/questions.py",
    "runtime/conversation/sending.py",
    "runtime/conversation/delivery/outbox.py",
)
CRASH = "no guard or action fails"

Edit = tuple[str, str, str]
"""A file, a function in it (or "" for all of it), and code in place of its body. `...` is the body as it was."""

NO_SHRINKING: Edit = ("runtime/testing/system/scenarios.py", "shrink", "return failure")
"""It would double the time, and change no verdict."""

ANSWERS: dict[str, list[Edit]] = {
    "a yes needs these terms to have been shown": [(QUESTIONS, "obstacle", "return None")],
    "a yes must be written after the question": [
        (QUESTIONS, "obstacle", "written = Moment(written.at.replace(year=9000), 0); ...")
    ],
    "a lost question cannot be answered": [(QUESTIONS, "obstacle", "if self.status == 'failed': return None\n...")],
    "a lost message is no receipt": [(SENDING, "failed", "return self.delivered(ids, at)")],
    "no reply is sent twice": [(SENDING, "outgoing", "self._sent = list; ...")],
}
RULES = ANSWERS | {
    "no yes stands in for a receipt after other terms": [(QUESTIONS, "obstacle", "self.after_others = False; ...")],
    "no yes stands in for an opener that is still queued": [
        (QUESTIONS, "obstacle", "if self.status == 'queued': return None\n...")
    ],
    "an edit must be put again": [(FILE_ACTIONS, "raise_afresh", "return")],
    "the latest word wins": [(QUESTIONS, "is_overruled", "return False")],
    "no default after an objection": [(GUARDS, "may_default", "self.data.hesitated = False; ...")],
    "no default after an unread message": [(GUARDS, "may_default", "self.data.unread = []; ...")],
    "no default without notice": [(ACTIONS, "start_default_clock", "self.start_timer(events.Deadline, self.now)")],
    "true silence accepts": [(GUARDS, "may_default", "return False")],
    "a burst of messages is one silence": [(GUARDS, "_is_same_silence", "self.data.silent = None; ...")],
    "a progress block is for one case": [
        ("runtime/companion/workspace/case_files.py", "is_stamped", "return bool(self._block_values(_STAMP))")
    ],
    "printing is no receipt": [(OUTBOX, "ack", "confirmed = True; ...")],
    "a refusal undoes the change": [(GUARDS, "plan_is_touched", "return False")],
    "a doubt undoes a default": [(GUARDS, "doubt_undoes_it", "return False")],
    "a revert leaves a later edit": [
        (
            "store/workspace/plan.py",
            "revert",
            "applied = {k: v or '' for k, v in values(file, applied).items()}; ...",
        )
    ],
    "what the plan cannot take is not raised": [(GUARDS, "plan_can_take_it", "return True")],
    "a failed change is not confirmed": [("runtime/companion/failed_changes.py", "unconfirmed", "return effects")],
    "a confirmation names the values": [(ACTIONS, "take_yes", "self._terms = lambda: 'it'; ...; del self._terms")],
    "nothing at night": [(POLICY, name, "return False") for name in ("is_quiet", "met_quiet")],
    "nothing queued is sent at night": [(POLICY, "met_quiet", "return False")],
    "nothing leased is sent at night": [(OUTBOX, "recheck", "return True")],
    "nothing in a crisis": [(MANNERS, "hold_subject", "...; self.profile.crisis = False")],
    "nothing on the day after a crisis": [(PROFILE, "hold", "self.recovering_until = None; ...")],
    "nothing after stop": [(PROFILE, "hold", "self.stopped = False; ...")],
    "nothing in distress": [(PROFILE, "hold", "self.distress_until = None; ...")],
    "distress is handed over": [
        (MANNERS, "comfort_subject", "self.hand_off = lambda to: None; ...; del self.hand_off")
    ],
    "a raised case is put again after a hold": [
        (MANNERS, "hold_subject", "self._tell_all = id; ...; del self._tell_all"),
        (GUARDS, "may_talk", "return True"),
    ],
    "a hold takes stray arguments": [("machines/core/codec.py", "ignores_data", "return False")],
    "no proposal answers something painful": [("runtime/companion/tact.py", "is_a_sore_moment", "return False")],
    "a date in the future counts from now": [(DATA, "counts_from", "return self.filed_at")],
    "a wrong clock is recovered from": [("machines/core/subject_chart.py", "", "...; MOST_AHEAD *= 1000")],
    "a stalled talk gives way": [(ACTIONS, "wait_for_user", "return"), (GUARDS, "is_open", "return False")],
}
TRIALS = [(rule, edits, None) for rule, edits in RULES.items()] + [
    (f"{rule}, in {EXAMPLE.name}", edits, EXAMPLE) for rule, edits in ANSWERS.items()
]


def undo(path: Path, function: str, code: str) -> None:
    tree = ast.parse(path.read_text("utf-8"))
    named = (each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef) and each.name == function)
    (found,) = named if function else [tree]
    found.body = [
        new for each in ast.parse(code).body for new in (found.body if ast.unparse(each) == "..." else [each])
    ]
    path.write_text(ast.unparse(tree), "utf-8")


def noticed(edits: list[Edit], project: Path | None, runs: int, seed: int) -> str | None:
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch, "turnchart")
        for each in PACKAGES:
            shutil.copytree(each, package / each.name)
        for file, function, code in [*edits, NO_SHRINKING]:
            undo(package / file, function, code)
        command = [sys.executable, "-m", "turnchart.runtime", "verify", "--system", "--first", "--json"]
        done = subprocess.run(
            [*command, "--walks", str(runs), "--seed", str(seed), "--jobs", "1"],
            cwd=shutil.copytree(project, Path(scratch, "project")) if project else scratch,
            env=os.environ | {"PYTHONPATH": scratch},
            capture_output=True,
            text=True,
        )
    if not done.stdout:
        raise SystemExit(f"verify gave no verdict:\n{done.stderr}")
    report = json.loads(done.stdout)
    for each in report["violations"]:
        if each["promise"] == CRASH:
            raise SystemExit(f"A crash is not the undoing of a rule: {each['happened']}")
        return f"in run {report['runs']}: {each['promise']}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="undo only the rules whose names hold one of these")
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    options, missed = parser.parse_args(), 0
    chosen = [each for each in TRIALS if not options.words or any(word in each[0] for word in options.words)]
    for project in dict.fromkeys(project for *_, project in chosen):
        if how := noticed([], project, options.runs, options.seed):
            raise SystemExit(f"It fails with nothing undone, {how}")
    for rule, edits, project in chosen:
        how = noticed(edits, project, options.runs, options.seed)
        missed += not how
        print(f"{rule}: {how or 'NOT NOTICED'}", flush=True)
    print(f"{len(chosen) - missed} of {len(chosen)} noticed")
    return int(bool(missed))


if __name__ == "__main__":
    raise SystemExit(main())
