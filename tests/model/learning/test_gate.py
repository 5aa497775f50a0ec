import random

import pytest

from hotroute.model.learning.gate import overlaps_within, regressions
from tests.utterances import PARCELS, RIDES


def losers(model, lessons):
    return [(r.domain, r.taken_by) for r in regressions(model, model.revised([lessons]), [lessons])]


def test_an_unrelated_domain_takes_nothing(demo_model, lessons_of):
    assert losers(demo_model, lessons_of("rides", RIDES)) == []


@pytest.mark.parametrize("count", [1, 2, 10])
def test_a_copy_is_found_however_small_the_domain(demo_model, lessons_of, count):
    model = demo_model.revised([lessons_of("rides", RIDES[:count])])
    copy = lessons_of("taxis", [text.upper() for text in RIDES[:count]])
    assert losers(model, copy) == [("rides", "taxis")]


def test_a_twin_that_shares_no_example_is_found(demo_model, lessons_of):
    texts = random.Random(0).sample(PARCELS, len(PARCELS))
    model = demo_model.revised([lessons_of("parcels", texts[::2])])
    twin = lessons_of("post", texts[1::2])
    (loss,) = regressions(model, model.revised([twin]), [twin])
    assert (loss.domain, loss.taken_by) == ("parcels", "post") and loss.after < loss.before - 0.2
    assert loss.examples and set(loss.examples) <= set(texts[::2])


def test_an_overlap_that_was_allowed_does_not_hold_every_later_edit(demo_model, lessons_of):
    model = demo_model.revised([lessons_of("rides", RIDES), lessons_of("taxis", RIDES)])
    assert ("taxis", "rides") in overlaps_within(model, ["rides", "taxis"])
    assert losers(model, lessons_of("taxis", [*RIDES, "a minicab for four please"])) == []
