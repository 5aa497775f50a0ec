"""One version of the model, ready to answer. Nothing in it ever changes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from hotroute.model.arrays import Floats, Ints
from hotroute.model.encoders.base import Encoder
from hotroute.model.routing.confidence import JUDGES, REFUSAL_RATE, Calibration, familiarity
from hotroute.model.routing.inputs import Inputs, text_key
from hotroute.model.routing.ranking import EligibleRows, Ranker, Ranking, cpu_ranker
from hotroute.model.routing.table import Row, Table

Status = Literal["matched", "ambiguous", "out_of_scope"]

_CLOSE = 0.5  # A runner-up this likely, relative to the best, makes an answer ambiguous.


class Query(NamedTuple):
    utterance: str
    enabled_domains: Sequence[str] = ()
    restrict: bool = False
    top_k: int = 3


class Candidate(NamedTuple):
    domain: str
    confidence: float
    score: float
    enabled: bool


@dataclass(frozen=True)
class Answer:
    domain: str | None
    confidence: float
    status: Status
    candidates: Sequence[Candidate]
    unknown_domains: Sequence[str] = ()
    truncated: bool = False
    familiarity: float = -1.0
    """How well the utterance fits its best domains; a low one is out of scope."""


class Snapshot:
    def __init__(
        self,
        encoder: Encoder,
        table: Table,
        calibration: Calibration,
        refusal_rate: float = REFUSAL_RATE,
        ranker: Ranker | None = None,
    ) -> None:
        self.encoder = encoder
        self.table = table
        self._calibration = calibration
        self._cut = calibration.cut(refusal_rate)
        self._rank = ranker or cpu_ranker(table)

    def classify(self, queries: Sequence[Query]) -> list[Answer]:
        encoded = self.encoder.encode([query.utterance for query in queries])
        return self.answer(queries, encoded.vectors, encoded.truncated)

    def answer(
        self, queries: Sequence[Query], vectors: Floats, truncated: Sequence[bool]
    ) -> list[Answer]:
        table = self.table
        unknown = [sorted(set(q.enabled_domains).difference(table.places)) for q in queries]
        if not table.names:
            return [
                Answer(None, 0.0, "out_of_scope", (), *p)
                for p in zip(unknown, truncated, strict=True)
            ]
        listed = [table.find(query.enabled_domains) for query in queries]
        eligible_rows = [self._eligible(*pair) for pair in zip(queries, listed, strict=True)]
        count = min(len(table.names), max(JUDGES, *(query.top_k for query in queries)))
        inputs = Inputs.of([query.utterance for query in queries], vectors)
        sharpness, centred = self._calibration.sharpness, table.base.centred(vectors)
        ranking = self._rank(inputs, table.hidden(vectors, listed), eligible_rows, sharpness, count)
        ranked = map(Ranking._make, zip(*(part.tolist() for part in ranking), strict=True))
        each = zip(queries, eligible_rows, ranked, centred, unknown, truncated, strict=True)
        return [self._decide(*parts) for parts in each]

    def attention(self, query: Query, vector: Floats) -> list[tuple[str, float]] | None:
        """Each enabled domain's weight, heaviest first. None where attention is untrained."""
        if self.table.base.summary_weight is None:
            return None
        places = self.table.find(query.enabled_domains)
        weights = self.table.attention(vector, places)
        return [(self.table.names[places[i]], float(weights[i])) for i in np.argsort(-weights)]

    def _eligible(self, query: Query, listed: Ints) -> EligibleRows:
        always = self.table.always
        return EligibleRows(np.union1d(listed, always) if len(always) else listed, query.restrict)

    def _decide(
        self,
        query: Query,
        eligible: EligibleRows,
        ranked: Ranking,
        centred: Floats,
        unknown: Sequence[str],
        truncated: bool,
    ) -> Answer:
        enabled_rows = eligible.enabled.tolist()
        best = [
            (self.table.names[row], score, logit, row in enabled_rows)
            for row, score, logit in zip(ranked.rows, ranked.scores, ranked.logits, strict=True)
            if logit > -math.inf
        ]
        if not best:
            return Answer(None, 0.0, "out_of_scope", (), unknown, truncated)
        judges = [(self.table.rows[name], score) for name, score, *_ in best[:JUDGES]]
        fit = self._familiarity(query.utterance, judges, centred)
        # Enabling a domain must not switch off what it was taught to refuse.
        _, _, top, preferred = best[0]
        refusal = ranked.refusal + self.table.base.bonus * preferred
        total = float(np.logaddexp(ranked.total, refusal))
        in_scope = self._calibration.in_scope(fit)
        candidates = [
            Candidate(name, in_scope * math.exp(logit - total), score, enabled)
            for name, score, logit, enabled in best[: query.top_k]
        ]
        if fit < self._cut or refusal > top:
            return Answer(None, 0.0, "out_of_scope", candidates, unknown, truncated, fit)
        close = len(best) > 1 and best[1][2] - top > math.log(_CLOSE)
        status: Status = "ambiguous" if close else "matched"
        return Answer(*candidates[0][:2], status, candidates, unknown, truncated, fit)

    def _familiarity(self, text: str, judges: list[tuple[Row, float]], centred: Floats) -> float:
        key = text_key(text)
        if any(row.keys[row.keys.searchsorted(key) % len(row.keys)] == key for row, _ in judges):
            return 1.0  # However odd it is, it was given as an example.
        return familiarity(self.table.base, judges, centred)
