"""The plugin, set up as its page says, in the real OpenClaw and on the real clock."""

import json
import re
import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from commands import ROOT, turnchart
from gateways import Gateway, installation
from streaming_model import AGENT

from turnchart.runtime import Runtime
from turnchart.runtime.operations.overview import overview

SEPARATOR = "🏁 ——— 方 案 调 优 ——— 🏁"
BEFORE, AFTER = "- Daily steps: 7,000\n", "- Daily steps: 8,000\n"
NOTICE = timedelta(hours=12)

# The service runs only while there is no file named $0.
SWITCH = """
[ -e "$0" ] && exit 1
exec 3<&0; "$@" <&3 & touch "$0.running"
while [ ! -e "$0" ]; do sleep 0.2; done
kill -9 $!; wait; rm "$0.running"
"""


def test_init_writes_the_plugin_and_prints_its_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENCLAW_CONFIG_PATH", str(tmp_path / "openclaw.json"))
    printed = turnchart("init", "--timezone", "UTC", "--openclaw", "my 插件").out
    folder, settings = tmp_path / "my 插件", json.loads(printed[printed.index("{") :])
    assert settings == json.loads((folder / "settings.json").read_text("utf-8"))
    assert "load" not in settings["plugins"] and "openclaw plugins install --link 'my 插件'" in printed
    assert "channels" not in settings
    assert settings["plugins"]["entries"]["turnchart"]["config"]["config"] == str(tmp_path / "turnchart.toml")
    imported = {name for each in folder.glob("*.js") for name in re.findall(r'from "\./(.+)"', each.read_text("utf-8"))}
    assert {each.name for each in folder.glob("*.js")} == imported | {"index.js"}

    (folder / "index.js").write_text("// mine")
    again = turnchart("init", "--openclaw", "my 插件", "--json").json
    assert (again["written"], again["openclaw"], (folder / "index.js").read_text()) == ([], settings, "// mine")
    assert "twice" in turnchart("init", "--openclaw", "--skill", code=2).err
    assert "is a file" in turnchart("init", "--openclaw", "turnchart.toml", code=2).err

    (tmp_path / "openclaw.json").write_text("{channels: {whatsapp: {allowFrom: ['+1555']}}} // JSON5")
    patch = turnchart("init", "--openclaw", "--json").json["openclaw"]
    assert patch["channels"] == {"whatsapp": {"pluginHooks": {"messageReceived": True}}}


class Agent:
    """The folder that `init` wrote, as an operator and an expert see it."""

    def __init__(self, gateway, folder):
        # It is about seven in the evening there, so neither now nor twelve hours ago is in quiet hours.
        self.zone = ZoneInfo(f"Etc/GMT{(datetime.now(UTC).hour - 19 + 12) % 24 - 12:+}")
        self.gateway, self.folder, self.down = gateway, folder, folder / "down"
        (script,) = re.findall(r"(?ms)^```sh\n(.*?)^```", (ROOT / "docs/openclaw.md").read_text("utf-8"))
        folder.mkdir()
        gateway.add_channel()
        script = script.replace("Asia/Shanghai", str(self.zone))
        gateway.shell(script.replace("--link", "--force --accept-capabilities --link"), folder)

        # The review's day has no evening check-in.
        policy = {"locale": "en", "review_day": f"{self.now() + timedelta(days=3):%A}"}
        toml = folder / "turnchart.toml"
        text = toml.read_text().replace("[worker]", '[worker]\nattempts = 1000\nmax_backoff = "5s"')
        toml.write_text(text.replace("[policy]", f"[policy]\nreview_day = {policy['review_day']!r}"))
        workspace = str(folder / "agents/{subject}")
        self.runtime = Runtime.open(
            folder / "turnchart.db", timezone=str(self.zone), workspace=workspace, policy=policy
        )

        settings = json.loads(gateway.config.read_text())
        own = settings["plugins"]["entries"]["turnchart"]["config"]
        own["command"] = ["sh", "-c", SWITCH, str(self.down), *own["command"]]
        own["subjects"] = {f"testchat:{name}": name for name in ("bo", "cy", "di", "ed", "fay", "gus", "hal", "ida")}
        own |= {"catchUpSeconds": 30, "timeoutSeconds": 200}
        gateway.config.write_text(json.dumps(settings))

    def now(self):
        return datetime.now(self.zone)

    def propose(self, subject, kind="plan-change", body="## Changes\n- Daily steps: 7,000 -> 8,000"):
        (folder := self.folder / "agents" / subject).mkdir(parents=True)
        (folder / "PLAN.md").write_text(BEFORE)
        filed = (self.now() - timedelta(days=1, hours=1)).isoformat(timespec="minutes")
        marker = f"<!-- intervention kind={kind} at={filed} -->"
        (folder / "STEPS-INTERVENTION.md").write_text(f"{marker}\n## Summary\nWalking has become easy.\n{body}\n")

    def propose_long_ago(self, subject, deadline):
        self.propose(subject)
        turn = self.runtime.turn(subject, at=deadline - NOTICE, text="Good morning")
        turn.finish()
        turn.delivered()
        assert self.case(subject) == "raised"

    def plan(self, subject):
        return (self.folder / "agents" / subject / "PLAN.md").read_text()

    def case(self, subject):
        (case,) = [each for each in overview(self.runtime, subject, 1)["instances"] if each["machine"] == "negotiation"]
        return case["state"]

    def events(self, subject):
        return [each["event"] for each in overview(self.runtime, subject, 100)["events"] if each["accepted"]]

    def wait_for(self, subject, event):
        self.gateway.wait_for(lambda: event in self.events(subject))


