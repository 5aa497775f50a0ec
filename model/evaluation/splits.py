"""Which rows are learnt from, and which are asked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

from hotroute.model.errors import InputError
from hotroute.model.learning.examples import template
from hotroute.model.schema.domain import Domain, Example, is_from_llm
from hotroute.model.text.keys import masked_key
from hotroute.model.text.normal import normalise

_NAMED = 5


class LabelledRow(NamedTuple):
    domain: str
    example: Example
    in_scope: bool = True
    repeated: bool = False
    """Whether the training rows hold the same text."""

    @property
    def label(self) -> str | None:
        """The right answer. None for a stray."""
        return self.domain if self.in_scope else None


@dataclass(frozen=True)
class Split:
    train: list[Domain]
    test: list[LabelledRow]
    sample: Sequence[LabelledRow] = ()
    """Labelled random traffic, which is learnt as feedback after `train`."""


@dataclass(frozen=True)
class SplitPlan:
    splits: list[Split]
    left_out: dict[str, int]
    """By domain, the rows that no split asks."""
    warnings: list[str]


def cross_validation(domains: Sequence[Domain], folds: int) -> SplitPlan:
    """Each row is asked once, of a model that saw neither it nor any copy of it.

    A language model's examples are learnt in every split, and never asked: they may be wrong.
    """
    taught = {d.name: list(filter(is_from_llm, d.examples)) for d in domains}
    domains = [domain.labelled_part() for domain in domains]
    groups = _groups(domains)
    fold_of = _deal(groups, folds)
    for domain in domains:
        own = groups[domain.name]
        if not (domain.description or "").strip() and len({fold_of[group] for group in own}) == 1:
            fold_of |= dict.fromkeys(own, -1)  # Without these it would be no domain at all.
    placed = {name: [fold_of[group] for group in own] for name, own in groups.items()}
    splits = [split for fold in range(folds) if (split := _fold(domains, placed, fold)).test]
    splits = [
        replace(s, train=[d.replaced(examples=[*d.examples, *taught[d.name]]) for d in s.train])
        for s in splits
    ]
    if not any(row.in_scope for split in splits for row in split.test):
        raise InputError(
            "No row can be held out: cross-validation needs a domain with two different examples, "
            "or with an example and a description. Add examples, or give a test file with --test."
            + (" A language model's examples are never tested." if any(taught.values()) else "")
        )
    left_out = {name: own.count(-1) for name, own in placed.items() if -1 in own}
    warnings = []
    if left_out:
        warnings.append(
            "These rows are not tested, since holding one out would leave a domain with nothing "
            f"to learn from: {_listed(left_out)}."
        )
    if count := sum(map(len, taught.values())):
        warnings.append(f"A language model's examples are learnt, and not tested: {count:,}.")
    return SplitPlan(splits, left_out, warnings)


def against(
    domains: Sequence[Domain], test: Sequence[Domain], sample: Sequence[Domain] | None = None
) -> SplitPlan:
    """One split: learn from all of `domains` and of `sample`, and ask the examples of `test`."""
    sampled, _, warnings = _rows(domains, sample, "sample") if sample else ([], {}, [])
    learnt = chain(*(domain.expanded() for domain in domains), (row.example for row in sampled))
    seen = {normalise(example.utterance) for example in learnt}
    rows, left_out, unknown = _rows(domains, test, "test")
    rows = [row._replace(repeated=normalise(row.example.utterance) in seen) for row in rows]
    warnings += unknown
    if repeated := sum(row.repeated for row in rows):
        warnings.append(
            f"The training data{' or the sample' if sample else ''} also holds {repeated:,} of the "
            f"{len(rows):,} test rows, which flatters the figures."
        )
    return SplitPlan([Split(list(domains), rows, sampled)], left_out, warnings)


def _rows(
    domains: Sequence[Domain], labelled: Sequence[Domain], kind: str
) -> tuple[list[LabelledRow], dict[str, int], list[str]]:
    """The rows whose labels are known, the counts of the others, and a warning of those."""
    availability = {domain.name: domain.availability for domain in domains}
    rows, left_out = [], {}
    for domain in labelled:
        in_scope = "never" not in (domain.availability, availability.get(domain.name))
        if domain.name in availability or not in_scope:
            rows += [LabelledRow(domain.name, example, in_scope) for example in domain.expanded()]
        elif domain.examples:
            left_out[domain.name] = len(domain.examples)
    unknown = (
        f"{kind.capitalize()} rows whose labels are not in the training data are left out: "
        f"{_listed(left_out)}. "
        "Correct their spelling, or count them as out of scope with --out-of-scope LABEL."
    )
    if not rows:
        empty = f"The {kind} data has descriptions but no examples."
        raise InputError(unknown if left_out else empty)
    return rows, left_out, [unknown] if left_out else []


def _groups(domains: Sequence[Domain]) -> dict[str, list[int]]:
    """A group number for each example. Copies, and examples with one template, share it."""
    parents: dict[int, int] = {}

    def root(key: int) -> int:
        while (parent := parents.get(key, key)) != key:
            parents[key] = parents.get(parent, parent)
            key = parent
        return key

    for example in (example for domain in domains for example in domain.expanded()):
        if example.slots:
            low, high = sorted(root(masked_key(t)) for t in (example.utterance, template(example)))
            parents[high] = low
    return {d.name: [root(masked_key(e.utterance)) for e in d.expanded()] for d in domains}


def _deal(groups: dict[str, list[int]], folds: int) -> dict[int, int]:
    """Spread each domain evenly, the smallest first. The order of the rows changes nothing."""
    fold_of: dict[int, int] = {}
    totals = Counter[int]()
    for name in sorted(groups, key=lambda name: (len(set(groups[name])), name)):
        sizes, own = Counter(groups[name]), Counter[int]()
        for group in sorted(sizes, key=lambda group: (group not in fold_of, -sizes[group], group)):
            emptiest = min((own[fold], totals[fold], fold) for fold in range(folds))[2]
            fold = fold_of.setdefault(group, emptiest)
            own[fold] += sizes[group]
            totals[fold] += sizes[group]
    return fold_of


def _fold(domains: Sequence[Domain], placed: dict[str, list[int]], fold: int) -> Split:
    train, test = [], []
    for domain in domains:
        pairs = list(zip(domain.expanded(), placed[domain.name], strict=True))
        train.append(domain.replaced(examples=[e for e, own in pairs if own != fold]))
        in_scope = domain.availability != "never"
        test += [
            LabelledRow(domain.name, example, in_scope) for example, own in pairs if own == fold
        ]
    return Split(train, test)


def _listed(counts: dict[str, int]) -> str:
    named = [f"{count:,} of {name!r}" for name, count in list(counts.items())[:_NAMED]]
    rest = list(counts.values())[_NAMED:]
    more = f", and {sum(rest):,} of {len(rest):,} more" if rest else ""
    return ", ".join(named) + more
