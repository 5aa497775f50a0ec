"""A job's two shapes: `JobRecord` is stored, and `Job` is what callers see."""

import json
import uuid
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import to_json

from hotroute.model.changes.differences import Difference, differences
from hotroute.model.changes.kinds import Report
from hotroute.model.routing.confidence import REFUSAL_RATE
from hotroute.model.schema.limits import STORED
from hotroute.model.state.content import AMENDMENTS, DEFINITION, FORMAT, Content
from hotroute.model.state.state import State
from hotroute.service.errors import newer_job
from hotroute.service.history.tags import Precondition
from hotroute.service.store.base import JobWrite, Lane, Store, StoredJob, blob_hash

P = TypeVar("P", bound=BaseModel)

_MOST_LISTED = 50
_LONGEST_EXAMPLE = 300
_MOST_REMOVED_CHARACTERS = 2_000_000
_REMOVED_IN_A_LIST = 5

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
    message: str | None = None
    author: str | None = None
    """The id of the router's key that asked for it, or the role of the service's key."""

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")


class Step(BaseModel):
    """The part of a record that says what to do next. A rebuild's is to train, then to install."""

    model_config = ConfigDict(extra="allow")

    kind: str
    lane: Lane
    payload: str
    """The hash of the payload's blob."""
    size: int
    keeps: list[str]
    """The hashes of other blobs that clean-up keeps while the job is unfinished."""
    frees_space: bool
    """Lets the job into a full store."""
    precondition: Precondition | None = None

    def blobs(self) -> list[str]:
        return [self.payload, *self.keeps]


class JobRecord(BaseModel):
    """A job, from the request that makes it to its end. Times are seconds on the store's clock."""

    model_config = ConfigDict(frozen=True, extra="allow")

    id: str
    kind: str
    lane: Lane
    """The lane that it started in."""
    domains: list[str]
    creates: list[str]
    """Names that must neither exist nor be queued for creation."""
    once: str | None
    """At most one unfinished job has this key; another is dropped."""
    request: str
    """A hash of what was asked, by which a repeat is known. Empty for a follow-up."""
    created_at: float
    since: int
    """The newest version when it was queued. Clean-up keeps that and all later ones for it."""
    step: Step
    message: str | None = None
    author: str | None = None
    replay: bool = False
    """Whether this dry run also answers the logged traffic with both models."""
    refusal_rate: float = REFUSAL_RATE
    """The router's, when the job was queued. Tests and a replay are answered at this rate."""
    trace: str | None = None
    """The `traceparent` of the request that led to it."""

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

    # The record's JSON leaves these two out.
    payload: bytes = Field(default=b"", repr=False)
    """The blob that `step.payload` names. It is stored apart, and read only to run the job."""
    must_exist: list[str] = []
    """Names that `submit` must find among the domains, or in a job that waits."""

    @classmethod
    def new(
        cls,
        kind: str,
        lane: Lane,
        payload: bytes,
        domains: Sequence[str] = (),
        *,
        creates: Sequence[str] = (),
        must_exist: Sequence[str] = (),
        keeps: Iterable[str] = (),
        frees_space: bool = False,
        once: str | None = None,
    ) -> Self:
        """A job that is not queued yet. Queuing it sets `request`, `created_at` and `since`."""
        step = Step(
            kind=kind,
            lane=lane,
            payload=blob_hash(payload),
            size=len(payload),
            keeps=sorted(keeps),
            frees_space=frees_space,
        )
        return cls(
            id=uuid.uuid4().hex,
            kind=kind,
            lane=lane,
            domains=list(domains),
            creates=list(creates),
            once=once,
            request="",
            created_at=0,
            since=0,
            step=step,
            payload=payload,
            must_exist=list(must_exist),
        )

    @classmethod
    def read(cls, row: StoredJob) -> Self:
        job = cls.model_validate_json(row.body)
        if not row.leased:
            return job
        return job.but(
            status="running", device=row.device, progress=max(job.progress, row.progress)
        )

    def write(self) -> JobWrite:
        """Puts it at the end of its lane, or ends it. One with a `result` can be found again."""
        body = self.model_dump_json(exclude={"payload", "must_exist"}, exclude_defaults=True)
        lane = None if self.ended else self.step.lane
        return JobWrite(self.id, lane, body, key=self.request if self.result else "")

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")

    def ended_as(self, status: Status, error: JobError, now: float, newest: int) -> Self:
        return self.but(status=status, error=error, ended_at=now, ended_on=newest)

    def with_payload(self, store: Store) -> Self:
        return self.but(payload=store.get_blobs([self.step.payload])[0])

    def read_payload(self, model: type[P]) -> P:
        fields = json.loads(self.payload)
        if (found := fields.pop("format", FORMAT)) > FORMAT:
            raise newer_job(f"format {found}")
        try:
            return model.model_validate(fields, context=STORED)
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"]))
            raise newer_job(f"the field {place[:200]!r}, or a value there") from None

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def only_if(self, precondition: Precondition | None) -> Self:
        return self.but(step=self.step.model_copy(update={"precondition": precondition}))

    def affects_all(self) -> bool:
        """True if it names no domain, and for feedback, which can take an example from any."""
        return not self.domains or self.kind == "feedback"

    def unknown_fields(self) -> list[str]:
        """Fields that a newer release wrote. They are kept, and the job must not run here."""
        return [*(self.model_extra or ()), *(self.step.model_extra or ())]

    def counts(self) -> dict[str, float]:
        """What this ended job adds to the store's counters."""
        labels = f"{self.status} {self.kind}"
        return {f"jobs {labels}": 1, f"seconds {labels}": self.seconds}

    def view(self) -> Job:
        created_at = datetime.fromtimestamp(self.created_at, UTC)
        return Job.model_validate(vars(self) | {"created_at": created_at})


