"""The queries for one state, and what each step of `answer` has found for them."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hotroute.model.deferring.rule import Rule
from hotroute.model.encoders.base import Encoded
from hotroute.model.learning.model import Model
from hotroute.model.routing.confidence import REFUSAL_RATE
from hotroute.model.routing.decision import Judgement, Result
from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.ranking import EligibleRows, Ranking, ScoredRow
from hotroute.model.runtime.arrays import Floats
from hotroute.model.schema.answer import Candidate
from hotroute.model.schema.query import Query
from hotroute.model.slots.replies import Reply
from hotroute.model.state.state import State
from hotroute.model.text.edits import EditedText


@dataclass(eq=False)
class Batch:
    """Each list and array has a row for each of `queries`."""

    state: State
    queries: Sequence[Query]
    """Those that are still open. `settle` removes some."""
    refusal_rate: float = REFUSAL_RATE
    early_exit: bool = False
    tried_first_stage: bool = False
    """Whether the caller has run `exit_early` already, and none of these queries left."""
    rule: Rule | None = None
    """Set where a language model stands behind this router."""
    draw: Callable[[], float] = field(default=random.random)
    """From 0 to 1. It chooses the answers to audit."""
    settled: Mapping[int, Result] = field(default_factory=dict)
    """By their places among the queries that the batch began with."""
    reads_like: "Batch | None" = None
    """An earlier batch with the same queries and features, whose texts and inputs serve here."""
    times: dict[str, tuple[int, int]] = field(default_factory=dict)
    """When each stage of `answer` began and ended, in nanoseconds since 1970."""

    # Set by `clean`, and then `encode`.
    texts: list[EditedText] = field(init=False)
    keys: list[int] = field(init=False)
    encoded: Encoded = field(init=False)
    # Set by `rank`.
    inputs: Inputs = field(init=False)
    eligible: list[EligibleRows] = field(init=False)
    hidden: Floats = field(init=False)
    ranking: Ranking = field(init=False)
    # Set by `decide`. Each later step replaces the results that it changes.
    centred: Floats = field(init=False)
    judgement: Judgement = field(init=False)
    results: list[Result] = field(default_factory=list)
    corrected: set[int] = field(default_factory=set)
    """The queries that a correction or a refused example has decided."""
    replies: dict[int, Reply] = field(default_factory=dict)
    """For the queries that reply to what they expect."""

    @property
    def model(self) -> Model:
        assert self.state.model
        return self.state.model

    def settle(self, results: Mapping[int, Result]) -> None:
        """These queries have their last result, and no later step sees them."""
        assert not self.settled
        self.settled = results
        self.queries = [query for i, query in enumerate(self.queries) if i not in results]

    def all_results(self) -> list[Result]:
        """In the order of the queries that the batch began with."""
        results = self.results
        if self.early_exit:
            results = [each._replace(answer=replace(each.answer, stage="full")) for each in results]
        if not self.settled:
            return results
        rest = iter(results)
        return [self.settled.get(i) or next(rest) for i in range(len(results) + len(self.settled))]

    def best(self, place: int) -> list[ScoredRow]:
        """The best rows that the query may reach."""
        names, enabled = self.model.served.names, self.eligible[place].enabled.tolist()
        parts = self.ranking.rows, self.ranking.scores, self.ranking.logits
        each = zip(*(part[place].tolist() for part in parts), strict=True)
        return [ScoredRow(names[r], s, r in enabled) for r, s, logit in each if logit > -math.inf]

    def candidates(self, place: int, count: int) -> list[Candidate]:
        confidences = self.judgement.in_scope[place] * self.judgement.shares[place]
        each = zip(self.best(place)[:count], confidences.tolist(), strict=False)
        return [Candidate(name, sure, score, enabled) for (name, score, enabled), sure in each]

    def scored(self, place: int, name: str) -> ScoredRow:
        """Any domain's row for one query, also where it is not among the best."""
        table, enabled = self.model.served, self.eligible[place].enabled
        row, words = table.places[name], table.word_scores(self.inputs.between(place, place + 1))
        score = np.vecdot(table.dense[row], self.hidden[place]) + words[0, row]
        return ScoredRow(name, float(score), row in enabled)
