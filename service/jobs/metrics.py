"""The queue's series. A thread reads them from the store, so that a scrape never waits for it."""

import threading
from collections.abc import Iterator

from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from hotroute.service.errors import StoreError
from hotroute.service.jobs.queue import Jobs, JobStats
from hotroute.service.series import counter, gauge

_POLL_SECONDS = 0.5


class JobMetrics(Collector):
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._stats: JobStats | None = None

    def watch(self, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                self._stats = self._jobs.stats()
            except StoreError:
                self._stats = None
            stop.wait(_POLL_SECONDS)

    def collect(self) -> Iterator[Metric]:
        if (stats := self._stats) is None:
            return
        depth = (([lane], count) for lane, count in stats.depth.items())
        yield gauge("queue_depth", "Unfinished jobs.", depth, ["lane"])
        ages = (([lane], seconds) for lane, seconds in stats.oldest_seconds.items())
        yield gauge("queue_age_seconds", "The age of the oldest unfinished job.", ages, ["lane"])
        labels = ["kind", "status"]
        yield counter("jobs", "Jobs ended in the whole store.", stats.counts.items(), labels)
        yield counter("job_seconds", "The time spent on them.", stats.seconds.items(), labels)