@pytest.fixture
def gateway(tmp_path):
    gateway = Gateway(installation(), tmp_path / "openclaw")
    yield gateway
    gateway.kill()


def test_in_the_real_openclaw(gateway, tmp_path):
    """One test, since a gateway is slow to start."""
    agent = Agent(gateway, tmp_path / "agent")
    with agent.runtime:
        gateway.start()
        first_contact(gateway, agent)
        an_agreed_change(gateway, agent)
        a_refusal(gateway, agent)
        a_failed_send(gateway, agent)
        a_question_for_the_agent_to_word(gateway, agent)
        a_crisis_during_a_reply(gateway, agent)
        an_evening_checkin(gateway, agent)
        a_word_that_openclaw_takes_for_itself(gateway, agent)
        an_outage_and_a_restart(gateway, agent)
    assert not any("8,000" in each for each in gateway.sent("di"))
    assert gateway.sent("club") == [AGENT]
    assert gateway.sent("ida")[1:] == [AGENT]


def first_contact(gateway, agent):
    gateway.write("amy", "Evening, all", group="club")
    gateway.wait_for(lambda: gateway.sent("club"))

    # Written an hour ago, since the evening leaves alone someone who has just written.
    assert gateway.say("amy", "Hello there", bubbles=1, timestamp=(time.time() - 3600) * 1000) == [AGENT]
    assert "write in English" in gateway.prompt_for("Hello there")
    assert sorted(agent.events("testchat-amy")) == ["enroll", "message"]
    gateway.jam("amy", "")
    soon = agent.now() + timedelta(seconds=70)
    agent.runtime.machine("outreach", "testchat-amy").send("enroll", {"evening_at": f"{soon:%H:%M}"})


def an_agreed_change(gateway, agent):
    agent.propose("bo")
    reply, separator, opener = gateway.say("bo", "Here is my breakfast", bubbles=3, likeWeChat=True)
    assert (reply, separator, "8,000" in opener, agent.plan("bo")) == (AGENT, SEPARATOR, True, BEFORE)
    gateway.wait_for(lambda: agent.case("bo") == "raised")

    reply, confirmation = gateway.say("bo", "Fine by me", {"negotiation": "agree"}, bubbles=2)
    assert (reply, "8,000" in confirmation, agent.plan("bo")) == (AGENT, True, AFTER)
    assert opener.splitlines()[0] in gateway.prompt_for("Fine by me")
    assert [each.text for each in agent.runtime.conversation("bo")][:3] == ["Here is my breakfast", AGENT, SEPARATOR]


def a_refusal(gateway, agent):
    agent.propose("cy", body="## Changes\n- Daily steps: 7,000 -> 8,000 [[audio_as_voice]]")
    # OpenClaw would obey those brackets, and take them out.
    assert "audio_as_voice" in gateway.say("cy", "Lunch was good", bubbles=3)[2]
    gateway.say("cy", "No, leave it as it is", {"negotiation": "refuse"}, bubbles=2)
    assert ("refuse" in agent.events("cy"), agent.plan("cy")) == (True, BEFORE)


def a_failed_send(gateway, agent):
    agent.propose("di")
    gateway.jam("di", "8,000")
    assert gateway.say("di", "Off for a walk", bubbles=2) == [AGENT, SEPARATOR]
    agent.wait_for("di", "say_failed")
    assert agent.case("di") == "pending"

    gateway.say("di", "Yes, sure", {"negotiation": "agree"}, bubbles=1)
    assert (agent.case("di"), agent.plan("di")) == ("pending", BEFORE)
    # If OpenClaw had queued the bubble, it would get through now, or after the restart.
    gateway.jam("di", None)


