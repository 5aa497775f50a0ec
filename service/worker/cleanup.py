"""Clean-up removes old versions, jobs and traffic, and the blobs that nothing names any more."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile

from hotroute.service.errors import Gone, RouterNotFound, StoreError
from hotroute.service.history.log import History
from hotroute.service.jobs.job import JobRecord
from hotroute.service.jobs.queue import PAGE, Unfinished, read_jobs
from hotroute.service.routers.directory import CLEAN_AFTER_SECONDS, Directory
from hotroute.service.routers.record import RouterRecord
from hotroute.service.settings import Settings
from hotroute.service.store.base import Store
from hotroute.service.store.catalog import DEFAULT, HIDDEN, MOST_DUE
from hotroute.service.traffic.reviews import tend_traffic
from hotroute.service.traffic.schema import DAY
from hotroute.service.traffic.settling import settle
from hotroute.service.traffic.traffic_log import TrafficLog

log = logging.getLogger(__name__)

FIRST_SCRUB_SECONDS = 3_600.0
_WITH_TRAFFIC_SECONDS = 3_600


@dataclass(frozen=True)
class Retention:
    """How many versions and ended jobs clean-up keeps, and for how long."""

    versions: int = 1_000
    version_days: float = 30
    """Counted from when a version was replaced."""
    jobs: int = 10_000
    job_days: float = 7
    grace_seconds: float = 600
    """Nothing newer is removed: a writer may yet name the blob, or a client ask for the job."""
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
        versions = History(store).cut(retention.versions, before, spare)
        unused = set(store.blobs_before(moment))
        unused -= {name for record in waiting for name in record.step.blobs()}
        if unused:
            blobs = store.sweep(sorted(unused - History(store).blobs()), moment)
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

    due = [record.id for record in takewhile(is_due, read_jobs(store, ids))]
    for start in range(0, len(due), PAGE):
        store.forget(due[start : start + PAGE])
    return len(due)


class Cleaner:
    """Cleans up all routers. The catalog says which are due, so an idle one costs nothing."""

    def __init__(self, store: Store, retention: Retention, settings: Settings) -> None:
        self._directory, self._catalog = Directory(store), store.catalog
        self._retention, self._settings = retention, settings
        self._store = store

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(self._retention.every_seconds):
            with _put_off():
                self.clean(self._store, self._directory.get(DEFAULT))
            with _put_off():
                while self._check_work() == MOST_DUE and not stop.is_set():
                    pass
                while self._clean_due() == MOST_DUE and not stop.is_set():
                    pass

    def _check_work(self) -> int:
        """Take routers whose jobs have ended off the list of work, and announce the others again.

        A process can die between a write and its announcement. This makes up for that.
        """
        old = self._catalog.due("work", self._retention.every_seconds / 2)
        for name, mark in old.items():
            ended = False
            if not name.startswith(HIDDEN):
                with _put_off(), self._directory.store_of(self._directory.get(name)) as store:
                    ended = not any(store.queue().lanes.values())
            if ended:
                self._catalog.mark(["changed"], [name])
                self._catalog.mark(["clean"], [name], CLEAN_AFTER_SECONDS)
                self._catalog.move("work", name, mark, None)
            else:
                self._catalog.mark(["changed", "work"], [name])
        return len(old)

    def _clean_due(self) -> int:
        due = self._catalog.due("clean")
        for name, mark in due.items():
            if self._catalog.move("clean", name, mark, DAY):  # Or another worker has taken it.
                with _put_off():
                    record = self._directory.get(name)
                    with self._directory.store_of(record) as store:
                        self.clean(store, record)
                        totals = store.streams.status().totals
                        if any(totals[each].count for each in ("messages", "reviews", "labels")):
                            self._catalog.mark(["clean"], [name], _WITH_TRAFFIC_SECONDS)
        return len(due)

    def clean(self, store: Store, record: RouterRecord) -> None:
        """One router's versions, jobs, blobs and traffic."""
        settle(store)
        cleaned = clean_up(store, self._retention)
        if record.settings.get("traffic_days") == 0:  # The router has turned its log off.
            TrafficLog(store).keep_for(0)
        if days := TrafficLog(self._store).announced_days():
            record = record.but(settings={"traffic_days": days} | record.settings)
        tend_traffic(store, record.applied_to(self._settings))
        if any(vars(cleaned).values()):
            log.info("Cleaned up", extra=vars(cleaned) | {"router": record.name})


@contextmanager
def _put_off() -> Iterator[None]:
    try:
        with suppress(RouterNotFound):
            yield
    except StoreError as error:
        log.warning("Clean-up is put off: %s", error)


def scrub_daily(store: Store, stop: threading.Event) -> None:
    """What clean-up removes stays in Redis's files, which a small store may never rewrite."""
    seconds = FIRST_SCRUB_SECONDS
    while not stop.wait(seconds):
        seconds = FIRST_SCRUB_SECONDS
        with suppress(StoreError):
            store.scrub()
            seconds = DAY
