"""Whatever a model hears, PLAN.md changes only by the user's plain yes or their true silence, and they are told."""

import json

import pytest
from commands import turnchart
from talking import Talk, fail

from turnchart.runtime.operations import doctor

AGREE, REFUSE, ASIDE = (f"negotiation_{each}" for each in ("agree", "refuse", "no_stance"))
NOTICE = "I've gone ahead with the change to your plan: Steps to 8,000. If you'd rather not, tell me and I'll undo it."
CONFIRM = "Just to be sure, shall I make this change to your plan: Steps to 8,000?\nYes\nNo"


class Coach(Talk):
    def __init__(self, root):
        self.home = root / "mei"
        self.home.mkdir()
        (self.home / "PLAN.md").write_text("- Steps: 7,000\n")
        super().__init__(root / "a.db", workspace=root / "{subject}")

    @property
    def steps(self):
        return (self.home / "PLAN.md").read_text().split()[-1]

    def file(self, name="STEPS", value="8,000"):
        marker = f"<!-- intervention kind=plan-change at={self.now.isoformat()} -->"
        (self.home / f"{name}-INTERVENTION.md").write_text(
            f"{marker}\n## Summary\nMore.\n## Changes\n- Steps: 7,000 -> {value}\n"
        )

    def propose(self, *arguments):
        self.file(*arguments)
        return self.write("Morning")

    def live(self, hours):
        before = len(self.sent)
        for _ in range(hours * 2):
            self.wait(minutes=30)
            self.runtime.tick()
            self.runtime.outbox.drain(self.agent.deliver)
        return self.sent[before:]

    def by_tools(self, text, *tools):
        turn = self.turn(text=text)
        results = [turn.call(each) for each in tools]
        turn.finish()
        said = [each.text for each in turn.outgoing]
        turn.delivered()
        return turn, results, said


@pytest.fixture
def coach(tmp_path):
    with Coach(tmp_path) as coach:
        yield coach
        assert doctor(coach.runtime, replay=True).checks["replay"] == 0


@pytest.mark.parametrize("text", ["It's hard but yes", "My dog needs walks anyway", "Yes!! We scored", "再说吧"])
def test_a_yes_that_is_not_plain_is_asked_about_once(coach, text):
    coach.propose()
    assert coach.write(text, AGREE)[-1] == CONFIRM
    assert CONFIRM not in coach.write(f"{text} ha", AGREE) and coach.steps == "7,000"
    assert coach.write("Yes", AGREE) == ["Great, let's go with that: Steps to 8,000."] and coach.steps == "8,000"


@pytest.mark.parametrize("text", ["No way. Do not change it.", "", None])
def test_a_tool_call_is_no_yes_without_the_words(coach, text):
    coach.propose()
    _, (result,), _ = coach.by_tools(text, AGREE)
    coach.live(30)
    assert (result.accepted, coach.steps) == (False, "7,000")


@pytest.mark.parametrize("reported", [True, False], ids=["reported", "unreported"])
def test_a_yes_after_the_hosts_own_words_is_not_for_the_plan(coach, reported):
    coach.propose()
    coach.by_tools("Thinking about dinner", ASIDE)
    turn, _, said = coach.by_tools("Lentils perhaps", ASIDE)
    if reported:
        turn.said("Would you like a recipe?")
    assert said == [] and "Just to be sure" in coach.by_tools("Yes please", AGREE)[2][-1]
    assert coach.steps == "7,000"


def test_small_talk_that_a_model_takes_for_a_no_undoes_nothing_until_it_is_confirmed(coach):
    coach.propose()
    coach.write("Yes", AGREE)
    assert "keep this change" in coach.write("The airline has lost my suitcase", REFUSE)[-1] and coach.steps == "8,000"
    coach.write("No", REFUSE)
    assert coach.steps == "7,000"


def test_the_follow_up_says_what_silence_will_mean(coach):
    coach.propose()
    assert "I'll go ahead with it" in coach.write("We had soup", ASIDE)[-1]
    coach.wait(minutes=10)
    assert "your plan stays as it is" in coach.write("Something that the model cannot place")[-1]
    coach.live(30)
    assert coach.steps == "7,000"


def test_a_burst_of_small_talk_is_read_as_one_and_lets_the_default_run(coach):
    coach.propose()
    coach.during("read", ("And bread", ASIDE), ("And cheese", ASIDE))
    coach.write("We had soup", ASIDE)
    coach.live(25)
    assert coach.steps == "8,000"


