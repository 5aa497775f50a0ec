"""Each change as a job, and back. Queued jobs outlive a release, so payloads are stored format."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from hotroute.model.changes import kinds
from hotroute.model.changes.kinds import Change, Correct, Findings, Policy, Rebuild, Storable, Write
from hotroute.model.learning.probes import ProbeScore
from hotroute.model.runtime.blobs import Blob, Fetch, hashes
from hotroute.model.schema.limits import STORED
from hotroute.model.state.codec import Codec, decode_domain, encode_domain
from hotroute.model.state.content import FORMAT, Content
from hotroute.model.state.state import State
from hotroute.model.text.search import Search
from hotroute.service.errors import newer_job
from hotroute.service.history.holding import find_in_versions
from hotroute.service.history.log import History
from hotroute.service.jobs.task import NewJob, Task
from hotroute.service.store import Lane

P = TypeVar("P", bound=BaseModel)

_WRITES = ("add", "batch", "replace", "patch", "merge", "delete", "feedback")


class RestorePayload(Storable):
    version: int
    dry_run: bool = False


class CopyPayload(RestorePayload):
    router_id: str
    policy: Policy = Policy()
    after: list[str] = []
    """The source's unfinished jobs. The copy waits for them, and takes the version they make."""
    replace: bool = False
    to_new_router: bool = False
    """For a dry run whose target does not exist. It is then a job of the source."""


class ErasePayload(Storable):
    containing: str
    dry_run: bool
    request: str
    """Differs each time: an erasure that is under way has not read what was learnt since."""


class _InstallPayload(Storable):
    rebuild: Rebuild
    started_from: dict[str, str]
    content: dict[str, Any]


class _FirstStagePayload(Storable):
    content: dict[str, Any] | None = None
    """Of the state with its new first stage, once that is trained."""


class _ExpertsPayload(Storable):
    domains: list[str]
    findings: Findings = {}
    encoder: str | None = None
    entries: dict[str, dict[str, str]] = {}
    notes: dict[str, dict[str, Any]] = {}


def write_job(kind: str, write: Write) -> NewJob:
    """A batch may delete what is gone already, so that it is safe to repeat."""
    put = tuple(domain.name for domain in write.put)
    patched = tuple(filter(None, (write.patch.name, write.patch.into))) if write.patch else ()
    must_exist = patched if write.patch and not write.patch.create else ()
    renamed = (write.patch.new_name,) if write.patch and write.patch.new_name else ()
    return NewJob(
        kind,
        "ordered",
        (*put, *patched, *renamed, *write.delete),
        dump_payload(write),
        creates=() if write.replace or write.merge or write.dry_run else (*put, *renamed),
        changes=tuple(write.delete) if kind == "delete" else must_exist,
        frees_space=not (put or patched),
    )


def feedback_job(change: Correct, learners: Iterable[str]) -> NewJob:
    names, payload = tuple(dict.fromkeys(learners)), dump_payload(change)
    return NewJob("feedback", "ordered", names, payload)


def is_correction(task: Task) -> bool:
    """The first release queued feedback as a patch."""
    return task.kind == "feedback" and "items" in json.loads(task.payload)


def restore_job(version: int, *, dry_run: bool = False) -> NewJob:
    payload = dump_payload(RestorePayload(version=version, dry_run=dry_run))
    return NewJob("restore", "ordered", (), payload)


def copy_job(copy: CopyPayload) -> NewJob:
    return NewJob("copy", "ordered", (), dump_payload(copy))


def rebuild_job(rebuild: Rebuild) -> NewJob:
    once = "automatic rebuild" if rebuild.automatic else None
    return NewJob("rebuild", "background", (), dump_payload(rebuild), once=once)


def first_stage_job() -> NewJob:
    payload = dump_payload(_FirstStagePayload())
    return NewJob("first_stage", "background", (), payload, once="first stage")


