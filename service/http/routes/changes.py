"""Adding, changing and deleting domains. Each is a job."""

from fastapi import APIRouter, Response

from hotroute.service.http.openapi import MAY_PREVIEW, takes
from hotroute.service.http.replies import WRITE
from hotroute.service.http.requests import Batch, Change, Merging, NewDomain, Replacement
from hotroute.service.http.routes.domains import NameInPath
from hotroute.service.http.writer import WriterDep

router = APIRouter(tags=["domains"])

_PARKING = {
    "description": "Find and pay for parking",
    "examples": ["find a car park near me", "pay for two hours of parking", "where can I park"],
}
_LAUNDRY = {"name": "laundry", "examples": ["start the washing machine", "is the dryer done"]}
_INTO = {"into": "laundry"}
_CHANGE = {"add_examples": ["extend my parking ticket"], "remove_examples": ["where can I park"]}


@router.post("/domains", **WRITE, openapi_extra=takes(NewDomain, {"name": "parking", **_PARKING}))
async def add_domain(writer: WriterDep) -> Response:
    """Learn a new domain."""
    return await writer.write("add")


@router.post("/domains/batch", **WRITE, openapi_extra=takes(Batch, {"domains": [_LAUNDRY]}))
async def add_domains(writer: WriterDep) -> Response:
    """Add, replace, import and delete many domains in one version: all of it, or nothing."""
    return await writer.write("batch")


@router.put("/domains/{name:path}", **WRITE, openapi_extra=takes(Replacement, _PARKING))
async def replace_domain(writer: WriterDep, name: NameInPath) -> Response:
    """Create a domain, or replace it whole."""
    return await writer.write("replace", name)


@router.patch("/domains/{name:path}", **WRITE, openapi_extra=takes(Change, _CHANGE))
async def change_domain(writer: WriterDep, name: NameInPath) -> Response:
    """Change part of a domain."""
    return await writer.write("patch", name)


@router.post("/domains/{name:path}/merge", **WRITE, openapi_extra=takes(Merging, _INTO))
async def merge_domain(writer: WriterDep, name: NameInPath) -> Response:
    """Move all that a domain holds into another, and delete it."""
    return await writer.write("merge", name)


@router.delete("/domains/{name:path}", **WRITE, openapi_extra=MAY_PREVIEW)
async def delete_domain(writer: WriterDep, name: NameInPath) -> Response:
    """Remove a domain."""
    return await writer.write("delete", name)
