"""How sure an answer is: whether any domain fits at all, and then which."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hotroute.model.arrays import Floats
from hotroute.model.routing.table import Base, Row

REFUSAL_RATE = 0.025
RATES = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.5)
JUDGES = 2
"""How many of the best rows say whether an utterance is in scope."""

_FEW_EXAMPLES = 0.15  # An utterance lies further from a domain's nearest example when it has few.
_LEAST_NOISE = 0.4
_SOFTNESS = 0.04
_SUREST = 0.9999  # Leaves room for rounding, so that confidences never sum past one.


@dataclass(frozen=True)
class Calibration:
    sharpness: float
    """What every logit is multiplied by."""
    cuts: tuple[float, ...]
    """The familiarity under which each of `RATES` of in-scope utterances falls."""
    age: int = 0
    """How many domains have changed since it was fitted."""

    def cut(self, refusal_rate: float) -> float:
        return float(np.interp(refusal_rate, RATES, self.cuts)) if refusal_rate else -math.inf

    def in_scope(self, familiarity: float) -> float:
        """The chance that some domain fits. It does not move with a replica's refusal rate."""
        above = (familiarity - self.cuts[RATES.index(REFUSAL_RATE)]) / _SOFTNESS
        return _SUREST * (1 + math.tanh((above + 1) / 2)) / 2


def familiarity(base: Base, judges: Sequence[tuple[Row, float]], centred: Floats) -> float:
    """The mean of a row's score and the cosine with its nearest prototype, for the best judge.

    It is -1 where the utterance is more like gibberish than like any of their prototypes.
    """
    prototypes = np.concatenate([row.prototypes for row, _ in judges], dtype=np.float32)
    lengths = np.sqrt(np.vecdot(prototypes, prototypes) + 1e-9)
    cosines = (np.vecdot(prototypes, centred) / lengths).tolist()
    if max((base.noise @ centred).tolist()) > max(*cosines, _LEAST_NOISE):
        return -1.0
    best, start = -1.0, 0
    for row, score in judges:
        likeness = max(cosines[start : start + len(row.prototypes)])
        start += len(row.prototypes)
        best = max(best, (score + likeness) / 2 + _FEW_EXAMPLES / math.sqrt(len(row.keys)))
    return best
