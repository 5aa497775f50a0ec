"""Ends a leased job: its version, its result and its follow-ups take effect in one step."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from hotroute.model.deferring.records import Lesson
from hotroute.model.state.content import Content
from hotroute.service.errors import ServiceError, StoreUnreachable
from hotroute.service.history.log import PendingCommit, prepare_commit
from hotroute.service.history.manifest import EMPTY
from hotroute.service.jobs.job import JobError, JobRecord, Status, definitions
from hotroute.service.jobs.queue import Unfinished
from hotroute.service.store.base import Lease, Store, Transaction
from hotroute.service.tracing import traced

RETRY_SECONDS = 0.2
_WITH_CHECKPOINT = ("restore", "copy", "install")


class Interrupted(BaseException):
    """The job was cancelled, its lease was lost, or the worker is stopping.

    Not an `Exception`, so that no handler takes it for a failure of its own.
    """


class CommitRefused(Interrupted):
    """The lease was lost, the parent is not the newest version, or a merged job was cancelled."""


class NotYet(Interrupted):
    """The job waits for another router's. It keeps its place, and is tried again shortly."""


class Attempt:
    """One try at a leased job: what it reads, and what it will commit.

    Nothing that is set or staged here is seen before `commit`. `reject` and `fail` drop it.
    """

    def __init__(
        self, store: Store, job: JobRecord, lease: Lease, device: str, stop: threading.Event
    ) -> None:
        self.store, self.job, self.lease = store, job, lease
        self.parent = EMPTY
        """The version that the job runs on."""
        self.share = 0.0
        self.lease_lost = False
        self.next_step: JobRecord | None = None
        """If set, the job does not end. It goes on with this one's step and payload."""
        self.follow_ups: Sequence[JobRecord] = ()
        self.merged: Sequence[JobRecord] = ()
        """Queued jobs whose work is done here too. They end with this one."""
        self.lessons: Sequence[Lesson] = ()
        """The language model's answers that waited when a job that learns them began."""
        self.source: dict[str, Any] | None = None
        """For a copy, the router and the version that it takes."""
        self.blobs: list[bytes] = []
        """New blobs that the staged version or the later jobs name."""
        self._version: PendingCommit | None = None
        self._result = ""
        self._device, self._stop, self._started = device, stop, time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def progress(self, share: float) -> None:
        """Takes the share done, 0 to 1. Costs no round trip, and raises `Interrupted`."""
        self.share = max(self.share, min(float(share), 1.0))
        if self.lease_lost or self._stop.is_set():
            raise Interrupted

    def stage(self, content: Content, blobs: Iterable[bytes], summary: dict[str, Any]) -> None:
        """Make this the next version, unless it equals the parent. `summary` is its `change`."""
        step = self.job.step
        self._version = prepare_commit(self.parent, content, summary, step.kind in _WITH_CHECKPOINT)
        self.blobs += blobs
        if self._version:
            if step.lane != "ordered":
                raise ValueError("Only the ordered lane commits.")
            self.blobs += self._version.blobs
            self._result = definitions(content, self.job.domains) if self.job.domains else ""

    @traced("commit")
    def commit(self, report: dict[str, Any] | None = None, *, repeatable: bool = False) -> None:
        """With `repeatable`, the same request gets this job again while its result is live."""
        job = self.job.but(
            report=self.job.report if report is None else report,
            result=self._result if repeatable else "",
            expert_job=next(
                (each.id for each in self.follow_ups if each.kind == "expert"), self.job.expert_job
            ),
        )
        self._patiently(lambda: self._commit(job))

    def continue_with(self, next_step: JobRecord) -> None:
        self.next_step = next_step
        self.commit()

    def reject(self, error: ServiceError, report: dict[str, Any] | None = None) -> None:
        self._patiently(lambda: self._end(self.job.but(report=report), "rejected", error))

    def fail(self, error: ServiceError) -> None:
        self._patiently(lambda: self._end(self.job, "failed", error))

    def _patiently(self, write: Callable[[], JobRecord]) -> None:
        """Wait out an outage, so that finished work is not done again."""
        while True:
            try:
                self.job = write()
                return
            except StoreUnreachable:
                self._stop.wait(RETRY_SECONDS)
                self.progress(0)

    def _end(self, job: JobRecord, status: Status, error: ServiceError) -> JobRecord:
        cause = JobError(code=error.code, message=error.message, field=error.field)
        now, newest = self.store.queue().now, self.store.head().version
        job = self._with_work_done(job).ended_as(status, cause, now, newest)
        change = Transaction(if_lease=self.lease, jobs=[job.write()], counts=job.counts())
        if not self.store.apply(change):
            raise CommitRefused
        return job

    def _commit(self, job: JobRecord) -> JobRecord:
        store, unfinished = self.store, Unfinished(self.store)
        payloads = [each.payload for each in (self.next_step, *self.follow_ups) if each]
        if self._version or payloads:
            store.put_blobs([*self.blobs, *payloads], use_reserve=job.step.frees_space)
        reads_queue = bool(self.merged) or any(each.once for each in self.follow_ups)
        inherited = {"refusal_rate": job.refusal_rate, "trace": job.trace}
        while True:
            queue, waiting = unfinished.read() if reads_queue else (store.queue(), [])
            if {each.id for each in self.merged} - {each.id for each in waiting}:
                raise CommitRefused
            version = self._version.entry.version if self._version else store.head().version
            done = self._after_this_step(self._with_work_done(job), queue.now, version)
            follow_ups = [
                each.but(created_at=queue.now, since=version, **inherited)
                for each in self._new_follow_ups(waiting)
            ]
            change = self._change(done, follow_ups)
            if store.apply(replace(change, if_revision=queue.revision if reads_queue else None)):
                return done
            if not reads_queue or store.queue().revision == queue.revision:
                raise CommitRefused

    def _with_work_done(self, job: JobRecord) -> JobRecord:
        seconds, progress = job.seconds + self.seconds, max(job.progress, self.share)
        return job.but(seconds=seconds, progress=progress, device=self._device)

    def _after_this_step(self, job: JobRecord, now: float, version: int) -> JobRecord:
        if self.next_step:
            return job.but(status="running", step=self.next_step.step, result="")
        return job.but(
            status="succeeded",
            progress=1.0,
            model_version=version,
            ended_at=now,
            ended_on=version - 1 if self._version else version,
        )

    def _new_follow_ups(self, waiting: list[JobRecord]) -> list[JobRecord]:
        """Without those whose `once` key an unfinished job has."""
        taken = {other.once for other in waiting if self.next_step or other.id != self.job.id}
        jobs = []
        for job in self.follow_ups:
            if job.once is None or job.once not in taken:
                taken.add(job.once)
                jobs.append(job)
        return jobs

    def _change(self, done: JobRecord, follow_ups: list[JobRecord]) -> Transaction:
        jobs = [done, *follow_ups, *(_ended_with(done, job) for job in self.merged)]
        counts, needs = Counter[str](), set(self._version.needs if self._version else ())
        for job in jobs:
            if job.ended:
                counts.update(job.counts())
            else:
                needs.update(job.step.blobs())
        return Transaction(
            if_digest=self.parent.digest if self.job.step.lane == "ordered" else None,
            if_lease=self.lease,
            needs=sorted(needs),
            entries=[self._version.entry] if self._version else [],
            jobs=[job.write() for job in jobs],
            counts=counts,
        )


def _ended_with(done: JobRecord, merged: JobRecord) -> JobRecord:
    """A merged job ends as `done` did, with its own domains' share of the report."""
    shared = "status", "progress", "device", "model_version", "expert_job", "ended_at", "ended_on"
    report = done.report or {}
    own = [each for each in report.get("domains", ()) if each["name"] in merged.domains]
    return merged.but(report=report | {"domains": own}, **{n: getattr(done, n) for n in shared})
