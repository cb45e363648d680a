"""The routes about the service itself: its health, its metrics, its clock, and who needs a person."""

import time
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, HTTPException, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from turnchart.machines.core.codec import to_full
from turnchart.machines.core.times import read_moment
from turnchart.machines.errors import StoreError
from turnchart.runtime import operations
from turnchart.runtime.conversation.delivery.worker import due_work
from turnchart.runtime.hosts import views
from turnchart.runtime.hosts.server import answers
from turnchart.runtime.hosts.server.requests import ClockSetting, Tick
from turnchart.runtime.hosts.server.service import Served

router = APIRouter()


@router.get("/v1/health", response_model=answers.Health)
def check_health(service: Served) -> Any:
    """Answer 200 if the database can be read, and 503 if not."""
    with service.runtime.store.reading() as transaction:
        transaction.subjects(after="", limit=1)
    return {
        "status": "ok",
        "version": views.version(),
        "now": service.runtime.now().isoformat(),
        "testing": bool(service.test_clock),
        "machines": [each.name for each in service.runtime.registry],
    }


@router.get("/v1/attention", response_model=list[answers.Need])
def list_needs(service: Served) -> Any:
    """List who needs a person, oldest first."""
    return [to_full(each) for each in operations.attention(service.runtime)]


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def read_metrics(service: Served) -> Response:
    """Give this process's metrics, for Prometheus. No label names a subject."""
    # The gauges of `attention` are set at most once a minute, since it reads every workspace.
    if time.monotonic() >= service.metrics.next_survey:
        service.metrics.next_survey = time.monotonic() + 60
        with suppress(StoreError):
            operations.attention(service.runtime)
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.post("/v1/tick", response_model=list[answers.Result])
def fire_timers(service: Served, body: Tick) -> Any:
    """Fire the timers that are due. It answers 403 unless the service has `--no-timers` or `--testing`."""
    if service.fires_timers:
        raise HTTPException(403, "this service fires its timers itself: start it with --no-timers")
    # A client's clock may be a little ahead, and no deadline may come early.
    now = body.at and min(body.at, service.runtime.now())
    return [result.to_dict() for result in due_work(service.runtime, now, frozenset(body.skip))]


@router.put("/v1/clock", response_model=list[answers.Result])
def set_clock(service: Served, body: ClockSetting) -> Any:
    """Set the clock, and fire the timers that are then due. It answers 403 unless the service has `--testing`."""
    if service.test_clock is None:
        raise HTTPException(403, "the clock can be set only if the service was started with --testing")
    service.test_clock.set(read_moment(body.at, None))
    return [result.to_dict() for result in due_work(service.runtime)]
