"""The routes of a subject: events, settings, state, and all that is kept about them."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query

from turnchart.machines.core.codec import to_full
from turnchart.machines.errors import InvalidEvent, unknown
from turnchart.runtime import operations
from turnchart.runtime.conversation.view import PREFIX
from turnchart.runtime.hosts.server import answers
from turnchart.runtime.hosts.server.addresses import store_address
from turnchart.runtime.hosts.server.requests import (
    Address,
    Configuration,
    Erasure,
    Limit,
    MachineName,
    NewEvent,
    Said,
    Step,
    SubjectName,
)
from turnchart.runtime.hosts.server.service import Served, Service
from turnchart.runtime.operations.overview import overview
from turnchart.runtime.operations.personal import account_of
from turnchart.runtime.operations.why import explain
from turnchart.runtime.runtime import Runtime

_RESERVED_IDS = (PREFIX, "receipt/")
"""An event with such an id would pass for a part of some turn, or use up a receipt."""

router = APIRouter(prefix="/v1/subjects/{subject}")


@router.post("/machines/{machine}/events", response_model=answers.Result)
def send_event(service: Served, subject: SubjectName, machine: MachineName, body: NewEvent) -> Any:
    """Send an event to a chart. A refusal is an answer too: it gets 200, with `accepted` false."""
    if machine not in service.runtime.registry:
        raise HTTPException(404, unknown("machine", machine, (each.name for each in service.runtime.registry)))
    if body.id and body.id.startswith(_RESERVED_IDS):
        raise InvalidEvent(f"id: one that starts with {' or '.join(_RESERVED_IDS)} is turnchart's own")
    instance = service.runtime.machine(machine, subject, body.key)
    return instance.send(body.event, body.data, id=body.id, at=body.at).to_dict()


@router.patch("", response_model=answers.Result)
def configure_subject(service: Served, subject: SubjectName, body: Configuration) -> Any:
    """Set the subject's zone, locale or both."""
    return service.runtime.configure(subject, timezone=body.timezone, locale=body.locale, at=body.at).to_dict()


@router.put("/address", response_model=dict[str, Any])
def set_address(service: Served, subject: SubjectName, body: Address) -> Any:
    """Say where the subject can be reached. Each of their deliveries then carries this text."""
    store_address(_knowing(service, subject), subject, body.address)
    return {}


@router.post("/unread", response_model=list[answers.Result])
def report_unread(service: Served, subject: SubjectName, body: Step) -> Any:
    """Say that the user's messages may have gone unseen, so that no chart takes that time for silence."""
    return [each.to_dict() for each in service.runtime.unread(subject, at=body.at)]


@router.post("/said", response_model=dict[str, Any])
def report_words(service: Served, subject: SubjectName, body: Said) -> Any:
    """Record what your own model has said to the user, in a turn or outside one. A later yes may answer that."""
    _knowing(service, subject).said(subject, body.text, id=body.id, at=body.at)
    return {}


@router.get("/messages", response_model=list[answers.Message])
def show_conversation(service: Served, subject: SubjectName) -> Any:
    """List the messages that were exchanged, oldest first. A `text` is null once it has been erased."""
    return [to_full(each) for each in _knowing(service, subject).conversation(subject)]


@router.get("", response_model=answers.Subject)
def show_subject(service: Served, subject: SubjectName, query: Annotated[Limit, Query()]) -> Any:
    """Show the subject's states and timers, and its last `limit` events."""
    return overview(_knowing(service, subject), subject, query.limit)


@router.get("/why", response_model=answers.Explanation)
def explain_silence(service: Served, subject: SubjectName) -> Any:
    """Explain why nothing was sent, and say when the next chance is."""
    return explain(_knowing(service, subject), subject).to_dict()


@router.get("/export", response_model=list[answers.Record])
def export_subject(service: Served, subject: SubjectName) -> Any:
    """List all that is stored about the subject."""
    return list(operations.export(_knowing(service, subject), subject))


@router.delete("", response_model=answers.Forgotten)
def forget_subject(service: Served, subject: SubjectName, query: Annotated[Erasure, Query()]) -> Any:
    """Erase the subject for good. Their workspace is left as it is, unless you ask to delete it."""
    erased = operations.forget(service.runtime, subject, delete_workspace=query.delete_workspace)
    return account_of(service.runtime, [subject], erased)


def _knowing(service: Service, subject: str) -> Runtime:
    """Return the runtime, or answer 404 if it has no such subject."""
    with service.runtime.store.reading() as transaction:
        if transaction.subject_row(subject) is None:
            raise HTTPException(404, f"there is no subject {subject!r}; its first event adds one")
    return service.runtime
