"""What the wrong answers say about the data: which domains blur, and which labels look wrong."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from hotroute.model.evaluation.outcomes import AnsweredRow
from hotroute.model.schema.domain import Domain
from hotroute.model.text.normal import normalise

_EXAMPLES = 5
# `python -m benchmarks.mislabelled DATA` measures these.
_SURE = 0.9
_LIKELY = 0.5  # Enough where the row's own label is not even a candidate.


@dataclass(frozen=True)
class Confusion:
    domain: str
    taken_by: str
    count: int
    examples: list[str]


@dataclass(frozen=True)
class Suspect:
    utterance: str
    domain: str
    suggested: str
    confidence: float | None
    reason: Literal["predicted", "duplicate"]
    """A model that never saw the row is sure of another domain, or the text has two labels."""


def confusions(inside: Sequence[AnsweredRow]) -> list[Confusion]:
    """The commonest first, each with the examples that were most surely taken."""
    taken = defaultdict(list)
    for outcome in sorted(inside, key=lambda outcome: -outcome.confidence):
        if outcome.first is not None and not outcome.right:
            taken[outcome.row.domain, outcome.first].append(outcome.row.example.utterance)
    found = [
        Confusion(*pair, len(texts), list(dict.fromkeys(texts))[:_EXAMPLES])
        for pair, texts in taken.items()
    ]
    return sorted(found, key=lambda each: (-each.count, each.domain, each.taken_by))


def suspects(domains: Sequence[Domain], outcomes: Sequence[AnsweredRow]) -> list[Suspect]:
    """The surest first. Each text stands once."""
    predicted = sorted(_predicted(outcomes), key=lambda suspect: -(suspect.confidence or 0))
    found: dict[str, Suspect] = {}
    for suspect in (*predicted, *_duplicates(domains)):
        found.setdefault(normalise(suspect.utterance), suspect)
    return list(found.values())


def _predicted(outcomes: Sequence[AnsweredRow]) -> Iterator[Suspect]:
    """A row is suspect only if it is answered wrongly both with its list and without it."""
    for row, answer, unlisted, *_ in outcomes:
        other, confidence = answer.domain, min(answer.confidence, unlisted.confidence)
        near = not row.in_scope or any(each.domain == row.domain for each in unlisted.candidates)
        agreed = other == unlisted.domain and confidence >= (_SURE if near else _LIKELY)
        if agreed and other and other != row.domain:
            yield Suspect(row.example.utterance, row.domain, other, confidence, "predicted")


def _duplicates(domains: Sequence[Domain]) -> Iterator[Suspect]:
    owners: dict[tuple[str, frozenset[str]], str] = {}
    for domain in (domain for domain in domains if domain.availability != "enabled_only"):
        for example in domain.expanded():
            key = normalise(example.utterance), frozenset(example.enabled_domains)
            if (owner := owners.setdefault(key, domain.name)) != domain.name:
                yield Suspect(example.utterance, domain.name, owner, None, "duplicate")
