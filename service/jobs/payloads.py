"""Each change as a job, and back. Queued jobs outlive a release, so payloads are stored format."""

import json
from collections.abc import Iterable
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
from hotroute.service.jobs.job import JobRecord
from hotroute.service.store import Lane, Store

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


def write_job(kind: str, write: Write) -> JobRecord:
    """A batch may delete what is gone already, so that it is safe to repeat."""
    put = tuple(domain.name for domain in write.put)
    patched = tuple(filter(None, (write.patch.name, write.patch.into))) if write.patch else ()
    must_exist = patched if write.patch and not write.patch.create else ()
    renamed = (write.patch.new_name,) if write.patch and write.patch.new_name else ()
    return JobRecord.new(
        kind,
        "ordered",
        dump_payload(write),
        (*put, *patched, *renamed, *write.delete),
        creates=() if write.replace or write.merge or write.dry_run else (*put, *renamed),
        must_exist=write.delete if kind == "delete" else must_exist,
        frees_space=not (put or patched),
    )


def feedback_job(change: Correct, learners: Iterable[str]) -> JobRecord:
    return JobRecord.new("feedback", "ordered", dump_payload(change), list(dict.fromkeys(learners)))


def is_correction(job: JobRecord) -> bool:
    """The first release queued feedback as a patch."""
    return job.step.kind == "feedback" and "items" in json.loads(job.payload)


def restore_job(version: int, *, dry_run: bool = False) -> JobRecord:
    payload = dump_payload(RestorePayload(version=version, dry_run=dry_run))
    return JobRecord.new("restore", "ordered", payload)


def copy_job(copy: CopyPayload) -> JobRecord:
    return JobRecord.new("copy", "ordered", dump_payload(copy))


def rebuild_job(rebuild: Rebuild) -> JobRecord:
    once = "automatic rebuild" if rebuild.automatic else None
    return JobRecord.new("rebuild", "background", dump_payload(rebuild), once=once)


def first_stage_job() -> JobRecord:
    payload = dump_payload(_FirstStagePayload())
    return JobRecord.new("first_stage", "background", payload, once="first stage")


def later_job(change: Change, codec: Codec) -> tuple[JobRecord, set[Blob]]:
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
            return JobRecord.new(kind, lane, payload, keeps=tuple(sorted(content.blobs()))), blobs
        case kinds.TrainFirstStage():
            return first_stage_job(), blobs
        case kinds.InstallFirstStage(trained):
            content, blobs = codec.encode(trained)
            payload = dump_payload(_FirstStagePayload(content=vars(content)))
            keeps = tuple(sorted(content.blobs()))
            return JobRecord.new("install_first_stage", lane, payload, keeps=keeps), blobs
        case kinds.TrainExperts(domains, findings):
            payload = dump_payload(_ExpertsPayload(domains=domains, findings=findings))
            return JobRecord.new("expert", "background", payload, domains), blobs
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
            payload, keeps = dump_payload(experts), tuple(blob.hash for blob in blobs)
            return JobRecord.new("install_experts", lane, payload, keeps=keeps), blobs
    raise TypeError(f"{type(change).__name__} is never a later job.")


def read_change(job: JobRecord, store: Store, codec: Codec, fetch: Fetch) -> Change:
    if is_correction(job):
        return read_payload(Correct, job)
    if job.step.kind in _WRITES:
        return read_payload(Write, job)
    if job.step.kind == "rebuild":
        return read_payload(Rebuild, job)
    if job.step.kind == "restore":
        restore = read_payload(RestorePayload, job)
        content = History(store).at(restore.version).content
        return kinds.Restore(codec.decode(content), restore.dry_run)
    if job.step.kind == "erase":
        erase = read_payload(ErasePayload, job)
        learnt = find_in_versions(store, Search(erase.containing)).was_learnt
        return kinds.Erase(
            containing=erase.containing, learnt_earlier=learnt, dry_run=erase.dry_run
        )
    if job.step.kind in ("install", "rebuild_experts"):
        held = read_payload(_InstallPayload, job)
        rebuilt = codec.decode(Content(**held.content))
        return kinds.Install(held.rebuild, held.started_from, rebuilt, job.step.kind != "install")
    if job.step.kind in ("first_stage", "install_first_stage"):
        if staged := read_payload(_FirstStagePayload, job).content:
            return kinds.InstallFirstStage(codec.decode(Content(**staged)))
        return kinds.TrainFirstStage()
    if job.step.kind not in ("expert", "install_experts"):
        raise newer_job(f"the kind {job.step.kind!r}")
    asked = read_payload(_ExpertsPayload, job)
    if asked.encoder is None:
        return kinds.TrainExperts(asked.domains, asked.findings)
    trained = {n: decode_domain(e, asked.notes[n], fetch)[0] for n, e in asked.entries.items()}
    return kinds.InstallExperts(
        asked.domains, asked.findings, asked.encoder, State(domains=trained)
    )


def read_payload(model: type[P], job: JobRecord) -> P:
    fields = json.loads(job.payload)
    if (found := fields.pop("format", 1)) not in range(1, FORMAT + 1):
        raise newer_job(f"format {found}")
    try:
        return model.model_validate(fields, context=STORED)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise newer_job(f"the field {place[:200]!r}, or a value there") from None


def dump_payload(payload: BaseModel) -> bytes:
    return to_json({"format": FORMAT} | payload.model_dump(exclude_unset=True))
