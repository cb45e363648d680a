"""What the tests of the core share: moments, a runtime's whole contents, the example chart and the traces."""

import importlib.util
import sys
from datetime import datetime
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

from turnchart.runtime import Runtime

ROOT = Path(__file__).parents[2]
TRACES = sorted((ROOT / "tests/traces").rglob("*.jsonl"))
SHANGHAI = "Asia/Shanghai"


def wall(text, zone=SHANGHAI):
    return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(zone))


MONDAY = wall("2026-03-02T10:00")


def opened(db=":memory:", **options):
    """A runtime whose clock stands at Monday morning."""
    return Runtime.open(db, **{"timezone": SHANGHAI, "clock": lambda: MONDAY, "synchronous": "NORMAL"} | options)


def labels(*results):
    return [effect.label for result in results for effect in result.effects if effect.type != "progress"]


def contents(runtime, subject="mei"):
    """All that is stored of a subject."""
    log = list(runtime.store.log(subject))
    with runtime.store.reading() as rows:
        return {
            "row": rows.subject_row(subject),
            "snapshots": rows.all_snapshots(subject),
            "log": log,
            "outbox": rows.queued(subject=subject),
        }


@cache
def laundry():
    spec = importlib.util.spec_from_file_location("laundry_example", ROOT / "examples/laundry.py")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.Laundry
