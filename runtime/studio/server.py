"""The HTTP side: one page and a few JSON calls, for a browser on this machine alone."""

import base64
import secrets
import socket
from collections.abc import Callable
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from turnchart.machines.core.codec import read_json, read_object, to_json
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.studio.reloading import Reloading
from turnchart.runtime.studio.simulator import Sketch
from turnchart.runtime.studio.studio import Wanted

MAX_BODY = 22 * 2**20
"""A trace of 16 MiB, in base64."""
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"}


def application(studio: Reloading, port: int, key: str) -> Starlette:
    """`key` guards histories and the policy's file, since every account on a machine can reach its loopback."""

    def home(_request: Request) -> Response:
        try:
            return HTMLResponse(studio.call("page", studio.refresh()["version"]), headers=_HEADERS)
        except TurnchartError as error:
            return _error(str(error), 400)

    def call(name: str, answer: Callable[[dict[str, Any]], Any], *, private: bool = False) -> Route:
        async def endpoint(request: Request) -> Response:
            if private and not secrets.compare_digest(request.headers.get("x-key", "").encode(), key.encode()):
                return _error("to read histories or save, open the whole address that the command printed", 403)
            body = bytearray()
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY:
                    return _error("that is over 16 MiB; name a long trace on the command line instead", 413)
            try:
                return _json(await run_in_threadpool(answer, _object(bytes(body))))
            except TurnchartError as error:
                return _error(str(error), 400)

        return Route(f"/api/{name}", endpoint, methods=["POST"])

    def edited(name: str, *readers: Callable[[dict[str, Any]], Any], private: bool = False) -> Route:
        return call(
            name, lambda body: studio.call(name, _edits(body), *(read(body) for read in readers)), private=private
        )

    routes = [
        Route("/", home),
        call("version", lambda _: studio.refresh()),
        call("usage", lambda _: studio.call("usage")),
        call("subjects", lambda body: studio.call("subjects", _text(body, "from")), private=True),
        edited("content"),
        edited("changes"),
        edited("simulate", lambda body: read_object(Sketch, body, label="request")),
        edited("picture", lambda body: read_object(Wanted, body, label="request")),
        edited("trace", lambda body: _text(body, "name")),
        edited("upload", lambda body: _text(body, "name"), _content),
        edited("history", lambda body: _text(body, "subject"), private=True),
        edited("save", private=True),
    ]
    return Starlette(routes=routes, middleware=[Middleware(_OwnPageOnly, port=port)])


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise TurnchartError(f"cannot listen on port {port} ({error.strerror}). Choose another with --port.") from None


def server(app: Starlette) -> uvicorn.Server:
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, lifespan="off", ws="none"))


class _OwnPageOnly:
    """Another site can aim a browser at loopback, under its own name (Host) or from its own page (Origin)."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self.app = app
        self.hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        answer = self.app
        if host not in self.hosts:
            answer = _error(f"the studio answers only at {' and '.join(sorted(self.hosts))}", 403)
        elif headers.get("origin", f"http://{host}") != f"http://{host}":
            answer = _error("the studio answers only its own page", 403)
        await answer(scope, receive, send)


def _object(body: bytes) -> dict[str, Any]:
    fields = read_json(body, label="request")
    if not isinstance(fields, dict):
        raise TurnchartError("request: expected a JSON object")
    return fields


def _edits(body: dict[str, Any]) -> dict[str, Any]:
    edits = body.pop("edits", {})
    if not isinstance(edits, dict):
        raise TurnchartError("request: expected an object for 'edits'")
    return edits


def _content(body: dict[str, Any]) -> bytes:
    try:
        return base64.b64decode(_text(body, "content"), validate=True)
    except ValueError:
        raise TurnchartError("request: expected base64 for 'content'") from None


def _text(body: dict[str, Any], name: str) -> str:
    value = body.get(name)
    if not isinstance(value, str):
        raise TurnchartError(f"request: expected text for {name!r}")
    return value


def _json(value: Any, status: int = 200) -> Response:
    return Response(to_json(value).encode("utf-8", "backslashreplace"), status, _HEADERS, "application/json")


def _error(message: str, status: int) -> Response:
    return _json({"error": message}, status)
