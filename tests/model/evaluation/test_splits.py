import random
from collections import Counter

import pytest

from hotroute.model.errors import InputError
from hotroute.model.evaluation.splits import against, cross_validation
from hotroute.model.text.normal import normalise
from tests.model.building import a_domain, a_slot, an_example


def domain(name, *texts, **fields):
    return a_domain(name, tuple(map(an_example, texts)), **fields)


def random_domains(chance):
    """Few words, so that copies are common within domains and across them."""
    forms = (str, str.upper, "{}?".format, " {}".format)

    def text():
        return chance.choice(forms)(f"word {chance.randrange(25)}")

    sizes = [12, *(chance.choice((1, 1, 2, 3, 9)) for _ in range(chance.randrange(6)))]
    return [domain(f"d{i}", *(text() for _ in range(size))) for i, size in enumerate(sizes)]


def asked(plan):
    return [
        Counter((row.domain, row.example.utterance) for row in split.test) for split in plan.splits
    ]


def test_no_row_is_asked_twice_or_of_a_model_that_saw_a_copy():
    for chance in map(random.Random, range(200)):
        domains, folds = random_domains(chance), chance.randint(2, 7)
        plan = cross_validation(domains, folds)
        for split in plan.splits:
            seen = {normalise(e.utterance) for each in split.train for e in each.examples}
            assert seen.isdisjoint(normalise(row.example.utterance) for row in split.test)
            assert all(each.examples for each in split.train)
        tested = Counter(row.domain for split in plan.splits for row in split.test)
        assert tested + Counter(plan.left_out) == {d.name: len(d.examples) for d in domains}
        backwards = [a_domain(each.name, each.examples[::-1]) for each in reversed(domains)]
        assert asked(cross_validation(backwards, folds)) == asked(plan)


def test_each_domain_is_spread_evenly():
    domains = [domain(name, *(f"{name} {i}" for i in range(10))) for name in "abc"]
    for split in cross_validation(domains, 5).splits:
        assert Counter(row.domain for row in split.test) == {"a": 2, "b": 2, "c": 2}


def test_fillings_of_one_template_stay_together():
    filled = [
        an_example(f"to {c}", slots=(a_slot("city", 3, 7),)) for c in ("Oslo", "Lima", "Rome")
    ]
    plan = cross_validation(
        [a_domain("go", (*filled, an_example("To Oslo"), an_example("home")))], 5
    )
    assert sorted(len(split.test) for split in plan.splits) == [1, 4]


def test_a_lone_example_is_tested_only_beside_a_description():
    plan = cross_validation([domain("a", "one"), domain("b", "two", description="about b")], 5)
    assert (plan.left_out, asked(plan)) == ({"a": 1}, [{("b", "two"): 1}])


def test_test_rows_are_sorted_by_what_training_knows_of_their_labels():
    train = [domain("a", "seen"), domain("junk", "x", availability="never")]
    test = [domain("a", "Seen!", "new"), domain("junk", "y"), domain("typo", "z")]
    plan = against(train, test)
    rows = [(r.example.utterance, r.in_scope, r.repeated) for r in plan.splits[0].test]
    assert rows == [("Seen!", True, True), ("new", True, False), ("y", False, False)]
    assert plan.left_out == {"typo": 1}
    with pytest.raises(InputError, match="1 of 'typo'"):
        against(train, test[2:])
