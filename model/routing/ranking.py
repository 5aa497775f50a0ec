"""From hidden vectors to each request's best rows. This is the step that may run on a GPU."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.table import Table
from hotroute.model.runtime.arrays import Floats, Ints
from hotroute.model.schema.query import Query

NO_ROWS = np.empty(0, np.int64)


class EligibleRows(NamedTuple):
    enabled: Ints
    """The rows that get the bonus: the user's, and those that are always enabled."""
    restrict: bool
    listed: Ints = NO_ROWS
    """The rows that the request's own list enables."""


class Ranking(NamedTuple):
    """For each request. A place that holds no allowed row has a logit of minus infinity."""

    rows: Ints
    """Best first."""
    scores: Floats
    logits: Floats
    total: Floats
    """The log-sum-exp of every allowed row's logit."""
    refusal: Floats | None
    """The best logit of a trained `never` row, without any bonus. Only format 1 has such rows."""


class ScoredRow(NamedTuple):
    name: str
    score: float
    enabled: bool


Ranker = Callable[[Inputs, Floats, Sequence[EligibleRows], float, int], Ranking]
"""Takes inputs, their hidden vectors and eligible rows, the sharpness, and a count of rows."""


def cpu_ranker(table: Table) -> Ranker:
    def rank(
        inputs: Inputs,
        hidden: Floats,
        eligible_rows: Sequence[EligibleRows],
        sharpness: float,
        count: int,
    ) -> Ranking:
        words, scales = table.word_scores(inputs), table.scales * sharpness
        logits = (hidden @ table.dense.T + words) * scales
        refusal = logits[:, table.refusing].max(1) if len(table.refusing) else None
        offsets = offsets_of(table, eligible_rows)
        logits += offsets
        each, rows = np.arange(len(logits))[:, None], logits.argpartition(-count)[:, -count:]
        rows.sort()
        # A matrix product's last bit depends on the matrix's size. Scoring the best rows again,
        # each alone, keeps a domain's score exactly the same when another is added.
        scores = np.vecdot(table.dense.take(rows, 0), hidden[:, None]) + words[each, rows]
        best = logits[each, rows] = scores * scales[rows] + offsets[each, rows]
        order = each, (-best).argsort(kind="stable")
        best = best[order]
        peak = np.maximum(best[:, 0], -1e30)
        total = peak + np.log(np.maximum(np.exp(logits - peak[:, None]).sum(1), 1))
        return Ranking(rows[order], scores[order], best, total, refusal)

    return rank


def eligible_rows(table: Table, queries: Sequence[Query]) -> list[EligibleRows]:
    always = table.always
    public = EligibleRows(always, False)

    def of(query: Query) -> EligibleRows:
        rows = table.find(query.enabled_domains)
        enabled = np.union1d(rows, always) if len(always) else rows
        return EligibleRows(enabled, query.restrict, rows)

    return [of(query) if query.enabled_domains or query.restrict else public for query in queries]


def offsets_of(table: Table, eligible_rows: Sequence[EligibleRows]) -> Floats:
    """What each request adds to each row's logit: the bonus, nothing, or minus infinity."""
    offsets = table.public_offsets[None].repeat(len(eligible_rows), 0)
    for i, eligible in enumerate(eligible_rows):
        if eligible.restrict or len(eligible.listed):
            if eligible.restrict:
                offsets[i] = -np.inf
            offsets[i, eligible.enabled] = table.base.bonus
            offsets[i, table.never] = -np.inf
    return offsets
