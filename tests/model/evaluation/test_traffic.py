"""The measures of real traffic."""

import pytest

from hotroute.model.evaluation.traffic import measure_traffic
from hotroute.model.schema.answer import Answer, Candidate


def answered(name, confidence):
    return Answer(name, confidence, "matched", [Candidate(name, confidence, 0.5, False)], [])


def refused(*names):
    return Answer(None, 0.0, "out_of_scope", [Candidate(n, 0.95, 0.5, False) for n in names], [])


def test_each_measure_counts_the_rows_that_it_names():
    rows = [
        (answered("a", 0.95), "a"),
        (answered("a", 0.9), "b"),
        (refused("a"), "a"),
        (refused(), "b"),
        (answered("a", 0.99), None),
        (refused("a"), None),
        (refused(), None),
    ]
    assert vars(measure_traffic(*zip(*rows, strict=True))) == pytest.approx(
        {
            "samples": 7,
            "strays": 3,
            "all_right": 3 / 7,
            "first_candidate": 2 / 4,
            "answered_and_right": 1 / 4,
            "sure_samples": 2,
            "wrong_when_sure": 1 / 2,
            "calibration_error": (0.9 + (0.95 + 0.99 - 1)) / 3,
            "answered": 3 / 7,
            "right_when_answered": 1 / 3,
        }
    )


def test_a_measure_without_rows_is_none():
    figures = measure_traffic([refused("a")], [None])
    assert (figures.all_right, figures.answered) == (1, 0)
    assert figures.first_candidate is figures.wrong_when_sure is figures.calibration_error is None
