"""A worker: one thread for each lane, and one for clean-up."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from hotroute.service.errors import StoreError
from hotroute.service.jobs.cleanup import Retention, clean_up
from hotroute.service.jobs.lane import LaneWorker, Turns
from hotroute.service.jobs.task import Handler
from hotroute.service.priority import lower_priority
from hotroute.service.store.base import LANES, Lane, Store

__all__ = ["Retention", "run_worker"]

log = logging.getLogger(__name__)

BACKGROUND_NICENESS = 10
STOP_SECONDS = 1.5


def run_worker(
    store: Store,
    handler_for_lane: Callable[[Lane], Handler],
    device: str,
    stop: threading.Event,
    retention: Retention | None = None,
    lease_seconds: float = 5.0,
    after_clean_up: Callable[[], None] = lambda: None,
) -> None:
    """Run jobs until `stop` is set, then hand back those that are unfinished.

    `handler_for_lane` is called once for each lane, on that lane's thread. An error that ends a
    thread stops the worker and is raised here. A handler that never reports progress may still
    be running, unable to commit, when this returns.
    """
    turns = Turns()
    workers = {lane: LaneWorker(store, lane, device, stop, lease_seconds, turns) for lane in LANES}
    crashes: list[BaseException] = []

    def run_lane(lane: Lane) -> None:
        if lane == "background":
            lower_priority(BACKGROUND_NICENESS)
        workers[lane].run(handler_for_lane(lane))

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

    threads = [start(f"{lane}-lane", partial(run_lane, lane)) for lane in LANES]
    keep_clean = partial(_keep_clean, store, retention or Retention(), stop, after_clean_up)
    threads.append(start("clean-up", keep_clean))
    try:
        stop.wait()
    finally:
        stop.set()
        store.wake()
        deadline = time.monotonic() + STOP_SECONDS
        for thread in threads:
            thread.join(max(0.0, deadline - time.monotonic()))
        for worker in workers.values():
            with suppress(StoreError):
                worker.hand_back()
    if crashes:
        raise crashes[0]


def _keep_clean(
    store: Store, retention: Retention, stop: threading.Event, afterwards: Callable[[], None]
) -> None:
    while not stop.wait(retention.every_seconds):
        try:
            cleaned = clean_up(store, retention)
            afterwards()
        except StoreError as error:
            log.warning("Clean-up is put off: %s", error)
            continue
        if any(vars(cleaned).values()):
            log.info("Cleaned up", extra=vars(cleaned))
