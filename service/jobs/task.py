"""What a job's handler is given, and what it gives back."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from hotroute.model.state.content import Content
from hotroute.service.errors import ServiceError
from hotroute.service.history.manifest import Manifest
from hotroute.service.history.tags import Precondition
from hotroute.service.store import Lane, Store

__all__ = ["Handler", "Interrupted", "Lane", "NewJob", "NotYet", "Outcome", "Task"]


@dataclass(frozen=True)
class NewJob:
    kind: str
    lane: Lane
    domains: tuple[str, ...]
    """An ordered job that names none is taken to touch them all, as a restore does."""
    payload: bytes = field(repr=False)
    creates: tuple[str, ...] = ()
    """Names that must neither exist nor be queued for creation."""
    keeps: tuple[str, ...] = ()
    """Hashes of blobs that clean-up keeps while the job is unfinished."""
    frees_space: bool = False
    """Lets the job into a full store."""
    once: str | None = None
    """At most one unfinished job has this key; another is dropped."""
    continues: bool = False
    """For a follow-up: the same job goes on, with this kind of work, lane and payload."""
    changes: tuple[str, ...] = ()
    """Names that must exist, or be those of a job that waits."""
    precondition: Precondition | None = None
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


class Interrupted(BaseException):
    """The job was cancelled, its lease was lost, or the worker is stopping.

    Not an `Exception`, so that no handler takes it for a failure of its own.
    """


class NotYet(Interrupted):
    """The job waits for another router's. It keeps its place, and is tried again shortly."""


@dataclass(frozen=True)
class Task:
    id: str
    kind: str
    payload: bytes = field(repr=False)
    manifest: Manifest = field(repr=False)
    store: Store
    progress: Callable[[float], None]
    """Takes the share done, 0 to 1. Costs no round trip, and raises `Interrupted`."""
    precondition: Precondition | None = None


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
    follow_ups: Sequence[NewJob] = ()
    expert_job: str | None = None
    checkpoint: bool = False
    merged: Sequence[str] = ()
    """The ids of queued jobs whose work this outcome holds too. They end with this one."""
    answers_repeats: bool = True
    """Whether the same request gets this job again, while its result is live."""


Handler = Callable[[Task], Outcome]
