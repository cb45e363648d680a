"""What must not change by accident: the full log of every trace and of the demo.

`python tests/support/frozen.py` rewrites the logs. Read their diff: each changed line is changed behaviour.
"""

import json
import shutil
import tempfile
from pathlib import Path

import attrs

from turnchart.runtime import Policy, Runtime
from turnchart.runtime.companion.demo import run_demo
from turnchart.runtime.testing.traces.replay import replay_file

TESTS = Path(__file__).parents[1]
TRACES = sorted(path.relative_to(TESTS / "traces") for path in (TESTS / "traces").rglob("*.jsonl"))
LOGS = TESTS / "data" / "logs"


def lines_of(entries):
    # `settings` is a hash of the whole policy, so one new setting would change every line.
    fields = (attrs.asdict(entry, filter=lambda field, _: field.name != "settings") for entry in entries)
    return [json.dumps(each, ensure_ascii=False, separators=(",", ":")) for each in fields]


def trace_log(trace):
    with Runtime.open(":memory:", timezone="UTC") as runtime:
        played = replay_file(TESTS / "traces" / trace, runtime.engine)
        return lines_of(outcome.entry for step in played for outcome in step.outcomes)


def demo_log(locale, folder):
    made = run_demo(folder, locale, "Asia/Shanghai", Policy(), lambda line: None)
    with Runtime.open(made["database"], timezone="UTC", read_only=True) as runtime:
        return lines_of(runtime.store.log("mei"))


def log_file(name):
    return (LOGS / name).with_suffix(".log")


if __name__ == "__main__":
    shutil.rmtree(LOGS, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        logs = {trace: trace_log(trace) for trace in TRACES}
        logs |= {Path(f"demo-{locale}"): demo_log(locale, Path(scratch, locale)) for locale in ("en", "zh")}
    for name, lines in logs.items():
        log_file(name).parent.mkdir(parents=True, exist_ok=True)
        log_file(name).write_text("".join(line + "\n" for line in lines), "utf-8", newline="\n")
