"""The recent requests of one router, and how many of its local answers were wrong.

Each trusted answer had a known chance of an audit. The estimate of the errors is the sum of the
local answers' risks, corrected by what the audits found. It is unbiased whatever the model learns,
and however wrong the risks are. Good risks only make its interval narrower.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from hotroute.model.deferring.records import RISK_BINS, Entry
from hotroute.model.deferring.risk import SIGNS
from hotroute.model.runtime.arrays import Array, Bools

_COUNTS = ("requests", "deferred", "bounded", "expected", "variance")
_PERIOD = np.dtype([("at", "f8"), *((name, "f8") for name in _COUNTS), ("risks", "f4", RISK_BINS)])
_AUDIT = np.dtype([("id", "i8"), ("at", "f8"), ("chance", "f8")])
_CHECK = np.dtype(
    [
        *[("id", "i8"), ("at", "f8"), ("first", "i8"), ("risk", "f8"), ("chance", "f8")],
        *[("is_stray", "?"), ("first_is_right", "?"), ("differs", "?"), ("signs", "f4", SIGNS)],
    ]
)

DAYS = 30
_ERRORS_IN_A_WINDOW = 1_000
_LARGEST_WINDOW = 200_000
_PERIODS = 800
_PRIOR_VARIANCE = 2.0  # So that no interval is narrow merely because few errors were seen.
# Tickets that do not come back. The second rule is the stricter one, and leaves more time.
_LAST_AUDITS, _LEAST_MISSING = 100, 25
_IN_FLIGHT_SECONDS, _MOST_IN_FLIGHT = 10, 0.5
_LATE_SECONDS, _MOST_LATE = 600, 0.2


class Errors(NamedTuple):
    """Among some local answers."""

    answers: float
    expected: float
    """The sum of their risks."""
    estimate: float
    deviation: float


def window_of(max_error: float) -> int:
    """How many of the newest requests the ledger keeps."""
    return min(round(_ERRORS_IN_A_WINDOW / max_error), _LARGEST_WINDOW)


@dataclass(frozen=True)
class Ledger:
    """Each array is in the order of arrival."""

    periods: Array
    audits: Array
    checks: Array
    reset_at: float = 0

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty(0, _PERIOD), np.empty(0, _AUDIT), np.empty(0, _CHECK))

    def extended(self, entries: Sequence[Entry], window: int, now: float) -> Self:
        """A check counts once. One whose ticket is older than the window is left out."""
        periods = _with_periods(self.periods, entries, window // _PERIODS)
        newer = periods["requests"][::-1].cumsum()[::-1] - periods["requests"]
        periods = periods[(newer < window) & (periods["at"] > now - DAYS * 86_400)]
        start = periods["at"].min(initial=now - 1)
        audits = np.append(self.audits, np.array([a for e in entries for a in e.audits], _AUDIT))
        checks = np.append(self.checks, np.array([c for e in entries for c in e.checks], _CHECK))
        audits, checks = (_first_of_each(each[each["at"] >= start]) for each in (audits, checks))
        reset_at = max([self.reset_at, *(entry.at for entry in entries if entry.reset)])
        return replace(self, periods=periods, audits=audits, checks=checks, reset_at=reset_at)

    def since(self, start: float, end: float = math.inf) -> Self:
        parts = self.periods, self.audits, self.checks
        periods, audits, checks = (p[(p["at"] >= start) & (p["at"] < end)] for p in parts)
        return replace(self, periods=periods, audits=audits, checks=checks)

    def last(self, requests: float) -> Self:
        """The periods that hold about so many of the newest requests."""
        count = int(self.periods["requests"][::-1].cumsum().searchsorted(requests)) + 1
        return self.since(self.periods["at"][-count:].min()) if count < len(self.periods) else self

    def total(self, name: str) -> float:
        return float(self.periods[name].sum())

    def errors(self) -> Errors:
        """The audits that came back stand for those that did not."""
        audited = self.checks[self.checks["chance"] > 0]
        weights, issued = 1 / audited["chance"] - 1, (1 / self.audits["chance"] - 1).sum()
        scale = max(1, issued / max(weights.sum(), 1))
        surprises, expected = audited["differs"] - audited["risk"], self.total("expected")
        estimate = max(0, expected + scale * float(surprises @ weights))
        # The variance that the risks imply is steady, and the audits' own shows where they mislead.
        implied = self.total("variance")
        seen = float(surprises**2 @ (weights / audited["chance"]))
        variance = scale * (implied + max(implied, seen)) / 2 + _PRIOR_VARIANCE
        return Errors(self.total("bounded"), expected, estimate, math.sqrt(variance))

    def lacks_audits(self, now: float) -> bool:
        """Whether so many audits' tickets have not come back that the error is unknown."""
        issued, missing = self.audits["at"], ~np.isin(self.audits["id"], self.checks["id"])
        count = max(_LAST_AUDITS, int((issued > now - _IN_FLIGHT_SECONDS).sum()))
        if _too_many(missing[-count:], _MOST_IN_FLIGHT):
            return True
        recent = slice(-2 * count, None)
        return _too_many(missing[recent][issued[recent] < now - _LATE_SECONDS], _MOST_LATE)


def _too_many(missing: Bools, share: float) -> bool:
    return bool(missing.sum() > max(_LEAST_MISSING, share * len(missing)))


def _with_periods(periods: Array, entries: Sequence[Entry], size: int) -> Array:
    """Entries are summed until a period has `size` requests. Its time is that of its start."""
    rows = list(periods[-1:].copy())
    for entry in (each for each in entries if each.requests):
        if not rows or rows[-1]["requests"] >= size or entry.at > rows[-1]["at"] + 3_600:
            rows.append(np.zeros(1, _PERIOD)[0])
            rows[-1]["at"] = entry.at
        row = rows[-1]
        row["at"] = min(row["at"], entry.at)
        for name in _COUNTS:
            row[name] += getattr(entry, name)
        row["risks"][list(entry.risks)] += list(entry.risks.values())
    return np.append(periods[:-1], np.array(rows, _PERIOD))


def _first_of_each(records: Array) -> Array:
    return records[np.sort(np.unique(records["id"], return_index=True)[1])]
