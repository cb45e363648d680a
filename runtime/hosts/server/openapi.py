"""The list of all routes, and the OpenAPI document that describes them."""

from functools import cache
from typing import Any

from fastapi import APIRouter
from fastapi.openapi.utils import get_openapi

from turnchart.runtime.hosts import views
from turnchart.runtime.hosts.server import outbox, own, subjects, turns
from turnchart.runtime.hosts.server.service import Served

_ERRORS = {
    "4XX": "400: bad input. 401: no valid token. 404: no such thing. 413: too large. Nothing was stored.",
    "5XX": "500: a chart or a file failed. 503: the database is away; retry.",
}
_ERROR = {"type": "object", "properties": {"error": {"type": "string"}}, "required": ["error"]}

router = APIRouter()


@router.get("/openapi.json", include_in_schema=False)
def describe_service(_service: Served) -> Any:
    return document()


ROUTES: list[Any] = [
    each for part in (turns.router, subjects.router, outbox.router, own.router, router) for each in part.routes
]


@cache
def document() -> dict[str, Any]:
    """Return FastAPI's description of the routes, with what `Application` adds: the token, errors and empty bodies."""
    summary = "An agent's conversation protocols as explicit, durable statecharts."
    described = get_openapi(title="turnchart", version=views.version(), summary=summary, routes=ROUTES)
    schemas = described["components"]["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    errors = {status: {"description": text, "content": content} for status, text in _ERRORS.items()}
    for operation in (each for path in described["paths"].values() for each in path.values()):
        operation["operationId"] = operation["summary"].lower().replace(" ", "_")
        operation["responses"] = {"200": operation["responses"]["200"]} | errors
        if body := operation.get("requestBody"):
            name = body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
            body["required"] = "required" in schemas[name]
    return described | {
        "components": {
            "schemas": schemas | {"Error": _ERROR},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"token": []}],
    }
