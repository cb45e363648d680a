import json
from datetime import datetime, timedelta

import pytest
from browsing import chromium, serving, visiting
from commands import ROOT

from turnchart.runtime import Runtime

MONDAY = datetime.fromisoformat("2026-03-02T10:00+08:00")


@pytest.fixture(scope="session")
def markup():
    return "</script><img src=x onerror=alert(1)><b>累</b>"


@pytest.fixture(scope="session")
def folder(tmp_path_factory, markup):
    """A database of five check-ins, and a trace whose third step expects the wrong thing."""
    folder = tmp_path_factory.mktemp("studio")
    with Runtime.open(folder / "agent.db", timezone="Asia/Shanghai", clock=lambda: MONDAY) as runtime:
        for subject, rounds in {"mei": 3, "an": 2, "bo": 1, "cai": 1}.items():
            for event, data in [("start", None), ("mood", {"word": markup}), ("decline", None)][:rounds]:
                runtime.machine("checkin", subject).send(event, data)
        runtime.machine("checkin", "mei").send("start")
        runtime.machine("checkin", "dan").send("start")
        turn = runtime.turn("dan", text="累")
        turn.call("checkin_mood", {"word": "累", "valence": "negative"})
        turn.call("checkin_decline")
        runtime.tick(MONDAY + timedelta(hours=13))
    lines = [
        {"trace": 1, "title": markup, "timezone": "Asia/Shanghai"},
        {"at": "2026-03-02T10:00", "machine": "checkin", "event": "start", "expect": {"state": "asking"}},
        {"at": "+1m", "machine": "checkin", "event": "mood", "data": {"word": markup}, "note": markup},
        {"at": "+1m", "machine": "checkin", "event": "decline", "expect": {"state": "muted"}},
        {"at": "+1h", "machine": "checkin", "expect": {"state": "idle"}},
    ]
    (folder / "wrong.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return folder


@pytest.fixture(scope="module")
def browser():
    # Not for the session: while it runs, Playwright holds the thread's event loop, which other tests need.
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def url(folder):
    flags = ("--db", folder / "agent.db", "--machines", ROOT / "examples/laundry.py", "--timezone", "Asia/Shanghai")
    with serving(folder / "wrong.jsonl", *flags) as url:
        yield url


@pytest.fixture
def page(browser, url):
    with visiting(browser, url) as page:
        yield page
