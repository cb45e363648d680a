"""The routes of a turn. A turn is stored, so any server can take any step, and take it again."""

from collections.abc import Callable
from typing import Any

from fastapi import FastAPI, Response

from turnchart.runtime.agent.models import Messages
from turnchart.runtime.agent.reply import write_reply
from turnchart.runtime.agent.scripted import ScriptedModel
from turnchart.runtime.agent.writer import Writer
from turnchart.runtime.conversation import Turn
from turnchart.runtime.conversation.reply import is_worded
from turnchart.runtime.hosts import views
from turnchart.runtime.hosts.server import answers
from turnchart.runtime.hosts.server.requests import (
    Drafts,
    Finish,
    NewMessage,
    NewTurn,
    Receipt,
    Report,
    Step,
    SubjectName,
    ToolCall,
    TurnId,
)
from turnchart.runtime.hosts.server.service import Service

_TURNS = "/v1/subjects/{subject}/turns"
_TURN = _TURNS + "/{turn}"


def add_routes(app: FastAPI, service: Service) -> None:
    async def step(subject: str, id: str, body: Step, take: Callable[[Turn], Any], text: str | None = None) -> Response:
        at = service.moment(body.at)
        return await service.answer(subject, lambda: take(Turn.resume(service.runtime, subject, id, at=at, text=text)))

    @app.post("/v1/subjects/{subject}/messages", response_model=answers.Answered)
    async def answer_message(subject: SubjectName, body: NewMessage) -> Response:
        """Run a whole turn, and get the bubbles to send. Without `--model`, the built-in reader reads the message."""
        agent = service.agent
        assert agent is not None
        at = service.moment(body.at)
        # Outside the subject's lane, so that a newer message can be stored while the model is at work.
        return await service.answer(None, lambda: views.answered(agent.prepare(subject, body.text, id=body.id, at=at)))

    @app.post(_TURNS, response_model=answers.Started)
    async def start_turn(subject: SubjectName, body: NewTurn) -> Response:
        """Count a user's message, and get what a model needs to read it and to reply."""

        def start() -> dict[str, Any]:
            turn = Turn(service.runtime, subject, id=body.id, at=service.moment(body.at), text=body.text)
            reading = None
            if body.text is not None and body.reading != "none":
                reading = turn.reading.to_dict()
            return views.started(turn) | {"tools": views.tools(turn, body.tools), "reading": reading}

        return await service.answer(subject, start)

    @app.post(_TURN + "/calls", response_model=answers.Called)
    async def call_tool(subject: SubjectName, turn: TurnId, body: ToolCall) -> Response:
        """Send a model's tool call. A bad one is the model's mistake, so it gets 200, with an `error` to pass on."""

        def call(turn: Turn) -> dict[str, Any]:
            return views.called(turn, turn.call(body.tool, body.arguments, nth=body.nth), body.tools)

        return await step(subject, turn, body, call)

    @app.post(_TURN + "/report", response_model=answers.Reported)
    async def report_reading(subject: SubjectName, turn: TurnId, body: Report) -> Response:
        """Apply a model's answer to the `reading`. One that is malformed or unclear gets 200, and changes nothing."""
        return await step(subject, turn, body, lambda turn: views.confirmed(turn, turn.report(body.answer)), body.text)

    @app.post(_TURN + "/finish", response_model=answers.Finished)
    async def finish_turn(subject: SubjectName, turn: TurnId, body: Finish) -> Response:
        """Bring up what is pending, and get all that the reply must say."""

        def finish(turn: Turn) -> dict[str, Any]:
            return views.finished_in_full(turn, bring_up=body.bring_up) | {"brief": turn.brief}

        return await step(subject, turn, body, finish)

    @app.post(_TURN + "/reply", response_model=answers.Written)
    async def write_with_own_model(subject: SubjectName, turn: TurnId, body: Drafts) -> Response:
        """After `finish`: have the reply written by your model, and checked and split as `Agent` would."""
        return await step(subject, turn, body, lambda turn: _written(turn, body))

    @app.post(_TURN + "/delivered", response_model=answers.Confirmed)
    async def confirm_delivered(subject: SubjectName, turn: TurnId, body: Receipt) -> Response:
        """Confirm that these bubbles have reached the user."""
        return await step(subject, turn, body, lambda turn: views.confirmed(turn, turn.delivered(body.ids)))

    @app.post(_TURN + "/failed", response_model=answers.Confirmed)
    async def report_failed(subject: SubjectName, turn: TurnId, body: Receipt) -> Response:
        """Say that these bubbles could not be sent."""
        return await step(subject, turn, body, lambda turn: views.confirmed(turn, turn.failed(body.ids)))


def _written(turn: Turn, body: Drafts) -> dict[str, Any]:
    """Write the reply with the drafts so far, and store it if no more are needed."""
    reply, requests = turn.reply(), list[Messages]()

    def next_draft(messages: Messages) -> str:
        requests.append(messages)
        return (body.drafts[len(requests) - 1 :] or [""])[0] or ""

    if not any(map(is_worded, reply.bubbles)):
        # An overtaken turn gets no draft, but what its charts said still goes out.
        model = None if reply.overtaken else ScriptedModel(writes=next_draft)
        bubbles = write_reply(turn, reply, Writer.for_turn(turn, model, body.persona), body.fallback, body.max_length)
        if len(requests) > len(body.drafts):
            return views.answered(turn) | {"write": requests[len(body.drafts)]}
        with turn.runtime.store.writing() as transaction:
            reply.store(transaction, bubbles, reply.unsent)
    return views.answered(turn) | {"write": None}
