"""The routes of a turn. A turn is stored, so any server can take any step, and take it again."""

from typing import Any

from fastapi import APIRouter

from turnchart.runtime.conversation import Turn
from turnchart.runtime.conversation.record import add_details
from turnchart.runtime.conversation.verdict import reading_failed
from turnchart.runtime.hosts import bursts, views
from turnchart.runtime.hosts.server import answers
from turnchart.runtime.hosts.server.addresses import address_of
from turnchart.runtime.hosts.server.requests import (
    Finish,
    NewMessage,
    NewTurn,
    Receipt,
    Report,
    SubjectName,
    ToolCall,
    TurnId,
    TurnStep,
)
from turnchart.runtime.hosts.server.service import Served, Service

router = APIRouter(prefix="/v1/subjects/{subject}")


@router.post("/messages", response_model=answers.Answered)
def answer_message(service: Served, subject: SubjectName, body: NewMessage) -> Any:
    """Run a whole turn, and get the bubbles to send. Without `--model`, the built-in reader reads the message."""
    return views.answered(service.agent.prepare(subject, body.text, id=body.id, at=body.at))


@router.post("/turns", response_model=answers.Started)
def start_turn(service: Served, subject: SubjectName, body: NewTurn) -> Any:
    """Store a user's message, and get what a model needs to read it and to reply."""
    if body.burst:
        bursts.check_not_erased(service.runtime, subject, body.at)
    turn = Turn(service.runtime, subject, id=body.id, at=body.at, text=body.text)
    turn = bursts.joined(turn, body.at) if body.burst else turn
    started = views.started(turn, body.tools) | {"reading": None}
    if body.reading != "none" and turn.text is not None and not (body.burst and bursts.is_passed_on(turn)):
        started["reading"] = turn.reading.to_dict() | ({} if turn.text.strip() else {"settled": True})
    return started | ({"address": address_of(service.runtime, subject)} if body.burst else {})


@router.post("/turns/{turn}/calls", response_model=answers.Called)
def call_tool(service: Served, subject: SubjectName, turn: TurnId, body: ToolCall) -> Any:
    """Send a model's tool call. A bad one is the model's mistake, so it gets 200, with an `error` to pass on."""
    resumed = _resume(service, subject, turn, body)
    return views.called(resumed, resumed.call(body.tool, body.arguments, nth=body.nth), body.tools)


@router.post("/turns/{turn}/report", response_model=answers.Reported)
def report_reading(service: Served, subject: SubjectName, turn: TurnId, body: Report) -> Any:
    """Apply a model's answer to the `reading`. One that is malformed or unclear gets 200, and changes nothing."""
    resumed = _resume(service, subject, turn, body, body.text)
    if body.rejected:
        add_details(service.runtime, resumed.view.unread, rejected=True)
    results = resumed.report(body.answer)
    return views.confirmed(resumed.id, results) | {"understood": not reading_failed(results)}


@router.post("/turns/{turn}/finish", response_model=answers.Finished)
def finish_turn(service: Served, subject: SubjectName, turn: TurnId, body: Finish) -> Any:
    """Bring up what is pending, and get all that the reply must say."""
    resumed = _resume(service, subject, turn, body)
    if body.burst:
        return bursts.finish(resumed, bring_up=body.bring_up)
    return views.finish(resumed, bring_up=body.bring_up) | {"brief": resumed.brief}


@router.post("/turns/{turn}/delivered", response_model=answers.Confirmed)
def confirm_delivered(service: Served, subject: SubjectName, turn: TurnId, body: Receipt) -> Any:
    """Confirm that these bubbles have reached the user."""
    return views.confirmed(turn, _resume(service, subject, turn, body).delivered(body.ids))


@router.post("/turns/{turn}/failed", response_model=answers.Confirmed)
def report_failed(service: Served, subject: SubjectName, turn: TurnId, body: Receipt) -> Any:
    """Say that these bubbles could not be sent."""
    return views.confirmed(turn, _resume(service, subject, turn, body).failed(body.ids))


def _resume(service: Service, subject: str, id: str, body: TurnStep, text: str | None = None) -> Turn:
    turn = Turn.resume(service.runtime, subject, id, at=body.at, text=text)
    return bursts.joined(turn, body.at) if body.burst else turn