def later_job(change: Change, codec: Codec) -> tuple[NewJob, set[Blob]]:
    """A next step or a follow-up, and the blobs that it names."""
    blobs: set[Blob] = set()
    lane: Lane = "ordered"
    match change:
        case Rebuild():
            return rebuild_job(change), blobs
        case kinds.Install(rebuild, started_from, rebuilt, needs_experts):
            content, blobs = codec.encode(rebuilt)
            fields = {"rebuild": rebuild, "started_from": started_from, "content": vars(content)}
            kind, lane = ("rebuild_experts", "background") if needs_experts else ("install", lane)
            payload = dump_payload(_InstallPayload.model_validate(fields))
            return NewJob(kind, lane, (), payload, keeps=tuple(sorted(content.blobs()))), blobs
        case kinds.TrainFirstStage():
            return first_stage_job(), blobs
        case kinds.InstallFirstStage(trained):
            content, blobs = codec.encode(trained)
            payload = dump_payload(_FirstStagePayload(content=vars(content)))
            keeps = tuple(sorted(content.blobs()))
            return NewJob("install_first_stage", lane, (), payload, keeps=keeps), blobs
        case kinds.TrainExperts(domains, findings):
            payload = dump_payload(_ExpertsPayload(domains=domains, findings=findings))
            return NewJob("expert", "background", tuple(domains), payload), blobs
        case kinds.InstallExperts(domains, findings, encoder, trained):
            each = {n: encode_domain(d, ProbeScore(0)) for n, d in trained.domains.items()}
            blobs = {blob for parts, _ in each.values() for blob in parts.values()}
            experts = _ExpertsPayload(
                domains=domains,
                findings=findings,
                encoder=encoder,
                entries={name: hashes(parts) for name, (parts, _) in each.items()},
                notes={name: dict(note) for name, (_, note) in each.items()},
            )
            job = NewJob("install_experts", lane, tuple(each), dump_payload(experts))
            return replace(job, keeps=tuple(sorted(blob.hash for blob in blobs))), blobs
    raise TypeError(f"{type(change).__name__} is never a later job.")


def read_change(task: Task, codec: Codec, fetch: Fetch) -> Change:
    if is_correction(task):
        return read_payload(Correct, task)
    if task.kind in _WRITES:
        return read_payload(Write, task)
    if task.kind == "rebuild":
        return read_payload(Rebuild, task)
    if task.kind == "restore":
        restore = read_payload(RestorePayload, task)
        content = History(task.store).at(restore.version).content
        return kinds.Restore(codec.decode(content), restore.dry_run)
    if task.kind == "erase":
        erase = read_payload(ErasePayload, task)
        learnt = find_in_versions(task.store, Search(erase.containing)).was_learnt
        return kinds.Erase(
            containing=erase.containing, learnt_earlier=learnt, dry_run=erase.dry_run
        )
    if task.kind in ("install", "rebuild_experts"):
        held = read_payload(_InstallPayload, task)
        rebuilt = codec.decode(Content(**held.content))
        return kinds.Install(held.rebuild, held.started_from, rebuilt, task.kind != "install")
    if task.kind in ("first_stage", "install_first_stage"):
        if staged := read_payload(_FirstStagePayload, task).content:
            return kinds.InstallFirstStage(codec.decode(Content(**staged)))
        return kinds.TrainFirstStage()
    if task.kind not in ("expert", "install_experts"):
        raise newer_job(f"the kind {task.kind!r}")
    asked = read_payload(_ExpertsPayload, task)
    if asked.encoder is None:
        return kinds.TrainExperts(asked.domains, asked.findings)
    trained = {n: decode_domain(e, asked.notes[n], fetch)[0] for n, e in asked.entries.items()}
    return kinds.InstallExperts(
        asked.domains, asked.findings, asked.encoder, State(domains=trained)
    )


def read_payload(model: type[P], task: Task) -> P:
    fields = json.loads(task.payload)
    if (found := fields.pop("format", 1)) not in range(1, FORMAT + 1):
        raise newer_job(f"format {found}")
    try:
        return model.model_validate(fields, context=STORED)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise newer_job(f"the field {place[:200]!r}, or a value there") from None


def dump_payload(payload: BaseModel) -> bytes:
    return to_json({"format": FORMAT} | payload.model_dump(exclude_unset=True))
