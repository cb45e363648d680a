"""The ASGI application. It checks a request, runs its route in the subject's lane, and turns errors into JSON.

FastAPI declares and documents the routes, but does not run them: its dispatch would cost as much as a turn's own work.
"""

import re
import secrets
import time
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl, unquote

from fastapi.routing import APIRoute
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from turnchart.machines.core.codec import MAX_EVENT_BYTES, check_name, read_json, to_json
from turnchart.machines.errors import InvalidEvent, InvalidSetting, StoreError, TurnchartError
from turnchart.runtime.conversation.delivery.outbox import NoSuchDelivery
from turnchart.runtime.conversation.turn import NoSuchTurn
from turnchart.runtime.engine.subject import log
from turnchart.runtime.hosts.lanes import Lanes
from turnchart.runtime.hosts.server.openapi import ROUTES
from turnchart.runtime.hosts.server.service import Service
from turnchart.runtime.hosts.server.turns import answer_message

_MOST_BYTES = 6 * MAX_EVENT_BYTES
"""JSON's escapes can make an event's data six times as long as it is."""
_MOST_BYTES_WITH_TEXT = 4 * 1024 * 1024
_WITH_TEXT = ("/messages", "/turns", "/report", "/said")
_MOST_TOKENS = 70_000
_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[,\[{]')
"""A string, a comma or an opening bracket. Counting these bounds the memory that parsing a body will take."""
_STATUSES = {NoSuchDelivery: 404, NoSuchTurn: 404, InvalidEvent: 400, InvalidSetting: 400, StoreError: 503}


class Application:
    def __init__(self, service: Service, token: str) -> None:
        self._service, self._token, self._lanes = service, token.encode(), Lanes()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, name = time.perf_counter(), ""
        try:
            self._check_token(scope)
            route, arguments = _find_route(scope)
            name = route.name
            arguments |= await self._read_input(route, scope, receive)
            # A whole turn takes no lane, so that a newer message can be stored while the model is at work.
            lane = None if route.endpoint is answer_message else arguments.get("subject")
            answer = await self._lanes.run(lane, lambda: route.endpoint(self._service, **arguments))
            response = answer if isinstance(answer, Response) else _json(answer)
        except Exception as error:
            response = _error_response(error, name)
        await response(scope, receive, send)
        # The label is the route's name, since its path would name a subject.
        labels = {"route": name, "status": str(response.status_code)}
        self._service.metrics("request_seconds", time.perf_counter() - began, labels)

    def _check_token(self, scope: Scope) -> None:
        scheme, _, token = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer" or not secrets.compare_digest(token.strip(), self._token):
            advice = "send the service's TURNCHART_TOKEN in the header `Authorization: Bearer TOKEN`"
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})

    async def _read_input(self, route: APIRoute, scope: Scope, receive: Receive) -> dict[str, Any]:
        """Return the route's checked `body` or `query`. Every body is JSON, whatever the client calls it."""
        types = route.endpoint.__annotations__
        if "query" in types:
            return {"query": types["query"].__origin__(**dict(parse_qsl(scope["query_string"].decode("latin-1"))))}
        if "body" not in types:
            return {}
        fields = await _read_body(receive, _MOST_BYTES_WITH_TEXT if route.path.endswith(_WITH_TEXT) else _MOST_BYTES)
        if not isinstance(fields, dict):
            raise InvalidEvent("the body must be a JSON object")
        # Only the first is named, since pydantic would describe each of them.
        if (stray := next((name for name in fields if name not in types["body"].model_fields), None)) is not None:
            raise InvalidEvent(f"{stray:.80}: unknown field")
        return {"body": types["body"].model_validate(fields, context=self._service)}


def _find_route(scope: Scope) -> tuple[APIRoute, dict[str, Any]]:
    """Return the request's route, and the names in its path. Each is decoded on its own, so it may hold a slash."""
    path, allowed = scope["raw_path"].decode("latin-1"), list[str]()
    for route in ROUTES:
        if match := route.path_regex.match(path):
            if scope["method"] in route.methods:
                return route, {
                    what: check_name(what, unquote(text.encode("latin-1"), errors="surrogateescape"))
                    for what, text in match.groupdict().items()
                }
            allowed += route.methods
    problem = f"no route takes {scope['method']} at this path: see /openapi.json"
    raise HTTPException(405, problem, {"Allow": ", ".join(sorted(allowed))}) if allowed else HTTPException(404, problem)


async def _read_body(receive: Receive, limit: int) -> Any:
    body, message = bytearray(), {"more_body": True}
    while message.get("more_body"):
        message = await receive()  # type: ignore[assignment]
        if "body" not in message:
            raise InvalidEvent("the client left before the end of the body")
        body += message["body"]  # type: ignore[arg-type]
        if len(body) > limit:
            raise HTTPException(413, f"the body is too large: this route's limit is {limit // 1024} KiB")
    if len(body) > _MOST_TOKENS and next(islice(_TOKEN.finditer(body), _MOST_TOKENS, None), None):
        raise HTTPException(413, "the body is too large: it has tens of thousands of keys or items")
    return read_json(bytes(body) or b"{}", label="the body")


def _error_response(error: Exception, route: str) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, ValidationError):
        faults = (f"{'.'.join(map(str, each['loc'])):.80}: {each['msg']}" for each in error.errors()[:5])
        return _json({"error": "; ".join(faults)}, 400)
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
    expected, kind = isinstance(error, TurnchartError | OSError), type(error).__name__
    if status >= 500:
        # An error's words may quote a user, so only the client gets them.
        log.error("%s failed with a %s", route, kind, exc_info=None if expected else error)
    return _json({"error": str(error) if expected else f"an unexpected {kind}; the service's log has more"}, status)


def _json(value: Any, status: int = 200, headers: Any = None) -> Response:
    return Response(to_json(value).encode("utf-8", "backslashreplace"), status, headers, "application/json")
