"""Fitting confidence on the probes. The fewer there are, the nearer it stays to a prior."""

import math
from collections.abc import Callable
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from hotroute.model.arrays import Array, Floats
from hotroute.model.learning.examples import Exemplars
from hotroute.model.routing.confidence import JUDGES, RATES, Calibration, familiarity
from hotroute.model.routing.inputs import Inputs, text_key
from hotroute.model.routing.table import Table

_MOST_DOMAINS = 500
_MOST_PROBES = 2000
_PRIOR_PROBES = 80
_MOST_ABOVE_PRIOR = 0.06  # One author's examples are more alike than their users' requests are.
_SHARPNESSES = np.geomspace(0.25, 4, 97)
_PRIOR_FIRMNESS = 8.0


def calibrate(held_out: Table, exemplars: Callable[[str], Exemplars]) -> Calibration:
    names = [name for name, row in held_out.rows.items() if row.availability != "never"]
    names = sorted(names, key=text_key)[:_MOST_DOMAINS]
    each = _MOST_PROBES // max(1, len(names))
    probes = [e.inputs.take(np.arange(min(each, e.probes))) for e in map(exemplars, names)]
    own = np.repeat([held_out.places[name] for name in names], [len(part) for part in probes])
    if not len(own):
        return Calibration(1.0, _cuts(np.empty(0), len(names)))
    inputs = Inputs.join(probes)
    logits = held_out.public_logits(inputs, own)
    familiarities = _familiarities(held_out, inputs, logits)
    cut = Calibration(1.0, _cuts(familiarities, len(names)))
    in_scope = np.array([cut.in_scope(each) for each in familiarities])
    return replace(cut, sharpness=_sharpness(logits, own, in_scope))


def _familiarities(held_out: Table, inputs: Inputs, logits: Floats) -> Array:
    base, found = held_out.base, []
    logits = logits.copy()
    logits[:, held_out.never] = -np.inf
    count = min(JUDGES, logits.shape[1])
    best = logits.argpartition(-count)[:, -count:]
    logits[:, held_out.always] -= base.bonus
    for centred, rows, own in zip(base.centred(inputs.vectors), best, logits, strict=True):
        judges = [
            (held_out.rows[held_out.names[r]], float(own[r] / held_out.scales[r])) for r in rows
        ]
        found.append(familiarity(base, judges, centred))
    return np.array(found)


def _cuts(familiarities: Array, domains: int) -> tuple[float, ...]:
    """Quantiles of the probes mixed with a prior. More domains make any utterance look familiar."""
    prior = NormalDist(0.53 + 0.015 * math.log(max(1, domains)), 0.143)
    grid = np.linspace(-0.2, 1.2, 281)
    below = np.sort(familiarities[familiarities > -1]).searchsorted(grid)
    below = below + _PRIOR_PROBES * np.array([prior.cdf(point) for point in grid])
    fitted = np.interp(RATES, below / below[-1], grid)
    bounds = np.array([prior.inv_cdf(rate) for rate in RATES]) + _MOST_ABOVE_PRIOR
    return tuple(np.minimum(fitted, bounds).round(4).tolist())


def _sharpness(logits: Floats, own: Array, in_scope: Array) -> float:
    """The one under which the first candidate's confidence best predicts whether it is right."""
    right = logits.argmax(1) == own
    best = np.sort(logits)[:, -32:]
    gaps = best - best[:, -1:]

    def cost(sharpness: float) -> float:
        confidence = in_scope / np.exp(gaps * np.float32(sharpness)).sum(1)
        chances = np.where(right, confidence, 1 - confidence)
        return _PRIOR_FIRMNESS * math.log(sharpness) ** 2 - float(np.log(chances + 0.01).sum())

    return round(float(min(_SHARPNESSES, key=cost)), 4)
