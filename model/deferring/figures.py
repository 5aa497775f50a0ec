"""The calls saved and the error, as an owner sees them."""

from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np

from hotroute.model.deferring.ledger import Ledger

_POINTS, _LEAST_IN_A_POINT = 40, 100
_DOUBT = 0.3  # The interval rests mostly on the audits, since risks run high while a router learns.


@dataclass(frozen=True)
class Savings:
    """Over the requests since `since`. A share is None where there is nothing to divide by."""

    since: datetime | None
    requests: int
    deferred: int
    """Audits included."""
    audits: int
    """Those whose answer came back."""
    saved: float | None
    """The share of the requests that were answered with no call and no `defer`."""
    error: float | None
    """The estimated share of local answers that differ from the language model's."""
    interval: tuple[float, float] | None
    """Of the error, at 95%."""


def savings(ledger: Ledger) -> Savings:
    requests, deferred = round(ledger.total("requests")), round(ledger.total("deferred"))
    since = datetime.fromtimestamp(ledger.periods["at"].min(), UTC) if requests else None
    saved = round(1 - deferred / requests, 4) if requests else None
    counts = since, requests, deferred, int((ledger.checks["chance"] > 0).sum()), saved
    if not (bounded := ledger.total("bounded")):
        return Savings(*counts, None, None)
    estimate, wide = ledger.errors().median, ledger.errors(0.025, _DOUBT)
    ends = min(wide.low, estimate), estimate, max(wide.high, estimate)
    low, error, high = (round(min(each / bounded, 1), 4) for each in ends)
    return Savings(*counts, error, (low, high))


def savings_over_time(ledger: Ledger) -> list[Savings]:
    """For consecutive parts of the ledger that hold about as many requests each."""
    periods = np.sort(ledger.periods, order="at")
    size = max(_LEAST_IN_A_POINT, ledger.total("requests") / _POINTS)
    parts = (periods["requests"].cumsum() - periods["requests"]) // size
    starts = periods["at"][np.unique(parts, return_index=True)[1]].tolist()
    return [savings(ledger.since(*span)) for span in pairwise([*starts, np.inf])]
