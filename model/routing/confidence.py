"""How sure an answer is: whether any domain fits at all, and then which."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from hotroute.model.arrays import Floats
from hotroute.model.routing.table import Base, Row

REFUSAL_RATE = 0.025
RATES = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.5)
_PRIOR = NormalDist(0.60, 0.13)
_SOFTNESS = 0.03


@dataclass(frozen=True)
class Calibration:
    sharpness: float = 1.0
    """What every logit is multiplied by."""
    cuts: tuple[float, ...] = tuple(map(_PRIOR.inv_cdf, RATES))
    """The familiarity under which each of `RATES` of in-scope utterances falls."""
    age: int = 0
    """How many domains have changed since it was fitted."""

    def cut(self, refusal_rate: float) -> float:
        return float(np.interp(refusal_rate, RATES, self.cuts)) if refusal_rate else -math.inf

    def in_scope(self, familiarity: float) -> float:
        """The chance that some domain fits. It does not move with a replica's refusal rate."""
        return 0.5 + 0.5 * math.tanh((familiarity - self.cut(REFUSAL_RATE)) / _SOFTNESS / 2)


def likeness(row: Row, centred: Floats) -> float:
    """The cosine with the row's nearest prototype."""
    prototypes = row.prototypes.astype(np.float32)
    squares = np.einsum("pd,pd->p", prototypes, prototypes)
    return float((prototypes @ centred / np.sqrt(squares + 1e-9)).max())


def familiarity(base: Base, row: Row, score: float, centred: Floats) -> float:
    return (score + likeness(row, centred)) / 2
