import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotroute.model.learning.model import Model
from hotroute.model.routing.recipe import DEFAULT
from tests.model.building import a_query, answers_of
from tests.processes import demo_domains
from tests.utterances import LAUNDRY, PLANTS, RIDES

NAMES = [domain["name"] for domain in demo_domains()]


def answer(model, *query, refusal_rate=0.025, **fields):
    return answers_of(model, [a_query(*query, **fields)], refusal_rate)[0]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.text(min_size=1), st.lists(st.sampled_from([*NAMES, "gone"])), st.booleans())
def test_any_answer_keeps_to_the_contract(demo_model, text, enabled, restrict):
    found = answer(demo_model, text, enabled, restrict, 100)
    confidences = [candidate.confidence for candidate in found.candidates]
    assert confidences == sorted(confidences, reverse=True) and 0 <= sum(confidences) <= 1
    allowed = set(enabled) - {"gone"} if restrict else set(NAMES)
    assert {candidate.domain for candidate in found.candidates} == allowed
    assert (found.domain is None) == (found.status == "out_of_scope")
    assert found == answer(demo_model, text, sorted(set(enabled)), restrict, 100)


@pytest.mark.parametrize("text", ["qwxz jjkl", "....", "12345", "who painted the Mona Lisa"])
def test_three_small_domains_refuse_what_none_is_about(default_encoder, encoded_domain, text):
    three = {"rides": RIDES[:5], "laundry": LAUNDRY, "plants": PLANTS}
    model = Model.fit(default_encoder, DEFAULT, [encoded_domain(*pair) for pair in three.items()])
    assert answer(model, text).status == "out_of_scope"
    assert answer(model, "I need a taxi").domain == "rides"


def test_a_higher_refusal_rate_only_refuses_more(demo_model):
    texts = [*RIDES, *LAUNDRY, *PLANTS, "is it windy", "how is my team doing", "cheap tickets"]
    refused = [
        {text for text in texts if answer(demo_model, text, refusal_rate=rate).domain is None}
        for rate in (0, 0.025, 0.5)
    ]
    assert set() == refused[0] < refused[1] < refused[2]


def test_twins_are_ambiguous_and_a_disabled_one_takes_no_share_under_restrict(
    demo_model, encoded_domain
):
    model = demo_model.revised([encoded_domain("a", RIDES), encoded_domain("b", RIDES)])
    shared = answer(model, "I need a taxi")
    assert shared.status == "ambiguous" and 0.3 < shared.confidence < 0.6
    alone = answer(model, "I need a taxi", ["b"], restrict=True)
    assert (alone.domain, alone.status) == ("b", "matched") and alone.confidence > 0.95
