"""Each request as a job. A queued job outlives a release, so its payload is a stored format."""

from collections.abc import Iterable

from hotroute.model.changes.kinds import Correct, Policy, Rebuild, Storable, TrainFirstStage, Write
from hotroute.service.jobs.job import JobRecord, dump_payload


class RestorePayload(Storable):
    version: int
    dry_run: bool = False


class CopyPayload(RestorePayload):
    router_id: str
    router: str | None = None
    """The source's name."""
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
    """Random, so that it never counts as a repeat: more may have been learnt since the last."""


def write_job(kind: str, write: Write) -> JobRecord:
    """A batch may delete what is gone already, so that it is safe to repeat."""
    put = tuple(domain.name for domain in write.put)
    patched = tuple(filter(None, (write.patch.name, write.patch.into))) if write.patch else ()
    renamed = (write.patch.new_name,) if write.patch and write.patch.new_name else ()
    return JobRecord.new(
        kind,
        "ordered",
        dump_payload(write),
        (*put, *patched, *renamed, *write.delete),
        creates=() if write.replace or write.merge or write.dry_run else (*put, *renamed),
        must_exist=write.delete if kind == "delete" else patched,
        frees_space=not (put or patched),
    )


def feedback_job(change: Correct, learners: Iterable[str]) -> JobRecord:
    return JobRecord.new("feedback", "ordered", dump_payload(change), list(dict.fromkeys(learners)))


def restore_job(version: int, *, dry_run: bool = False) -> JobRecord:
    payload = dump_payload(RestorePayload(version=version, dry_run=dry_run))
    return JobRecord.new("restore", "ordered", payload)


def copy_job(copy: CopyPayload) -> JobRecord:
    return JobRecord.new("copy", "ordered", dump_payload(copy))


def rebuild_job(rebuild: Rebuild) -> JobRecord:
    once = "automatic rebuild" if rebuild.automatic else None
    return JobRecord.new("rebuild", "background", dump_payload(rebuild), once=once)


def first_stage_job() -> JobRecord:
    payload = dump_payload(TrainFirstStage())
    return JobRecord.new("first_stage", "background", payload, once="first stage")
