"""A runtime on a clock that a test moves, and a user who writes to it."""

from datetime import datetime, timedelta

from turnchart.runtime import Runtime

MONDAY = datetime.fromisoformat("2026-03-02T10:00+08:00")
SEPARATOR = "🏁 ——— 方 案 调 优 ——— 🏁"
HEADING = "## Pending Expert Intervention (auto-injected)"
WORDS = {"agree": "Yes", "refuse": "No, change it back", "hesitate": "I'm not sure", "no_stance": "We had soup"}


def words_for(*tools):
    """What a user who means the first of these tools might write, or None where the words do not matter."""
    return WORDS.get(str(tools[0]).removeprefix("negotiation_")) if tools else None


def labels(effects):
    return [each.label for each in effects if each.type != "progress"]


def names(turn):
    return [tool["name"] for tool in turn.tools]


class Chat:
    def __init__(self, db=":memory:", **settings):
        self.now = MONDAY
        self.runtime = Runtime.open(
            db, timezone="Asia/Shanghai", clock=lambda: self.now, synchronous="NORMAL", **settings
        )

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.runtime.close()

    def wait(self, **duration):
        self.now += timedelta(**duration)

    def until(self, wall):
        self.now = datetime.fromisoformat(f"2026-03-{wall}+08:00")

    def machine(self, name, key=None, subject="mei"):
        return self.runtime.machine(name, subject, key)

    def case(self, key="a", subject="mei", **fields):
        case = self.machine("negotiation", key, subject)
        plan = {} if fields.get("kind") == "checkin" else {"kind": "plan-change", "changes": {f"steps {key}": "8000"}}
        assert case.send("open", plan | fields).accepted
        self.wait(minutes=1)
        return case

    def turn(self, id=None, **options):
        self.wait(minutes=1)
        return self.runtime.turn("mei", id=id, **options)

    def say(self, *calls, id=None):
        """A whole turn. A call is a tool's name, or its name and arguments."""
        turn = self.turn(id, text=words_for(*calls))
        for call in calls:
            result = turn.call(*([call] if isinstance(call, str) else call))
            assert result.accepted, result.reason
        effects = turn.finish()
        turn.delivered()
        return labels(effects)

    def evening(self, *subjects):
        """Queue the evening's opening for each subject."""
        for subject in subjects or ["mei"]:
            self.machine("outreach", subject=subject).send("enroll", {"features": ["evening"]})
        self.until("02T21:30")
        self.runtime.tick()

    def log(self):
        return [entry.event for entry in self.runtime.store.log("mei")]

    def messages(self):
        with self.runtime.view("mei") as subject:
            return subject.profile.messages
