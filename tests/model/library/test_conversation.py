"""`context`, on the demo's domains. The turns are model-labelled."""

import copy

import numpy as np
import pytest

from hotroute.model import InputError, Router
from hotroute.model.following import fragments, rule
from hotroute.model.following.wording import WordingSigns
from hotroute.model.text.masking import mask
from tests.model.library.examples import THREE

WEATHER = {"domain": "weather"}
QUOTED = WEATHER | {"utterance": "what is the weather in Oslo", "bot": "It is cloudy in Oslo."}
ORDERS = ["where is my order", "cancel order QP-48213", "track my parcel", "my order is late"]


@pytest.fixture(scope="module")
def shop(demo_router):
    router = copy.copy(demo_router)
    types = {"order": {"pattern": r"[A-Z]{2}-\d{5,12}"}, "when": {"type": "date"}}
    router.add("orders", ORDERS, slot_types=types, force=True)
    return router


@pytest.mark.parametrize("context", [WEATHER, QUOTED])
def test_a_follow_up_a_switch_and_a_stray_are_told_apart_however_they_are_typed(demo, context):
    turns = {"what about tomorrow": "weather", "and for Paris": "weather", "yes": "weather"}
    turns |= {"play some jazz": "music", "book me a flight to Rome": "flights"}
    turns |= {"who painted the Mona Lisa": None, "how do I repot an orchid": None}
    for text, domain in turns.items():
        for typed in (text.lower(), f"{text.capitalize()}?", f"{text}."):
            answer = demo.classify(typed, context=context, top_k=12)
            assert (answer.domain, answer.follow_up) == (domain, domain == "weather"), typed
            sure = [each.confidence for each in answer.candidates]
            assert sure == sorted(sure, reverse=True)
            assert sum(sure) < 1
    assert demo.classify("and for Paris?").follow_up is None


def test_a_new_domains_follow_up_keeps_the_slots_that_it_does_not_replace(shop):
    now = "2022-03-15T09:00:00Z"
    first = shop.classify("will my order QP-48213 come today", now=now)
    context = {"domain": first.domain, "slots": first.slots}
    answer = shop.classify("what about tomorrow?", context=context, now=now)
    assert (answer.domain, [slot.resolved for slot in answer.slots]) == ("orders", ["2022-03-16"])
    assert answer.carried_slots == [slot for slot in first.slots if slot.name == "order"] != []
    assert shop.classify("play some jazz", context=context).carried_slots == []
    assert shop.classify("ZX-10101", context=context).slots[0].name == "order"


def test_a_context_reaches_no_domain_that_the_request_could_not(demo):
    context = QUOTED | {"domain": "music", "bot": "Do you want the weather forecast for Oslo?"}
    for given in (WEATHER, context):
        answer = demo.classify("yes", ["music", "news"], restrict=True, context=given, top_k=12)
        assert {each.domain for each in answer.candidates} == {"music", "news"}
    assert demo.classify("and then?", ["music"], restrict=True, context=context).domain == "music"
    answer = demo.classify("play some jazz", context={"domain": "gone"})
    assert (answer.domain, answer.follow_up, answer.unknown_domains) == ("music", False, ["gone"])
    assert Router().classify("and then?", context=WEATHER).unknown_domains == ["weather"]


def test_a_context_does_not_overrule_a_correction_or_an_expectation(demo):
    answer = demo.classify("yes", context=WEATHER, expect={"domain": "alarm"})
    assert (answer.domain, answer.follow_up) == ("alarm", False)
    demo.feedback("what about tomorrow?", "calendar", learn=True)
    demo.feedback("and for Paris?", None, learn=True)
    assert demo.classify("what about tomorrow?", context=WEATHER).domain == "calendar"
    assert demo.classify("and for Paris?", context=WEATHER).domain is None


def test_a_follow_up_and_its_masked_form_get_one_answer(shop):
    for text in ("send it to ann@example.com", "it is 4111 1111 1111 1111"):
        sent, masked = (shop.classify(t, context={"domain": "orders"}) for t in (text, mask(text)))
        assert mask(text) != text
        assert sent.domain == masked.domain == "orders"
        assert sent.confidence == pytest.approx(masked.confidence)


def test_only_the_first_part_of_a_message_follows_up(demo):
    for text in ("and for Paris? Also play some jazz", "will it rain on Monday and play some jazz"):
        parts = demo.classify(text, context=WEATHER, split=True).parts
        assert [part.domain for part in parts] == ["weather", "music"], text


def test_a_router_that_refuses_nothing_refuses_no_stray_in_a_conversation():
    router = Router(refusal_rate=0).fit(THREE)
    assert router.classify("who painted the Mona Lisa", context=WEATHER).domain


def test_a_context_that_is_too_large_is_refused_by_name(demo):
    slot = {"name": "when", "value": "today"}
    for slots in ([slot] * 101, [slot | {"resolved": "x" * 5000}]):
        with pytest.raises(InputError, match=r"context\.slots"):
            demo.classify("and then?", context=WEATHER | {"slots": slots})


def test_the_shipped_constants_are_not_stale(default_encoder):
    signs = len(rule.MessageSigns._fields + rule.Before._fields)
    assert len(rule.weights()["other"]) == signs
    assert len(rule.weights()["english"]) == signs + len(WordingSigns._fields)
    encoded = default_encoder.encode(fragments.written("fragments")[::8])
    shipped, learnt = (
        f(default_encoder) for f in (fragments.direction_of, fragments.learn_direction)
    )
    assert not np.array_equal(shipped.weights, learnt.weights)  # It was read, and not learnt.
    assert np.abs(shipped.scores(encoded) - learnt.scores(encoded)).mean() < 0.1
