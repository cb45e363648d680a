"""The routes of a subject: events, settings, state, and all that is kept about them."""

from typing import Annotated, Any

from fastapi import FastAPI, Query, Response
from starlette.exceptions import HTTPException

from turnchart.machines.core.codec import to_full
from turnchart.machines.errors import InvalidEvent, unknown
from turnchart.runtime import operations
from turnchart.runtime.conversation.turn import PREFIX
from turnchart.runtime.hosts.server import answers
from turnchart.runtime.hosts.server.requests import Configuration, MachineName, NewEvent, Said, Step, SubjectName
from turnchart.runtime.hosts.server.service import Service, json_response
from turnchart.runtime.operations.overview import overview
from turnchart.runtime.operations.personal import account_of
from turnchart.runtime.operations.why import explain

_SUBJECT = "/v1/subjects/{subject}"
_RESERVED_IDS = (PREFIX, "receipt/")
"""An event with such an id would pass for a part of some turn, or use up a receipt."""


def add_routes(app: FastAPI, service: Service) -> None:
    runtime = service.runtime

    @app.post(_SUBJECT + "/machines/{machine}/events", response_model=answers.Result)
    async def send_event(subject: SubjectName, machine: MachineName, body: NewEvent) -> Response:
        """Send an event to a chart. A refusal is an answer too: it gets 200, with `accepted` false."""
        if machine not in runtime.registry:
            raise HTTPException(404, unknown("machine", machine, (each.name for each in runtime.registry)))
        if body.id and body.id.startswith(_RESERVED_IDS):
            raise InvalidEvent(f"id: one that starts with {' or '.join(_RESERVED_IDS)} is turnchart's own")
        instance, at = runtime.machine(machine, subject, body.key), service.moment(body.at)
        return await service.answer(subject, lambda: instance.send(body.event, body.data, id=body.id, at=at).to_dict())

    @app.patch(_SUBJECT, response_model=answers.Result)
    async def configure_subject(subject: SubjectName, body: Configuration) -> Response:
        """Set the subject's zone, locale or both."""
        settings: dict[str, Any] = {"timezone": body.timezone, "locale": body.locale, "at": service.moment(body.at)}
        return await service.answer(subject, lambda: runtime.configure(subject, **settings).to_dict())

    @app.post(_SUBJECT + "/unread", response_model=list[answers.Result])
    async def report_unread(subject: SubjectName, body: Step) -> Response:
        """Say that the user's messages may have gone unseen, so that no chart takes that time for silence."""
        at = service.moment(body.at)
        return await service.answer(subject, lambda: [each.to_dict() for each in runtime.unread(subject, at=at)])

    @app.post(_SUBJECT + "/said", response_model=answers.Nothing)
    async def report_words(subject: SubjectName, body: Said) -> Response:
        """Record what your own model has said to the user, in a turn or outside one. A later yes may answer that."""
        at = service.moment(body.at)
        await service.answer(subject, lambda: runtime.said(subject, body.text, id=body.id, at=at))
        return json_response({})

    @app.get(_SUBJECT + "/messages", response_model=list[answers.Message])
    async def show_conversation(subject: SubjectName) -> Response:
        """The messages that were exchanged, oldest first."""
        return await service.answer_about(subject, lambda: [to_full(each) for each in runtime.conversation(subject)])

    @app.get(_SUBJECT, response_model=answers.Subject)
    async def show_subject(subject: SubjectName, limit: Annotated[int, Query(ge=1, le=1000)] = 15) -> Response:
        """The subject's states and timers, and its last `limit` events."""
        return await service.answer_about(subject, lambda: overview(runtime, subject, limit))

    @app.get(_SUBJECT + "/why", response_model=answers.Explanation)
    async def explain_silence(subject: SubjectName) -> Response:
        """Why nothing was sent, and when the next chance is."""
        return await service.answer_about(subject, lambda: explain(runtime, subject).to_dict())

    @app.get(_SUBJECT + "/export", response_model=list[answers.Record])
    async def export_subject(subject: SubjectName) -> Response:
        """All that is stored about the subject."""
        return await service.answer_about(subject, lambda: list(operations.export(runtime, subject)))

    @app.delete(_SUBJECT, response_model=answers.Forgotten)
    async def forget_subject(subject: SubjectName) -> Response:
        """Erase the subject for good. Its workspace files are left as they are."""
        return await service.answer(
            subject, lambda: account_of(runtime, [subject], operations.forget(runtime, subject))
        )
