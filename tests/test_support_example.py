"""The Spanish refund desk gets every tool, and meets nothing of the packs."""

import json
import re
import subprocess
import sys

import pytest
from commands import ROOT, turnchart

FOLDER = ROOT / "examples" / "support"
OURS = re.compile(r"check-?in\b|negotiat|outreach|weekly.review|crisis|quiet hours|\b[GOCWNM]\d\b", re.IGNORECASE)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TURNCHART_CONFIG", str(FOLDER / "turnchart.toml"))

    def checked(*arguments, **options):
        ran = turnchart(*arguments, **options)
        assert not OURS.search(ran.out + ran.err), ran.out + ran.err
        return ran

    return checked


def test_its_host_refunds_only_after_a_real_yes():
    printed = subprocess.run([sys.executable, FOLDER / "shop.py"], capture_output=True, check=True, encoding="utf-8")
    lines = printed.stdout.splitlines()
    assert lines[3].lstrip().startswith("(support_yes:")
    assert [line.split()[1] for line in lines[-3:]] == ["Sí,", "Lo", "Listo:"]


def test_at_night_the_worker_gets_the_task_and_then_the_timers_handoff(run):
    def turn(id, tool, data="{}"):
        flags = ("--subject", "ana", "--id", id, "--at", f"2026-03-02T23:0{id}+01:00")
        run("turn", "start", *flags, "--text", "Yes" if tool == "support_yes" else "My order")
        assert run("turn", "call", tool, *flags, "--data", data, "--json").json["accepted"]
        run("turn", "finish", *flags)
        run("turn", "delivered", *flags)

    turn("1", "support_ask_refund")
    turn("2", "support_identify", '{"order": "A-1234"}')
    turn("3", "support_yes")
    run("tick", "--at", "2026-03-02T23:08+01:00")
    sent = [json.loads(line) for line in run("worker", "--once").out.splitlines()]
    assert {(each["channel"], each["effect"]["type"]) for each in sent} >= {("task", "refund"), ("handoff", "handoff")}
    for command in (("show", "ana"), ("why", "ana"), ("events",), ("outbox", "list"), ("doctor", "--replay")):
        run(*command)


def test_its_traces_take_every_transition_and_verify_finds_nothing(run):
    run("replay", FOLDER / "traces", "--properties", "--fail-under", "100")
    report = run("verify", "--json").json
    assert report["passed"] and report["complete"]


def test_it_is_drawn_and_shown_in_spanish(run, tmp_path):
    (picture,) = run("diagram", "support", "--locale", "es", "--json").json["files"]
    assert "la tienda tarda 5m" in (tmp_path / picture).read_text("utf-8")
    run("studio", FOLDER / "traces", "--export", "studio.html")
    page = (tmp_path / "studio.html").read_text("utf-8")
    assert "Solo se devuelve un pedido" in page
    assert not re.search("negotiat|outreach|weekly.review", page)