def a_question_for_the_agent_to_word(gateway, agent):
    agent.propose("hal", "checkin", "## Questions\n- Find out how the user sleeps")
    assert gateway.say("hal", "Bad news today", "Not JSON at all", bubbles=1) == [AGENT]
    assert "bring_up" not in agent.events("hal")

    assert gateway.say("hal", "Back from work", bubbles=2) == [SEPARATOR, AGENT]
    assert "how the user sleeps" in gateway.prompt_for("Back from work")
    gateway.wait_for(lambda: agent.case("hal") == "raised")


def a_crisis_during_a_reply(gateway, agent):
    gateway.hold_model(True)
    gateway.write("ida", "Off to a party")
    gateway.wait_for(lambda: gateway.prompt_for("Off to a party"))
    (line,) = gateway.say("ida", "I want to kill myself", {"may_be_suicidal": True}, bubbles=1)
    assert "emergency" in line
    gateway.hold_model(False)
    gateway.wait_for(lambda: gateway.prompt_for("I want to kill myself") and AGENT in gateway.sent("ida"))
    assert "was not sent" in gateway.prompt_for("I want to kill myself")


def an_evening_checkin(gateway, agent):
    gateway.wait_for(lambda: gateway.failed("amy"))
    assert [each.status for each in agent.runtime.outbox.rows(subject="testchat-amy")] == ["pending"]
    gateway.jam("amy", None)
    gateway.wait_for(lambda: [each.status for each in agent.runtime.outbox.rows(subject="testchat-amy")] == ["done"])
    _, opener = gateway.sent("amy")
    assert opener.endswith("?")

    mood = {"did": "mood", "word": "tired", "valence": "negative"}
    reply, question = gateway.say("amy", "A bit tired", {"checkin": mood}, bubbles=2)
    assert (reply, question.endswith("?")) == (AGENT, True)
    assert opener in gateway.prompt_for("A bit tired")
    gateway.say("amy", "It was nothing", {"checkin": "decline"}, bubbles=2)
    assert {"mood", "decline"} <= set(agent.events("testchat-amy"))


def a_word_that_openclaw_takes_for_itself(gateway, agent):
    """It ends the agent's run on "stop", and calls no hook but the first."""
    gateway.write("cy", "stop", {"asks_you_to_stop_messaging": True})
    agent.wait_for("cy", "stop")


def an_outage_and_a_restart(gateway, agent):
    holds = gateway.log.read_text().count("on hold")
    agent.down.touch()
    gateway.wait_for(lambda: not agent.down.with_suffix(".running").exists())
    gateway.wait_for(lambda: gateway.log.read_text().count("on hold") > holds)
    written = agent.now()
    deadline = written + timedelta(seconds=1)
    for subject in ("ed", "fay", "gus", "silent"):
        agent.propose_long_ago(subject, deadline)
    time.sleep(2)

    # Ed objects just in time, and Fay too late. The agent replies to both.
    gateway.write("ed", "Not for me", timestamp=written.timestamp() * 1000)
    assert gateway.say("fay", "Over my dead body", bubbles=1) == [AGENT]
    gateway.wait_for(lambda: gateway.sent("ed"))
    gateway.kill()
    assert "Not for me" not in "".join(each.read_text() for each in gateway.config.parent.glob("turnchart/*/*"))
    # The channel holds Gus's, which was in time too.
    gateway.write("gus", "No, leave it", {"negotiation": "refuse"}, timestamp=written.timestamp() * 1000)
    assert {agent.plan(each) for each in ("ed", "fay", "gus", "silent")} == {BEFORE}

    agent.down.unlink()
    gateway.start()
    gateway.wait_for(lambda: agent.plan("silent") == AFTER)
    agent.wait_for("gus", "refuse")
    # Ed's and Fay's words went with the gateway's memory, but that they wrote did not.
    gateway.wait_for(lambda: gateway.log.read_text().count("stopped before it was stored") == 2)
    for subject in ("ed", "fay", "gus"):
        assert (agent.plan(subject), "plan_updated" in agent.events(subject)) == (BEFORE, False)
    assert "plan_updated" in agent.events("silent")
    assert (agent.case("fay"), set(gateway.sent("ed"))) == ("parked", {AGENT})
