"""Runs an event with the instance's questions in mind: a receipt updates them, and an answer must fit one."""

from typing import Any

from turnchart.machines.core import interpreter
from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.events import info_of
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.questions import REPORTS, Question, Report, SayDelivered, SayFailed
from turnchart.machines.core.step import Step, World


def run(instance: Instance, event: Any, world: World) -> Step:
    if not instance.outline.questions:
        return interpreter.run(instance, event, world)
    if isinstance(event, Report):
        return _take_report(instance, event, world)
    # Where the chart would refuse it too, the chart's reason is the one given.
    if (refusal := _unanswerable(instance, event, world)) and not interpreter.probe(instance, event, world):
        return Step(world, instance, event, refusal=refusal)
    step = interpreter.run(instance, event, world)
    if step.refusal is None and (intent := _answered_by(event)):
        instance.questions[intent].answered = world.written
    return step


def probe(instance: Instance, event: Any, world: World) -> Refusal | None:
    """Why the event, or any event of this class, would be refused, changing nothing."""
    if not instance.outline.questions:
        return interpreter.probe(instance, event, world)
    kind = event if isinstance(event, type) else type(event)
    if kind in REPORTS:
        return None if any(each.awaits_receipt for each in instance.questions.values()) else _nothing_awaits(kind)
    return interpreter.probe(instance, event, world) or _unanswerable(instance, event, world)


def _answered_by(event: Any) -> str | None:
    info = info_of(event)
    return info.answers if info.source == "user" else None


def _unanswerable(instance: Instance, event: Any, world: World) -> Refusal | None:
    if (intent := _answered_by(event)) is None:
        return None
    info, question = info_of(event), instance.questions.get(intent)
    if question is None:
        reason: str | None = "the question has not been asked"
    elif question.is_overruled(world.written):
        reason = "the user has answered in a later message, and their latest word wins"
    else:
        reason = question.obstacle(world.written, stand_in=info.stand_in)
    return Refusal(info.rule, f"{info.name} answers say:{intent}, and {reason}") if reason else None


def _take_report(instance: Instance, report: Report, world: World) -> Step:
    """The framework's own reports count in any state. A chart that declares its own decides whether to take it."""
    named = [each for intent, each in instance.questions.items() if report.intent in ("", intent)]
    current = [each for each in named if report.edition in (0, each.edition)]
    if named and not current and not isinstance(report, SayFailed):
        # Older terms arrived last, so they are what a yes would now be about.
        for each in named:
            each.after_others = True
            if each.arrived:
                each.void()
        return Step(world, instance, report)
    waiting = [each for each in current if each.awaits_receipt]
    ours = type(report) in REPORTS
    if ours and not waiting:
        return Step(world, instance, report, refusal=_nothing_awaits(report))
    step = interpreter.run(instance, report, world)
    if ours:
        step.refusal = None
    for each in waiting if step.refusal is None else ():
        _note(each, report, world)
    return step


def _note(question: Question, report: Report, world: World) -> None:
    if isinstance(report, SayDelivered):
        question.confirm(world.moment)
    else:
        question.status = "failed" if isinstance(report, SayFailed) else "handed_over"


def _nothing_awaits(report: Any) -> Refusal:
    return Refusal(None, f"{info_of(report).name} does not apply: no such question awaits a receipt")
