"""What stands before every route: the token, the size of the body, and the count of requests."""

import secrets
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from turnchart.machines.core.codec import MAX_EVENT_BYTES
from turnchart.runtime.engine.monitoring import Metrics
from turnchart.runtime.hosts.server.service import json_response

MOST_BYTES = 6 * MAX_EVENT_BYTES
"""JSON's escapes can make an event's data six times as long as it is."""
MOST_BYTES_WITH_TEXT = 4 * 1024 * 1024
_WITH_TEXT = ("/messages", "/turns", "/report")


class Gate:
    def __init__(self, app: ASGIApp, token: str, metrics: Metrics) -> None:
        self.app, self._token, self._metrics = app, token.encode(), metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, status = time.perf_counter(), 500

        async def sending(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._admit(scope, receive, sending)
        finally:
            # The route's name, since its path would name a subject.
            labels = {"route": getattr(scope.get("route"), "name", ""), "status": str(status)}
            self._metrics("request_seconds", time.perf_counter() - began, labels)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, token = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer" or not secrets.compare_digest(token.strip(), self._token):
            error = {"error": "send the service's TURNCHART_TOKEN in the header `Authorization: Bearer TOKEN`"}
            return await json_response(error, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
        # Routing on the path as it was sent lets a name hold a slash. Each name is decoded on its own.
        scope["path"] = scope["raw_path"].decode("latin-1")
        limit = MOST_BYTES_WITH_TEXT if scope["path"].endswith(_WITH_TEXT) else MOST_BYTES
        body, more = bytearray(), True
        while more:
            message = await receive()
            if message["type"] != "http.request":
                return None
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > limit:
                error = {"error": f"the body is too large: this route's limit is {limit // 1024} KiB"}
                return await json_response(error, 413)(scope, receive, send)

        async def whole() -> Message:
            return {"type": "http.request", "body": bytes(body) or b"{}"}

        # Every body is JSON, whatever a client such as `curl -d` calls it.
        scope["headers"] = [(b"content-type", b"application/json")]
        return await self.app(scope, whole, send)
