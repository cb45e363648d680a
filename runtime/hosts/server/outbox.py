"""The routes of the outbox, by which a host sends what the agent says first."""

from typing import Any

import attrs
from fastapi import APIRouter

from turnchart.machines.core.codec import check_name
from turnchart.machines.core.effects import Say
from turnchart.runtime.agent.drafts import usable
from turnchart.runtime.conversation.delivery.outbox import Delivery, Outbox
from turnchart.runtime.conversation.model_output import without_thoughts
from turnchart.runtime.hosts.server import answers
from turnchart.runtime.hosts.server.addresses import address_of
from turnchart.runtime.hosts.server.requests import DeliveryId, Failure, Lease, Recheck, Step
from turnchart.runtime.hosts.server.service import Served, Service

router = APIRouter(prefix="/v1/outbox")


@router.post("/lease", response_model=list[answers.Delivery])
def lease_deliveries(service: Served, body: Lease) -> Any:
    """Take what is ready to send. A subject's next message waits until this one is settled, or its lease ends."""
    outbox = Outbox(service.runtime, service.outbox.retries, channels=body.channels)
    leased = outbox.lease(body.limit, subject=body.subject and check_name("subject", body.subject), at=body.at)
    return [_shown(service, each) for each in leased]


@router.post("/{delivery}/recheck", response_model=answers.Rechecked)
def recheck_delivery(service: Served, delivery: DeliveryId, body: Recheck) -> Any:
    """Ask whether it may still go out, and in what words. Night may have fallen, or the user written."""
    leased = attrs.evolve(service.outbox.get(delivery), attempt=body.attempt)
    send, text = service.outbox.recheck(leased, at=body.at), leased.text
    if send and not text and isinstance(say := leased.effect, Say):
        text = usable(without_thoughts(body.draft), [say], []) or ""
        service.outbox.reword(leased, text)
    return {"send": send, "text": text}


@router.post("/{delivery}/ack", response_model=answers.Delivery)
def acknowledge_delivery(service: Served, delivery: DeliveryId, body: Step) -> Any:
    """Confirm that it has reached the user."""
    service.outbox.ack(delivery, at=body.at)
    return _shown(service, service.outbox.get(delivery))


@router.post("/{delivery}/fail", response_model=answers.Delivery)
def fail_delivery(service: Served, delivery: DeliveryId, body: Failure) -> Any:
    """Say that it did not go out. It comes back after a back-off, or is a dead letter if that was its last attempt."""
    leased = attrs.evolve(service.outbox.get(delivery), attempt=body.attempt)
    service.outbox.fail(leased, body.error, final=body.final, at=body.at)
    return _shown(service, service.outbox.get(delivery))


def _shown(service: Service, delivery: Delivery) -> dict[str, Any]:
    return delivery.to_dict() | {
        "status": delivery.status,
        "note": delivery.note,
        "next_at": delivery.next_at.isoformat(),
        "address": address_of(service.runtime, delivery.subject),
    }
