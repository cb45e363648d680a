"""The routes of the outbox, by which a host sends what the agent says first."""

from collections.abc import Callable
from typing import Any

import attrs
from fastapi import FastAPI, Response

from turnchart.machines.core.codec import check_name
from turnchart.runtime.conversation.delivery.outbox import Delivery, NoSuchDelivery, Outbox
from turnchart.runtime.hosts.server import answers
from turnchart.runtime.hosts.server.requests import Attempt, DeliveryId, Failure, Lease, Step
from turnchart.runtime.hosts.server.service import Service


def add_routes(app: FastAPI, service: Service) -> None:
    outbox = Outbox(service.runtime, service.retries)

    def find(id: str) -> Delivery:
        with service.runtime.store.reading() as transaction:
            if not (rows := transaction.queued(id=id)):
                raise NoSuchDelivery(f"the outbox has no delivery with the id {id!r:.60}")
        return Delivery.of(rows[0])

    async def settle(id: str, change: Callable[[Delivery], object]) -> Response:
        delivery = await service.lanes.run(None, lambda: find(id))

        def changed() -> dict[str, Any]:
            change(delivery)
            return _shown(find(id))

        return await service.answer(delivery.subject, changed)

    @app.post("/v1/outbox/lease", response_model=list[answers.Delivery])
    async def lease_deliveries(body: Lease) -> Response:
        """Take what is ready to send. A subject's next message waits until this one is settled, or its lease ends."""
        lanes = Outbox(service.runtime, service.retries, channels=body.channels)
        subject, at = body.subject and check_name("subject", body.subject), service.moment(body.at)
        return await service.answer(None, lambda: [*map(_shown, lanes.lease(body.limit, subject=subject, at=at))])

    @app.post("/v1/outbox/{delivery}/recheck", response_model=answers.Recheck)
    async def recheck_delivery(delivery: DeliveryId, body: Attempt) -> Response:
        """Whether it may still go out. Ask just before sending: night may have fallen, or the user written."""
        at, found = service.moment(body.at), await service.lanes.run(None, lambda: find(delivery))
        leased = attrs.evolve(found, attempt=body.attempt)
        return await service.answer(found.subject, lambda: {"send": outbox.recheck(leased, at=at)})

    @app.post("/v1/outbox/{delivery}/ack", response_model=answers.Delivery)
    async def acknowledge_delivery(delivery: DeliveryId, body: Step) -> Response:
        """It has reached the user."""
        at = service.moment(body.at)
        return await settle(delivery, lambda found: outbox.ack(found, at=at))

    @app.post("/v1/outbox/{delivery}/fail", response_model=answers.Delivery)
    async def fail_delivery(delivery: DeliveryId, body: Failure) -> Response:
        """It did not go out. It comes back after a back-off, or is a dead letter if that was its last attempt."""
        at = service.moment(body.at)

        def fail(found: Delivery) -> None:
            outbox.fail(attrs.evolve(found, attempt=body.attempt), body.error, final=body.final, at=at)

        return await settle(delivery, fail)


def _shown(delivery: Delivery) -> dict[str, Any]:
    place = {"status": delivery.status, "note": delivery.note, "next_at": delivery.next_at.isoformat()}
    return delivery.to_dict() | place
