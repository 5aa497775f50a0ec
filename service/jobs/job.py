"""A job as it is stored, and as callers see it."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from hotroute.model.state.content import AMENDMENTS, DEFINITION, Content
from hotroute.service.history.tags import Precondition
from hotroute.service.jobs.task import NewJob
from hotroute.service.store.base import Lane, StoredJob, blob_hash

Status = Literal["queued", "running", "succeeded", "rejected", "failed", "cancelled"]


class JobError(BaseModel):
    code: str
    message: str
    field: str | None = Field(default=None, exclude_if=lambda field: field is None)


class Job(BaseModel):
    id: str
    kind: str
    domains: list[str]
    created_at: datetime
    status: Status
    progress: float
    device: str | None
    model_version: int | None
    expert_job: str | None
    error: JobError | None
    report: dict[str, Any] | None

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")


class Step(BaseModel):
    """The work that a job is waiting for, or doing."""

    model_config = ConfigDict(extra="allow")

    kind: str
    lane: Lane
    payload: str
    size: int
    keeps: list[str]
    frees_space: bool
    precondition: Precondition | None = None

    @classmethod
    def of(cls, job: NewJob) -> Self:
        return cls(
            kind=job.kind,
            lane=job.lane,
            payload=blob_hash(job.payload),
            size=len(job.payload),
            keeps=list(job.keeps),
            frees_space=job.frees_space,
            precondition=job.precondition,
        )

    def blobs(self) -> list[str]:
        return [self.payload, *self.keeps]


class JobRecord(BaseModel):
    """The body of a stored job. Times are seconds on the store's clock."""

    model_config = ConfigDict(frozen=True, extra="allow")

    id: str
    kind: str
    lane: Lane
    """The lane that it started in."""
    domains: list[str]
    creates: list[str]
    once: str | None
    request: str
    """A hash of what was asked, by which a repeat is known. Empty for a follow-up."""
    created_at: float
    since: int
    """The newest version when it was queued. Clean-up keeps that and all later ones for it."""
    step: Step

    status: Status = "queued"
    progress: float = 0
    device: str | None = None
    seconds: float = 0
    model_version: int | None = None
    expert_job: str | None = None
    error: JobError | None = None
    report: dict[str, Any] | None = None
    result: str = ""
    """A hash of its domains' definitions in the version that it made."""
    ended_at: float = 0
    ended_on: int = 0
    """The newest version when it ended, not counting one that it made."""

    @classmethod
    def issue(cls, job: NewJob, now: float, since: int, *, requested: bool) -> Self:
        step = Step.of(job)
        tags = job.precondition.tags if job.precondition else ()
        asked = json.dumps([job.kind, job.domains, step.payload, *tags])
        return cls(
            id=job.id,
            kind=job.kind,
            lane=job.lane,
            domains=list(job.domains),
            creates=list(job.creates),
            once=job.once,
            request=blob_hash(asked.encode()) if requested else "",
            created_at=now,
            since=since,
            step=step,
        )

    @classmethod
    def read(cls, stored: StoredJob) -> Self:
        return cls.model_validate_json(stored.body)

    def write(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def affects_all(self) -> bool:
        """A job with no domain names does, and feedback, which moves examples out of any."""
        return not self.domains or self.kind == "feedback"

    def unknown_fields(self) -> list[str]:
        """Those that a newer release wrote. They are kept, and the job must not run here."""
        return [*(self.model_extra or ()), *(self.step.model_extra or ())]

    def counts(self) -> dict[str, float]:
        """What this ended job adds to the store's counters."""
        labels = f"{self.status} {self.kind}"
        return {f"jobs {labels}": 1, f"seconds {labels}": self.seconds}

    def view(self, stored: StoredJob | None = None) -> Job:
        job = Job.model_validate(
            {**vars(self), "created_at": datetime.fromtimestamp(self.created_at, UTC)}
        )
        if stored and stored.leased:
            job.status = "running"
            job.device = stored.device
            job.progress = max(self.progress, stored.progress)
        return job


def definitions(content: Content, names: Iterable[str]) -> str:
    """A hash of these domains as their users sent them, or of their absence."""
    entries = (content.domains.get(name, {}) for name in names)
    parts = [entry.get(AMENDMENTS) or entry.get(DEFINITION) for entry in entries]
    return blob_hash(json.dumps(parts).encode())
