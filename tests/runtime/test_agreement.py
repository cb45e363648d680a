"""For random events and clock jumps: running live, reopening after every event and replaying the export agree."""

import json
import random
from datetime import timedelta

import pytest
from scenes import MONDAY, contents, laundry, opened

from turnchart.runtime.testing.traces.export import export_trace
from turnchart.runtime.testing.traces.replay import replay_file

WORDS = ["累", "开心", "还行", "焦虑", "emo"]
JUMPS = [0, 0, 1, 1, 5, 29, 30, 180, 690, 720, 1440, 1440, 4320, -90]
"""Minutes. Now and then there are weeks."""


def episode(chance):
    """A few events that belong together, so that the deeper states are reached."""
    pick, flip = chance.choice, lambda: chance.random() < 0.5
    word, case, note = pick(WORDS), pick(["dinner", "sleep", "walk"]), pick(["visa", "lease"])
    proposal = {
        "kind": "plan-change",
        "summary": "less rice",
        "changes": {"rice": "100g"},
        "watch": flip() and "hunger",
    }
    piece = {"kind": "snippet", "emotions": [word], "triggers": ["加班"], "important": flip()}
    stances = ["agree", "refuse", "hesitate", "no_stance", "enough", ("counter", {"changes": {"rice": "150g"}})]
    answers = [("plan_updated", {"previous": {"rice": "200g"}})] * 3 + ["plan_failed", ("answer", {"text": word})]
    zone = pick(["Asia/Shanghai", "America/New_York", "Australia/Lord_Howe"])
    machine, key, events = pick(
        [
            ("checkin", None, ["start", ("mood", {"word": word}), pick(["decline", "busy", "open_up", "agitated"])]),
            ("checkin", None, [("mood", {"word": word}), ("share", {"text": "面试", "important": flip()})]),
            ("checkin", None, [("annoyed", {"lasting": flip()}), "unmute"]),
            ("weekly_review", None, [("material", piece)] * 3 + ["due"]),
            ("weekly_review", None, ["request", "reply", ("choose", {"option": pick(["talk", "just_look"])})]),
            ("weekly_review", None, [pick(["distress", "dislike", "unmute"])]),
            ("outreach", None, [("enroll", {"timezone": zone, "locale": pick(["zh", "en"]), "widgets": flip()})]),
            ("outreach", None, ["message", ("clue", {"kind": "event", "text": word}), pick(["heartbeat", "evening"])]),
            ("outreach", None, [("follow_up", {"topic": word, "due": "2026-03-20T15:00+08:00"}), "sunday"]),
            ("outreach", None, ["crisis", "crisis_cleared"]),
            ("negotiation", case, [("open", proposal), "bring_up", "delivered", pick(stances), pick(answers)]),
            ("negotiation", case, [("open", {"kind": "checkin", "questions": WORDS[:2]}), "bring_up", pick(answers)]),
            ("negotiation", case, [pick(stances), pick(answers), ("observe", {"clear": flip()})]),
            ("negotiation", case, [pick(["withdraw", "revised", "retry", "bring_up"])]),
            ("note", note, [("create", {"title": note, "state": "hot"}), "offer", ("feedback", {"helpful": flip()})]),
            ("laundry", None, ["load", "pause", "pause"]),
        ]
    )
    for event in events:
        if chance.random() < 0.9:
            yield machine, key, *((event, None) if isinstance(event, str) else event)


def script(seed):
    chance, at = random.Random(seed), MONDAY
    for _ in range(35):
        for step in episode(chance):
            at += timedelta(minutes=chance.choice(JUMPS) if chance.random() < 0.99 else 40_000)
            if chance.random() < 0.3:
                yield at, None
            yield at, step


def take(runtime, at, step):
    if step is None:
        return [result.to_dict() for result in runtime.tick(at)]
    machine, key, event, data = step
    return [runtime.machine(machine, "mei", key).send(event, data, at=at).to_dict()]


@pytest.mark.parametrize("seed", range(8))
def test_live_reopened_and_replayed_agree(tmp_path, seed):
    with opened(machines=[laundry()]) as live:
        for at, step in script(seed):
            with opened(tmp_path / "agent.db", machines=[laundry()]) as reopened:
                assert take(reopened, at, step) == take(live, at, step)
        stored = contents(live)
        with opened(tmp_path / "agent.db", machines=[laundry()]) as reopened:
            assert contents(reopened) == stored
        trace = tmp_path / "mei.jsonl"
        trace.write_text("".join(json.dumps(line) + "\n" for line in export_trace(live.store, "mei")))
        played = list(replay_file(trace, live.engine))

    assert [str(mismatch) for each in played for mismatch in each.mismatches] == []
    assert [outcome.entry for each in played for outcome in each.outcomes] == stored["log"]
    replayed = played[-1].host.view("mei")
    snapshots = stored["snapshots"]
    assert [replayed.instance(each.machine, each.key).dump() for each in snapshots] == [each.body for each in snapshots]
    assert any(entry.due for entry in stored["log"]) and len({each.machine for each in snapshots}) >= 5
