"""From a batch of utterances to the best rows of each."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hotroute.model.routing.confidence import JUDGES
from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.memory import Memory
from hotroute.model.routing.ranking import EligibleRows, Ranker, Ranking, eligible_rows
from hotroute.model.routing.table import Table
from hotroute.model.runtime.arrays import Floats
from hotroute.model.schema.query import Query

SHORTLIST = 8
"""The corrections of so many of the best rows are compared with an utterance."""


class ScoredRow(NamedTuple):
    name: str
    score: float
    logit: float
    enabled: bool


class RankedQuery(NamedTuple):
    query: Query
    key: int
    pin_keys: Sequence[int]
    best: Sequence[ScoredRow]
    pinned: Sequence[ScoredRow]
    """The domains that it may reach, and that this very utterance was taught to."""
    total: float
    refusal: float
    """`total` and `refusal` are as in a `Ranking`."""
    vector: Floats
    centred: Floats
    truncated: bool
    memory: Memory


def rank(
    table: Table,
    memory: Memory,
    ranker: Ranker,
    sharpness: float,
    queries: Sequence[Query],
    inputs: Inputs,
    truncated: Sequence[bool],
) -> list[RankedQuery]:
    vectors, eligible = inputs.vectors, eligible_rows(table, queries)
    listed = [each.listed for each in eligible]
    wanted = max(SHORTLIST if memory.domains else JUDGES, *(query.top_k for query in queries))
    hidden, centred = table.hidden(vectors, listed), table.base.centred(vectors)
    whole = ranker(inputs, hidden, eligible, sharpness, min(len(table.names), wanted))

    def pinned(i: int, keys: Sequence[int]) -> list[ScoredRow]:
        """They need not be among the best rows, so they are scored apart."""
        taught = {name for key in keys for name in memory.pinned.get(key, ())}
        names = [name for name in taught if table.reaches(queries[i], name)]
        if not names:
            return []
        only, one = EligibleRows(table.find(names), restrict=True), np.array([i])
        (ranking,) = _each(ranker(inputs.take(one), hidden[one], [only], sharpness, len(names)))
        return _scored(table, ranking, eligible[i])

    ranked, recipe = [], table.base.recipe
    for i, (query, own) in enumerate(zip(queries, _each(whole), strict=True)):
        key, sums = recipe.key(query.utterance), (float(own.total), float(own.refusal))
        keys = memory.pin_keys(recipe, query.utterance, key)
        rows = _scored(table, own, eligible[i]), pinned(i, keys)
        ranked.append(
            RankedQuery(
                query, key, keys, *rows, *sums, vectors[i], centred[i], truncated[i], memory
            )
        )
    return ranked


def _each(whole: Ranking) -> list[Ranking]:
    return list(map(Ranking._make, zip(*(part.tolist() for part in whole), strict=True)))


def _scored(table: Table, ranking: Ranking, eligible: EligibleRows) -> list[ScoredRow]:
    enabled = eligible.enabled.tolist()
    return [
        ScoredRow(table.names[row], score, logit, row in enabled)
        for row, score, logit in zip(ranking.rows, ranking.scores, ranking.logits, strict=True)
        if logit > -math.inf
    ]
