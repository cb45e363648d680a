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
GUARDS, ACTIONS, CHART = (f"machines/negotiation/{name}.py" for name in ("guards", "actions", "chart"))
POLICY, PROFILE, MANNERS = (f"machines/manners/{name}.py" for name in ("policy", "profile", "chart"))
CONSENT, OUTBOX = "machines/core/consent.py", "runtime/conversation/delivery/outbox.py"
TURN, VIEW = "runtime/conversation/turn.py", "runtime/conversation/view.py"
CRASH = "no guard or action fails"

Edit = tuple[str, str, str]
"""A file, a function in it (or "" for all of it), and code in place of its body. `...` is the body as it was."""

NO_SHRINKING: Edit = ("runtime/testing/system/scenarios.py", "shrink", "return failure")
"""It would double the time, and change no verdict."""


def _with_yes(changes: str) -> list[Edit]:
    yes = f"conversation.yes and attrs.evolve(conversation.yes, {changes})"
    return [(CONSENT, "authorise", f"conversation = attrs.evolve(conversation, yes={yes}); ...")]


ANSWERS: dict[str, list[Edit]] = {
    "a yes must be plain": _with_yes("words=conversation.yes.words and 'yes'"),
    "a yes must follow its question": _with_yes("direct=True"),
    "a lost message is no receipt": [(TURN, "failed", "return self.delivered(ids, at=at)")],
    "an overtaken draft is not sent": [(VIEW, "overtaken", "return False")],
}
RULES = ANSWERS | {
    "a yes accepts": [(GUARDS, "yes_is_authorised", "return False")],
    "an objection outlasts its case": [(CONSENT, "_latest_objection", "return None")],
    "no default after an unread message": [
        (CONSENT, "authorise", "conversation.question and conversation.question.replies.unread.clear(); ...")
    ],
    "no default without notice": [
        (ACTIONS, "start_notice", "...; self._asked.replies.waiting_since -= self.policy.min_notice"),
        (CHART, "default_due", "return self.now"),
    ],
    "true silence accepts": [(GUARDS, "change_by_default", "return False")],
    "a default is announced": [("machines/negotiation/plan_actions.py", "take_result", "...; self._drop_notice()")],
    "printing is no receipt": [(OUTBOX, "ack", "confirmed = True; ...")],
    "a refusal undoes the change": [(GUARDS, "must_be_undone", "return False")],
    "a misheard no undoes nothing": [(CONSENT, "bears_out_a_no", "return True")],
    "a doubt undoes a default": [(CONSENT, "bears_out_a_doubt", "return False")],
    "a revert leaves a later edit": [
        (
            "store/workspace/plan.py",
            "revert",
            "applied = {k: v or '' for k, v in values(file, applied).items()}; ...",
        )
    ],
    "what the plan cannot take is not raised": [(GUARDS, "plan_can_take_it", "return True")],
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
    "no proposal answers something painful": [("runtime/companion/cases.py", "_is_a_sore_moment", "return False")],
    "a date in the future counts from now": [
        (CHART, "default_due", "return max(self.data.filed_at, self.now) + self.policy.default_after")
    ],
    "a wrong clock is recovered from": [("machines/core/subject_chart.py", "", "...; MOST_AHEAD *= 1000")],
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
