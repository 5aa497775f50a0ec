"""How well each utterance of a batch fits its best domains. A low fit is out of scope."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from hotroute.model.routing.confidence import SUREST
from hotroute.model.routing.memory import RELATED, Memory
from hotroute.model.routing.table import Table
from hotroute.model.runtime.arrays import Array, Floats, Ints

JUDGES = 2
"""How many of the best rows say whether an utterance is in scope."""
NO_ROW = -1
"""In place of a judge, where a request may reach too few domains."""

_MOST_FAMILIAR = 0.999  # 1 means an exact match.
_SMALL_WORDS = 2.0  # `python -m benchmarks.languages DATA --split dev` measures this.
# `python -m benchmarks.traffic DATA --split dev` measures these.
_LEAST_NOISE = 0.4
_NOISE_SCORE = 0.3
_FEW_EXAMPLES = 0.06  # An utterance lies further from the nearest example when there are few.
_UNRELATED = 0.3  # The cosine under which a refused example says nothing about an utterance.


def nearness(
    table: Table, memory: Memory, judges: Ints, centred: Floats, keys: Sequence[int] = ()
) -> Array:
    """The cosine with each judge's nearest example. It is 1 only where a judge holds the key."""
    near, width, cells = np.full(judges.size, -1.0), judges.shape[1], defaultdict(list)
    for cell, place in enumerate(judges.ravel().tolist()):
        cells[place].append(cell)
    cells.pop(NO_ROW, None)
    for place, own in cells.items():
        name, texts = table.names[place], [cell // width for cell in own]
        row, taught, vectors = table.rows[name], memory.domains.get(name), centred.take(texts, 0)
        cosines = row.nearest(vectors)
        if taught and taught.keys:
            # A correction is often unusual for its domain, so it counts only if it is very near.
            nearest = (vectors @ taught.unit_vectors.T).max(1)
            cosines = np.maximum(cosines, np.where(nearest > RELATED, nearest, -1))
        for cell, text, cosine in zip(own, texts, cosines.tolist(), strict=True):
            near[cell] = 1 if keys and row.holds(keys[text]) else min(cosine, SUREST)
    return near.reshape(judges.shape)


def familiarity(table: Table, judges: Ints, scores: Array, near: Array, centred: Floats) -> Array:
    """For the best judge, a mean of its score and of the cosine with its nearest example.

    It is 1 for an exact match with an example. It is -1 where the utterance is more like gibberish
    than like any of the judges' examples. A `NO_ROW` judge must have a score of minus infinity.
    """
    recipe, sizes, nearest = table.base.recipe, table.sizes[judges], near.max(1)
    noise = (centred @ table.base.noise.T).max(1) > np.maximum(nearest, _LEAST_NOISE)
    fits = (1 - recipe.near_share) * scores + recipe.near_share * near
    if recipe.any_language:
        # The small words of a row of few examples would make strays look familiar.
        fits *= recipe.familiarity_gain / (1 + _SMALL_WORDS / np.maximum(sizes, 4))
    best: Array = (
        fits + (_FEW_EXAMPLES / sizes if recipe.expect_strays else 0.15 / sizes**0.5)
    ).max(1)
    if recipe.any_language:
        best = np.minimum(best, _MOST_FAMILIAR)
    if noise.any():
        # A long number reads like gibberish to the encoder, but the words around it still score.
        scored = recipe.familiarity_gain * scores.max(1) >= _NOISE_SCORE
        best[noise & ~(scored & recipe.expect_strays)] = -1
    best[nearest == 1] = 1
    return np.maximum(best, -1, out=best)


def stray_evidence(cosines: Array) -> Array:
    """From the cosine with the nearest refused example."""
    return np.maximum(cosines - _UNRELATED, 0)
