"""Replies, negated requests, borrowed verbs and directions, through the whole engine."""

import copy
import functools

import pytest

from hotroute.model import Router
from hotroute.model.text.borrowed_verbs import borrowed_verbs
from hotroute.model.text.prohibitions import prohibition

THINGS = ["the light", "the fan", "the heater", "the kitchen lamp", "the tv"]
PLANS = ["switch me to {} billing", "I want to pay {}", "change my plan to {}", "bill me {}"]
MOVES = ["move money from {} to {}", "transfer 50 from {} to {}", "send cash from {} into {}"]
DOMAINS = {
    "cancel_order": [
        *["cancel my order", "please cancel order AB-12345", "I want to cancel my purchase"],
        *["call off the order", "I don't want my order any more", "stop my order"],
    ],
    "track_order": ["where is my order", "my parcel has not arrived", "I never got my package"],
    "book": ["book a table", "reserve a table for two", "book it", "make a dinner reservation"],
    "stop_emails": ["don't email me", "stop sending me emails", "unsubscribe", "no more mail"],
    "no": ["no", "nope", "no way", "that is wrong"],
    "on": [f"{verb} {thing} on" for thing in THINGS for verb in ("switch", "turn")],
    "off": [f"{verb} {thing} off" for thing in THINGS for verb in ("switch", "turn")],
    "to_monthly": [plan.format("monthly") for plan in PLANS],
    "to_yearly": [plan.format("yearly") for plan in PLANS],
    "save": [move.format("checking", "savings") for move in MOVES],
    "withdraw": [move.format("savings", "checking") for move in MOVES],
}


@functools.cache
def _fitted():
    return Router(auto_rebuild=False).fit(DOMAINS)


@pytest.fixture
def shop():
    return copy.copy(_fitted())


def test_yes_and_no_get_different_answers(demo):
    for text, value in (("yes", True), ("no", False), ("no, don't book it", False)):
        answer = demo.classify(text, expect={"domain": "flights", "slot": "confirm"})
        assert (answer.domain, answer.status) == ("flights", "matched")
        assert [(slot.name, slot.resolved) for slot in answer.slots] == [("confirm", value)]


def test_a_choice_goes_to_the_domain_that_offered_it(demo):
    expect = {"domain": "flights", "options": ["Oslo", "Paris", "Rome"]}
    answer = demo.classify("the second one", expect=expect)
    assert answer.domain == "flights"
    assert [(slot.name, slot.canonical) for slot in answer.slots] == [("option", "Paris")]
    answer = demo.classify("what's the weather in Paris", expect=expect)
    assert (answer.domain, answer.slots) == ("weather", [])


@pytest.mark.parametrize(
    "text",
    [
        "do NOT cancel order AB-12345",
        "please don't book it",
        "no need to reserve a table",
        "I don't want to cancel",
        "never mind the dinner reservation",
        "I don\u2019t want my order cancelled",
        "My parcel is late. Don't cancel the order!",
        "don't turn the fan off",
        "I want you to not cancel my order",
        "my order should not be cancelled",
        "I changed my mind don't book a table",
    ],
)
def test_a_request_not_to_act_is_no_plain_match(shop, text):
    answer = shop.classify(text)
    assert (answer.negated, answer.status) == (True, "ambiguous")


def test_a_complaint_or_a_reminder_forbids_nothing():
    texts = (
        "I did not get my order|I can't log in|why isn't it working|don't forget to remind me"
        "|don't let me oversleep|why don't you cancel it|never received my card|don't know"
        "|I don't want to miss my flight|my cards don't work|don't you have jazz|never mind"
    )
    assert [text for text in texts.split("|") if prohibition(text)] == []


@pytest.mark.parametrize(
    ("text", "domain"),
    [
        ("I did not get my order", "track_order"),
        ("no, don't do that", "no"),
        ("please don't email me again", "stop_emails"),
        ("do not send me any more emails", "stop_emails"),
        ("I don't want to wait any longer, cancel my order", "cancel_order"),
        ("don't cancel it, just tell me where my parcel is", "track_order"),
    ],
)
def test_a_negative_wording_that_asks_for_the_domain_stays_a_match(shop, text, domain):
    answer = shop.classify(text)
    assert (answer.domain, answer.negated) == (domain, False)


def test_a_correction_overrules_the_wording(shop):
    text = "don't hold the table for two"
    assert shop.classify(text).negated
    shop.feedback(text, "cancel_order", learn=True)
    answer = shop.classify(text)
    assert (answer.domain, answer.negated) == ("cancel_order", False)


def test_the_language_model_does_not_make_a_negated_request_plain(shop):
    router = Router(max_error=0.05, llm=lambda _: "cancel_order")
    router._state = shop._state
    answer = router.classify("do not cancel my order")
    assert (answer.stage, answer.negated, answer.status) == ("llm", True, "ambiguous")


def test_each_part_says_whether_it_is_negated(shop):
    parts = shop.classify("don't cancel my order and also book a table", split=True).parts
    assert [(p.domain, p.negated) for p in parts] == [("cancel_order", True), ("book", False)]


def test_a_clause_that_borrows_its_verb_is_a_request(shop):
    text = "switch the fan on and the porch light off"
    parts = [(p.domain, text[p.start : p.end]) for p in shop.classify(text, split=True).parts]
    assert parts == [("on", "switch the fan on"), ("off", "the porch light off")]
    parts = shop.classify("turn the tv off, the fan on and the lamp off", split=True).parts
    assert [part.domain for part in parts] == ["off", "on", "off"]
    for text in ("switch the fan and the light off", "add salt and pepper to the list"):
        assert not borrowed_verbs(text)


@pytest.mark.parametrize(
    ("text", "domain"),
    [
        ("I pay monthly and would like to pay yearly", "to_yearly"),
        ("I pay yearly and would like to pay monthly", "to_monthly"),
        ("change my plan from monthly to yearly", "to_yearly"),
        ("bill me yearly instead of monthly", "to_yearly"),
        ("I'm billed monthly, can I go annual", "to_yearly"),
        ("put 20 into checking from savings", "withdraw"),
        ("shift my pay from checking to savings", "save"),
    ],
)
def test_the_reverse_of_a_request_is_no_plain_match(shop, text, domain):
    answer = shop.classify(text)
    assert answer.domain == domain or answer.status == "ambiguous"


def test_a_follow_up_can_be_negated(demo):
    answer = demo.classify("please don't book it", context={"domain": "flights"})
    assert (answer.domain, answer.negated, answer.status) == ("flights", True, "ambiguous")
