"""The queue: submitting, reading and cancelling jobs."""

import json
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hotroute.model.changes.plan import already_exists, no_such_domain
from hotroute.model.routing.confidence import REFUSAL_RATE
from hotroute.service.errors import Conflict, NotFound, Overloaded, StoreCorrupt, from_engine
from hotroute.service.history.log import History
from hotroute.service.history.manifest import Manifest
from hotroute.service.jobs.job import Job, JobError, JobRecord, definitions
from hotroute.service.store.base import LANES, Lane, Queue, Store, Transaction, blob_hash
from hotroute.service.tracing import traceparent

PAGE = 200


@dataclass(frozen=True)
class JobStats:
    depth: dict[Lane, int]
    oldest_seconds: dict[Lane, float]
    counts: dict[tuple[str, str], int]
    """Ended jobs by kind and status, since the store began."""
    seconds: dict[tuple[str, str], float]
    """The time that workers spent on them."""


class Unfinished:
    """Reads the queue's records, each only once while it stays in its lane."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[Lane, dict[str, JobRecord]] = {lane: {} for lane in LANES}

    def read(self) -> tuple[Queue, list[JobRecord]]:
        """The records are in the order in which their jobs were accepted."""
        queue = self._store.queue()
        for lane, ids in queue.lanes.items():
            known = self._known[lane]
            if list(known) == ids:
                continue
            new = {job.id: job for job in self._store.jobs([i for i in ids if i not in known])}
            self._known[lane] = {
                i: known.get(i) or JobRecord.read(new[i]) for i in ids if i in known or i in new
            }
        waiting = (record for lane in LANES for record in self._known[lane].values())
        return queue, sorted(waiting, key=lambda record: record.created_at)


def read_jobs(store: Store, ids: Sequence[str]) -> Iterator[JobRecord]:
    """Reads them a page at a time, as they are needed. Unknown ids are skipped."""
    for start in range(0, len(ids), PAGE):
        yield from map(JobRecord.read, store.jobs(ids[start : start + PAGE]))


def earlier_job_waits(store: Store, job: JobRecord) -> bool:
    """Whether an unfinished job of the same kind was accepted before this one."""
    _, waiting = Unfinished(store).read()
    return any(other.kind == job.kind and other.created_at < job.created_at for other in waiting)


class Jobs:
    def __init__(
        self,
        store: Store,
        max_jobs: int = 10_000,
        max_bytes: int = 512 << 20,
        refusal_rate: float = REFUSAL_RATE,
    ) -> None:
        self._store = store
        self._refusal_rate = refusal_rate
        self._history = History(store)
        self._max_jobs = max_jobs
        self._max_bytes = max_bytes
        self._unfinished = Unfinished(store)
        # Submits from one process take turns; those of different processes retry.
        self._turn = threading.Lock()

    def submit(self, job: JobRecord, seen: Manifest) -> Job:
        """Store the job, or give the one that it repeats.

        The rules are checked here against one revision of the store, and the write takes effect
        only on that revision.
        """
        job = job.but(refusal_rate=self._refusal_rate, trace=traceparent())
        try:
            return self._submit(job, seen)
        except StoreCorrupt:  # A failover may have lost the payload just after it was written.
            return self._submit(job, seen)

    def _submit(self, job: JobRecord, seen: Manifest) -> Job:
        # Outside the lock, so that in an outage submits fail side by side, not one by one.
        seen = self._history.latest(seen)
        precondition, has_payload = job.step.precondition, False
        tags = [*(precondition.tags if precondition else ()), *(["replay"] if job.replay else ())]
        request = blob_hash(json.dumps([job.kind, job.domains, job.step.payload, *tags]).encode())
        with self._turn:
            while True:
                queue, waiting = self._unfinished.read()
                seen = self._history.latest(seen)
                record = job.but(request=request, created_at=queue.now, since=seen.version)
                # Its own id is there if an earlier write took effect and only the reply was lost.
                for own in read_jobs(self._store, [record.id]):
                    return own.view()
                if not precondition:
                    _check_present(job.must_exist, waiting, seen)
                if same := self._same_job(record, waiting, seen):
                    return same
                if precondition:  # The worker checks again, after the jobs that wait.
                    precondition.check(seen)
                _check_names(record, waiting, seen)
                self._check_room(record, waiting)
                if not has_payload:
                    self._store.put_blobs([job.payload], use_reserve=job.step.frees_space)
                    has_payload = True
                change = Transaction(
                    if_revision=queue.revision,
                    if_digest=seen.digest,
                    needs=record.step.blobs(),
                    jobs=[record.write()],
                )
                if self._store.apply(change):
                    return record.view()

    def get(self, job_id: str) -> Job:
        return self._record(job_id).view()

    def recent(
        self, domain: str | None = None, status: str | None = None, limit: int = 100
    ) -> list[Job]:
        """Unfinished jobs, then ended ones; each group has its newest first."""
        lanes = self._store.queue().lanes
        ids = [i for lane in reversed(LANES) for i in reversed(lanes[lane])]
        if status not in ("queued", "running"):
            ids += reversed(self._store.ended())
        found: list[Job] = []
        for job in read_jobs(self._store, list(dict.fromkeys(ids))):
            if len(found) >= limit:
                break
            if (domain is None or domain in job.domains) and status in (None, job.status):
                found.append(job.view())
        return found

    def cancel(self, job_id: str) -> Job:
        """End the job at once. A worker that is running it can no longer commit."""
        while True:
            queue, job = self._store.queue(), self._record(job_id)
            if job.status == "cancelled":
                return job.view()
            if job.ended:
                raise Conflict(
                    f"The job has already ended as {job.status}, so it cannot be cancelled.",
                    code="job_ended",
                )
            error = JobError(code="cancelled", message="The job was cancelled on request.")
            job = job.ended_as("cancelled", error, queue.now, self._store.head().version)
            if self._store.apply(
                Transaction(queue.revision, jobs=[job.write()], counts=job.counts())
            ):
                return job.view()

    def _record(self, job_id: str) -> JobRecord:
        for job in read_jobs(self._store, [job_id]):
            return job
        raise NotFound("There is no job with this id. Ended jobs are cleaned up after a time.")

    def stats(self) -> JobStats:
        queue = self._store.queue()
        oldest: dict[Lane, float] = dict.fromkeys(LANES, 0.0)
        for lane, ids in queue.lanes.items():
            for job in read_jobs(self._store, ids[:1]):
                oldest[lane] = max(0.0, queue.now - job.created_at)
        stats = JobStats({lane: len(ids) for lane, ids in queue.lanes.items()}, oldest, {}, {})
        for name, value in self._store.counts().items():
            unit, status, kind = name.split(" ", 2)
            if unit == "jobs":
                stats.counts[kind, status] = int(value)
            elif unit == "seconds":
                stats.seconds[kind, status] = value
        return stats

    def _same_job(self, record: JobRecord, waiting: list[JobRecord], live: Manifest) -> Job | None:
        if record.once is not None:
            for other in waiting:
                if other.once == record.once:
                    return self.get(other.id)
        repeats = [n for n, other in enumerate(waiting) if other.request == record.request]
        if repeats:
            later = waiting[repeats[-1] + 1 :]
            return None if _may_undo(later, record) else self.get(waiting[repeats[-1]].id)
        earlier = self._store.find_job(record.request)
        for ended in read_jobs(self._store, [earlier] if earlier else []):
            is_live = ended.result == definitions(live.content, record.domains)
            if is_live and not _may_undo(waiting, record):
                return ended.view()
        return None

    def _check_room(self, record: JobRecord, waiting: list[JobRecord]) -> None:
        size = sum(other.step.size for other in waiting)
        if len(waiting) >= self._max_jobs:
            cause = f"{len(waiting):,} jobs are waiting, which is the limit."
        elif waiting and size + record.step.size > self._max_bytes:
            cause = (
                f"The jobs that are waiting hold {size:,} bytes, and this one would pass the "
                f"limit of {self._max_bytes:,}."
            )
        else:
            return
        raise Overloaded(f"{cause} Try again shortly.", code="queue_full")


def _may_undo(others: list[JobRecord], record: JobRecord) -> bool:
    """Whether one of these requests changes a domain that `record` changes."""
    names = set(record.domains)
    return any(
        record.affects_all() or other.affects_all() or not names.isdisjoint(other.domains)
        for other in others
        if other.request and other.lane == record.lane
    )


def _check_present(names: Sequence[str], waiting: list[JobRecord], live: Manifest) -> None:
    for name in names:
        if name not in live.content.domains and not any(name in job.domains for job in waiting):
            raise from_engine(no_such_domain(name))


def _check_names(record: JobRecord, waiting: list[JobRecord], live: Manifest) -> None:
    queued = {name: other.id for other in waiting for name in other.creates}
    for name in record.creates:
        if name in live.content.domains:
            raise from_engine(already_exists(name))
        if name in queued:
            raise from_engine(already_exists(name, f"is already queued, in job {queued[name]}"))
