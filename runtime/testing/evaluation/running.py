"""Playing a conversation to the real `Agent`, in memory and on a virtual clock."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from turnchart.machines.core.effects import Say, label_of
from turnchart.machines.core.times import from_micros, read_moment, zone_named
from turnchart.machines.errors import TurnchartError, unknown
from turnchart.runtime.agent.agent import Agent
from turnchart.runtime.conversation.answers import BadCall
from turnchart.runtime.conversation.delivery.receipts import send_receipt
from turnchart.runtime.conversation.tools import tools_of
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.runtime import Runtime
from turnchart.runtime.testing.evaluation.conversation import Conversation, Step, Typed
from turnchart.runtime.testing.evaluation.measures import Heard
from turnchart.runtime.testing.evaluation.recording import Recording
from turnchart.runtime.testing.traces.expect import differences
from turnchart.runtime.testing.traces.format import TraceError, TraceStep, step_time
from turnchart.store import open_store

SILENCE = timedelta(days=3)
_START = "2026-03-02T10:00"

MakeAgent = Callable[..., Agent]


def hear(conversation: Conversation, engine: Engine, model: Recording, agent: MakeAgent = Agent) -> Iterator[Heard]:
    """Each message is played from the start, so that the silence after it disturbs no other."""
    header, settings = conversation.header, engine.settings
    try:
        policy = settings.policy.changed(header.policy or {})
        engine.registry.check_wording(policy)
        engine = Engine(engine.registry, Settings(header.timezone or settings.timezone, policy))
    except TurnchartError as error:
        raise TraceError(conversation.path, 1, error) from None
    for path in conversation.paths():
        stage = _Stage(conversation, engine, model, agent)
        with stage.runtime:
            yield stage.play(path)


class _Stage:
    def __init__(self, conversation: Conversation, engine: Engine, model: Recording, agent: MakeAgent) -> None:
        self.file, self.subject, self.model = conversation.path, conversation.header.subject, model
        self.zone = zone_named(engine.settings.timezone)
        self.now, self.begun = read_moment(_START, self.zone).astimezone(UTC), False
        self.runtime = Runtime(open_store(":memory:"), engine, lambda: self.now)
        self.tools, self.sent = tools_of(engine.registry), list[str]()
        self.agent = agent(self.runtime, model, lambda _, text: self.sent.append(text), hand_off=lambda *_: None)

    def play(self, path: list[Step]) -> Heard:
        for line, step in path:
            try:
                self._move_to(step_time(step.at, self.now, self.zone))
                if isinstance(step, Typed):
                    fields, first = self._type(line, step)
                else:
                    self._send(step)
            except TurnchartError as error:
                raise TraceError(self.file, line, error) from None
        self._move_to(self.now + SILENCE)
        entries = (each for each in self.runtime.store.log(self.subject) if each.seq > first)
        return Heard(**fields, effects=[label_of(effect) for each in entries for effect in each.effects])

    def _type(self, line: int, step: Typed) -> tuple[dict[str, Any], int]:
        for name in set(step.means) - self.tools.keys():
            raise TurnchartError(f"means: {unknown('tool', name, self.tools)}")
        first = max((each.seq for each in self.runtime.store.log(self.subject)), default=0)
        offered = [tool["name"] for tool in self.runtime.turn(self.subject, id=str(line)).tools]
        asking = [name for name, tool in self.tools.items() if tool.info.source == "user" and tool.info.answers]
        self.sent.clear()
        self.model.begin(f"{self.file.stem}: {step.user}")
        results = self.agent.handle(self.subject, step.user, id=str(line))
        names = {(tool.machine, tool.info.name): name for name, tool in self.tools.items()}
        fields = {"file": str(self.file), "line": line, "text": step.user, "means": step.means}
        return fields | {
            "read": [names.get((each.machine, each.event), each.event) for each in results if each.accepted],
            "unread": any(isinstance(each, BadCall) or not each.accepted for each in results),
            "consents": [name for name in asking if name in offered],
            "replies": list(self.sent),
            "usage": dict(self.model.usage),
            "problem": self.model.problem,
        }, first

    def _send(self, step: TraceStep) -> None:
        """What an event says counts as delivered."""
        if step.event and not step.machine:
            raise TurnchartError("the step needs a machine")
        results = []
        if step.machine and step.event:
            result = self.runtime.machine(step.machine, self.subject, step.key).send(step.event, step.data, id=step.id)
            if not result.accepted and "accepted" not in step.expect:
                raise TurnchartError(f"{step.event} was refused: {result.reason}")
            for say in (each for each in result.effects if isinstance(each, Say) and not each.proactive):
                send_receipt(self.runtime, self.subject, result.seq, say, None)
            results.append(result)
        with self.runtime.view(self.subject) as view:
            instance = view.instance(step.machine, step.key or "") if step.machine else None
            for key, expected, actual in differences(step.expect, results, view, instance):
                raise TurnchartError(f"{key}: expected {expected!r}, got {actual!r}")

    def _move_to(self, moment: datetime) -> None:
        """Timers fire on time, and what they say is delivered in its fixed words."""
        fired = None
        while self.begun:
            self.runtime.outbox.drain(lambda _: None)
            with self.runtime.view(self.subject) as view:
                due = view.row.next_due if view.row else None
            if due is None or due == fired or from_micros(due) > moment:
                break
            self.now, fired = max(self.now, from_micros(due)), due
            self.runtime.tick()
        self.now, self.begun = max(self.now, moment) if self.begun else moment, True
