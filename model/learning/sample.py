"""Fitting the cut and the confidence to a labelled random sample of real traffic."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from hotroute.model.routing.confidence import Calibration, Evidence
from hotroute.model.routing.decision import Result
from hotroute.model.routing.familiarity import stray_evidence
from hotroute.model.runtime.arrays import Array, Floats

MOST_OBSERVATIONS = 1000
CANDIDATES = 4
"""How many candidates an answer must list to give an observation."""

# `python -m benchmarks.traffic DATA --split dev --only labels` measures these.
# What a sample is expected to show, and how far it may move each coefficient of the logistic
# function: its intercept, then those of `Evidence`.
_STRAY_COEFFICIENT, _SIZE_COEFFICIENT = -2.0, 0.7
_SPREADS = np.array([0.35, 2.0, 1.0, 0.15])
_HALF_TRUSTED = 30
_LEAST_SLOPE = 2.0
_FAR = 30.0


class Observation(NamedTuple):
    """What the model said of one utterance before it learnt it. It holds no text."""

    key: int
    familiarity: float
    stray: float
    size: float
    in_scope: bool
    right: bool
    """Whether the first candidate was right."""
    gaps: Sequence[float]
    """How far the next candidates' logits lay below the first's, at a sharpness of 1."""

    @classmethod
    def of(
        cls, key: int, result: Result, other_strays: Floats, domain: str | None, sharpness: float
    ) -> Self:
        """`other_strays` holds its cosines with the strays that are learnt along with it.

        Later utterances will be compared with those too.
        """
        assert result.evidence
        first, *others = result.answer.candidates
        ratios = [each.confidence / max(first.confidence, 1e-300) for each in others]
        gaps = [round(min(_FAR, -math.log(max(r, 1e-300)) / sharpness), 2) for r in ratios]
        familiarity, stray, size = (round(value, 3) for value in result.evidence)
        stray = round(float(stray_evidence(other_strays).max(initial=stray)), 3)
        right = first.domain == domain
        return cls(key, familiarity, stray, size, domain is not None, right, gaps)


def evidence_of(sample: Sequence[Observation]) -> Evidence:
    return Evidence(*np.array([(each.familiarity, each.stray, each.size) for each in sample]).T)


def extended(sample: Sequence[Observation], new: Sequence[Observation]) -> tuple[Observation, ...]:
    """An utterance that the sample holds keeps its first observation, but takes a new label."""
    had = {each.key: each for each in sample}
    new = [e for e in new if e.key not in had or had[e.key].in_scope != e.in_scope]
    relabelled = {each.key for each in new}
    return (*(each for each in sample if each.key not in relabelled), *new)[-MOST_OBSERVATIONS:]


def fit_to_sample(prior: Calibration, sample: Sequence[Observation]) -> Calibration:
    """A logistic regression of "is in scope". The fewer the labels, the nearer to `prior`."""
    trust = len(sample) / (len(sample) + _HALF_TRUSTED)
    evidence = np.column_stack(evidence_of(sample))
    centre = np.array([prior.default_cut, *evidence[:, 1:].mean(0)])
    expected = [prior.odds, prior.slope, trust * _STRAY_COEFFICIENT, trust * _SIZE_COEFFICIENT]
    inputs = np.column_stack([np.ones(len(sample)), evidence - centre])
    labels = np.array([each.in_scope for each in sample], float)
    odds, slope, stray, size = _logistic(inputs, labels, np.array(expected)).tolist()
    slope = max(slope, _LEAST_SLOPE)
    weights = np.array([1, min(stray, 0) / slope, size / slope])
    # An answer is worth giving where it is more likely right than the utterance is a stray.
    cut_odds = (1 - trust) * min(prior.odds, 0)
    shift = float(centre @ weights) + (cut_odds - odds) / slope - prior.default_cut
    return replace(
        prior,
        cuts=tuple(round(cut + shift, 4) for cut in prior.cuts),
        odds=round(cut_odds, 4),
        slope=round(slope, 4),
        caution=round(prior.caution + trust * (1 - prior.caution), 4),
        stray_weight=round(float(weights[1]), 4),
        size_weight=round(float(weights[2]), 4),
    )


def _logistic(inputs: Array, labels: Array, expected: Array) -> Array:
    """The likeliest coefficients under a normal prior, by damped Newton steps."""
    coefficients, firmness = expected.copy(), _SPREADS**-2
    for _ in range(40):
        chances = (1 + np.tanh(inputs @ coefficients / 2)) / 2
        gradient = inputs.T @ (chances - labels) + firmness * (coefficients - expected)
        curvature = inputs.T * np.maximum(chances * (1 - chances), 0.05) @ inputs
        coefficients -= np.linalg.solve(curvature + np.diag(firmness), gradient)
    return coefficients


def sample_gaps(sample: Sequence[Observation]) -> Array:
    """Each candidate's logit less the first's."""
    gaps = np.full((len(sample), CANDIDATES), -np.inf)
    for row, each in zip(gaps, sample, strict=True):
        row[: 1 + len(each.gaps)] = [0, *(-gap for gap in each.gaps)]
    return gaps
