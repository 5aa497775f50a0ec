"""The series of a router that stands in front of a language model."""

from collections.abc import Iterator

from prometheus_client.core import Metric

from hotroute.service.replica.deferral import Deferral
from hotroute.service.series import counter, gauge


def deferral_series(deferral: Deferral, deferred: int) -> Iterator[Metric]:
    """The gauges are the store's, and `deferred` is this replica's. An unknown has no sample."""
    figures = deferral.figures
    low, high = figures.interval or (None, None)
    for name, text, value in (
        ("saved", "The share of requests that needed no language model.", figures.saved),
        ("error", "The share of local answers that differ from the model's.", figures.error),
        ("error_low", "The lower end of its 95% interval.", low),
        ("error_high", "The upper end.", high),
        ("max_error", "The bound on it.", deferral.auditor.max_error),
        ("audits", "The audits that it rests on.", figures.audits),
        ("audits_missing", "Whether too many never came back.", deferral.rule.audits_missing),
    ):
        yield gauge(f"llm_{name}", text, [] if value is None else [((), value)])
    yield counter("llm_deferred", "Requests that were left to the model.", [((), deferred)])
