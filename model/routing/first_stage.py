"""The first stage: rows over word-piece embeddings, and how far ahead its best one must be."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hotroute.model.routing.confidence import RATES
from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.ranking import EligibleRows, eligible_rows, offsets_of
from hotroute.model.routing.table import Table
from hotroute.model.runtime.arrays import Array, Floats
from hotroute.model.schema.query import Query

_NONE = np.float32(-1e4)  # The logit of a rival where there is none.


class Cut(NamedTuple):
    lead: float
    score: float


@dataclass(frozen=True)
class Exits:
    """What the probes have shown to be safe."""

    cuts: tuple[Cut, ...] = ()
    """For the first so many of `RATES`. At a higher refusal rate nothing exits."""
    sharpness: float = 1.0
    reliability: float = 1.0
    """A confidence is this times the domain's share of the softmax."""
    probes: int = 0
    share: float = 0.0
    """Of the probes, those that exit at the default refusal rate."""

    def cut(self, refusal_rate: float) -> Cut | None:
        place = bisect_left(RATES, refusal_rate)
        return self.cuts[place] if place < len(self.cuts) else None


@dataclass(frozen=True, eq=False)
class FirstStage:
    served: Table
    held_out: Table
    exits: Exits = Exits()


class Leaders(NamedTuple):
    """The first stage's best row for each request."""

    rows: list[int]
    leads: list[float]
    """The log odds of that row against all the others."""
    scores: Floats
    logits: Floats
    """`scores` and `logits` have a column for every row."""
    eligible: Sequence[EligibleRows]


def leaders(table: Table, queries: Sequence[Query], inputs: Inputs) -> Leaders:
    """A row must lead with the request's list and without it.

    The cuts are fitted without lists, and a bonus or a short list says nothing of whether the
    utterance is a stray.
    """
    scores = table.base.hidden(inputs.vectors) @ table.dense.T + table.word_scores(inputs)
    plain, each = scores * table.scales, np.arange(len(queries))
    eligible = eligible_rows(table, queries)
    logits = plain + offsets_of(table, eligible)
    rows = logits.argmax(1)
    leads = logits[each, rows] - _rivals(logits.copy(), each, rows)
    if any(query.enabled_domains or query.restrict for query in queries):
        own = plain[each, rows] + np.maximum(table.public_offsets[rows], 0)
        leads = np.minimum(leads, own - _rivals(plain + table.public_offsets, each, rows))
    return Leaders(rows.tolist(), leads.tolist(), scores, logits, eligible)


def _rivals(logits: Floats, *own: Array) -> Floats:
    logits[own] = _NONE
    peak = logits.max(1)
    total: Floats = peak + np.log(np.exp(logits - peak[:, None]).sum(1))
    return total
