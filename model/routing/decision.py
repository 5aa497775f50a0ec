"""From an utterance's best rows to an answer or a refusal."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hotroute.model.routing import corrections
from hotroute.model.routing.confidence import (
    JUDGES,
    Calibration,
    Evidence,
    familiarity,
    stray_evidence,
)
from hotroute.model.routing.memory import Neighbour
from hotroute.model.routing.shortlist import RankedQuery
from hotroute.model.routing.table import Table
from hotroute.model.runtime.arrays import Floats
from hotroute.model.schema.answer import Answer, Candidate, Status
from hotroute.model.schema.domain import Example

_CLOSE = 0.5  # A runner-up this likely, relative to the best, makes an answer ambiguous.
_REFUSED_SHARE = 0.2  # Of their confidence, what candidates keep beside a refused example.


class Result(NamedTuple):
    """An answer, with what an explanation or an evaluation needs beside it."""

    answer: Answer
    vector: Floats | None = None
    familiarity: float = -1.0
    """How well the utterance fits its best domains; a low one is out of scope."""
    evidence: Evidence | None = None
    attended: Sequence[tuple[str, float]] | None = None
    """The experts that the winning domain's expert attended to, with their weights."""
    refused_by: Neighbour | None = None
    taught: Example | None = None
    """The learnt example that decided, if it has an intent or slots."""
    is_reply: bool = False
    """Whether it got its domain only because the query expected that one."""


def decide(
    table: Table, calibration: Calibration, ranked: RankedQuery, refusal_rate: float
) -> Result:
    """A correction decides first, then a refused example, and then the rows and the cut."""
    query, best = ranked.query, ranked.best
    unknown = table.unknown(query.enabled_domains) if query.enabled_domains else []
    if not best:
        return Result(refusal([], unknown, ranked.truncated), ranked.vector)
    near = [corrections.nearness(table, ranked, row.name) for row in best[:JUDGES]]
    refused = corrections.nearest_refused(table, ranked)
    evidence = _evidence(table, ranked, near, refused)
    fit = calibration.fit(evidence)
    # Enabling a domain must not switch off what it was taught to refuse.
    never = ranked.refusal + table.base.bonus * best[0].enabled
    total, in_scope = ranked.total, calibration.in_scope(fit)
    if never > -math.inf:
        total = float(np.logaddexp(total, never))
    unfit = calibration.refuses(fit, math.exp(best[0].logit - total), refusal_rate)
    taught, refused_by = corrections.overrule(table, ranked, max(near), refused)
    in_scope *= _REFUSED_SHARE if refused_by else 1
    candidates = [
        Candidate(name, in_scope * math.exp(logit - total), score, enabled)
        for name, score, logit, enabled in best[: query.top_k + bool(taught)]
    ]
    close = len(best) > 1 and best[1].logit - best[0].logit > math.log(_CLOSE)
    if taught:
        candidates, close = taught.put_first(candidates)[: query.top_k], False
    elif unfit or refused_by or never > best[0].logit:
        answer = refusal(candidates, unknown, ranked.truncated)
        return Result(answer, ranked.vector, fit, evidence, refused_by=refused_by)
    status: Status = "ambiguous" if close else "matched"
    name, confidence = candidates[0].domain, candidates[0].confidence
    answer = Answer(name, confidence, status, candidates, unknown, truncated=ranked.truncated)
    return Result(answer, ranked.vector, fit, evidence, taught=taught.annotated if taught else None)


def _evidence(
    table: Table, ranked: RankedQuery, near: Sequence[float], refused: Sequence[Neighbour]
) -> Evidence:
    """`near` holds the cosine with the nearest example of each judge."""
    if 1 in near:
        return Evidence(1.0)  # An exact match with a stored example is always in scope.
    pairs = zip(ranked.best, near, strict=False)
    judges = [(table.rows[row.name], row.score, cosine) for row, cosine in pairs]
    stray = stray_evidence(refused[0].similarity) if refused else 0.0
    size = math.log(len(judges[0][0].keys))
    return Evidence(familiarity(table.base, judges, ranked.centred), stray, size)


def refusal(candidates: list[Candidate], unknown: list[str], truncated: bool = False) -> Answer:
    return Answer(None, 0.0, "out_of_scope", candidates, unknown, truncated=truncated)
