"""Fitting the first stage's cuts on the probes, so that it seldom changes an answer."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hotroute.model.learning.calibration import fit_sharpness, sampled_probes
from hotroute.model.learning.examples import Exemplars
from hotroute.model.learning.first_stage import in_pieces
from hotroute.model.routing.confidence import RATES, REFUSAL_RATE, SUREST, Calibration
from hotroute.model.routing.decision import judge
from hotroute.model.routing.familiarity import JUDGES
from hotroute.model.routing.features import Features
from hotroute.model.routing.first_stage import Cut, Exits, leaders
from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.memory import Memory
from hotroute.model.routing.ranking import cpu_ranker, eligible_rows
from hotroute.model.routing.table import Table
from hotroute.model.runtime.arrays import Array, Bools
from hotroute.model.schema.query import Query

_MOST_PROBES = 3200
_AT_ONCE = 256
# `python -m benchmarks.early_exit DATA --split dev` measures these.
_TOLERANCE = 0.0035  # Of all answers, those that may differ from the full stage's.
_LEAST_LEAD = 2.0
# The share of the probes whose score is too low to exit: this, and twice the refusal rate. No probe
# is a stray, and a stray can lead by far, but it seldom scores as high as most examples do.
_UNFAMILIAR = 0.1
_GAPS = 32


def _most_changed(count: int) -> float:
    """Of an event that was seen so often, an upper bound on the mean at 84% (Gehrels, 1986)."""
    return count + 1 + math.sqrt(count + 0.75)


LEAST_PROBES = math.ceil(_most_changed(0) / _TOLERANCE)


class _Trial(NamedTuple):
    """How both stages' held-out rows answer one probe."""

    lead: float
    score: float
    right: bool
    agrees: Bools
    """For each of `RATES`, whether the full stage gives the same answer."""
    gaps: Array


def fit_exits(
    first: Table,
    pieces: Features,
    full: Table,
    calibration: Calibration,
    exemplars: Callable[[str], Exemplars],
    memory: Memory,
) -> Exits:
    """Both tables hold held-out rows."""
    chosen = sampled_probes(full, exemplars, memory, _MOST_PROBES)
    count = sum(map(len, chosen.values()))
    if count < LEAST_PROBES:
        return Exits(probes=count)
    inputs = Inputs.join([exemplars(n).inputs.take(own) for n, own in chosen.items()])
    cheap = [in_pieces(pieces, exemplars(n)).inputs.take(own) for n, own in chosen.items()]
    names, joined = [name for name, own in chosen.items() for _ in own], Inputs.join(cheap)
    trials: list[_Trial] = []
    for start in range(0, count, _AT_ONCE):
        both = (each.between(start, start + _AT_ONCE) for each in (joined, inputs))
        trials += _trials(first, full, calibration, names[start : start + _AT_ONCE], *both)
    leads, scores, right, agrees, gaps = map(np.array, zip(*trials, strict=True))
    cuts = [_cut(leads, scores, agrees[:, i], rate) for i, rate in enumerate(RATES[:-1])]
    usual = cuts[RATES.index(REFUSAL_RATE)]
    exiting = (leads > usual.lead) & (scores > usual.score)
    sharpness = fit_sharpness(gaps, right, np.ones(count), 1.0)
    shares = 1 / np.exp(gaps[exiting] * sharpness).sum(1)
    reliability = min(SUREST, (right[exiting].sum() + 1) / (shares.sum() + 2))
    share = round(float(exiting.mean()), 4)
    return Exits(tuple(cuts), sharpness, round(float(reliability), 4), count, share)


def _trials(
    first: Table,
    full: Table,
    calibration: Calibration,
    names: Sequence[str],
    cheap: Inputs,
    inputs: Inputs,
) -> list[_Trial]:
    private = {name for name in names if full.rows[name].availability == "enabled_only"}
    blank = Query.model_construct(utterance="", top_k=1)
    queries = [
        blank.model_copy(update={"utterance": text, "enabled_domains": [name] * (name in private)})
        for name, text in zip(names, inputs.texts, strict=True)
    ]
    found, eligible = leaders(first, queries, cheap), eligible_rows(full, queries)
    hidden = full.hidden(inputs.vectors, [each.listed for each in eligible])
    count, keys = min(JUDGES, len(full.names)), list(map(full.base.recipe.key, inputs.texts))
    ranking = cpu_ranker(full)(inputs, hidden, eligible, calibration.sharpness, count)
    centred = full.base.centred(inputs.vectors)
    judged = judge(full, Memory(), calibration, ranking, eligible, centred, keys)
    answered = np.array([~judged.refusals(calibration, rate) for rate in RATES]).T
    best, trials = np.sort(found.logits)[:, -_GAPS:], []
    for i, row in enumerate(found.rows):
        winner = first.names[row]
        agrees = answered[i] & (full.names[ranking.rows[i, 0]] == winner)
        own = found.leads[i], float(found.scores[i, row])
        trials.append(_Trial(*own, winner == names[i], agrees, best[i] - best[i, -1]))
    return trials


def _cut(leads: Array, scores: Array, agrees: Bools, refusal_rate: float) -> Cut:
    """The least lead at which the changed answers are within the tolerance."""
    score = round(float(np.quantile(scores, _UNFAMILIAR + 2 * refusal_rate)), 4)
    changed = np.sort(leads[(scores > score) & ~agrees])[::-1].tolist()
    for count, lead in enumerate(changed, 1):
        if _most_changed(count) > _TOLERANCE * len(leads):
            return Cut(max(_LEAST_LEAD, round(lead + 1e-4, 4)), score)
    return Cut(_LEAST_LEAD, score)
