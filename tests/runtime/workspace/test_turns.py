"""A conversation in turns, while an expert works on the files."""

from chatting import words_for
from workspaces import ASK, ASK_KEY, CHANGE, CHANGE_KEY, NEW_PLAN, OLD_PLAN, sample


def talk(desk, tool=None, **arguments):
    desk.wait(0.1)
    turn = desk.runtime.turn("mei", text=words_for(tool))
    prompt = turn.prompt
    if tool:
        result = turn.call(f"negotiation_{tool}", arguments)
        assert result.accepted, result.reason
    said = [effect.intent for effect in turn.finish() if effect.type == "say"]
    turn.delivered()
    return said, prompt


def test_the_sample_from_its_files_to_none(desk):
    said, prompt = talk(desk)
    assert said == ["separator", "opener"]
    assert "白天吃得太少，缺口都在夜里补了回来。" in prompt
    talk(desk, "agree")
    assert desk.read("PLAN.md") == NEW_PLAN
    assert talk(desk)[0] == ["separator", "opener"]
    talk(desk, "answer", text="一点", key=ASK_KEY)
    talk(desk, "answer", text="八点", key=ASK_KEY)
    for _ in range(3):
        talk(desk, "observe", clear=True)
    assert sorted(desk.files()) == ["MEMORY.md", "PLAN.md", "negotiation-history.md"]
    talk(desk, "refuse", key=CHANGE_KEY)
    assert (desk.logged(), desk.read("PLAN.md")) == (["applied", "collected", "closed", "declined"], OLD_PLAN)


def test_a_file_is_dropped_edited_and_removed_mid_conversation(desk):
    for name in (ASK, CHANGE):
        (desk.root / name).unlink()
    assert talk(desk)[0] == []
    desk.write(CHANGE, sample(CHANGE))
    assert talk(desk)[0] == ["separator", "opener"]
    desk.edit(CHANGE, "1,600", "1,650")
    said, prompt = talk(desk)
    assert (said, "1,650" in prompt) == (["opener"], True)
    (desk.root / CHANGE).unlink()
    assert (talk(desk)[0], desk.change.state, desk.logged()) == ([], "withdrawn", [])
