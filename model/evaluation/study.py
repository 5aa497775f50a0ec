"""One evaluation of a user's data, from domains to figures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from hotroute.model.changes.kinds import Policy
from hotroute.model.encoders.base import AUTO, Progress, part_of, quiet
from hotroute.model.encoders.choice import Languages, encoder_for
from hotroute.model.errors import InputError
from hotroute.model.evaluation import figures, mistakes
from hotroute.model.evaluation.caching import CachingEncoders
from hotroute.model.evaluation.figures import Figures
from hotroute.model.evaluation.metrics import share
from hotroute.model.evaluation.outcomes import Trial
from hotroute.model.evaluation.slots import ValueScore
from hotroute.model.evaluation.splits import SplitPlan, against, cross_validation
from hotroute.model.evaluation.trials import Trials
from hotroute.model.experts.examples import needs_expert
from hotroute.model.experts.score import Score
from hotroute.model.routing.recipe import Recipe
from hotroute.model.runtime.devices import Runtime
from hotroute.model.schema.domain import Domain, Example
from hotroute.model.schema.query import Query
from hotroute.model.text.keys import text_key

Stage = Callable[[str], Progress]
"""Called with a stage's name when it begins. It returns that stage's `Progress`."""

Scores = dict[str, tuple[Score, ValueScore]]

_CURVE_RATES = (0.0, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5)


@dataclass(frozen=True)
class Study:
    train: Sequence[Domain]
    test: Sequence[Domain] | None
    encoder: str
    recipe: Recipe
    runtime: Runtime
    refusal_rate: float
    folds: int = 5
    incremental: bool = False
    order: Sequence[str] | None = None
    """Of the incremental protocol. Without one, the names are shuffled, always in the same way."""
    experts: bool = True
    sample: Sequence[Domain] | None = None
    """Labelled random traffic. It needs `test`, and excludes `incremental`."""
    asking: Query = field(default_factory=lambda: Query(utterance="-"))
    """Its `now` and `locale` are those of every row."""
    early_exit: bool = False

    def run(self, stage: Stage = lambda _: quiet) -> Figures:
        plan, schedule = self._plan(), self._schedule() if self.incremental else None
        policy = Policy(encoder=self._encoder(), recipe=self.recipe.name, auto_rebuild=False)
        encoders = CachingEncoders(self.runtime)
        trials = Trials(encoders, policy, self.refusal_rate, self._rates(), self.early_exit)
        parts = _shares(stage("training"), len(plan.splits))
        together, grown = list(map(trials.together, plan.splits, parts)), []
        if schedule:
            parts = _shares(stage("adding domains"), len(plan.splits))
            grown = [
                trials.one_by_one(split, *schedule, progress)
                for split, progress in zip(plan.splits, parts, strict=True)
            ]
        scores = {}
        if self.experts and any(needs_expert(each) or each.slot_types for each in self.train):
            progress = stage("intents and slots")
            scores = trials.experts(self.train, self._annotated(), self.asking, progress)
        return self._figures(plan, together, grown, scores)

    def _plan(self) -> SplitPlan:
        if not self._routable():
            raise InputError("Every training row is out of scope. Give a domain to route to.")
        if self.test is None:
            return cross_validation(self.train, self.folds)
        return against(self.train, self.test, self.sample)

    def _encoder(self) -> str:
        """Chosen from all the examples, so that every fold has the same."""
        if self.encoder != AUTO:
            return self.encoder
        return encoder_for({domain.name: Languages.of(domain) for domain in self.train})

    def _rates(self) -> list[float]:
        """The refusal rates to measure. None in cross-validation, whose rows are unlike traffic."""
        return [] if self.test is None else sorted({*_CURVE_RATES, self.refusal_rate})

    def _routable(self) -> list[str]:
        return [domain.name for domain in self.train if domain.availability != "never"]

    def _schedule(self) -> tuple[list[str], int]:
        """The domains in order, and how many are initial. Domains to refuse are initial."""
        routable = set(self._routable())
        if len(routable) < 2:
            raise InputError("--incremental needs two domains or more: one to start, one to add.")
        given = (
            sorted(routable, key=lambda n: (text_key(n), n)) if self.order is None else self.order
        )
        order = [name for name in dict.fromkeys(given) if name in routable]
        if missing := sorted(routable.difference(order)):
            raise InputError(
                f"The order lacks {len(missing):,} of the domains, such as {missing[0]!r}. "
                "Give every name, one a line."
            )
        refused = [domain.name for domain in self.train if domain.name not in routable]
        return refused + order, len(refused) + len(order) * 2 // 3

    def _annotated(self) -> dict[str, Sequence[Example]] | None:
        """Where no test row is annotated, experts are measured on their own held-out rows."""
        return {d.name: d.expanded() for d in self.test or () if needs_expert(d)} or None

    def _figures(
        self, plan: SplitPlan, together: list[Trial], grown: list[Trial], scores: Scores
    ) -> Figures:
        outcomes = [outcome for trial in grown or together for outcome in trial.outcomes]
        inside = [outcome for outcome in outcomes if outcome.row.in_scope]
        outside = [outcome for outcome in outcomes if not outcome.row.in_scope]
        domains = figures.by_domain(self.train, inside)
        experts = sum((score for score, _ in scores.values()), Score())
        values = sum((value for _, value in scores.values()), ValueScore())
        right, before = [outcome.right for outcome in inside], together[0].before_sample
        with_experts = {domain.name for domain in self.train if needs_expert(domain)}
        return Figures(
            method="cross-validation" if self.test is None else "test",
            folds=len(plan.splits) if self.test is None else None,
            encoder=self._encoder(),
            recipe=self.recipe.name,
            device=self.runtime.device,
            precision=self.runtime.precision,
            refusal_rate=self.refusal_rate,
            domain_count=len(domains),
            example_count=sum(len(domain.examples) for domain in self.train),
            sample_count=len(plan.splits[0].sample),
            samples=len(inside),
            accuracy=share(right),
            accuracy_interval=figures.wilson(sum(right), len(right)) if right else None,
            mean_domain_accuracy=share(d.accuracy for d in domains if d.accuracy is not None),
            top3_accuracy=share(
                any(c.domain == o.row.domain for c in o.answer.candidates) for o in inside
            ),
            accuracy_without_lists=figures.accuracy_without_lists(inside),
            accuracy_without_duplicates=figures.accuracy_without_duplicates(inside),
            answered=share(not outcome.refused for outcome in inside),
            accuracy_when_answered=share(o.right for o in inside if not o.refused),
            calibration_error=figures.calibration(inside),
            intent_accuracy=experts.intent_accuracy,
            slot_f1=experts.slot_f1,
            values=figures.values(values),
            out_of_scope=figures.out_of_scope(inside, outside),
            incremental=figures.incremental(grown, together) if grown else None,
            traffic=None if self.test is None else figures.traffic(outcomes),
            traffic_before_sample=figures.traffic(before) if before else None,
            cuts=list((grown or together)[0].cuts),
            early_exit=figures.early_exit(outcomes, with_experts) if self.early_exit else None,
            domains=domains,
            confusions=mistakes.confusions(inside),
            mislabelled=mistakes.suspects(self.train, outcomes),
            experts=[figures.ExpertFigures(name, **s.figures()) for name, (s, _) in scores.items()],
            reliability=figures.reliability(inside),
            left_out=plan.left_out,
            warnings=plan.warnings + self._warnings(domains, scores),
        )

    def _warnings(self, domains: Sequence[figures.DomainFigures], scores: Scores) -> list[str]:
        warnings = []
        if len(domains) == 1:
            warnings.append(
                "There is one domain, so its accuracy cannot be under 100%. The share that is "
                "answered, and the figures of intents and slots, say more."
            )
        if untested := [domain.name for domain in domains if not domain.samples]:
            warnings.append(
                f"No row tests {len(untested):,} of the {len(domains):,} domains, "
                f"such as {untested[0]!r}."
            )
        if scores and self.test is not None and self._annotated() is None:
            warnings.append(
                "No test row has an intent or a slot, so their figures come from held-out "
                "training rows."
            )
        return warnings


def _shares(progress: Progress, count: int) -> list[Progress]:
    return [part_of(progress, i / count, (i + 1) / count) for i in range(count)]
