"""One lane of one router: it claims a job, renews its lease, and runs it."""

import logging
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from hotroute.model.errors import ModelError
from hotroute.service import tracing
from hotroute.service.errors import (
    RouterNotFound,
    ServiceError,
    StoreCorrupt,
    StoreError,
    StoreMismatch,
    StoreUnreachable,
    from_engine,
    newer_job,
)
from hotroute.service.history.log import History
from hotroute.service.history.manifest import EMPTY, Manifest
from hotroute.service.jobs.job import JobRecord
from hotroute.service.logs import job_context
from hotroute.service.store.base import Lane, Lease, Store, StoredJob
from hotroute.service.worker.commit import (
    RETRY_SECONDS,
    Attempt,
    CommitRefused,
    Interrupted,
    NotYet,
)

log = logging.getLogger(__name__)

MAX_TRIES = 3
RENEWALS_PER_LEASE = 5
_KILLS_ITS_WORKER = (
    f"The worker died {MAX_TRIES} times while it ran this job, perhaps for lack of memory. "
    "Send less at once, or give the worker more memory."
)

Handler = Callable[[Attempt], None]
"""Does the job's work, and ends with the attempt's `commit` or `reject`."""


class Isolation:
    """Lets a job's last try run alone in the process, so that a crash can only be its own."""

    def __init__(self) -> None:
        self._entry = threading.Lock()
        self._changed = threading.Condition()
        self._running = 0

    @contextmanager
    def beside_others(self) -> Iterator[None]:
        with self._entry, self._changed:
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    @contextmanager
    def alone(self) -> Iterator[None]:
        with self._entry:
            with self._changed:
                self._changed.wait_for(lambda: not self._running)
            yield


@dataclass
class LaneWorker:
    _store: Store
    _lane: Lane
    _handler: Handler
    _device: str
    _stop: threading.Event
    _lease_seconds: float
    _isolation: Isolation

    def __post_init__(self) -> None:
        self._manifest = EMPTY
        self._lease: Lease | None = None
        self._rests_until = 0.0
        self._token = uuid.uuid4().hex
        self._met_damage: deque[str] = deque(maxlen=256)

    def hand_back(self) -> None:
        """Give up a job that did not end, and refund its try."""
        if lease := self._lease:
            self._store.release(lease)
            self._lease = None

    def take_turn(self) -> bool:
        """Run one job, if there is one."""
        self.hand_back()
        if time.monotonic() < self._rests_until:
            return False
        with self._isolation.beside_others():
            leased = self._claim()
            if leased is None:
                return False
            if leased[1].tries != MAX_TRIES:
                self._attempt(*leased)
                return True
            self.hand_back()
        with self._isolation.alone():
            if not self._stop.is_set() and (leased := self._claim()):
                self._attempt(*leased)
        return True

    def _claim(self) -> tuple[Lease, StoredJob] | None:
        # The token changes only after a reply, so repeating a lost call spends no second try.
        stored = self._store.lease(self._lane, self._token, self._lease_seconds, self._device)
        if stored is None:
            return None
        self._lease = lease = Lease(stored.id, self._token)
        self._token = uuid.uuid4().hex
        return lease, stored

    def _attempt(self, lease: Lease, stored: StoredJob) -> None:
        job, done = JobRecord.read(stored), threading.Event()
        attempt = Attempt(self._store, job, lease, self._device, self._stop)
        threading.Thread(
            target=self._renew, args=(attempt, done), name="lease", daemon=True
        ).start()
        with job_context(job.id), tracing.job_span(job.step.kind, job.id, job.trace) as span:
            try:
                self._run(attempt, stored.tries)
                self._lease = None
                _log_end(job, attempt, _describe(attempt.job))
                tracing.note_job(span, attempt.job.status, attempt.job.model_version)
            except CommitRefused:
                _log_end(job, attempt, "was no longer this worker's")
            except NotYet:
                self._rests_until = time.monotonic() + RETRY_SECONDS
            except Interrupted:
                pass
            finally:
                done.set()
        self.hand_back()

    def _renew(self, attempt: Attempt, done: threading.Event) -> None:
        """The job goes on through an outage. Its commit checks the lease again."""
        while not (attempt.lease_lost or done.wait(self._lease_seconds / RENEWALS_PER_LEASE)):
            try:
                if not self._store.renew(attempt.lease, self._lease_seconds, attempt.share):
                    attempt.lease_lost = True
                    # This worker is alive, so the try is refunded without waiting for the handler.
                    self._store.release(attempt.lease)
            except StoreError as error:
                attempt.lease_lost |= isinstance(error, RouterNotFound)

    def _run(self, attempt: Attempt, tries: int) -> None:
        """An error ends the job as failed, except an outage and the first sign of damage."""
        job = attempt.job
        try:
            if tries > MAX_TRIES:
                raise ServiceError(_KILLS_ITS_WORKER, code="worker_died")
            if unknown := job.unknown_fields():
                raise newer_job(f"the field {unknown[0]!r}")
            attempt.job, attempt.parent = job.with_payload(self._store), self._latest()
            self._handler(attempt)
        except StoreUnreachable:
            raise
        except Exception as exception:
            if isinstance(exception, StoreCorrupt) and job.id not in self._met_damage:
                # A failover may have lost what the job had read or written, so it starts again.
                self._met_damage.append(job.id)
                log.warning("The job starts again. %s", exception)
                raise Interrupted from None
            attempt.fail(_explain(exception))

    def _latest(self) -> Manifest:
        try:
            self._manifest = History(self._store).latest(self._manifest)
        except StoreMismatch:
            # Unlike a replica, a worker can go on: the job was queued in the store as it is now.
            log.error("The store was flushed or replaced. This worker reads it afresh.")
            self._manifest = History(self._store).latest()
        return self._manifest


def _log_end(job: JobRecord, attempt: Attempt, result: str) -> None:
    fields = {"kind": job.step.kind, "lane": job.step.lane, "seconds": round(attempt.seconds, 3)}
    log.info("Job %s", result, extra=fields)


def _describe(job: JobRecord) -> str:
    if job.status == "failed" and job.error:
        return f"failed: {job.error.code}"
    return "goes on" if job.status == "running" else job.status


def _explain(exception: Exception) -> ServiceError:
    if isinstance(exception, ModelError):
        return from_engine(exception)
    if isinstance(exception, ServiceError):
        return exception
    log.error("Job raised an unexpected error", exc_info=exception)
    return ServiceError(
        f"The job failed with an unexpected {type(exception).__name__}, and changed "
        "nothing. The worker's log has the details under this job's id."
    )
