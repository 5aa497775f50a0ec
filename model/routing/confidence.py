"""How sure an answer is: whether any domain fits at all, and then which."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hotroute.model.routing.table import Base, Row
from hotroute.model.runtime.arrays import Floats

REFUSAL_RATE = 0.025
RATES = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.5)
JUDGES = 2
"""How many of the best rows say whether an utterance is in scope."""
SUREST = 0.9999
"""It leaves room for rounding, so that confidences never sum past one."""

_MOST_FAMILIAR = 0.999  # 1 means an exact match.
_SMALL_WORDS = 2.0  # `python -m benchmarks.languages DATA --split dev` measures this.
# `python -m benchmarks.traffic DATA --split dev` measures these.
_LEAST_NOISE = 0.4
_NOISE_SCORE = 0.3
_FEW_EXAMPLES = 0.06  # An utterance lies further from the nearest example when there are few.
_UNRELATED = 0.3  # The cosine under which a refused example says nothing about an utterance.


class Evidence(NamedTuple):
    """What says whether an utterance is in scope."""

    familiarity: float
    """How well it fits its best domains. 1 for an exact match with an example, -1 for gibberish."""
    stray: float = 0.0
    """How near it is to a refused example."""
    size: float = 0.0
    """The logarithm of the number of examples of the best domain."""

    def is_certain(self) -> bool:
        return abs(self.familiarity) == 1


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

    def fit(self, evidence: Evidence) -> float:
        familiarity, stray, size = evidence
        if evidence.is_certain():
            return familiarity
        return familiarity + self.stray_weight * stray + self.size_weight * size

    def refuses(self, fit: float, share: float, refusal_rate: float) -> bool:
        """`share` is the best domain's share of the softmax."""
        if not refusal_rate or fit == 1:
            return False
        return self.less_doubt(fit, share) < _cut_at(refusal_rate, self.cuts)

    def less_doubt(self, fit: float, share: float) -> float:
        """The fit, lowered where the best domain has close rivals. It is compared with the cut."""
        return fit + self.caution * math.log(max(share, 1e-9)) / self.slope

    def refused_share(self, refusal_rate: float) -> float | None:
        if not self.refused:
            return None
        return float(np.interp(refusal_rate, RATES, self.refused)) if refusal_rate else 0.0

    @property
    def default_cut(self) -> float:
        return self.cuts[RATES.index(REFUSAL_RATE)]

    def in_scope(self, fit: float) -> float:
        """The chance that some domain fits. It does not move with a replica's refusal rate."""
        if fit == 1:
            return SUREST
        return SUREST * (1 + math.tanh((self.odds + self.slope * (fit - self.default_cut)) / 2)) / 2


@lru_cache(1024)
def _cut_at(refusal_rate: float, cuts: tuple[float, ...]) -> float:
    return float(np.interp(refusal_rate, RATES, cuts))


def nearest_prototype(row: Row, centred: Floats) -> float:
    prototypes = row.prototypes.astype(np.float32)
    lengths = np.sqrt(np.vecdot(prototypes, prototypes) + 1e-9)
    return max((np.vecdot(prototypes, centred) / lengths).tolist(), default=-1.0)


def familiarity(base: Base, judges: list[tuple[Row, float, float]], centred: Floats) -> float:
    """For the best judge, a mean of its score and of the cosine with its nearest example.

    It is -1 where the utterance is more like gibberish than like any of their examples.
    """
    noise = max((base.noise @ centred).tolist()) > max(_LEAST_NOISE, *(j[2] for j in judges))
    if not base.recipe.expect_strays:
        each = ((score + near) / 2 + 0.15 / math.sqrt(len(r.keys)) for r, score, near in judges)
        return -1.0 if noise else max(each)
    share, gains = base.recipe.near_share, [_gain(base, row) for row, _, _ in judges]
    # A long number reads like gibberish to the encoder, but the words around it still score.
    if noise and all(base.recipe.familiarity_gain * j[1] < _NOISE_SCORE for j in judges):
        return -1.0
    best = max(
        gain * ((1 - share) * score + share * near) + _FEW_EXAMPLES / len(row.keys)
        for gain, (row, score, near) in zip(gains, judges, strict=True)
    )
    return min(best, _MOST_FAMILIAR) if base.recipe.any_language else best


def _gain(base: Base, row: Row) -> float:
    """Scales down rows of few examples, whose small words would make strays look familiar."""
    if not base.recipe.any_language:
        return 1.0
    return base.recipe.familiarity_gain / (1 + _SMALL_WORDS / max(len(row.keys), 4))


def stray_evidence(cosine: float) -> float:
    """From the cosine with the nearest refused example."""
    return max(0.0, cosine - _UNRELATED)
