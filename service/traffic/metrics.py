"""The traffic's series. A thread reads them from the store, so that a scrape never waits for it."""

from collections.abc import Callable, Container, Iterator
from typing import Any

from prometheus_client.core import Metric

from hotroute.service.series import counter, gauge
from hotroute.service.traffic.accuracy import live_accuracy
from hotroute.service.traffic.recorder import Recorder

_AGEING_SECONDS = 600


class TrafficMetrics:
    """In an outage, the figures stay as they were last read."""

    def __init__(
        self, recorder: Recorder, days: float, domains: Callable[[], Container[str]]
    ) -> None:
        self._recorder, self._days, self._domains = recorder, days, domains
        self._kept = 0
        self._accuracy: dict[str, Any] = live_accuracy((), 0, days, ())
        self._read: object = None

    def refresh(self) -> None:
        traffic, domains = self._recorder.traffic, self._domains()
        status = traffic.status()
        self._kept = status.totals["messages"].count
        inputs = (status.totals["samples"], status.now // _AGEING_SECONDS, domains)
        if inputs != self._read:
            self._accuracy = live_accuracy(traffic.samples_as_in(), status.now, self._days, domains)
            self._read = inputs

    def collect(self) -> Iterator[Metric]:
        whole = self._accuracy
        yield gauge("traffic_kept", "Messages in the traffic log.", [((), self._kept)])
        dropped = [((), self._recorder.dropped)]
        yield counter("traffic_dropped", "Messages that this replica could not log.", dropped)
        share = [((), whole["accuracy"])] if whole["samples"] else []
        yield gauge("traffic_accuracy", "Right answers in a random sample of traffic.", share)
        yield gauge("traffic_accuracy_samples", "That sample's size.", [((), whole["samples"])])

    def by_domain(self) -> Iterator[Metric]:
        whole, label = self._accuracy, ["domain"]
        shares = (([each["name"]], each["accuracy"]) for each in whole["domains"])
        yield gauge("traffic_domain_accuracy", "The same, by true domain.", shares, label)
        sizes = (([each["name"]], each["samples"]) for each in whole["domains"])
        yield gauge("traffic_domain_accuracy_samples", "That sample's size.", sizes, label)
