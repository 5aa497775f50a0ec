"""A language model's recorded answers, and the figures of replaying them.

The figures' field names are those of `hotroute evaluate --llm-column NAME --json`.
"""

from dataclasses import dataclass

from hotroute.model.schema.query import Query


@dataclass(frozen=True)
class RecordedAnswer:
    where: str
    """Its place in the file, for messages."""
    query: Query
    llm: str | None
    """None is a refusal."""
    is_labelled: bool = False
    label: str | None = None
    """The true answer, if `is_labelled`. None is a stray."""


@dataclass(frozen=True)
class Stretch:
    """Some consecutive messages. A share is None where there is nothing to divide by."""

    saved: float
    error: float | None
    """Of the local answers, those that differ from the language model's."""
    accuracy: float | None
    """Against the true labels, of the local answer or else the language model's."""
    llm_accuracy: float | None


@dataclass(frozen=True)
class BoundFigures:
    max_error: float
    overall: Stretch
    last_third: Stretch
    saved_by_tenth: list[float]


@dataclass(frozen=True)
class ReplayFigures:
    encoder: str
    domain_count: int
    example_count: int
    """These two are of the start."""
    messages: int
    labelled: int
    left_out: int
    seed: int
    max_error: float
    bounds: list[BoundFigures]
    warnings: list[str]

    @property
    def in_use(self) -> BoundFigures:
        return next(each for each in self.bounds if each.max_error == self.max_error)
