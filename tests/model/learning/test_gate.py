import random

import pytest

from hotroute.model.learning.gate import overlaps_within, regressions
from tests.utterances import PARCELS, RIDES


def losers(model, encoded):
    return [(r.domain, r.taken_by) for r in regressions(model, model.revised([encoded]), [encoded])]


def test_an_unrelated_domain_takes_nothing(demo_model, encoded_domain):
    assert losers(demo_model, encoded_domain("rides", RIDES)) == []


@pytest.mark.parametrize("count", [1, 2, 10])
def test_a_copy_is_found_however_small_the_domain(demo_model, encoded_domain, count):
    model = demo_model.revised([encoded_domain("rides", RIDES[:count])])
    copy = encoded_domain("taxis", [text.upper() for text in RIDES[:count]])
    assert losers(model, copy) == [("rides", "taxis")]


def test_a_twin_that_shares_no_example_is_found(demo_model, encoded_domain):
    texts = random.Random(0).sample(PARCELS, len(PARCELS))
    model = demo_model.revised([encoded_domain("parcels", texts[::2])])
    twin = encoded_domain("post", texts[1::2])
    (loss,) = regressions(model, model.revised([twin]), [twin])
    assert (loss.domain, loss.taken_by) == ("parcels", "post") and loss.after < loss.before - 0.2
    assert loss.examples and set(loss.examples) <= set(texts[::2])


def test_an_overlap_that_was_allowed_does_not_hold_every_later_edit(demo_model, encoded_domain):
    model = demo_model.revised([encoded_domain("rides", RIDES), encoded_domain("taxis", RIDES)])
    assert ("taxis", "rides") in overlaps_within(model, ["rides", "taxis"])
    assert losers(model, encoded_domain("taxis", [*RIDES, "a minicab for four please"])) == []
