"""A worker's threads, and which router's job each of them takes next."""

import gc
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from hotroute.service import logs
from hotroute.service.errors import RouterNotFound, StoreError
from hotroute.service.heap import trim_heap
from hotroute.service.priority import lower_priority
from hotroute.service.routers.directory import Directory
from hotroute.service.routers.record import label_of
from hotroute.service.settings import Settings
from hotroute.service.store.base import LANES, Lane, Store
from hotroute.service.store.catalog import DEFAULT, HIDDEN
from hotroute.service.worker.cleanup import Cleaner, Retention, scrub_daily
from hotroute.service.worker.commit import RETRY_SECONDS
from hotroute.service.worker.lane import Handler, Isolation, LaneWorker

log = logging.getLogger(__name__)

THREADS = {"ordered": 4, "background": 1}
"""Experts and encoders train from torch's one random generator, so they run one at a time."""
BACKGROUND_NICENESS = 10
STOP_SECONDS = 1.5
LONG_SECONDS = 1.0
"""Once every running job has taken this long, another router's job starts beside them."""
_KEPT_ROUTERS = 16
_KEPT_SECONDS = 300
_REST_SECONDS = 2.0
_TIDY_SECONDS = 1.0
_COLLECTING = threading.Lock()
"""`gc.collect` does nothing while the other lane is in it."""


