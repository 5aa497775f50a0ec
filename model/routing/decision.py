"""From an utterance's vector to its best rows, and from those to an answer or a refusal."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hotroute.model.arrays import Floats
from hotroute.model.routing.confidence import JUDGES, Calibration, familiarity
from hotroute.model.routing.inputs import Inputs, text_key
from hotroute.model.routing.ranking import EligibleRows, Ranker, Ranking
from hotroute.model.routing.table import Row, Table
from hotroute.model.schema import Answer, Candidate, Query, Status

_CLOSE = 0.5  # A runner-up this likely, relative to the best, makes an answer ambiguous.


class RankedQuery(NamedTuple):
    query: Query
    eligible: EligibleRows
    ranking: Ranking
    vector: Floats
    centred: Floats
    truncated: bool


class Result(NamedTuple):
    """An answer, with what an explanation or an evaluation needs beside it."""

    answer: Answer
    vector: Floats | None = None
    familiarity: float = -1.0
    """How well the utterance fits its best domains; a low one is out of scope."""
    attended: Sequence[tuple[str, float]] | None = None
    """The experts that the winning domain's expert attended to, with their weights."""


def rank(
    table: Table,
    ranker: Ranker,
    calibration: Calibration,
    queries: Sequence[Query],
    inputs: Inputs,
    truncated: Sequence[bool],
) -> list[RankedQuery]:
    vectors, always = inputs.vectors, table.always
    listed = [table.find(query.enabled_domains) for query in queries]
    eligible = [
        EligibleRows(np.union1d(rows, always) if len(always) else rows, query.restrict)
        for query, rows in zip(queries, listed, strict=True)
    ]
    count = min(len(table.names), max(JUDGES, *(query.top_k for query in queries)))
    whole = ranker(inputs, table.hidden(vectors, listed), eligible, calibration.sharpness, count)
    rankings = map(Ranking._make, zip(*(part.tolist() for part in whole), strict=True))
    centred = table.base.centred(vectors)
    return list(map(RankedQuery, queries, eligible, rankings, vectors, centred, truncated))


def decide(
    table: Table, calibration: Calibration, ranked: RankedQuery, refusal_rate: float
) -> Result:
    query, ranking, enabled_rows = ranked.query, ranked.ranking, ranked.eligible.enabled.tolist()
    unknown = sorted(set(query.enabled_domains).difference(table.places))
    best = [
        (table.names[row], score, logit, row in enabled_rows)
        for row, score, logit in zip(ranking.rows, ranking.scores, ranking.logits, strict=True)
        if logit > -math.inf
    ]
    if not best:
        return Result(refusal([], unknown, ranked.truncated), ranked.vector)
    judges = [(table.rows[name], score) for name, score, *_ in best[:JUDGES]]
    fit = _familiarity(table, query.utterance, judges, ranked.centred)
    # Enabling a domain must not switch off what it was taught to refuse.
    _, _, top, preferred = best[0]
    never = ranking.refusal + table.base.bonus * preferred
    total, in_scope = float(np.logaddexp(ranking.total, never)), calibration.in_scope(fit)
    candidates = [
        Candidate(name, in_scope * math.exp(logit - total), score, enabled)
        for name, score, logit, enabled in best[: query.top_k]
    ]
    if fit < calibration.cut(refusal_rate) or never > top:
        return Result(refusal(candidates, unknown, ranked.truncated), ranked.vector, fit)
    close = len(best) > 1 and best[1][2] - top > math.log(_CLOSE)
    status: Status = "ambiguous" if close else "matched"
    name, confidence = candidates[0].domain, candidates[0].confidence
    answer = Answer(name, confidence, status, candidates, unknown, truncated=ranked.truncated)
    return Result(answer, ranked.vector, fit)


def refusal(candidates: list[Candidate], unknown: list[str], truncated: bool = False) -> Answer:
    return Answer(None, 0.0, "out_of_scope", candidates, unknown, truncated=truncated)


def _familiarity(
    table: Table, text: str, judges: list[tuple[Row, float]], centred: Floats
) -> float:
    key = text_key(text)
    if any(row.keys[row.keys.searchsorted(key) % len(row.keys)] == key for row, _ in judges):
        return 1.0  # An exact match with a stored example is always in scope.
    return familiarity(table.base, judges, centred)
