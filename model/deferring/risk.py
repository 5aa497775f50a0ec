"""The chance that the language model would answer otherwise, learnt from its earlier answers.

Two logistic functions read an answer's signs. One gives the chance that the language model refuses,
and the other the chance that it then names the first candidate. Each also learns an offset for
each first candidate, since a language model disagrees far more in some domains than in others.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from hotroute.model.runtime.arrays import Array, Bools


class Signs(NamedTuple):
    """What is known of each answer in a batch. Each is scaled to vary by about 1."""

    constant: Array
    lead: Array
    """Of the best row over the second."""
    log_lead: Array
    log_lead_over_third: Array
    score: Array
    near: Array
    """The cosine with the best row's nearest example."""
    nearer: Array
    """The same, less the second row's."""
    refusal_nearer: Array
    """The cosine with the nearest refused example, less `near`."""
    few: Array
    """It falls as the best row gains examples."""
    second_few: Array
    is_example: Array
    is_refused: Array
    is_follow_up: Array
    """A follow-up's `lead` is of its context's domain, and its other signs are 0."""


SIGNS = len(Signs._fields)

# `python -m benchmarks.llm_settings DATA --only priors` fits these, on dev rows. The
# constant of the second is raised from its fit, since most real traffic has strays. The last
# of each is not fitted: it starts a follow-up as three times as risky as an ordinary answer.
_RIGHT_PRIOR = np.array([2.6, 0.9, 0.3, 0.3, 0.4, -0.1, 0.4, 0.1, -0.2, -0.3, -0.1, -0.2, -1])
_STRAY_PRIOR = np.array([-5.0, -0.5, 0.4, 0.1, -1.9, -0.3, 0.6, 2.4, -0.6, 0.2, -0.1, 0.1, 2])
# `python -m benchmarks.llm_settings DATA` measures these.
_FIRMNESS = np.array([0.1, *[1.0] * (SIGNS - 1)])
_OFFSET_FIRMNESS = 3.0
_HALF_LIFE = 500  # Checks.
_STEPS = 3


@dataclass(frozen=True)
class Logistic:
    weights: Array
    offsets: Mapping[float, float] = field(default_factory=dict)
    """By the `name_hash` of the first candidate."""

    def chances(self, signs: Array, firsts: Sequence[int]) -> Array:
        return _sigmoid(signs @ self.weights + [self.offsets.get(first, 0) for first in firsts])

    def fitted(
        self, prior: Array, signs: Array, firsts: Array, labels: Array, shares: Array
    ) -> Self:
        """A few damped Newton steps from this fit. `shares` weigh the rows."""
        names, owners = np.unique(firsts, return_inverse=True)
        weights = self.weights.copy()
        offsets = np.array([self.offsets.get(name, 0.0) for name in names.tolist()])
        for _ in range(_STEPS):
            slopes, bends = _derivatives(signs @ weights + offsets[owners], labels, shares)
            curvature = signs.T * bends @ signs + np.diag(_FIRMNESS)
            step = np.linalg.solve(curvature, slopes @ signs + _FIRMNESS * (weights - prior))
            weights -= step / max(1, np.abs(step).max())
            slopes, bends = _derivatives(signs @ weights + offsets[owners], labels, shares)
            pull = np.bincount(owners, slopes, len(names)) + _OFFSET_FIRMNESS * offsets
            offsets -= pull / (np.bincount(owners, bends, len(names)) + _OFFSET_FIRMNESS)
        return type(self)(weights, dict(zip(names.tolist(), offsets.tolist(), strict=True)))


@dataclass(frozen=True)
class RiskModel:
    stray: Logistic = field(default_factory=lambda: Logistic(_STRAY_PRIOR))
    right: Logistic = field(default_factory=lambda: Logistic(_RIGHT_PRIOR))
    refusals: float = 0
    """How many the language model has lately given. No local one is trusted on the prior alone."""

    def risks(self, signs: Array, firsts: Sequence[int]) -> tuple[Array, Array]:
        """The risk of answering with the first candidate, and the risk of refusing."""
        stray, proof = self.stray.chances(signs, firsts), self.refusals / (self.refusals + 1)
        return 1 - (1 - stray) * self.right.chances(signs, firsts), 1 - stray * proof

    def fitted(self, signs: Array, firsts: Array, strays: Bools, right: Bools) -> Self:
        """The checks come oldest first, and newer ones count for more."""
        shares, named = 0.5 ** (np.arange(len(signs))[::-1] / _HALF_LIFE), ~strays
        in_scope = signs[named], firsts[named], right[named], shares[named]
        return type(self)(
            self.stray.fitted(_STRAY_PRIOR, signs, firsts, strays, shares),
            self.right.fitted(_RIGHT_PRIOR, *in_scope),
            float(shares @ strays),
        )


def _sigmoid(logits: Array) -> Array:
    chances: Array = (1 + np.tanh(logits / 2)) / 2
    return chances


def _derivatives(logits: Array, labels: Array, shares: Array) -> tuple[Array, Array]:
    chances = _sigmoid(logits)
    return shares * (chances - labels), shares * np.maximum(chances * (1 - chances), 0.01)
