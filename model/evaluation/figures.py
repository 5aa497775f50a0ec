"""Computes the figures from the test rows' outcomes.

The field names are those of `hotroute evaluate --json`.
A figure is None where there are no rows to measure it on.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from hotroute.model.evaluation.metrics import auroc, calibration_error, ratio, share
from hotroute.model.evaluation.mistakes import Confusion, Suspect
from hotroute.model.evaluation.outcomes import AnsweredRow, Trial
from hotroute.model.evaluation.slots import ValueScore
from hotroute.model.evaluation.traffic import CutPoint, TrafficFigures, measure_traffic
from hotroute.model.schema.answer import first_of
from hotroute.model.schema.domain import Domain

_BINS = 10
_Z = 1.96


@dataclass(frozen=True)
class DomainFigures:
    name: str
    example_count: int
    samples: int
    accuracy: float | None
    precision: float | None
    confused_with: str | None


@dataclass(frozen=True)
class Bin:
    confidence: float
    accuracy: float
    samples: int


@dataclass(frozen=True)
class OutOfScope:
    samples: int
    recall: float
    auroc: float | None


@dataclass(frozen=True)
class ExpertFigures:
    name: str
    intent_accuracy: float | None
    intent_samples: int
    slot_f1: float | None
    slot_samples: int


@dataclass(frozen=True)
class Values:
    samples: int
    """The marked slots that have a `canonical`."""
    right: float | None
    wrong: float | None
    typed_slots: int
    """The slots of a built-in type that were found."""
    resolved: float | None


@dataclass(frozen=True)
class Point:
    domain_count: int
    accuracy: float | None
    initial_accuracy: float | None
    added_accuracy: float | None


@dataclass(frozen=True)
class Incremental:
    initial_count: int
    added_count: int
    initial_accuracy: float | None
    added_accuracy: float | None
    retrained_accuracy: float | None
    curve: list[Point]


@dataclass(frozen=True)
class EarlyExit:
    """Shares of all rows. A stray is right when it is refused."""

    exits: float | None
    changed: float | None
    all_right_without: float | None
    all_right: float | None


@dataclass(frozen=True)
class Figures:
    method: str
    folds: int | None
    encoder: str
    recipe: str
    device: str
    precision: str
    refusal_rate: float
    domain_count: int
    example_count: int
    sample_count: int

    samples: int
    accuracy: float | None
    accuracy_interval: tuple[float, float] | None
    mean_domain_accuracy: float | None
    top3_accuracy: float | None
    accuracy_without_lists: float | None
    accuracy_without_duplicates: float | None
    answered: float | None
    accuracy_when_answered: float | None
    calibration_error: float | None

    intent_accuracy: float | None
    slot_f1: float | None
    values: Values | None
    out_of_scope: OutOfScope | None
    incremental: Incremental | None
    traffic: TrafficFigures | None
    traffic_before_sample: TrafficFigures | None
    cuts: list[CutPoint]
    early_exit: EarlyExit | None

    domains: list[DomainFigures]
    confusions: list[Confusion]
    mislabelled: list[Suspect]
    experts: list[ExpertFigures]
    reliability: list[Bin]
    left_out: dict[str, int]
    warnings: list[str]


def wilson(right: float, total: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    middle = right + _Z**2 / 2
    margin = _Z * math.sqrt(right * (total - right) / total + _Z**2 / 4)
    return max(0, (middle - margin) / (total + _Z**2)), min(1, (middle + margin) / (total + _Z**2))


def accuracy_without_lists(in_scope: Sequence[AnsweredRow]) -> float | None:
    if not any(o.row.example.enabled_domains for o in in_scope):
        return None
    return share(first_of(o.unlisted) == o.row.domain for o in in_scope)


def accuracy_without_duplicates(in_scope: Sequence[AnsweredRow]) -> float | None:
    fresh = [o.right for o in in_scope if not o.row.repeated]
    return share(fresh) if len(fresh) < len(in_scope) else None


def calibration(in_scope: Sequence[AnsweredRow]) -> float | None:
    confidences, right = [o.confidence for o in in_scope], [o.right for o in in_scope]
    return calibration_error(confidences, right) if in_scope else None


def reliability(in_scope: Sequence[AnsweredRow]) -> list[Bin]:
    bins = defaultdict(list)
    for outcome in in_scope:
        bins[min(int(outcome.confidence * _BINS), _BINS - 1)].append(outcome)
    return [
        Bin(sum(o.confidence for o in own) / n, sum(o.right for o in own) / n, n)
        for _, own in sorted(bins.items())
        if (n := len(own))
    ]


def by_domain(domains: Sequence[Domain], in_scope: Sequence[AnsweredRow]) -> list[DomainFigures]:
    """The weakest first; those without test rows last."""
    routed_to = defaultdict[str, Counter[str | None]](Counter)
    for outcome in in_scope:
        routed_to[outcome.row.domain][outcome.first] += 1
    won, found = Counter(outcome.first for outcome in in_scope), []
    for domain in (domain for domain in domains if domain.availability != "never"):
        name, own = domain.name, routed_to[domain.name]
        rivals = [(-count, rival) for rival, count in own.items() if rival not in (name, None)]
        accuracy, precision = ratio(own[name], own.total()), ratio(own[name], won[name])
        rival = min(rivals)[1] if rivals else None
        found.append(
            DomainFigures(name, len(domain.examples), own.total(), accuracy, precision, rival)
        )
    return sorted(found, key=lambda d: (d.accuracy is None, d.accuracy, -d.samples, d.name))


def out_of_scope(
    in_scope: Sequence[AnsweredRow], strays: Sequence[AnsweredRow]
) -> OutOfScope | None:
    if not strays:
        return None
    higher, lower = ([o.familiarity for o in side] for side in (in_scope, strays))
    recall = sum(o.refused for o in strays) / len(strays)
    return OutOfScope(len(strays), recall, auroc(higher, lower) if in_scope else None)


def traffic(outcomes: Sequence[AnsweredRow]) -> TrafficFigures:
    return measure_traffic([o.answer for o in outcomes], [o.row.label for o in outcomes])


def early_exit(outcomes: Sequence[AnsweredRow], with_experts: Collection[str]) -> EarlyExit:
    """Rows of domains with an expert count as not exiting, as they would in a service."""
    served = [
        o.early if o.early and o.early.domain not in with_experts else o.answer for o in outcomes
    ]
    rows = list(zip(outcomes, served, strict=True))
    return EarlyExit(
        share(answer.stage == "fast" for answer in served),
        share(answer.domain != o.answer.domain for o, answer in rows),
        traffic(outcomes).all_right,
        measure_traffic(served, [o.row.label for o in outcomes]).all_right,
    )


def values(counts: ValueScore) -> Values | None:
    if not (counts.wanted or counts.typed):
        return None
    right, wrong = ratio(counts.right, counts.wanted), ratio(counts.wrong, counts.wanted)
    return Values(counts.wanted, right, wrong, counts.typed, ratio(counts.resolved, counts.typed))


def incremental(grown: Sequence[Trial], retrained: Sequence[Trial]) -> Incremental:
    curve = [_point(count, grown) for count in grown[0].curve]
    first, last = curve[0], curve[-1]
    return Incremental(
        first.domain_count,
        last.domain_count - first.domain_count,
        last.initial_accuracy,
        last.added_accuracy,
        share(o.right for trial in retrained for o in trial.outcomes if o.row.in_scope),
        curve,
    )


def _point(count: int, trials: Sequence[Trial]) -> Point:
    rows = [row for trial in trials for row in trial.curve[count]]
    initial, added = (share(right for new, right in rows if new == a) for a in (False, True))
    return Point(count, share(right for _, right in rows), initial, added)
