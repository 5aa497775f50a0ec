"""The recent requests of one router, and how many of its local answers were wrong.

Each trusted answer had a known chance of an audit. The sum of the trusted answers' risks, corrected
by what the audits found, is an unbiased count of their errors, whatever the model learns. The count
is noisy, so it is weighed against the belief that risks learnt from all the checks are near right.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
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
# The belief about the ratio of the errors to the sum of the risks: it is near 1, but now and then
# far off. `python -m benchmarks.llm_settings DATA` measures these.
_RATIOS = np.geomspace(0.02, 50, 801)
_LEAST_SPREAD, _SPREAD_CHECKS = 0.1, 20  # The risks are surer the more checks they have learnt.
_RARE_SPREAD, _RARE = 0.5, 0.1
_TAIL = 0.05
# Tickets that do not come back. The second rule is the stricter one, and leaves more time.
_LAST_AUDITS, _LEAST_MISSING = 100, 25
_IN_FLIGHT_SECONDS, _MOST_IN_FLIGHT = 10, 0.5
_LATE_SECONDS, _MOST_LATE = 600, 0.2


class Estimate(NamedTuple):
    low: float
    median: float
    high: float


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

    def ratio(self, tail: float = _TAIL, doubt: float = 0) -> Estimate:
        """Of the trusted answers' errors to the sum of their risks.

        It is past each end with a chance of `tail`. `doubt` widens the belief in the risks.
        """
        audited = self.checks[self.checks["chance"] > 0]
        risks, weights = audited["risk"], 1 / audited["chance"]
        # The audits that came back stand for those that did not.
        scale = max(1, (1 / self.audits["chance"]).sum() / max(weights.sum(), 1))
        expected = self.total("expected") + risks.sum() + 1e-9
        surprises = scale * weights * (audited["differs"] - risks)
        counted = max(0, expected + surprises.sum())
        # The variance that the risks imply is steady, and the audits' own shows where they mislead.
        implied = scale * (self.total("variance") + risks * (1 - risks) @ weights) + 1e-9
        seen = (surprises**2).sum() * expected / max(counted, expected)
        worth = 2 * expected / (implied + max(implied, seen))
        spread = math.sqrt(_LEAST_SPREAD**2 + _SPREAD_CHECKS / (1 + len(self.checks)))
        return _posterior(worth * expected, worth * counted, spread + doubt, tail)

    def errors(self, tail: float = _TAIL, doubt: float = 0) -> Estimate:
        """How many of the `bounded` answers differ from the language model's."""
        low, median, high = (self.total("expected") * each for each in self.ratio(tail, doubt))
        # The count varies even at a known rate.
        by_chance = NormalDist().inv_cdf(1 - tail) * math.sqrt(median + 1)
        below, above = (math.hypot(gap, by_chance) for gap in (median - low, high - median))
        return Estimate(max(0, median - below), median, median + above)

    def lacks_audits(self, now: float) -> bool:
        """Whether so many audits' tickets have not come back that the error is unknown."""
        issued, missing = self.audits["at"], ~np.isin(self.audits["id"], self.checks["id"])
        count = max(_LAST_AUDITS, int((issued > now - _IN_FLIGHT_SECONDS).sum()))
        if _too_many(missing[-count:], _MOST_IN_FLIGHT):
            return True
        recent = slice(-2 * count, None)
        return _too_many(missing[recent][issued[recent] < now - _LATE_SECONDS], _MOST_LATE)


def _posterior(expected: float, counted: float, spread: float, tail: float) -> Estimate:
    """Of the ratio, from a Poisson count and what the risks had made it expect."""
    logs, parts = np.log(_RATIOS), ((spread, 1 - _RARE), (spread + _RARE_SPREAD, _RARE))
    belief = sum(share / width * np.exp(-((logs / width) ** 2) / 2) for width, share in parts)
    posterior = np.log(belief) + counted * logs - expected * _RATIOS
    below = np.exp(posterior - posterior.max()).cumsum()
    return Estimate(*np.interp([tail, 0.5, 1 - tail], below / below[-1], _RATIOS).tolist())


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