def dump_payload(payload: BaseModel) -> bytes:
    return to_json({"format": FORMAT} | payload.model_dump(exclude_unset=True))


def definitions(content: Content, names: Iterable[str]) -> str:
    """A hash of these domains as their users sent them, or of their absence."""
    entries = (content.domains.get(name, {}) for name in names)
    parts = [entry.get(AMENDMENTS) or entry.get(DEFINITION) for entry in entries]
    return blob_hash(json.dumps(parts).encode())


def report_fields(report: Report) -> dict[str, Any]:
    """A change's report as JSON, of bounded size."""
    failed = [
        vars(each) | {"utterance": each.utterance[:_LONGEST_EXAMPLE]}
        for each in report.failed_tests[:_MOST_LISTED]
    ]
    return {
        "domains": list(report.domains),
        "warnings": list(report.warnings[:_MOST_LISTED]),
        "regressions": [
            vars(each) | {"examples": [text[:_LONGEST_EXAMPLE] for text in each.examples]}
            for each in report.regressions[:_MOST_LISTED]
        ],
        "changes": change_rows(report.differences),
        **({"failed_tests": failed} if failed else {}),
    }


def report_of_emptying(state: State) -> dict[str, Any]:
    return report_fields(Report(differences=differences(state, State())))


def change_rows(found: Sequence[Difference]) -> list[dict[str, Any]]:
    """Every removed example is quoted while there is room. Domains that lose few come first."""
    room, quoted = _MOST_REMOVED_CHARACTERS, {}
    for row in sorted(found, key=lambda row: row.examples_removed):
        quoted[row.name] = [text for text in row.removed if (room := room - len(text) - 3) >= 0]
    return [vars(row) | {"fields": list(row.fields), "removed": quoted[row.name]} for row in found]


def abridged(report: dict[str, Any]) -> dict[str, Any]:
    """For a list of jobs, which must not grow with the examples that they removed."""
    if not any(len(row["removed"]) > _REMOVED_IN_A_LIST for row in report.get("changes", ())):
        return report
    rows = [row | {"removed": row["removed"][:_REMOVED_IN_A_LIST]} for row in report["changes"]]
    return report | {"changes": rows}
