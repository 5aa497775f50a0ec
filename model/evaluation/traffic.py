"""The measures of real traffic, in which many rows are strays: requests that no domain covers."""

from collections.abc import Sequence
from dataclasses import dataclass

from hotroute.model.evaluation.metrics import calibration_error, share
from hotroute.model.schema.answer import Answer, first_of

SURE = 0.9


@dataclass(frozen=True)
class TrafficFigures:
    """A figure is None where there are no rows to measure it on."""

    samples: int
    strays: int
    all_right: float | None
    """A stray is right when it is refused, and any other row when it is answered with its label."""
    first_candidate: float | None
    """Of the rows in scope, those whose first candidate is right, even if they are refused."""
    answered_and_right: float | None
    """Of the rows in scope."""
    sure_samples: int
    wrong_when_sure: float | None
    """Of the answers with a confidence over `SURE`. An answered stray is wrong."""
    calibration_error: float | None
    """Over the answered rows, strays included."""
    answered: float | None
    """Of all rows."""
    right_when_answered: float | None


@dataclass(frozen=True)
class CutPoint(TrafficFigures):
    """The figures at one refusal rate."""

    refusal_rate: float


def measure_traffic(answers: Sequence[Answer], labels: Sequence[str | None]) -> TrafficFigures:
    """The label of a stray is None."""
    rows = list(zip(answers, labels, strict=True))
    in_scope = [(answer, label) for answer, label in rows if label is not None]
    answered = [(a.confidence, a.domain == label) for a, label in rows if a.domain is not None]
    confidences, right = [each for each, _ in answered], [each for _, each in answered]
    wrong_when_sure = [not is_right for confidence, is_right in answered if confidence > SURE]
    return TrafficFigures(
        samples=len(rows),
        strays=len(rows) - len(in_scope),
        all_right=share(answer.domain == label for answer, label in rows),
        first_candidate=share(first_of(answer) == label for answer, label in in_scope),
        answered_and_right=share(answer.domain == label for answer, label in in_scope),
        sure_samples=len(wrong_when_sure),
        wrong_when_sure=share(wrong_when_sure),
        calibration_error=calibration_error(confidences, right) if answered else None,
        answered=share(answer.domain is not None for answer in answers),
        right_when_answered=share(right),
    )
