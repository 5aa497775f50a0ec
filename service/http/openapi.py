"""Routes read their own bodies, under the limits. This tells the OpenAPI document about them."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel


def takes(model: type[BaseModel], example: object, *, required: bool = True) -> dict[str, Any]:
    """A route's `openapi_extra`."""
    schema = model.model_json_schema(ref_template="#/components/schemas/{model}")
    content = {"application/json": {"schema": schema, "example": example}}
    return {"requestBody": {"required": required, "content": content}}


def document(app: FastAPI) -> dict[str, Any]:
    if app.openapi_schema is None:
        whole = get_openapi(
            title=app.title, version=app.version, description=app.description, routes=app.routes
        )
        components = whole["components"]
        for operation in (each for path in whole["paths"].values() for each in path.values()):
            for content in operation.get("requestBody", {}).get("content", {}).values():
                schema = content["schema"]
                components["schemas"] |= schema.get("$defs", {})
                content["schema"] = {key: schema[key] for key in schema if key != "$defs"}
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        app.openapi_schema = whole | {"security": [{}, {"key": []}]}
    return app.openapi_schema
