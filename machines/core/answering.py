"""Runs an event with the instance's questions in mind: a receipt updates them, and an answer must fit one."""

from typing import Any

import attrs

from turnchart.machines.core import interpreter
from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.consent import Conversation, Unclear, authorise, gives_consent
from turnchart.machines.core.effects import Say, read_effect
from turnchart.machines.core.events import info_of
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.plain_words import yes_no_options
from turnchart.machines.core.questions import (
    RECEIPT_EVENTS,
    Question,
    ReceiptEvent,
    SayDelivered,
    SayFailed,
    UnclearYes,
    asked_again,
)
from turnchart.machines.core.step import Step, Tell, World


def run(instance: Instance, event: Any, world: World) -> Step:
    """Take an event. A yes that is not plain is refused, and the instance is then told `UnclearYes`."""
    if not instance.outline.questions:
        return interpreter.run(instance, event, world)
    if isinstance(event, ReceiptEvent):
        return _apply_receipt(instance, event, world)
    if isinstance(event, UnclearYes) and UnclearYes not in instance.outline.events.values():
        return _ask_again(instance, event, world)
    # Where the chart would refuse it too, the chart's reason is the one given.
    if (refusal := _why_no_answer(instance, event, world)) and not interpreter.probe(instance, event, world):
        step = Step(world, instance, event, refusal=refusal)
    else:
        step = interpreter.run(instance, event, world)
    if intent := _answered_by(event):
        if step.refusal is None:
            instance.questions[intent].answered, instance.questions[intent].rechecked = world.written, None
        elif isinstance(step.refusal, Unclear) and _is_worth_asking(instance.questions[intent], world):
            step.tells.append(Tell(instance.machine, instance.key, UnclearYes(intent)))
    return step


def probe(instance: Instance, event: Any, world: World) -> Refusal | None:
    """Return why the event, or any event of this class, would be refused. Nothing is changed."""
    if not instance.outline.questions:
        return interpreter.probe(instance, event, world)
    kind = event if isinstance(event, type) else type(event)
    if kind in RECEIPT_EVENTS:
        return None if any(each.awaits_receipt for each in instance.questions.values()) else _nothing_awaits(kind)
    return interpreter.probe(instance, event, world) or _why_no_answer(instance, event, world)


def _answered_by(event: Any) -> str | None:
    info = info_of(event)
    return info.answers if info.source == "user" else None


def _why_no_answer(instance: Instance, event: Any, world: World) -> Refusal | None:
    if (intent := _answered_by(event)) is None:
        return None
    info, question = info_of(event), instance.questions.get(intent)
    if question is None:
        verdict: object = Refusal(None, "the question has not been asked")
    elif gives_consent(instance.outline, instance.outline.events[info.name]):
        conversation = Conversation(question, yes=world.message, stand_in=info.stand_in)
        verdict = authorise(question.fields, conversation, world.now, world.policy)
    elif question.is_overruled(world.written):
        verdict = Refusal(None, "the user has answered in a later message, and their latest word wins")
    else:
        verdict = (obstacle := question.obstacle(world.written, stand_in=info.stand_in)) and Refusal(None, obstacle)
    if not isinstance(verdict, Refusal):
        return None
    return attrs.evolve(verdict, rule=info.rule, reason=f"{info.name} answers say:{intent}, and {verdict.reason}")


def _is_worth_asking(question: Question, world: World) -> bool:
    """Whether to ask again. A model that hears a yes in everything must not make us nag, but a real yes is answered."""
    return world.message.words == "yes" or question.may_recheck(world.now)


def _ask_again(instance: Instance, unclear: UnclearYes, world: World) -> Step:
    """Repeat the question with options, for a chart that has no wording of its own for that."""
    earlier = instance.questions[unclear.intent]
    if not earlier.say:
        return Step(world, instance, unclear, refusal=Refusal(None, "the question's words were not kept"))
    instance.questions[unclear.intent] = question = asked_again(earlier, earlier.terms, world.moment, queued=False)
    question.rechecked, say = world.now, read_effect(earlier.say)
    assert isinstance(say, Say)
    options = say.options or yes_no_options(world.profile.locale or world.policy.locale)
    return Step(world, instance, unclear, effects=[attrs.evolve(say, options=options, proactive=False)])


def _apply_receipt(instance: Instance, report: ReceiptEvent, world: World) -> Step:
    """Update the questions that a receipt names. The framework's own count in any state; a chart may refuse its own."""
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
    ours = type(report) in RECEIPT_EVENTS
    if ours and not waiting:
        return Step(world, instance, report, refusal=_nothing_awaits(report))
    step = interpreter.run(instance, report, world)
    if ours:
        step.refusal = None
    for each in waiting if step.refusal is None else ():
        _update_status(each, report, world)
    return step


def _update_status(question: Question, report: ReceiptEvent, world: World) -> None:
    if isinstance(report, SayDelivered):
        question.confirm(world.moment)
    elif isinstance(report, SayFailed):
        question.status, question.repeats = "failed", [at for at in question.repeats if at != question.asked.at]
    else:
        question.status = "handed_over"


def _nothing_awaits(report: Any) -> Refusal:
    return Refusal(None, f"{info_of(report).name} does not apply: no such question awaits a receipt")
