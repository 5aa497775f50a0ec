"""Refuses any part of a request that its route would ignore."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_origin

from fastapi import Request
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute

from hotroute.model.schema.fields import excerpt
from hotroute.service.errors import Invalid
from hotroute.service.http.context import ContextDep


@dataclass(frozen=True)
class _Taken:
    body: bool
    if_match: bool
    parameters: dict[str, bool]
    """Each query parameter, and whether it may be given more than once."""


_EMPTY_BYTES = 8
_by_route: dict[str, _Taken] = {}


async def refuse_unused(request: Request, call: ContextDep) -> None:
    route: APIRoute = request.scope["route"]
    if not route.include_in_schema:
        return
    taken = _by_route.get(route.unique_id) or _by_route.setdefault(route.unique_id, _taken(route))
    listed = f"Its query parameters are {', '.join(taken.parameters)}." if taken.parameters else ""
    if not taken.body and (len(call.body) > _EMPTY_BYTES or call.body.strip() not in (b"", b"{}")):
        raise Invalid(f"This route takes no body, so it did nothing. {listed}".rstrip())
    for name in request.query_params:
        if name not in taken.parameters:
            problem = f"This route has no query parameter {excerpt(name)}. {listed or 'Remove it.'}"
            raise Invalid(problem, field=name[:60])
        if len(request.query_params.getlist(name)) > 1 and not taken.parameters[name]:
            raise Invalid(f"The query parameter {name} is given twice. Keep one.", field=name)
    if "if-match" in request.headers and request.method != "GET" and not taken.if_match:
        raise Invalid("This route makes no version, so it takes no If-Match. It did nothing.")


def _taken(route: APIRoute) -> _Taken:
    """Every route declares its query parameters as one pydantic model."""
    parts = list(_with_dependencies(route.dependant))
    models = (each.field_info.annotation for part in parts for each in part.query_params)
    fields = {
        name: field for model in models if model for name, field in model.model_fields.items()
    }
    return _Taken(
        body="requestBody" in (route.openapi_extra or {}),
        if_match=any(each.name == "if_match" for part in parts for each in part.header_params),
        parameters={name: get_origin(field.annotation) is list for name, field in fields.items()},
    )


def _with_dependencies(dependant: Dependant) -> Iterator[Dependant]:
    yield dependant
    for each in dependant.dependencies:
        yield from _with_dependencies(each)
