"""What the test rows were answered."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from hotroute.model.evaluation.splits import LabelledRow
from hotroute.model.evaluation.traffic import CutPoint
from hotroute.model.schema.answer import Answer, first_of


class AnsweredRow(NamedTuple):
    row: LabelledRow
    answer: Answer
    unlisted: Answer
    """The answer without the row's enabled domains."""
    familiarity: float = -1.0
    early: Answer | None = None
    """The answer with early exit, where that is measured."""

    @property
    def first(self) -> str | None:
        """The first candidate, whether or not it was answered."""
        return first_of(self.answer)

    @property
    def right(self) -> bool:
        return self.first == self.row.domain

    @property
    def confidence(self) -> float:
        return self.answer.candidates[0].confidence if self.answer.candidates else 0.0

    @property
    def refused(self) -> bool:
        return self.answer.status == "out_of_scope"


@dataclass(frozen=True)
class ProtocolPoint:
    """One point of the incremental protocol."""

    domains: int
    counts: Counter[tuple[bool, bool]]
    """Rows, by whether their domain was added and whether they were right."""

    @classmethod
    def of(cls, domains: int, outcomes: Sequence[AnsweredRow], initial: Collection[str]) -> Self:
        return cls(domains, Counter((o.row.domain not in initial, o.right) for o in outcomes))


@dataclass(frozen=True)
class Trial:
    outcomes: list[AnsweredRow]
    curve: Sequence[ProtocolPoint] = ()
    cuts: Sequence[CutPoint] = ()
    before_sample: Sequence[AnsweredRow] = ()
