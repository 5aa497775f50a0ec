"""How sure an answer is: whether any domain fits at all, and then which."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hotroute.model.runtime.arrays import Array, Bools

REFUSAL_RATE = 0.025
RATES = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.5)
SUREST = 0.9999
"""It leaves room for rounding, so that confidences never sum past one."""


class Evidence(NamedTuple):
    """What says whether each of some utterances is in scope."""

    familiarity: Array
    """How well it fits its best domains. 1 for an exact match with an example, -1 for gibberish."""
    stray: Array
    """How near it is to a refused example."""
    size: Array
    """The logarithm of the number of examples of the best domain."""


@dataclass(frozen=True)
class Calibration:
    """A field that a stored calibration lacks takes its default, as in a `Recipe`."""

    sharpness: float
    """What every logit is multiplied by."""
    cuts: tuple[float, ...]
    """For each of `RATES`, the fit under which an utterance is refused."""
    age: int = 0
    """How many domains have changed since it was fitted."""
    odds: float = 1.0
    """The log odds that an utterance at the default cut is in scope."""
    slope: float = 25.0
    """How fast those log odds grow with the utterance's fit."""
    caution: float = 0.0
    """From 0 to 1: how far doubt between domains counts toward a refusal."""
    stray_weight: float = 0.0
    size_weight: float = 0.0
    refused: tuple[float, ...] = ()
    """For each of `RATES`, the share of the probes that are refused. Empty without probes."""

    def fit(self, evidence: Evidence) -> Array:
        """An exact match stays at 1, and gibberish at -1."""
        familiarity, stray, size = evidence
        if not (self.stray_weight or self.size_weight):
            return familiarity
        fit = familiarity + self.stray_weight * stray + self.size_weight * size
        return np.where(np.abs(familiarity) == 1, familiarity, fit)

    def refuses(self, fit: Array, share: Array, refusal_rate: float) -> Bools:
        """`share` is the best domain's share of the softmax."""
        cut = _cut_at(refusal_rate, self.cuts) if refusal_rate else -np.inf
        refused: Bools = (self.less_doubt(fit, share) < cut) & (fit != 1)
        return refused

    def less_doubt(self, fit: Array, share: Array) -> Array:
        """The fit, lowered where the best domain has close rivals. It is compared with the cut."""
        if not self.caution:
            return fit
        lowered: Array = fit + self.caution / self.slope * np.log(np.maximum(share, 1e-9))
        return lowered

    def refused_share(self, refusal_rate: float) -> float | None:
        if not self.refused:
            return None
        return float(np.interp(refusal_rate, RATES, self.refused)) if refusal_rate else 0.0

    @property
    def default_cut(self) -> float:
        return self.cuts[RATES.index(REFUSAL_RATE)]

    def in_scope(self, fit: Array) -> Array:
        """The chance that some domain fits. It does not move with a replica's refusal rate."""
        half_odds = self.slope / 2 * fit + (self.odds - self.slope * self.default_cut) / 2
        chance: Array = SUREST / 2 * (1 + np.tanh(half_odds))
        chance[fit == 1] = SUREST
        return chance


@lru_cache(1024)
def _cut_at(refusal_rate: float, cuts: tuple[float, ...]) -> float:
    return float(np.interp(refusal_rate, RATES, cuts))
