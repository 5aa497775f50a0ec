"""One lane of one router: lease a job, run its handler, commit."""

import logging
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from hotroute.model.errors import ModelError
from hotroute.service.errors import (
    ServiceError,
    StoreCorrupt,
    StoreMismatch,
    StoreUnreachable,
    from_engine,
    newer_job,
)
from hotroute.service.history.log import History
from hotroute.service.history.manifest import EMPTY, Manifest
from hotroute.service.history.upgrade import lock_out_older_releases
from hotroute.service.jobs.job import JobError, JobRecord
from hotroute.service.logs import job_context
from hotroute.service.store.base import Lane, Lease, Store, StoredJob
from hotroute.service.worker.commit import Commit
from hotroute.service.worker.lease import Renewal
from hotroute.service.worker.task import Handler, Interrupted, NotYet, Outcome, Task

T = TypeVar("T")

log = logging.getLogger(__name__)

MAX_TRIES = 3
RETRY_SECONDS = 0.2


class Turns:
    """Lets a job run with all others ended, so that a crash can only be its own."""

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


class LaneWorker:
    def __init__(
        self,
        store: Store,
        lane: Lane,
        handler: Handler,
        device: str,
        stop: threading.Event,
        lease_seconds: float,
        turns: Turns,
    ) -> None:
        self._store = store
        self._lane: Lane = lane
        self._handler = handler
        self._device = device
        self._stop = stop
        self._lease_seconds = lease_seconds
        self._turns = turns
        self._history = History(store)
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
        with self._turns.beside_others():
            leased = self._claim()
            if leased is None:
                return False
            if leased[1].tries != MAX_TRIES:
                self._attempt(*leased)
                return True
            self.hand_back()
        with self._turns.alone():
            if not self._stop.is_set() and (leased := self._claim()):
                self._attempt(*leased)
        return True

    def _claim(self) -> tuple[Lease, StoredJob] | None:
        # The token outlives a call whose reply was lost, so asking again spends no second try.
        stored = self._store.lease(self._lane, self._token, self._lease_seconds, self._device)
        if stored is None:
            return None
        self._lease = lease = Lease(stored.id, self._token)
        self._token = uuid.uuid4().hex
        return lease, stored

    def _attempt(self, lease: Lease, stored: StoredJob) -> None:
        renewal = Renewal(self._store, lease, self._lease_seconds, self._stop)
        with job_context(stored.id), renewal, suppress(Interrupted):
            if self._work(lease, stored, renewal):
                self._lease = None
        self.hand_back()

    def _work(self, lease: Lease, stored: StoredJob, renewal: Renewal) -> bool:
        record = JobRecord.read(stored)
        started = time.monotonic()

        def commit() -> Commit:
            spent = record.but(
                seconds=record.seconds + time.monotonic() - started,
                progress=max(record.progress, renewal.share),
                device=self._device,
            )
            return Commit(self._store, lease, spent)

        try:
            if stored.tries > MAX_TRIES:
                raise _kills_its_worker()
            if unknown := record.unknown_fields():
                raise newer_job(f"the field {unknown[0]!r}")
            lock_out_older_releases(self._store)
            task = self._task(record, renewal)
            outcome = self._handler(task)
            done = self._patiently(lambda: commit().finish(task.manifest, outcome), renewal)
            result = _describe(outcome)
        except NotYet:
            self._rests_until = time.monotonic() + RETRY_SECONDS
            return False
        except StoreUnreachable:
            raise
        except Exception as exception:
            if isinstance(exception, StoreCorrupt) and record.id not in self._met_damage:
                # A failover may have lost what the job had read or written, so it starts again.
                self._met_damage.append(record.id)
                log.warning("The job starts again. %s", exception)
                return False
            error = _explain(exception)
            done = self._patiently(lambda: commit().fail(error), renewal)
            result = f"failed: {error.code}"
        seconds = round(time.monotonic() - started, 3)
        fields = {"kind": record.step.kind, "lane": self._lane, "seconds": seconds}
        log.info("Job %s", result if done else "was no longer this worker's", extra=fields)
        return done

    def _task(self, record: JobRecord, renewal: Renewal) -> Task:
        (payload,) = self._store.get_blobs([record.step.payload])
        return Task(record.but(payload=payload), self._latest(), self._store, renewal.progress)

    def _latest(self) -> Manifest:
        try:
            self._manifest = self._history.latest(self._manifest)
        except StoreMismatch:
            # A worker serves nothing, and this job was accepted on the history that is there now.
            log.error("The store was flushed or replaced. This worker reads it afresh.")
            self._manifest = self._history.latest()
        return self._manifest

    def _patiently(self, write: Callable[[], T], renewal: Renewal) -> T:
        """Wait out an outage, so that finished work is not done again."""
        while True:
            try:
                return write()
            except StoreUnreachable:
                self._stop.wait(RETRY_SECONDS)
                renewal.check()


def _kills_its_worker() -> ServiceError:
    return ServiceError(
        f"The worker died {MAX_TRIES} times while it ran this job, perhaps for lack of memory. "
        "Send less at once, or give the worker more memory.",
        code="worker_died",
    )


def _describe(outcome: Outcome) -> str:
    if outcome.rejection:
        return "rejected"
    return "goes on" if outcome.next_step else "succeeded"


def _explain(exception: Exception) -> JobError:
    if isinstance(exception, ModelError):
        exception = from_engine(exception)
    if isinstance(exception, ServiceError):
        return JobError(code=exception.code, message=exception.message, field=exception.field)
    log.error("Job raised an unexpected error", exc_info=exception)
    return JobError(
        code="internal_error",
        message=f"The job failed with an unexpected {type(exception).__name__}, and changed "
        "nothing. The worker's log has the details under this job's id.",
    )
