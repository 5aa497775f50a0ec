"""Adding, changing and deleting domains. Each is a job."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from fastapi import APIRouter, Response

from hotroute.model.errors import ModelError
from hotroute.model.experts.examples import check_labels
from hotroute.service.definitions import DomainDefinition, utterance_of
from hotroute.service.errors import Invalid
from hotroute.service.fields import clean_name, excerpt
from hotroute.service.http.context import ContextDep
from hotroute.service.http.openapi import takes
from hotroute.service.http.replies import WRITE
from hotroute.service.http.requests import Batch, Change, Gated, NewDomain, Replacement
from hotroute.service.http.routes.domains import NameInPath
from hotroute.service.http.submit import WaitDep, write
from hotroute.service.jobs.payloads import Patch, Write
from hotroute.service.jobs.refusals import already_exists, check_count
from hotroute.service.jobs.task import NewJob
from hotroute.service.serving.replica import Replica

router = APIRouter(tags=["domains"])

_PARKING = {
    "description": "Find and pay for parking",
    "examples": ["find a car park near me", "pay for two hours of parking", "where can I park"],
}
_LAUNDRY = {"name": "laundry", "examples": ["start the washing machine", "is the dryer done"]}
_CHANGE = {"add_examples": ["extend my parking ticket"], "remove_examples": ["where can I park"]}


@router.post("/domains", **WRITE, openapi_extra=takes(NewDomain, {"name": "parking", **_PARKING}))
async def add_domain(call: ContextDep, waiting: WaitDep) -> Response:
    """Learn a new domain."""
    new = await call.json(NewDomain)
    return await write(call.replica, partial(_put, call.replica, "add", [new], new), waiting)


@router.post("/domains/batch", **WRITE, openapi_extra=takes(Batch, {"domains": [_LAUNDRY]}))
async def add_domains(call: ContextDep, waiting: WaitDep) -> Response:
    """Add, replace and delete many domains in one version: all of it, or nothing."""
    batch = await call.json(Batch)
    more: dict[str, Any] = {
        "replace": batch.replace,
        "delete": list(dict.fromkeys(batch.delete)),
        "overlaps_of": {each.name: each.overlaps for each in batch.domains if each.overlaps},
    }
    make = partial(_put, call.replica, "batch", batch.domains, batch, **more)
    return await write(call.replica, make, waiting)


@router.put("/domains/{name:path}", **WRITE, openapi_extra=takes(Replacement, _PARKING))
async def replace_domain(call: ContextDep, name: NameInPath, waiting: WaitDep) -> Response:
    """Create a domain, or replace it whole."""
    new = await call.json(Replacement, {"name": name})
    if new.name != clean_name(name):
        message = f"The body names {excerpt(new.name)}, and the URL {excerpt(name)}. Use one name."
        raise Invalid(message, field="name")
    make = partial(_put, call.replica, "replace", [new], new, replace=True)
    return await write(call.replica, make, waiting)


@router.patch("/domains/{name:path}", **WRITE, openapi_extra=takes(Change, _CHANGE))
async def change_domain(call: ContextDep, name: NameInPath, waiting: WaitDep) -> Response:
    """Change part of a domain."""
    change = await call.json(Change)
    given = change.model_fields_set
    patch = Patch(
        name=clean_name(name),
        add_examples=change.add_examples,
        remove_examples=list(map(utterance_of, change.remove_examples)),
        description=(change.description or "") if "description" in given else None,
        availability=change.availability,
        metadata=(change.metadata or {}) if "metadata" in given else None,
    )
    return await write(
        call.replica, partial(patching, call.replica, "patch", patch, change), waiting
    )


@router.delete("/domains/{name:path}", **WRITE)
async def delete_domain(call: ContextDep, name: NameInPath, waiting: WaitDep) -> Response:
    """Remove a domain."""
    call.replica.served()
    deletion = Write(policy=call.replica.policy, delete=[clean_name(name)])
    return await write(call.replica, partial(deletion.job, "delete"), waiting)


def patching(replica: Replica, kind: str, patch: Patch, gate: Gated) -> NewJob:
    note = replica.served().manifest.content.notes.get(patch.name)
    if note and (growth := len(patch.add_examples) - len(patch.remove_examples)) > 0:
        check_count(note["example_count"] + growth, replica.policy.max_examples, "examples")
    return _gated(replica, gate, patch=patch).job(kind)


def _put(
    replica: Replica, kind: str, domains: Sequence[DomainDefinition], gate: Gated, **more: Any
) -> NewJob:
    """Refuses at once what the job would only refuse when its turn comes."""
    asked = _gated(replica, gate, put=[domain.canonical() for domain in domains], **more)
    live, names = replica.served().manifest.content.domains.keys(), {d.name for d in domains}
    if names - live:
        check_count(len(names | (live - asked.delete)), replica.policy.max_domains, "domains")
    if asked.dry_run and not asked.replace and (taken := names & live):
        raise already_exists(min(taken))
    try:
        for domain in domains:
            check_labels(domain.to_domain())
    except ModelError as error:
        raise Invalid(str(error), field="examples") from None
    return asked.job(kind)


def _gated(replica: Replica, gate: Gated, **fields: Any) -> Write:
    fields |= {"overlaps": gate.overlaps, "force": gate.force, "dry_run": gate.dry_run}
    return Write.model_construct(policy=replica.policy, **fields)
