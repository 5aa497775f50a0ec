"""A worker: threads for each lane, and one for clean-up."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from hotroute.service.errors import StoreError
from hotroute.service.priority import lower_priority
from hotroute.service.store.base import LANES, Lane, Store
from hotroute.service.worker.cleanup import DAY, Retention
from hotroute.service.worker.lane import LaneWorker, Turns
from hotroute.service.worker.scheduler import Scheduler
from hotroute.service.worker.task import Handler
from hotroute.service.worker.upkeep import Afterwards, Upkeep

__all__ = ["Retention", "run_worker"]

THREADS = {"ordered": 4, "background": 1}
"""Experts and encoders train from torch's one random generator, so they run one at a time."""
BACKGROUND_NICENESS = 10
STOP_SECONDS = 1.5
FIRST_SCRUB_SECONDS = 3_600.0


def run_worker(
    store: Store,
    handler_for: Callable[[Lane, Store], Handler],
    device: str,
    stop: threading.Event,
    retention: Retention | None = None,
    lease_seconds: float = 5.0,
    after_clean_up: Afterwards = lambda *_: None,
) -> None:
    """Run jobs until `stop` is set, then hand back those that are unfinished.

    `handler_for` is called on a lane's thread, for each router that it turns to. An error that
    ends a thread stops the worker and is raised here. A handler that never reports progress may
    still be running, unable to commit, when this returns.
    """
    turns, crashes = Turns(), list[BaseException]()

    def new_worker(lane: Lane, own: Store) -> LaneWorker:
        return LaneWorker(own, lane, handler_for(lane, own), device, stop, lease_seconds, turns)

    lanes = {
        lane: Scheduler(store, lane, partial(new_worker, lane), stop, lease_seconds / 10)
        for lane in LANES
    }

    def run_lane(lane: Lane, number: int) -> None:
        if lane == "background":
            lower_priority(BACKGROUND_NICENESS)
        lanes[lane].run(spare=number > 0)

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
        start(f"{lane}-lane", partial(run_lane, lane, number))
        for lane in LANES
        for number in range(THREADS[lane])
    ]
    upkeep = Upkeep(store, retention or Retention(), after_clean_up)
    threads.append(start("clean-up", partial(upkeep.run, stop)))
    if store.kind == "redis":
        threads.append(start("scrub", partial(_scrub_daily, store, stop)))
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


def _scrub_daily(store: Store, stop: threading.Event) -> None:
    """What clean-up removes stays in Redis's files, which a small store may never rewrite."""
    seconds = FIRST_SCRUB_SECONDS
    while not stop.wait(seconds):
        seconds = FIRST_SCRUB_SECONDS
        with suppress(StoreError):
            store.scrub()
            seconds = DAY
