"""Removes old versions, ended jobs, and the blobs that nothing names any more."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from hotroute.service.errors import Gone
from hotroute.service.history.retention import blobs_in_log, cut_log
from hotroute.service.jobs.job import JobRecord
from hotroute.service.jobs.queue import PAGE, Unfinished
from hotroute.service.store.base import Store

DAY = 86_400


@dataclass(frozen=True)
class Retention:
    versions: int = 1_000
    version_days: float = 30
    """Counted from when a version was replaced."""
    jobs: int = 10_000
    job_days: float = 7
    grace_seconds: float = 600
    """No blob or ended job is removed sooner: a writer may be about to name it, a client to ask."""
    every_seconds: float = 60


@dataclass(frozen=True)
class Cleaned:
    versions: int
    jobs: int
    blobs: int


def clean_up(store: Store, retention: Retention) -> Cleaned:
    """Safe beside writers, backups and other clean-ups.

    Whatever is queued or committed after the queue is read here touches the blobs that it names,
    and the sweep spares every blob that was touched since before that.
    """
    newest = store.head().version
    queue, waiting = Unfinished(store).read()
    spare = min([newest, *(record.since for record in waiting)])
    moment = min([queue.now - retention.grace_seconds, *(record.created_at for record in waiting)])
    versions = blobs = 0
    # Gone means that another worker cut the log meanwhile, and is doing the same work.
    with suppress(Gone):
        before = queue.now - retention.version_days * DAY
        versions = cut_log(store, retention.versions, before, spare)
        unused = set(store.blobs_before(moment))
        unused -= {name for record in waiting for name in record.step.blobs()}
        if unused:
            blobs = store.sweep(sorted(unused - blobs_in_log(store)), moment)
    return Cleaned(versions, _forget_jobs(store, retention, queue.now), blobs)


def _forget_jobs(store: Store, retention: Retention, now: float) -> int:
    ids = store.ended()
    surplus = set(ids[: max(0, len(ids) - retention.jobs)])
    first = store.head().first

    def is_due(record: JobRecord) -> bool:
        age = now - record.ended_at
        # A report can quote the version that its job ran on, so it goes with that one.
        outlived = first > 1 and record.ended_on < first
        due = record.id in surplus or age > retention.job_days * DAY or outlived
        return due and age >= retention.grace_seconds

    forgotten = 0
    for start in range(0, len(ids), PAGE):
        page = ids[start : start + PAGE]
        due = [record.id for record in takewhile(is_due, map(JobRecord.read, store.jobs(page)))]
        if due:
            store.forget(due)
        forgotten += len(due)
        if len(due) < len(page):
            break
    return forgotten
