"""What the test rows were answered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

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
class Trial:
    outcomes: list[AnsweredRow]
    curve: Mapping[int, list[tuple[bool, bool]]] = field(default_factory=dict)
    """By the count of domains so far: for each row, whether its domain was added and was right."""
    cuts: Sequence[CutPoint] = ()
    before_sample: Sequence[AnsweredRow] = ()
