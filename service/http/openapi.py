"""Routes read their own bodies, under the limits. This tells the OpenAPI document about them."""

from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

from hotroute.service.http.access import Target
from hotroute.service.http.requests import Previewable

_PREFIX = "/routers/{router}"
_ROUTER = {"name": "router", "in": "path", "required": True, "schema": {"type": "string"}}


def takes(model: type[BaseModel], example: object, *, required: bool = True) -> dict[str, Any]:
    """A route's `openapi_extra`."""
    schema = model.model_json_schema(ref_template="#/components/schemas/{model}")
    content = {"application/json": {"schema": schema, "example": example}}
    return {"requestBody": {"required": required, "content": content}}


MAY_PREVIEW = takes(Previewable, {"dry_run": True}, required=False)
"""For a write whose body holds nothing else."""


def document(app: FastAPI) -> dict[str, Any]:
    whole = app.openapi()
    paths, components = whole["paths"], whole["components"]
    for operation in (each for path in paths.values() for each in path.values()):
        for content in operation.get("requestBody", {}).get("content", {}).values():
            components["schemas"] |= content["schema"].pop("$defs", {})
    own = [path for path in paths if Target.of(_PREFIX + path).prefixed]
    paths |= {_PREFIX + path: _for_any_router(paths[path]) for path in own}
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    return whole | {"security": [{}, {"key": []}]}


def _for_any_router(operations: dict[str, Any]) -> dict[str, Any]:
    """The gateway takes the prefix off, so the framework knows each route only without it."""
    return {
        method: operation
        | {
            "operationId": f"{operation['operationId']}_of_router",
            "tags": ["the same, for any router"],
            "parameters": [_ROUTER | {"example": "shop"}, *operation.get("parameters", ())],
        }
        for method, operation in operations.items()
    }
