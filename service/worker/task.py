"""What a job's handler is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from hotroute.model.state.content import Content
from hotroute.service.errors import ServiceError
from hotroute.service.history.manifest import Manifest
from hotroute.service.jobs.job import JobRecord
from hotroute.service.store import Store


class Interrupted(BaseException):
    """The job was cancelled, its lease was lost, or the worker is stopping.

    Not an `Exception`, so that no handler takes it for a failure of its own.
    """


class NotYet(Interrupted):
    """The job waits for another router's. It keeps its place, and is tried again shortly."""


@dataclass(frozen=True)
class Task:
    job: JobRecord
    manifest: Manifest = field(repr=False)
    store: Store
    progress: Callable[[float], None]
    """Takes the share done, 0 to 1. Costs no round trip, and raises `Interrupted`."""

    @property
    def id(self) -> str:
        return self.job.id

    @property
    def kind(self) -> str:
        return self.job.step.kind

    @property
    def payload(self) -> bytes:
        return self.job.payload


@dataclass(frozen=True)
class Outcome:
    content: Content | None = None
    """The next version. None, or the same as the task's, makes no version."""
    blobs: Sequence[bytes] = field(default=(), repr=False)
    change: dict[str, Any] = field(default_factory=dict)
    """What the list of versions says about this one."""
    report: dict[str, Any] | None = None
    rejection: ServiceError | None = None
    """Ends the job as rejected. Only the report is then kept."""
    next_step: JobRecord | None = None
    follow_ups: Sequence[JobRecord] = ()
    expert_job: str | None = None
    checkpoint: bool = False
    merged: Sequence[str] = ()
    """The ids of queued jobs whose work this outcome holds too. They end with this one."""
    answers_repeats: bool = True
    """Whether the same request gets this job again, while its result is live."""


Handler = Callable[[Task], Outcome]