def run_worker(
    store: Store,
    handler_for: Callable[[Lane, Store], Handler],
    device: str,
    stop: threading.Event,
    retention: Retention | None = None,
    lease_seconds: float = 5.0,
    settings: Settings | None = None,
) -> None:
    """Run jobs until `stop` is set, then hand back those that are unfinished.

    `handler_for` is called for each lane and router. An error that ends a thread stops the worker
    and is raised here. A handler that never reports progress may still be running, unable to
    commit, when this returns.
    """
    isolation, crashes = Isolation(), list[BaseException]()

    def new_worker(lane: Lane, own: Store) -> LaneWorker:
        return LaneWorker(own, lane, handler_for(lane, own), device, stop, lease_seconds, isolation)

    lanes = {lane: Scheduler(store, lane, new_worker, stop, lease_seconds / 10) for lane in LANES}

    def start(name: str, work: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                work()
            except BaseException as error:
                crashes.append(error)
                stop.set()

        thread = threading.Thread(target=guarded, name=name, daemon=True)
        thread.start()
        return thread

    threads = [
        start(f"{lane}-lane", partial(lanes[lane].run, spare=number > 0))
        for lane in LANES
        for number in range(THREADS[lane])
    ]
    cleaner = Cleaner(store, retention or Retention(), settings or Settings())
    threads.append(start("clean-up", partial(cleaner.run, stop)))
    if store.kind == "redis":
        threads.append(start("scrub", partial(scrub_daily, store, stop)))
    try:
        stop.wait()
    finally:
        stop.set()
        store.wake()
        deadline = time.monotonic() + STOP_SECONDS
        for thread in threads:
            thread.join(max(0.0, deadline - time.monotonic()))
        for scheduler in lanes.values():
            scheduler.hand_back()
    if crashes:
        raise crashes[0]


@dataclass
class _Kept:
    """A router's worker holds its decoded model between jobs."""

    router_id: str
    store: Store
    worker: LaneWorker
    last_turn: float = 0
    permanent: bool = False
    """It is never dropped, so its next job finds the model decoded."""


class Scheduler:
    """One lane over all routers. They take turns, one job at a time."""

    def __init__(
        self,
        store: Store,
        lane: Lane,
        new_worker: Callable[[Lane, Store], LaneWorker],
        stop: threading.Event,
        poll_seconds: float,
    ) -> None:
        self._store, self._directory = store, Directory(store)
        self._lane: Lane = lane
        self._new_worker, self._stop, self._poll_seconds = new_worker, stop, poll_seconds
        self._lock = threading.Lock()
        self._mark, self._feed_is_down = 0, False
        self._waiting = {DEFAULT: 0}
        """The routers that may have a job, each with its mark in the catalog.

        `default` starts here, since a job that it had before a migration has no mark.
        """
        self._served: dict[str, float] = {}
        """When each of them last ran a job."""
        self._running: dict[str, float] = {}
        self._rests_until: dict[str, float] = {}
        self._kept = {DEFAULT: _Kept("", store, new_worker(lane, store), permanent=True)}
        self._has_dropped = False
        self._tidy_at = 0.0

    def run(self, *, spare: bool) -> None:
        """Several threads may call this. A spare one works only beside long jobs."""
        if self._lane == "background":
            lower_priority(BACKGROUND_NICENESS)
        mark = -1
        while not self._stop.is_set():
            empty: set[str] = set()
            while not self._stop.is_set() and (turn := self._next(empty, spare)):
                if self._take(*turn):
                    empty.clear()
                    if spare:
                        self._store.wake()
                else:
                    empty.add(turn[0])
                self._tidy()
            self._tidy()
            # With a timeout, since nothing wakes this when a lease runs out.
            mark = self._store.wait(self._poll_seconds, mark)

    def hand_back(self) -> None:
        for kept in list(self._kept.values()):
            with suppress(StoreError):
                kept.worker.hand_back()

    def _next(self, empty: set[str], spare: bool) -> tuple[str, int] | None:
        """The router that has waited longest since its last job."""
        with self._lock:
            now = time.monotonic()
            any_short = any(now - start < LONG_SECONDS for start in self._running.values())
            if any_short or (spare and not self._running):
                return None
            if not empty:
                self._read_feed()
            names = (
                name
                for name in self._waiting
                if name not in empty
                and name not in self._running
                and self._rests_until.get(name, 0) <= now
            )
            if (name := min(names, key=lambda n: self._served.get(n, 0), default=None)) is None:
                return None
            self._running[name] = now
            return name, self._waiting[name]

    def _read_feed(self) -> None:
        try:
            feed = self._store.catalog.since("work", self._mark)
        except StoreError as error:
            if not self._feed_is_down:
                log.warning("The %s lane is waiting for the store: %s", self._lane, error)
            self._mark, self._feed_is_down = 0, True
            return
        self._feed_is_down = False
        self._mark = feed.newest if feed.newest >= self._mark else 0
        mine = self._lane == "ordered"
        self._waiting |= {n: m for n, m in feed.names.items() if mine or not n.startswith(HIDDEN)}

    def _take(self, name: str, mark: int) -> bool:
        """Whether there may be more to do."""
        worked = finished = False
        logs.router.set(label_of(name))
        try:
            worked, finished = self._work(name)
            self._rests_until.pop(name, None)
        except RouterNotFound:
            # The name may have been used again since, so its record is read once more.
            kept = self._kept.pop(name, None)
            worked, finished = bool(kept and kept.last_turn), not (kept and kept.last_turn)
            if kept:
                kept.store.close()
                self._has_dropped = True
        except StoreError as error:
            if name not in self._rests_until:
                log.warning("The %s lane is waiting for the store: %s", self._lane, error)
            kept = self._kept.get(name)
            rest = RETRY_SECONDS if kept and kept.permanent else _REST_SECONDS
            self._rests_until[name] = time.monotonic() + rest
        with self._lock:
            del self._running[name]
            if worked:
                self._served[name] = time.monotonic()
            if finished and self._waiting[name] == mark:
                for known in (self._waiting, self._served, self._rests_until):
                    known.pop(name, None)
        return worked

    def _work(self, name: str) -> tuple[bool, bool]:
        """Whether a job ran, and whether the router has none left in this lane."""
        if name.startswith(HIDDEN):
            self._directory.finish_erasing(name.removeprefix(HIDDEN))
            return False, True
        if (kept := self._kept.get(name)) is None:
            record = self._directory.get(name)
            store = self._directory.store_of(record)
            kept = self._kept[name] = _Kept(record.id, store, self._new_worker(self._lane, store))
        worked = kept.worker.take_turn()
        kept.last_turn = time.monotonic()
        return worked, not (worked or kept.store.queue().lanes[self._lane])

    def _tidy(self) -> None:
        """Give back the memory of routers that were erased, or have had no job lately."""
        with self._lock:
            if (now := time.monotonic()) < self._tidy_at:
                return
            self._tidy_at = now + _TIDY_SECONDS
            self._drop_unused(now)
            has_dropped, self._has_dropped = self._has_dropped, False
        if has_dropped:
            with _COLLECTING:
                gc.collect()  # A workspace and its codec refer to each other.
            trim_heap()

    def _drop_unused(self, now: float) -> None:
        idle = [n for n, k in list(self._kept.items()) if not (k.permanent or n in self._running)]
        idle.sort(key=lambda name: self._kept[name].last_turn, reverse=True)
        ids = {name: self._kept[name].router_id for name in idle}
        with suppress(StoreError):  # Another worker may have erased one.
            found = filter(None, self._directory.find(idle) if idle else ())
            ids = {record.name: record.id for record in found}
        for place, name in enumerate(idle):
            kept = self._kept[name]
            is_old = place >= _KEPT_ROUTERS or now - kept.last_turn > _KEPT_SECONDS
            if is_old or ids.get(name) != kept.router_id:
                self._kept.pop(name).store.close()
                self._has_dropped = True
