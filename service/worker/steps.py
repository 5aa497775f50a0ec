"""The steps and follow-ups that a worker queues itself: each change as a job, and back."""

from typing import Any

from hotroute.model.changes import kinds
from hotroute.model.changes.kinds import Change, Findings, Rebuild, Storable
from hotroute.model.learning.probes import ProbeScore
from hotroute.model.runtime.blobs import Blob, Fetch, hashes
from hotroute.model.state.codec import Codec, decode_domain, encode_domain
from hotroute.model.state.content import Content
from hotroute.model.state.state import State
from hotroute.service.errors import newer_job
from hotroute.service.jobs.job import JobRecord, dump_payload
from hotroute.service.jobs.payloads import first_stage_job, rebuild_job
from hotroute.service.store import Lane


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


def later_job(change: Change, codec: Codec) -> tuple[JobRecord, set[Blob]]:
    """A next step or a follow-up, and the blobs that it names."""
    payload: Storable
    match change:
        case Rebuild():
            return rebuild_job(change), set()
        case kinds.Install(rebuild, started_from, rebuilt, needs_experts):
            content, blobs = codec.encode(rebuilt)
            fields = {"rebuild": rebuild, "started_from": started_from, "content": vars(content)}
            payload, keeps = _InstallPayload.model_validate(fields), content.blobs()
            kind = "rebuild_experts" if needs_experts else "install"
        case kinds.TrainFirstStage():
            return first_stage_job(), set()
        case kinds.InstallFirstStage(trained):
            content, blobs = codec.encode(trained)
            payload, keeps = _FirstStagePayload(content=vars(content)), content.blobs()
            kind = "install_first_stage"
        case kinds.TrainExperts(domains, findings):
            payload = _ExpertsPayload(domains=domains, findings=findings)
            return JobRecord.new("expert", "background", dump_payload(payload), domains), set()
        case kinds.InstallExperts(domains, findings, encoder, trained):
            each = {n: encode_domain(d, ProbeScore(0)) for n, d in trained.domains.items()}
            blobs = {blob for parts, _ in each.values() for blob in parts.values()}
            payload = _ExpertsPayload(
                domains=domains,
                findings=findings,
                encoder=encoder,
                entries={name: hashes(parts) for name, (parts, _) in each.items()},
                notes={name: dict(note) for name, (_, note) in each.items()},
            )
            kind, keeps = "install_experts", {blob.hash for blob in blobs}
        case _:
            raise TypeError(f"{type(change).__name__} is never a later job.")
    lane: Lane = "background" if kind == "rebuild_experts" else "ordered"
    return JobRecord.new(kind, lane, dump_payload(payload), keeps=keeps), blobs


def read_later_job(job: JobRecord, codec: Codec, fetch: Fetch) -> Change:
    match kind := job.step.kind:
        case "install" | "rebuild_experts":
            held = job.read_payload(_InstallPayload)
            rebuilt = codec.decode(Content(**held.content))
            return kinds.Install(held.rebuild, held.started_from, rebuilt, kind != "install")
        case "first_stage" | "install_first_stage":
            if staged := job.read_payload(_FirstStagePayload).content:
                return kinds.InstallFirstStage(codec.decode(Content(**staged)))
            return kinds.TrainFirstStage()
        case "expert" | "install_experts":
            asked = job.read_payload(_ExpertsPayload)
            if asked.encoder is None:
                return kinds.TrainExperts(asked.domains, asked.findings)
            each = {n: decode_domain(e, asked.notes[n], fetch)[0] for n, e in asked.entries.items()}
            trained = State(domains=each)
            return kinds.InstallExperts(asked.domains, asked.findings, asked.encoder, trained)
    raise newer_job(f"the kind {kind!r}")
