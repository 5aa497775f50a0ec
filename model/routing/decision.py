"""From each utterance's best rows to whether it is answered, and how surely."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hotroute.model.deferring.records import Doubt
from hotroute.model.routing.confidence import Calibration, Evidence
from hotroute.model.routing.familiarity import (
    JUDGES,
    NO_ROW,
    familiarity,
    nearness,
    stray_evidence,
)
from hotroute.model.routing.memory import Memory, Neighbour
from hotroute.model.routing.ranking import EligibleRows, Ranking
from hotroute.model.routing.table import Table
from hotroute.model.runtime.arrays import Array, Bools, Floats
from hotroute.model.schema.answer import Answer, Candidate
from hotroute.model.schema.domain import Example


class Result(NamedTuple):
    """An answer, with what an explanation or an evaluation needs beside it."""

    answer: Answer
    vector: Floats | None = None
    familiarity: float = -1.0
    """How well the utterance fits its best domains; a low one is out of scope."""
    evidence: tuple[float, float, float] | None = None
    """Its row of the batch's `Evidence`."""
    attended: Sequence[tuple[str, float]] | None = None
    """The experts that the winning domain's expert attended to, with their weights."""
    refused_by: Neighbour | None = None
    taught: Example | None = None
    """The learnt example that decided, if it has an intent or slots."""
    is_reply: bool = False
    """Whether the answer depends on what came before: a reply to `expect`, or a follow-up."""
    doubt: Doubt | None = None
    """Only where deferring is on, and applies to this answer."""
    is_fragment: bool = False
    """Whether it may be no whole request by itself. Only where the query has a context."""


class Judgement(NamedTuple):
    """What the rows and the cut say of each request, before any correction."""

    near: Array
    """For each judge, the cosine with its nearest example."""
    refused_near: Array
    """The cosine with the nearest refused example."""
    evidence: Evidence
    fit: Array
    in_scope: Array
    shares: Array
    """Each of the best rows' share of the softmax."""
    outbid: Bools
    """Whether no row may answer, or a `never` row of format 1 wins."""

    def refusals(self, calibration: Calibration, refusal_rate: float) -> Bools:
        return calibration.refuses(self.fit, self.shares[:, 0], refusal_rate) | self.outbid


def judge(
    table: Table,
    memory: Memory,
    calibration: Calibration,
    ranking: Ranking,
    eligible: Sequence[EligibleRows],
    centred: Floats,
    keys: Sequence[int],
) -> Judgement:
    logits, total = ranking.logits.astype(np.float64), ranking.total
    judges, scores = ranking.rows[:, :JUDGES], ranking.scores[:, :JUDGES]
    absent = logits[:, :JUDGES] == -math.inf
    if absent.any():
        judges, scores = np.where(absent, NO_ROW, judges), np.where(absent, -math.inf, scores)
    near = nearness(table, memory, judges, centred, keys)
    refused_near, outbid = memory.nearest_of(table.never_names, centred), absent[:, 0]
    familiar = familiarity(table, judges, scores, near, centred)
    evidence = Evidence(familiar, stray_evidence(refused_near), np.log(table.sizes[judges[:, 0]]))
    if ranking.refusal is not None:
        # Enabling a domain must not switch off what it was taught to refuse.
        enabled = [row in own.enabled for row, own in zip(judges[:, 0], eligible, strict=True)]
        never = ranking.refusal + table.base.bonus * np.array(enabled)
        total, outbid = np.logaddexp(total, never), outbid | (never > logits[:, 0])
    fit, shares = calibration.fit(evidence), np.exp(logits - total[:, None])
    return Judgement(near, refused_near, evidence, fit, calibration.in_scope(fit), shares, outbid)


def refusal(candidates: list[Candidate], unknown: list[str], truncated: bool = False) -> Answer:
    return Answer(None, 0.0, "out_of_scope", candidates, unknown, truncated=truncated)
