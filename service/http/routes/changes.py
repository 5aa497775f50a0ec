"""Adding, changing and deleting domains. Each is a job, and `_write` shows its steps."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from hotroute.model.changes.kinds import Patch, Policy, Write
from hotroute.model.changes.merge import given_fields
from hotroute.model.changes.plan import already_exists, check_domain_count, check_limits
from hotroute.model.experts.examples import check_labels
from hotroute.model.schema.domain import Domain, utterance_of
from hotroute.model.schema.fields import clean_name, excerpt
from hotroute.model.schema.limits import STORED, Limits
from hotroute.model.state.state import State
from hotroute.service import child
from hotroute.service.errors import Invalid
from hotroute.service.http.call import Call, CallDep, Terms, TermsDep, parse, run_heavy
from hotroute.service.http.completing import Written, with_examples_written, with_names_described
from hotroute.service.http.openapi import MAY_PREVIEW, takes
from hotroute.service.http.replies import WRITE
from hotroute.service.http.requests import (
    DomainBatch,
    DomainPatch,
    Gated,
    Merging,
    NewDomain,
    Previewable,
    Replacement,
)
from hotroute.service.http.routes.domains import NameInPath
from hotroute.service.jobs.job import JobRecord
from hotroute.service.jobs.payloads import write_job

router = APIRouter(tags=["domains"])

_PARKING = {
    "description": "Find and pay for parking",
    "examples": ["find a car park near me", "pay for two hours of parking", "where can I park"],
}
_LAUNDRY = {"name": "laundry", "examples": ["start the washing machine", "is the dryer done"]}
_INTO = {"into": "laundry"}
_CHANGE = {"add_examples": ["extend my parking ticket"], "remove_examples": ["where can I park"]}
_READ_HERE_BYTES = 1 << 20

Kind = Literal["add", "batch", "replace", "patch", "merge", "delete"]


async def _write(call: Call, terms: Terms, kind: Kind, name: str = "") -> Response:
    """Parse, check, submit, wait. `name` is the domain in the URL."""
    body, others = await _completed(call, kind, name)
    parsed, tenant = await _parse(call, body, kind, name, terms.dry_run), call.tenant
    terms = terms.with_body(Previewable.model_construct(**parsed.terms))
    await run_in_threadpool(_check, parsed, tenant.live().state, tenant.policy)
    job = terms.on(parsed.job, clean_name(name) if name else None)
    return await terms.submit(tenant, job, **others)


@router.post("/domains", **WRITE, openapi_extra=takes(NewDomain, {"name": "parking", **_PARKING}))
async def add_domain(call: CallDep, terms: TermsDep) -> Response:
    """Learn a new domain."""
    return await _write(call, terms, "add")


@router.post("/domains/batch", **WRITE, openapi_extra=takes(DomainBatch, {"domains": [_LAUNDRY]}))
async def add_domains(call: CallDep, terms: TermsDep) -> Response:
    """Add, replace, import and delete many domains in one version: all of it, or nothing."""
    return await _write(call, terms, "batch")


@router.put("/domains/{name:path}", **WRITE, openapi_extra=takes(Replacement, _PARKING))
async def replace_domain(call: CallDep, terms: TermsDep, name: NameInPath) -> Response:
    """Create a domain, or replace it whole."""
    return await _write(call, terms, "replace", name)


@router.patch("/domains/{name:path}", **WRITE, openapi_extra=takes(DomainPatch, _CHANGE))
async def change_domain(call: CallDep, terms: TermsDep, name: NameInPath) -> Response:
    """Change part of a domain."""
    return await _write(call, terms, "patch", name)


@router.post("/domains/{name:path}/merge", **WRITE, openapi_extra=takes(Merging, _INTO))
async def merge_domain(call: CallDep, terms: TermsDep, name: NameInPath) -> Response:
    """Move all that a domain holds into another, and delete it."""
    return await _write(call, terms, "merge", name)


@router.delete("/domains/{name:path}", **WRITE, openapi_extra=MAY_PREVIEW)
async def delete_domain(call: CallDep, terms: TermsDep, name: NameInPath) -> Response:
    """Remove a domain."""
    return await _write(call, terms, "delete", name)


@dataclass(frozen=True)
class _Parsed:
    """A job, and what must be checked against the live model before it is queued."""

    job: JobRecord
    put: list[str]
    delete: list[str]
    must_be_new: bool
    """True for a dry run of an add. The queue checks the names of a real one."""
    added_examples: int
    """How many examples a patch adds."""
    terms: dict[str, Any]
    """The fields of `Previewable`, as the body gave them."""


async def _completed(call: Call, kind: Kind, name: str) -> tuple[bytes, dict[str, Written]]:
    """The body with what a language model adds to it, and further fields for the reply."""
    body, tenant, writes = call.body, call.tenant, b'"write_examples"' in call.body
    if len(body) > _READ_HERE_BYTES or not (writes or tenant.deferral):
        return body, {}
    await call.check_count("max_register_values")
    if kind in ("add", "batch", "replace"):
        state, defers = tenant.live().state, bool(tenant.deferral)
        body = await run_heavy(with_names_described, body, kind == "batch", name, state, defers)
    if writes:
        gate, write = await run_heavy(_read, kind, name, body, call.settings)
        if gate.write_examples:
            body, written = await with_examples_written(tenant, body, write, gate.write_examples)
            return body, {"written_examples": written}
    return body, {}


async def _parse(call: Call, body: bytes, kind: Kind, name: str, dry_run: bool) -> _Parsed:
    """A large body is parsed in a child process, so that it cannot stall serving."""
    limits, policy = call.settings, call.tenant.policy
    await call.check_count("max_register_values")
    if len(body) <= _READ_HERE_BYTES:
        return await run_heavy(_to_job, kind, name, dry_run, policy, body, limits)
    request = {"url": [kind, name, dry_run], "policy": policy.model_dump(exclude_unset=True)}
    fields, payload = await call.children.run(__name__, request, body, limits)
    fields["job"] = await run_heavy(JobRecord.model_validate, fields["job"] | {"payload": payload})
    return _Parsed(**fields)


def _check(parsed: _Parsed, state: State, policy: Policy) -> None:
    """Refuse now what the job would refuse later."""
    check_domain_count(state, parsed.put, parsed.delete, policy)
    patched = state.domains.get(parsed.job.must_exist[0]) if parsed.added_examples else None
    if patched and patched.example_count + parsed.added_examples > policy.max_examples:
        patch = {"policy": policy, "patch": json.loads(parsed.job.payload)["patch"]}
        check_limits(state, Write.model_validate(patch, context=STORED))
    for name in parsed.put if parsed.must_be_new else ():
        if name in state.domains:
            raise already_exists(name)


def _to_job(
    kind: Kind, name: str, dry_run: bool, policy: Policy, body: bytes, limits: Limits
) -> _Parsed:
    """It uses no model and no store, so that a child process can run it."""
    gate, fields = _read(kind, name, body, limits)
    if gate.write_examples:
        problem = f"write_examples takes a body of at most {_READ_HERE_BYTES:,} bytes. Send less."
        raise Invalid(problem, field="write_examples")
    fields |= {"overlaps": gate.overlaps, "force": gate.force, "dry_run": gate.dry_run or dry_run}
    if "merge" in fields:
        fields["put"] = [Domain.model_construct(**given_fields(each)) for each in fields["put"]]
    elif "put" in fields:
        fields["put"] = [domain.canonical() for domain in fields["put"]]
    write = Write.model_construct(policy=policy, **fields)
    for domain in write.put:
        check_labels(domain)
    return _Parsed(
        write_job(kind, write),
        [domain.name for domain in write.put],
        list(write.delete),
        must_be_new=write.dry_run and not (write.replace or write.merge),
        added_examples=len(write.patch.add_examples) if write.patch else 0,
        terms=_terms_of(gate),
    )


def _terms_of(body: Previewable) -> dict[str, Any]:
    return {name: getattr(body, name) for name in Previewable.model_fields}


def _read(kind: Kind, name: str, body: bytes, limits: Limits) -> tuple[Gated, dict[str, Any]]:
    """What the body says of the gate, and the other fields of its `Write`."""
    cleaned = clean_name(name)
    match kind:
        case "add":
            new = parse(NewDomain, body, limits)
            return new, {"put": [new]}
        case "batch":
            batch = parse(DomainBatch, body, limits)
            return batch, {
                "put": batch.domains,
                "replace": batch.replace,
                "delete": list(dict.fromkeys(batch.delete)),
                "overlaps_of": {d.name: d.overlaps for d in batch.domains if d.overlaps},
                **({"merge": batch.merge} if batch.merge else {}),
            }
        case "replace":
            new = parse(Replacement, body, limits, {"name": name})
            if new.name != cleaned:
                names = f"The body names {excerpt(new.name)}, and the URL {excerpt(name)}."
                raise Invalid(f"{names} Use one name.", field="name")
            return new, {"put": [new], "replace": True}
        case "patch":
            change = parse(DomainPatch, body, limits)
            return change, {"patch": _patch(cleaned, change)}
        case "merge":
            asked = parse(Merging, body, limits)
            if asked.into == cleaned:
                raise Invalid("A domain cannot be merged into itself. Name another.", field="into")
            gate = Gated.model_construct(force=asked.force, **_terms_of(asked))
            return gate, {"patch": Patch(name=cleaned, into=asked.into)}
        case "delete":
            gate = Gated.model_construct(**_terms_of(parse(Previewable, body, limits)))
            return gate, {"delete": [cleaned]}


def _patch(name: str, change: DomainPatch) -> Patch:
    given = change.model_fields_set
    patch = Patch(
        name=name,
        add_examples=change.add_examples,
        remove_examples=list(map(utterance_of, change.remove_examples)),
        description=(change.description or "") if "description" in given else None,
        availability=change.availability,
        metadata=(change.metadata or {}) if "metadata" in given else None,
    )
    if "slot_types" in given:
        patch = patch.model_copy(update={"slot_types": change.slot_types or {}})
    if "tests" in given:
        patch = patch.model_copy(update={"tests": change.tests or []})
    if change.name not in (None, patch.name):
        patch = patch.model_copy(update={"new_name": change.name})
    return patch


def _in_child(request: child.Fields, body: bytes, limits: Limits) -> tuple[child.Fields, bytes]:
    kind, name, dry_run = request["url"]
    parsed = _to_job(kind, name, dry_run, Policy(**request["policy"]), body, limits)
    return vars(parsed) | {"job": parsed.job.model_dump(exclude={"payload"})}, parsed.job.payload


if __name__ == "__main__":
    child.run(_in_child)
