"""The application: its routes, its errors and its OpenAPI document."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.exceptions import HTTPException

from turnchart.machines.core.times import read_moment
from turnchart.machines.errors import InvalidEvent, InvalidSetting, StoreError, TurnchartError
from turnchart.runtime.conversation.delivery.outbox import NoSuchDelivery
from turnchart.runtime.conversation.delivery.worker import due_work
from turnchart.runtime.conversation.turn import NoSuchTurn
from turnchart.runtime.engine.subject import log
from turnchart.runtime.hosts import views
from turnchart.runtime.hosts.server import answers, outbox, subjects, turns
from turnchart.runtime.hosts.server.gate import Gate
from turnchart.runtime.hosts.server.metrics import Prometheus
from turnchart.runtime.hosts.server.requests import ClockSetting, Tick
from turnchart.runtime.hosts.server.service import Service, json_response

_STATUSES: dict[type[Exception], int] = {
    NoSuchDelivery: 404,
    NoSuchTurn: 404,
    InvalidEvent: 400,
    InvalidSetting: 400,
    StoreError: 503,
}
_ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "model": answers.Error,
        "description": "400: bad input. 401: no valid token. 404: no such thing. 413: too large. Nothing was stored.",
    },
    "5XX": {"model": answers.Error, "description": "500: a chart or a file failed. 503: the database is away; retry."},
}


def application(service: Service, token: str, metrics: Prometheus) -> FastAPI:
    app = FastAPI(
        title="turnchart",
        version=views.version(),
        summary="An agent's conversation protocols as explicit, durable statecharts.",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses=_ERRORS,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(
            (TurnchartError, OSError, HTTPException, RequestValidationError, Exception), _as_json
        ),
    )
    app.add_middleware(Gate, token=token, metrics=metrics)
    for module in (turns, subjects, outbox):
        module.add_routes(app, service)
    _add_own_routes(app, service, metrics)
    _complete(app.openapi())
    return app


def _complete(document: dict[str, Any]) -> None:
    """Add what the gate does, which FastAPI cannot see: it asks for the token, and takes no body as an empty one."""
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"token": []}]
    for operation in (each for path in document["paths"].values() for each in path.values()):
        if body := operation.get("requestBody"):
            name = body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
            body["required"] = "required" in document["components"]["schemas"][name]


def _add_own_routes(app: FastAPI, service: Service, metrics: Prometheus) -> None:
    runtime = service.runtime

    @app.get("/v1/health", response_model=answers.Health)
    async def check_health() -> Response:
        """200 if the database can be read, and 503 if not."""

        def health() -> dict[str, Any]:
            with runtime.store.reading() as transaction:
                transaction.subjects(after="", limit=1)
            shown = {"status": "ok", "version": app.version, "now": runtime.now().isoformat()}
            return shown | {"testing": bool(service.test_clock), "machines": [each.name for each in runtime.registry]}

        return await service.answer(None, health)

    @app.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    async def read_metrics() -> Response:
        """This process's metrics, for Prometheus. No label names a subject."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @app.post("/v1/tick", response_model=list[answers.Result])
    async def fire_timers(body: Tick) -> Response:
        """Only with `--no-timers` or `--testing`, else 403: fire the timers that are due."""
        if service.fires_timers:
            raise HTTPException(403, "this service fires its timers itself: start it with --no-timers")
        at = service.moment(body.at)
        # A client's clock may be a little ahead, and no deadline may come early.
        now = None if at is None else min(at, runtime.now())
        results = due_work(runtime, now, frozenset(body.skip))
        return await service.answer(None, lambda: [result.to_dict() for result in results])

    @app.put("/v1/clock", response_model=list[answers.Result])
    async def set_clock(body: ClockSetting) -> Response:
        """Only with `--testing`, else 403: set the clock, and fire the timers that are then due."""
        if service.test_clock is None:
            raise HTTPException(403, "the clock can be set only if the service was started with --testing")
        service.test_clock.set(read_moment(body.at, None))
        return await service.answer(None, lambda: [result.to_dict() for result in due_work(runtime)])


async def _as_json(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return json_response({"error": "; ".join(map(_fault, error.errors()[:5]))}, 400)
    if isinstance(error, HTTPException):
        no_route = error.detail in ("Not Found", "Method Not Allowed")
        message = f"no route takes {request.method} at this path: see /openapi.json" if no_route else error.detail
        # Starlette's own header names the methods of the first route alone.
        routes = (each for each in request.app.routes if each.path_regex.match(request.scope["path"]))
        allowed = {"Allow": ", ".join(sorted(method for each in routes for method in each.methods))}
        return json_response({"error": message}, error.status_code, allowed if error.status_code == 405 else None)
    if not isinstance(error, TurnchartError | OSError):
        return json_response({"error": f"an unexpected {type(error).__name__}; the service's log has more"}, 500)
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
    if status >= 500:
        # Its words may quote a user, so only the client gets them.
        log.error("%s failed with a %s", request.scope["route"].name, type(error).__name__)
    return json_response({"error": str(error)}, status)


def _fault(fault: dict[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        return f"the body is not valid JSON at character {fault['loc'][1] + 1}: {fault['ctx']['error']}"
    place = ".".join(map(str, fault["loc"][1:] or fault["loc"]))
    return f"{place:.80}: " + ("unknown field" if fault["type"] == "extra_forbidden" else str(fault["msg"]))
