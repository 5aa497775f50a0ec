"""Each figure against a value that is worked out from a few made-up answers."""

import pytest

from hotroute.model.evaluation import figures, mistakes
from hotroute.model.evaluation.outcomes import AnsweredRow, Trial
from hotroute.model.evaluation.splits import LabelledRow
from hotroute.model.schema.answer import Answer, Candidate
from tests.model.building import a_domain, an_example


def answer(ranking, confidence=0.6, refused=False):
    candidates = [
        Candidate(name, confidence * (i == 0), 0, False) for i, name in enumerate(ranking)
    ]
    domain, status = (None, "out_of_scope") if refused else (ranking[0], "matched")
    return Answer(domain, confidence * (not refused), status, candidates, [])


def outcome(label, ranking, text="text", familiarity=0.5, **fields):
    given = answer(ranking, **fields)
    return AnsweredRow(
        LabelledRow(label, an_example(text), label != "-"), given, given, familiarity
    )


def test_domains_come_weakest_first_with_their_rivals():
    outcomes = [outcome(*pair) for pair in ("aa", "ab", "ab", "ac", "bb")]
    found = figures.by_domain([a_domain("c"), a_domain("b"), a_domain("a")], outcomes)
    assert [(d.name, d.samples, d.accuracy, d.precision, d.confused_with) for d in found] == [
        ("a", 4, 1 / 4, 1, "b"),
        ("b", 1, 1, 1 / 3, None),
        ("c", 0, None, 0, None),
    ]
    pairs = [(c.domain, c.taken_by, c.count) for c in mistakes.confusions(outcomes)]
    assert pairs == [("a", "b", 2), ("a", "c", 1)]


def test_the_interval_is_wilsons():
    assert figures.wilson(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert figures.wilson(10, 10) == pytest.approx((0.7225, 1), abs=1e-4)


def test_out_of_scope_figures():
    inside = [outcome("a", "a", familiarity=value) for value in (0.9, 0.4)]
    outside = [outcome("-", "a", familiarity=0.5), outcome("-", "a", refused=True, familiarity=0.1)]
    assert figures.out_of_scope(inside, outside) == figures.OutOfScope(2, 0.5, 0.75)
    assert figures.out_of_scope([], outside).auroc is None


def test_folds_of_the_protocol_are_pooled_by_rows():
    def trial(*pairs):
        outcomes = [outcome(*pair) for pair in pairs]
        old = [each for each in outcomes if each.row.domain == "a"]
        curve = [[(o.row.domain != "a", o.right) for o in rows] for rows in (old, outcomes)]
        return Trial(outcomes, dict(enumerate(curve, 1)))

    found = figures.incremental([trial("aa", "aa", "ba"), trial("ab", "bb")], [trial("aa", "ab")])
    assert found.curve == [figures.Point(1, 2 / 3, 2 / 3, None), figures.Point(2, 0.6, 2 / 3, 0.5)]
    assert (found.added_count, found.retrained_accuracy) == (1, 0.5)


def test_a_near_miss_or_a_misleading_list_is_no_wrong_label():
    outcomes = [
        outcome("a", "bac", "near miss", confidence=0.7),
        outcome("a", "bcd", "far", confidence=0.7),
        outcome("a", "bac", "sure", confidence=0.95),
        outcome("a", "bcd", "refused", confidence=0.95, refused=True),
        outcome("a", "bac", "misled", confidence=0.99)._replace(unlisted=answer("abc", 0.99)),
    ]
    domains = [a_domain(n, (an_example("Both"), an_example("twins", (n,)))) for n in "ab"]
    found = [(s.utterance, s.reason) for s in mistakes.suspects(domains, outcomes)]
    assert found == [("sure", "predicted"), ("far", "predicted"), ("Both", "duplicate")]
