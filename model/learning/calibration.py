"""Fitting confidence on the probes. The fewer there are, the nearer it stays to a prior."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import NormalDist, median
from typing import NamedTuple

import numpy as np

from hotroute.model.learning.examples import Exemplars
from hotroute.model.learning.sample import Observation, evidence_of, fit_to_sample, sample_gaps
from hotroute.model.routing.confidence import RATES, REFUSAL_RATE, Calibration, Evidence
from hotroute.model.routing.familiarity import (
    JUDGES,
    NO_ROW,
    familiarity,
    nearness,
    stray_evidence,
)
from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.memory import Memory
from hotroute.model.routing.table import Row, Table
from hotroute.model.runtime.arrays import Array, Bools, Floats, Ints, unit
from hotroute.model.text.keys import text_key

_MOST_DOMAINS = 500
_MOST_PROBES = 2000
_PRIOR_PROBES = 80
# `python -m benchmarks.accuracy DATA --split dev` measures these.
# The median familiarity of requests in scope. One author's examples are more alike than their
# users' requests are, so the probes may raise it only so far.
_TYPICAL, _FIRST_TYPICAL, _HIGHEST_TYPICAL = 0.49, 0.53, 0.59
_SHARPNESSES = np.geomspace(0.25, 4, 97)
_PRIOR_FIRMNESS = 8.0

# `python -m benchmarks.traffic DATA --split dev` measures these.
_ENOUGH_EXAMPLES, _FEW_EXAMPLES = 80, 20
_CUT_ABOVE_CROWDING = 0.23
_PROBES_FOR_A_LIMIT = 10
_CROWDED = 0.07
_SLOPE, _WARY_SLOPE = 30.0, 11.0
_ODDS = 2.0
_SHARPNESS_WITHOUT_PROBES = 0.7  # A row that is made of a description alone is too sure.


class _Probes(NamedTuple):
    """What the held-out rows say of the sampled probes."""

    domains: list[str]
    evidence: Evidence
    gaps: Array
    """For each probe, its best logits less the greatest."""
    right: Bools


def calibrate(
    held_out: Table,
    exemplars: Callable[[str], Exemplars],
    memory: Memory,
    sample: Sequence[Observation] = (),
) -> Calibration:
    probes = _score_probes(held_out, exemplars, memory)
    calibration = _with_cuts(held_out, probes.domains, memory, probes.evidence.familiarity)
    if len(probes.right):
        calibration = _sharpened_on_probes(calibration, probes)
    if sample:
        calibration = _fitted_to(sample, calibration)
    return replace(calibration, refused=_refused_shares(calibration, probes))


def _score_probes(
    held_out: Table, exemplars: Callable[[str], Exemplars], memory: Memory
) -> _Probes:
    chosen = sampled_probes(held_out, exemplars, memory, _MOST_PROBES)
    names, probes = list(chosen), [exemplars(n).inputs.take(own) for n, own in chosen.items()]
    own = np.repeat([held_out.places[name] for name in names], [len(part) for part in probes])
    if not len(own):
        return _Probes(names, Evidence(*np.empty((3, 0))), np.empty((0, 1)), np.empty(0, np.bool_))
    inputs = Inputs.join(probes)
    logits = held_out.public_logits(inputs, own)
    best, winners = np.sort(logits)[:, -32:], logits.argmax(1)
    centred = held_out.base.centred(inputs.vectors)
    strays = stray_evidence(memory.nearest_of(held_out.never_names, centred))
    familiarities = _familiarities(held_out, centred, logits)
    evidence = Evidence(familiarities, strays, np.log(held_out.sizes[winners]))
    return _Probes(names, evidence, best - best[:, -1:], winners == own)


def _sharpened_on_probes(calibration: Calibration, probes: _Probes) -> Calibration:
    """Fit the sharpness as if no strays were expected, since every probe is in scope."""
    familiarities = probes.evidence.familiarity
    fitted = Calibration(1.0, _cuts(familiarities, 1)) if calibration.caution else calibration
    in_scope = fitted.in_scope(familiarities)
    return replace(calibration, sharpness=fit_sharpness(probes.gaps, probes.right, in_scope, 1.0))


def _fitted_to(sample: Sequence[Observation], prior: Calibration) -> Calibration:
    fitted = fit_to_sample(prior, sample)
    right = np.array([each.right for each in sample])
    in_scope = fitted.in_scope(fitted.fit(evidence_of(sample)))
    sharpness = fit_sharpness(sample_gaps(sample), right, in_scope, prior.sharpness)
    return replace(fitted, sharpness=sharpness)


def _refused_shares(calibration: Calibration, probes: _Probes) -> tuple[float, ...]:
    if not len(probes.right):
        return ()
    shares = 1 / np.exp(probes.gaps * calibration.sharpness).sum(1)
    judged = calibration.less_doubt(calibration.fit(probes.evidence), shares)
    return tuple(round(float((judged < cut).mean()), 4) for cut in calibration.cuts)


def sampled_probes(
    held_out: Table, exemplars: Callable[[str], Exemplars], memory: Memory, most: int
) -> dict[str, Ints]:
    """By domain, places among its exemplars. Corrections are left out, since they are hard."""
    names = [name for name, row in held_out.rows.items() if row.availability != "never"]
    names, pinned, chosen = sorted(names, key=text_key)[:_MOST_DOMAINS], memory.pinned, {}
    key = held_out.base.recipe.key
    for name in names:
        texts = exemplars(name).inputs.texts[: exemplars(name).probes]
        places = [i for i, text in enumerate(texts) if not (pinned and key(text) in pinned)]
        chosen[name] = np.array(places[: most // len(names)], np.int64)
    return chosen


def _familiarities(held_out: Table, centred: Floats, logits: Floats) -> Array:
    logits = logits.copy()
    logits[:, held_out.never] = -np.inf
    count = min(JUDGES, logits.shape[1])
    best = logits.argpartition(-count)[:, -count:]
    logits[:, held_out.always] -= held_out.base.bonus
    scores = np.take_along_axis(logits, best, 1) / np.maximum(held_out.scales[best], 1e-9)
    judges = np.where(scores > -np.inf, best, NO_ROW)
    near = nearness(held_out, Memory(), judges, centred)
    return familiarity(held_out, judges, scores, near, centred)


def _with_cuts(
    held_out: Table, names: Sequence[str], memory: Memory, familiarities: Array
) -> Calibration:
    """A bot with few examples, all on one subject, gets strays that are on that subject too.

    They are more familiar than its probes suggest, so its cut is higher and its confidence lower.
    """
    if not (held_out.base.recipe.expect_strays and names):
        return Calibration(1.0, _cuts(familiarities, len(names)))
    cuts = _cuts(familiarities, len(names), _TYPICAL)
    rows = [held_out.rows[name] for name in names]
    learnt = [len(memory.domains[name].pins) if name in memory.domains else 0 for name in names]
    sizes = [max(1, len(row.keys) - count) for row, count in zip(rows, learnt, strict=True)]
    few = math.log(_ENOUGH_EXAMPLES / median(sizes), _ENOUGH_EXAMPLES / _FEW_EXAMPLES)
    few = min(max(few, 0.0), 1.0)
    # One server's tools are alike in their descriptions, which says nothing about strays.
    pairs = zip(rows, sizes, strict=True)
    crowding = _crowding([row for row, size in pairs if size >= 4 and not row.is_tool])
    fitted = cuts[RATES.index(REFUSAL_RATE)]
    raised = _CUT_ABOVE_CROWDING + crowding
    if len(real := familiarities[familiarities > -1]) >= _PROBES_FOR_A_LIMIT:
        raised = min(raised, float(np.quantile(real, held_out.base.recipe.most_under_the_cut)))
    rise = few * max(0, raised - fitted)
    wary = few * min(max(crowding / _CROWDED, 0.0), 1.0)
    return Calibration(
        sharpness=1.0 if len(familiarities) else _SHARPNESS_WITHOUT_PROBES,
        cuts=tuple(round(each + rise, 4) for each in cuts),
        odds=round((1 - wary) * _ODDS, 4),
        slope=round(_SLOPE + wary * (_WARY_SLOPE - _SLOPE), 4),
        caution=round(wary, 4),
    )


def _crowding(rows: Sequence[Row]) -> float:
    """The mean cosine between examples of different domains. A few domains count for less."""
    if len(rows) < 2:
        return 0.0
    means = np.array([unit(row.prototypes.astype(np.float32)).mean(0) for row in rows])
    products = np.square(means.sum(0)).sum() - np.square(means).sum()
    return float(products / ((len(rows) - 1) * (len(rows) + 6)))


def _cuts(familiarities: Array, domains: int, typical: float = _FIRST_TYPICAL) -> tuple[float, ...]:
    """Quantiles of the probes mixed with a prior. More domains make any utterance look familiar."""
    prior = NormalDist(typical + 0.015 * math.log(max(1, domains)), 0.143)
    grid = np.linspace(-0.2, 1.2, 281)
    below = np.sort(familiarities[familiarities > -1]).searchsorted(grid)
    below = below + _PRIOR_PROBES * np.array([prior.cdf(point) for point in grid])
    fitted = np.interp(RATES, below / below[-1], grid)
    bounds = np.array([prior.inv_cdf(rate) for rate in RATES]) + _HIGHEST_TYPICAL - typical
    return tuple(np.minimum(fitted, bounds).round(4).tolist())


def fit_sharpness(gaps: Array, right: Bools, in_scope: Array, expected: float) -> float:
    """The one under which the first candidate's confidence best predicts whether it is right."""

    def cost(sharpness: float) -> float:
        confidence = in_scope / np.exp(gaps * np.float32(sharpness)).sum(1)
        chances = np.where(right, confidence, 1 - confidence)
        surprise = -float(np.log(chances + 0.01).sum())
        return _PRIOR_FIRMNESS * math.log(sharpness / expected) ** 2 + surprise

    return round(float(min(_SHARPNESSES, key=cost)), 4)
