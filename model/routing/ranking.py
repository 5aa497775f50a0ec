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
    refusal: Floats
    """The best logit of a trained `never` row, without any bonus."""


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
        refusal = logits[:, table.refusing].max(1, initial=-np.inf)
        offsets = offsets_of(table, eligible_rows)
        logits += offsets
        each = np.arange(len(logits))[:, None]
        rows = np.sort(logits.argpartition(-count)[:, -count:])
        # A matrix product's last bit depends on the matrix's size. Scoring the best rows again,
        # each alone, keeps a domain's score exactly the same when another is added.
        scores = np.einsum("bkd,bd->bk", table.dense[rows], hidden) + words[each, rows]
        best = logits[each, rows] = scores * scales[rows] + offsets[each, rows]
        order = np.argsort(-best, kind="stable")
        peak = np.maximum(best.max(1, keepdims=True), -1e30)
        total = peak[:, 0] + np.log(np.maximum(np.exp(logits - peak).sum(1), 1))
        return Ranking(rows[each, order], scores[each, order], best[each, order], total, refusal)

    return rank


def eligible_rows(table: Table, queries: Sequence[Query]) -> list[EligibleRows]:
    always, found = table.always, []
    for query in queries:
        rows = table.find(query.enabled_domains) if query.enabled_domains else NO_ROWS
        enabled = np.union1d(rows, always) if len(always) and len(rows) else rows
        found.append(EligibleRows(enabled if len(rows) else always, query.restrict, rows))
    return found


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
