"""Training on a split and asking its test rows: `apply`, then `answer`, as a service would."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hotroute.model.answer.pipeline import answer_all
from hotroute.model.changes.apply import apply, apply_fully
from hotroute.model.changes.kinds import Correct, Correction, Fit, Policy, TrainFirstStage, Write
from hotroute.model.encoders.base import Progress, part_of, quiet
from hotroute.model.encoders.loading import Encoders
from hotroute.model.evaluation.outcomes import AnsweredRow, Trial
from hotroute.model.evaluation.slots import ValueScore, hold_out, measure_slots
from hotroute.model.evaluation.splits import LabelledRow, Split
from hotroute.model.evaluation.traffic import CutPoint, measure_traffic
from hotroute.model.experts.score import Score
from hotroute.model.schema.domain import Domain, Example
from hotroute.model.schema.query import Query
from hotroute.model.state.state import State

_CURVE_POINTS = 12


@dataclass(frozen=True)
class Trials:
    encoders: Encoders
    policy: Policy
    refusal_rate: float
    curve_rates: Sequence[float] = ()
    """The refusal rates at which the test rows are also measured."""
    early_exit: bool = False

    def together(self, split: Split, progress: Progress) -> Trial:
        if not split.sample:
            return self._trial(self._fit(split.train, progress), split.test)
        cold = self._fit(split.train, part_of(progress, 0, 0.5))
        taught = self._taught(cold, split.sample, part_of(progress, 0.5, 1))
        before = self._outcomes(cold, split.test)
        return replace(self._trial(taught, split.test), before_sample=before)

    def one_by_one(
        self, split: Split, order: Sequence[str], initial: int, progress: Progress
    ) -> Trial:
        """The incremental protocol. The curve has a bounded number of points."""
        by_name, curve = {domain.name: domain for domain in split.train}, {}
        at_first = set(order[:initial])
        marks = set(np.linspace(initial, len(order), _CURVE_POINTS).round().astype(int).tolist())
        state = self._fit([by_name[name] for name in order[:initial]], quiet)
        for count in range(initial, len(order) + 1):
            if count > initial:
                put = [by_name[order[count - 1]]]
                add = Write.model_construct(policy=self.policy, put=put, force=True)
                state, _ = apply(state, add, self.encoders)
            if count in marks:
                rows = [row for row in split.test if row.in_scope and row.domain in state.domains]
                outcomes = self._outcomes(state, rows)
                curve[count] = [(o.row.domain not in at_first, o.right) for o in outcomes]
            part_of(progress, 0.2, 1)((count - initial) / (len(order) - initial))
        return replace(self._trial(state, split.test), curve=curve)

    def experts(
        self,
        domains: Sequence[Domain],
        test: Mapping[str, Sequence[Example]] | None,
        asking: Query,
        progress: Progress,
    ) -> dict[str, tuple[Score, ValueScore]]:
        """Each domain on its rows in `test`, or else on its own held-out examples.

        An expert's own held-out score knows nothing of slot types, so such a domain is split here.
        """
        rows = dict(test or {})
        if not test:
            split = {domain.name: hold_out(domain) for domain in domains if domain.slot_types}
            domains = [split[d.name][0] if d.name in split else d for d in domains]
            rows = {name: held for name, (_, held) in split.items()}
        state, _ = apply_fully(State(), Fit(self.policy, domains), self.encoders, progress)
        scores = {}
        for name, domain in state.domains.items():
            if domain.expert and not (test or domain.slot_types):
                scores[name] = domain.expert.held_out, ValueScore()
            elif domain.expert or domain.slot_types:
                scores[name] = measure_slots(state, name, rows.get(name, ()), asking)
        return scores

    def _fit(self, domains: Sequence[Domain], progress: Progress) -> State:
        state, _ = apply(State(), Fit(self.policy, domains), self.encoders, progress)
        return apply_fully(state, TrainFirstStage(), self.encoders)[0] if self.early_exit else state

    def _taught(self, state: State, rows: Sequence[LabelledRow], progress: Progress) -> State:
        """As a service learns a sample, with the rebuild that it may start."""
        items = [
            Correction.model_construct(
                utterance=query.utterance,
                enabled_domains=query.enabled_domains,
                domain=row.label,
                learn=True,
                sample=True,
            )
            for row, query in zip(rows, _queries(state, rows, lists=True), strict=True)
        ]
        policy = self.policy.model_copy(update={"auto_rebuild": True})
        change = Correct.model_construct(policy=policy, items=items)
        return apply_fully(state, change, self.encoders, progress, with_experts=False)[0]

    def _trial(self, state: State, rows: Sequence[LabelledRow]) -> Trial:
        rates, labels = self.curve_rates, [row.label for row in rows]
        queries = _queries(state, rows, lists=True)
        bare = state.without_slot_types()
        decided = ([each.answer for each in answer_all(bare, queries, rate)] for rate in rates)
        cuts = [
            CutPoint(**vars(measure_traffic(answers, labels)), refusal_rate=rate)
            for rate, answers in zip(rates, decided, strict=True)
        ]
        outcomes = self._outcomes(state, rows)
        if self.early_exit:
            early = answer_all(state, queries, self.refusal_rate, early_exit=True)
            outcomes = [o._replace(early=e.answer) for o, e in zip(outcomes, early, strict=True)]
        return Trial(outcomes, cuts=cuts)

    def _outcomes(self, state: State, rows: Sequence[LabelledRow]) -> list[AnsweredRow]:
        listed = unlisted = answer_all(state, _queries(state, rows, lists=True), self.refusal_rate)
        if any(row.example.enabled_domains for row in rows):
            unlisted = answer_all(state, _queries(state, rows, lists=False), self.refusal_rate)
        each = zip(rows, listed, unlisted, strict=True)
        return [
            AnsweredRow(row, own.answer, other.answer, own.familiarity) for row, own, other in each
        ]


def _queries(state: State, rows: Sequence[LabelledRow], *, lists: bool) -> list[Query]:
    def query(row: LabelledRow) -> Query:
        """Whoever can reach an `enabled_only` domain has enabled it."""
        private = row.in_scope and state.domains[row.domain].availability == "enabled_only"
        given = row.example.enabled_domains if lists else []
        enabled = given or ([row.domain] if private else [])
        return Query.model_construct(utterance=row.example.utterance, enabled_domains=enabled)

    return list(map(query, rows))
