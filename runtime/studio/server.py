"""The HTTP side: one page and a few JSON calls, for a browser on this machine alone."""

import secrets
import socket
from collections.abc import Container
from functools import cache, partial
from typing import Any

import attrs
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from turnchart.diagrams.model.description import Comment
from turnchart.machines.core.codec import read_json, read_object, to_json
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.studio.reloading import Reloading
from turnchart.runtime.studio.simulator import Simulation

MAX_BODY = 22 * 2**20
"""A trace of 16 MiB, in base64."""
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"}
_CALLS: dict[str, dict[str, Any]] = {
    "content": {},
    "changes": {},
    "usage": {},
    "picture": {"machine": str, "view": str, "locale": str, "counts": dict[str, int] | None},
    "simulate": {"simulation": Simulation},
    "trace": {"name": str},
    "upload": {"name": str, "content": str},
    "export": {"comments": dict[str, list[Comment]]},
    "subjects": {"start": str},
    "history": {"subject": str},
    "save": {"version": str},
    "sign": {"version": str, "machine": str, "by": str, "comments": list[Comment]},
}
"""The methods of `Studio` that the page may call, with their arguments after `edits`.

One that writes files also takes the `version` of them that the designer saw.
"""


def application(studio: Reloading, port: int, key: str, private: Container[str]) -> Starlette:
    """`key` guards the `private` calls, since every account on a machine can reach its loopback."""

    def home(_request: Request) -> Response:
        return HTMLResponse(studio.call("page", studio.refresh()["version"]), headers=_HEADERS)

    def answer(name: str, body: bytes) -> Any:
        if not isinstance(fields := read_json(body, label="request"), dict):
            raise TurnchartError("request: expected a JSON object")
        arguments = attrs.asdict(read_object(_request_type(name), fields, label="request"), recurse=False)
        if "version" in arguments and studio.refresh() != {"version": arguments.pop("version"), "error": None}:
            raise TurnchartError("the files have changed on disk, so nothing was written. Look at them, and try again")
        return studio.call(name, *arguments.values())

    async def call(request: Request) -> Response:
        name, body = request.url.path.removeprefix("/api/"), b""
        if name in private and not secrets.compare_digest(request.headers.get("x-key", "").encode(), key.encode()):
            return _error("to read histories or save, open the whole address that the command printed", 403)
        async for chunk in request.stream():
            if len(body := body + chunk) > MAX_BODY:
                return _error("that is over 16 MiB; name a long trace on the command line instead", 413)
        return _json(await run_in_threadpool(answer, name, body))

    return Starlette(
        routes=[
            Route("/", home),
            Route("/api/version", lambda _: _json(studio.refresh()), methods=["POST"]),
            *(Route(f"/api/{name}", call, methods=["POST"]) for name in _CALLS),
        ],
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=partial(_own_page_only, port))],
        exception_handlers={TurnchartError: lambda _, error: _error(str(error), 400)},
    )


@cache
def _request_type(call: str) -> Any:
    fields = {name: attrs.field(type=kind) for name, kind in _CALLS[call].items()}
    return attrs.make_class(
        "Request", {"edits": attrs.field(type=dict[str, Any], factory=dict), **fields}, kw_only=True
    )


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise TurnchartError(f"cannot listen on port {port} ({error.strerror}). Choose another with --port.") from None


def server(app: Starlette) -> uvicorn.Server:
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, lifespan="off", ws="none"))


async def _own_page_only(port: int, request: Request, answer: RequestResponseEndpoint) -> Response:
    """Refuse other sites. One can aim a browser at loopback, under its own name (Host) or from its page (Origin)."""
    hosts = [f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")]
    if (host := request.headers.get("host", "").lower()) not in hosts:
        return _error(f"the studio answers only at {' and '.join(hosts)}", 403)
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        return _error("the studio answers only its own page", 403)
    return await answer(request)


def _json(value: Any, status: int = 200) -> Response:
    return Response(to_json(value).encode("utf-8", "backslashreplace"), status, _HEADERS, "application/json")


def _error(message: str, status: int) -> Response:
    return _json({"error": message}, status)
