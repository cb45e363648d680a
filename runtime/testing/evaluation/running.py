"""Plays a conversation to the real `Agent`, on the virtual host."""

from datetime import timedelta

from turnchart.machines.core.effects import label_of
from turnchart.machines.errors import TurnchartError, unknown
from turnchart.runtime.agent.agent import Agent
from turnchart.runtime.conversation.tools import Tool, tools_of
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.testing.evaluation.conversation import Case, UserStep
from turnchart.runtime.testing.evaluation.measures import Scored
from turnchart.runtime.testing.evaluation.recording import Recording
from turnchart.runtime.testing.traces.format import TraceStep, located
from turnchart.runtime.testing.traces.replay import StepResult, TraceRunner

SILENCE = timedelta(days=3)


def score(case: Case, engine: Engine, model: Recording) -> Scored:
    """Play a case from the start, let three days pass in silence, and return what came of its message."""
    file, subject, tools = case.file, case.header.subject, tools_of(engine.registry)
    runner = TraceRunner(engine, str(file), has_clock=True)
    with located(file, 1):
        runner.begin(case.header)
    host, sent = runner.host, list[str]()
    # Whatever a chart says outside a turn reaches the user, in its fixed words.
    host.confirms, host.worker = True, lambda: host.runtime.outbox.drain(lambda _: None)
    agent = Agent(host.runtime, model, lambda _, text: sent.append(text), hand_off=lambda *_: None)
    for line, step in case.steps:
        with located(file, line):
            host.worker()
            _check(runner.play(line, TraceStep(at=step.at) if isinstance(step, UserStep) else step))
            if isinstance(typed := step, UserStep):
                for name in set(typed.means) - tools.keys():
                    raise TurnchartError(f"means: {unknown('tool', name, tools)}")
                consents = [name for name, tool in tools.items() if _would_answer(host.view(subject), tool)]
                sent.clear()
                model.begin(f"{file.stem}: {typed.user}")
                host.outcomes.clear()
                results = agent.handle(subject, typed.user, id=str(line))
    assert isinstance(typed, UserStep)
    host.worker()
    host.advance(SILENCE)
    names = {(tool.machine, tool.info.name): name for name, tool in tools.items()}
    return Scored(
        file=str(file),
        line=line,
        text=typed.user,
        means=typed.means,
        read=[names.get((each.machine, each.event), each.event) for each in results if each.accepted],
        unread=not all(each.accepted for each in results),
        consents=consents,
        effects=[label_of(effect) for each in host.outcomes for effect in each.entry.effects],
        replies=sent,
        usage=dict(model.usage),
        problem=model.problem,
    )


def _would_answer(subject: Subject, tool: Tool) -> bool:
    """Say whether a message now could be taken as this tool's answer to a question."""
    instances = subject.peers(tool.machine, list(subject.registry[tool.machine].nodes))
    answers = tool.info.source == "user" and tool.info.answers
    return bool(answers) and any(subject.refusal(tool.machine, tool.kind, each.key) is None for each in instances)


def _check(played: StepResult) -> None:
    """Raise if a step that sets the scene did not go as its author meant."""
    step = played.step
    if step.event and not played.results[0].accepted and "accepted" not in step.expect:
        raise TurnchartError(f"{step.event} was refused: {played.results[0].reason}")
    for each in played.mismatches:
        raise TurnchartError(f"{each.key}: expected {each.expected!r}, got {each.actual!r}")
