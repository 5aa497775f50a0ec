"""From the body of a request that changes domains to its job.

It needs no model and no store, so a large body can be read in a child process.
"""

from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import TypeAdapter

from hotroute.model.changes.kinds import Patch, Policy, Write
from hotroute.model.changes.merge import given_fields
from hotroute.model.experts.examples import check_labels
from hotroute.model.schema.domain import Domain, utterance_of
from hotroute.model.schema.fields import clean_name, excerpt
from hotroute.model.schema.limits import Limits
from hotroute.service import child
from hotroute.service.errors import Invalid
from hotroute.service.http.parsing import parse
from hotroute.service.http.requests import (
    Batch,
    Change,
    Gated,
    Merging,
    NewDomain,
    Previewable,
    Replacement,
)
from hotroute.service.jobs.job import JobRecord
from hotroute.service.jobs.payloads import write_job

Kind = Literal["add", "batch", "replace", "patch", "merge", "delete"]


@dataclass(frozen=True)
class PreparedWrite:
    """A job, and what must be checked against the live model before it is queued."""

    job: JobRecord
    put: tuple[str, ...]
    delete: tuple[str, ...]
    must_be_new: bool
    """True for a dry run of an add. The queue checks the names of a real one."""
    added_examples: int
    """By a patch."""

    @classmethod
    def from_child(cls, fields: child.Fields, payload: bytes) -> Self:
        return TypeAdapter(cls).validate_python(
            fields | {"job": fields["job"] | {"payload": payload}}
        )


def prepare(
    kind: Kind, name: str, body: bytes, limits: Limits, policy: Policy, dry_run: bool = False
) -> PreparedWrite:
    """`name` and `dry_run` are the URL's."""
    gate, fields = _READERS[kind](name, body, limits)
    fields |= {"overlaps": gate.overlaps, "force": gate.force, "dry_run": gate.dry_run or dry_run}
    if "merge" in fields:
        fields["put"] = [Domain.model_construct(**given_fields(each)) for each in fields["put"]]
    elif "put" in fields:
        fields["put"] = [domain.canonical() for domain in fields["put"]]
    write = Write.model_construct(policy=policy, **fields)
    for domain in write.put:
        check_labels(domain)
    return PreparedWrite(
        write_job(kind, write),
        tuple(domain.name for domain in write.put),
        tuple(write.delete),
        must_be_new=write.dry_run and not (write.replace or write.merge),
        added_examples=len(write.patch.add_examples) if write.patch else 0,
    )


def _add(_: str, body: bytes, limits: Limits) -> tuple[Gated, dict[str, Any]]:
    new = parse(NewDomain, body, limits)
    return new, {"put": [new]}


def _batch(_: str, body: bytes, limits: Limits) -> tuple[Gated, dict[str, Any]]:
    batch = parse(Batch, body, limits)
    return batch, {
        "put": batch.domains,
        "replace": batch.replace,
        "delete": list(dict.fromkeys(batch.delete)),
        "overlaps_of": {each.name: each.overlaps for each in batch.domains if each.overlaps},
        **({"merge": batch.merge} if batch.merge else {}),
    }


def _replace(name: str, body: bytes, limits: Limits) -> tuple[Gated, dict[str, Any]]:
    new = parse(Replacement, body, limits, {"name": name})
    if new.name != clean_name(name):
        message = f"The body names {excerpt(new.name)}, and the URL {excerpt(name)}. Use one name."
        raise Invalid(message, field="name")
    return new, {"put": [new], "replace": True}


def _patch(name: str, body: bytes, limits: Limits) -> tuple[Gated, dict[str, Any]]:
    change = parse(Change, body, limits)
    given = change.model_fields_set
    patch = Patch(
        name=clean_name(name),
        add_examples=change.add_examples,
        remove_examples=list(map(utterance_of, change.remove_examples)),
        description=(change.description or "") if "description" in given else None,
        availability=change.availability,
        metadata=(change.metadata or {}) if "metadata" in given else None,
    )
    if "slot_types" in given:
        patch = patch.model_copy(update={"slot_types": change.slot_types or {}})
    if change.name not in (None, patch.name):
        patch = patch.model_copy(update={"new_name": change.name})
    return change, {"patch": patch}


def _merge(name: str, body: bytes, limits: Limits) -> tuple[Gated, dict[str, Any]]:
    asked = parse(Merging, body, limits)
    if asked.into == clean_name(name):
        raise Invalid("A domain cannot be merged into itself. Name another.", field="into")
    gate = Gated(force=asked.force, dry_run=asked.dry_run)
    return gate, {"patch": Patch(name=clean_name(name), into=asked.into)}


def _delete(name: str, body: bytes, limits: Limits) -> tuple[Gated, dict[str, Any]]:
    return Gated(dry_run=parse(Previewable, body, limits).dry_run), {"delete": [clean_name(name)]}


_READERS = {
    "add": _add,
    "batch": _batch,
    "replace": _replace,
    "patch": _patch,
    "merge": _merge,
    "delete": _delete,
}


def _in_child(request: child.Fields, body: bytes, limits: Limits) -> tuple[child.Fields, bytes]:
    policy = Policy(**request["policy"])
    prepared = prepare(request["kind"], request["name"], body, limits, policy, request["dry_run"])
    return vars(prepared) | {
        "job": prepared.job.model_dump(exclude={"payload"})
    }, prepared.job.payload


if __name__ == "__main__":
    child.run(_in_child)