def test_a_refusal_stops_the_default_of_a_new_file_and_a_yes_still_applies_it(coach):
    coach.propose()
    coach.write("No", REFUSE)
    coach.propose("WALK", "9,000")
    coach.live(25)
    assert coach.steps == "7,000"
    coach.wait(days=3)
    coach.write("Morning again")
    coach.write("Yes", AGREE)
    assert coach.steps == "9,000"


@pytest.mark.parametrize("model_works", [True, False])
def test_the_next_reply_tells_of_a_default_once(coach, model_works):
    coach.propose()
    assert coach.live(25) == [] and coach.steps == "8,000"
    if not model_works:
        coach.hooks["read"] = fail
    assert NOTICE in coach.write("Back from my trip")
    assert NOTICE not in coach.write("It was lovely")


def test_the_message_that_ends_the_wait_is_answered_with_the_notice(coach):
    coach.propose()
    coach.write("We had soup", ASIDE)
    coach.wait(minutes=31)
    assert coach.write("And now tea", ASIDE) == ["I see.", NOTICE]


def test_the_next_unprompted_message_tells_of_a_default_first(coach):
    coach.propose()
    coach.live(25)
    coach.machine("outreach").send("enroll", {"features": ["evening"]})
    first, question = coach.live(12)
    assert first == NOTICE != question and NOTICE not in coach.write("Fine")


def test_a_notice_that_was_lost_or_met_a_crisis_comes_again(coach):
    coach.propose()
    coach.live(25)
    coach.hooks["send"] = fail
    with pytest.raises(ConnectionError):
        coach.write("Hello")
    assert NOTICE not in coach.write("I want to end it all", "crisis")
    coach.machine("outreach").send("crisis_cleared")
    coach.wait(days=2)
    assert NOTICE in coach.write("Better today")


def test_a_user_who_undoes_a_default_is_not_told_that_it_was_made(coach):
    coach.propose()
    coach.live(25)
    assert coach.write("Change it back", REFUSE) == ["No problem, let's go back to how it was."]
    assert NOTICE not in coach.write("Thanks") and coach.steps == "7,000"


def test_a_doubt_that_a_model_takes_for_a_no_is_asked_about(coach):
    coach.propose()
    coach.live(25)
    notice, question = coach.write("Hmm, I'm not sure", REFUSE)[-2:]
    assert notice == NOTICE and "keep this change" in question and coach.steps == "8,000"
    coach.write("No")
    assert coach.steps == "7,000"


def test_consent_is_asked_for_again_when_a_write_was_held_up(coach):
    coach.propose()
    plan, away = coach.home, coach.home.with_name("away")
    plan.rename(away)
    coach.live(25)
    coach.write("Hang on a moment")
    away.rename(plan)
    coach.live(1)
    assert coach.steps == "7,000"


@pytest.mark.parametrize(("undone", "told"), [(False, ["Great, let's go with that: Steps to 8,000."]), (True, [])])
def test_a_late_confirmation_is_sent_unless_the_change_has_been_undone(coach, undone, told):
    coach.propose()
    plan, away = coach.home, coach.home.with_name("away")
    plan.rename(away)
    coach.write("Yes", AGREE)
    away.rename(plan)
    coach.runtime.tick()
    if undone:
        coach.write("Change it back", REFUSE)
    assert coach.live(1) == told and coach.steps == ("7,000" if undone else "8,000")


def test_an_unreadable_plan_is_a_problem(coach):
    (coach.home / "PLAN.md").write_bytes(b"\x00\x01\x02\xff" * 50)
    assert ["PLAN.md" in each for each in coach.runtime.workspace.problems("mei")] == [True]


@pytest.mark.parametrize("to", ["stdout", "file:out.jsonl"])
@pytest.mark.parametrize(("flags", "state"), [([], "pending"), (["--assume-delivered"], "raised")])
def test_a_worker_that_only_writes_gives_no_receipt_unless_told(tmp_path, monkeypatch, to, flags, state):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.toml").write_text('quiet_from = "00:00"\nquiet_until = "00:00"\n')
    common = ["--db=a.db", "--timezone=UTC", "--policy=p.toml"]
    case = ["--subject=mei", "--key=a", *common]
    turnchart(
        "send", "negotiation", "open", "--data", json.dumps({"kind": "plan-change", "changes": {"a": "1"}}), *case
    )
    turnchart("send", "outreach", "enroll", "--subject=mei", *common)
    turnchart("send", "outreach", "evening", "--subject=mei", *common)
    turnchart("worker", "--once", "--to", to, *flags, *common)
    assert json.loads(turnchart("send", "negotiation", "plan_checked", "--json", *case).out)["state"] == state
