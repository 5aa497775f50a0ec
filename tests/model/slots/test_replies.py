"""A yes or a no, and the choice of an option. No encoder runs."""

import pytest

from hotroute.model.schema.query import Expectation
from hotroute.model.slots.choosing import choose
from hotroute.model.slots.replies import Reply
from tests.model.slots.finding import search, values

YES_NO = {"x": {"type": "yes_no"}}
COLOURS = ["Red shirt", "Blue shirt", "Green hat"]
TIMES = ["6 pm", "7:30 pm", "9 pm"]


def filled(text, types=None, slot="x", options=(), locale="en-GB"):
    found = search(types or {}, text, locale)
    reply = Reply(found, Expectation(domain="shop", slot=slot, options=list(options)))
    return reply.filled(choose(found, (), None))


def said(text, locale="en-GB"):
    return next((slot.resolved for slot in filled(text, YES_NO, locale=locale)), None)


def chosen(text, options):
    return next((slot.canonical for slot in filled(text, options=options)), None)


@pytest.mark.parametrize(
    ("value", "texts"),
    [
        (True, "yes|Yep!|sure, go ahead|no problem|why not?|ok|👍🏽|sounds good to me|I think so"),
        (True, "yes please book it|Yes, I would like a table|that's right|of course|I do|yesss"),
        (
            True,
            "That is correct.|yeah that works for me, thanks|ok, book it|um, yes|I\u2019d love to",
        ),
        (
            False,
            "no|nope|I don't think so|not really|no thanks|👎|of course not|No, not right now.",
        ),
        (False, "no, that's fine|no I want Tuesday|I'd rather not|please don't|no, don't book it"),
        (False, "nah I'm good|that's not right|ok no|no, but thanks|I don't|absolutely not"),
        (
            None,
            "I don't know|no idea|maybe|not sure|yes but not today|yes, if it is free|yes and no",
        ),
        (None, "yes?|no, go ahead|yes... actually no|no milk please|right after lunch|no one came"),
        (None, "okay, what does it cost|thanks|nothing works|yesterday|I do not have my card"),
        (None, "yes but|no wait, yes|ok but only on Monday|not bad|I don't mind|no-show|n/a"),
    ],
)
def test_a_reply_gives_true_or_false_or_nothing(value, texts):
    assert {text: said(text) for text in texts.split("|") if said(text) is not value} == {}


def test_a_no_inside_a_sentence_is_not_an_answer():
    for text in ("I have no money", "no smoking room please", "order no. 5", "say yes in French"):
        assert values("yes_no", text) == []
    assert values("yes_no", "no, thanks") == [False]


@pytest.mark.parametrize(
    ("locale", "yes", "no"),
    [
        ("de", "Ja, bitte", "nein danke"),
        ("es", "¡Sí!", "claro que no"),
        ("fr", "oui merci", "non"),
        ("ja", "はい、お願いします", "いいえ"),
        ("zh", "好的", "不是"),
        ("fi", "👍", "no"),
    ],
)
def test_other_languages_have_a_plain_yes_and_no(locale, yes, no):
    assert (said(yes, locale), said(no, locale)) == (True, False)


def test_a_yes_fills_only_the_slot_that_asks_for_one():
    types = {**YES_NO, "insured": {"type": "yes_no"}, "at": {"type": "time"}}
    assert [(s.name, s.resolved) for s in filled("no", types, "insured")] == [("insured", False)]
    assert [slot.name for slot in filled("no, 7 pm", types, "at")] == ["at"]
    assert [slot.resolved for slot in filled("no", YES_NO, None)] == [False]
    assert [slot.resolved for slot in filled("no", slot="confirm")] == [False]
    assert filled("no", slot="name") == []


@pytest.mark.parametrize(
    ("options", "wanted", "texts"),
    [
        (COLOURS, 1, "the second one|2|number two|option B|b|#2|2nd|the middle one|second to last"),
        (COLOURS, 1, "blue|I'll take the blue one please|BLUE SHIRT|not the red one, the blue one"),
        (COLOURS, 1, "blue rather than red|can I have the second one?|no, the blue one|no. 2"),
        (COLOURS, 2, "the last|number three|the hat|hats|grene|green, for my son|the third option"),
        (COLOURS, 0, "one|option A|A|the first|number one|option one|the red one for tomorrow"),
        (
            COLOURS,
            None,
            "the shirt|the fifth one|0|red or blue|not the red one|both|the green shirt",
        ),
        (COLOURS, None, "how much is the red one?|red is too dear|dark red|the former|yes|neither"),
        (COLOURS, None, "the first and the second|I don't want the hat|wait a second|last week"),
        (COLOURS, None, "one second|2 shirts|the other one|red, no|a second"),
        (["red", "blue"], 1, "not the red one|the latter|anything but red|not the first"),
        (["red", "blue"], 0, "the former"),
        (["York", "New York"], 1, "new york|New York please"),
        (["York", "New York"], 0, "york|in York"),
        (["3", "1", "2"], 2, "2|two|the last one|the third one"),
        (["3", "1", "2"], 1, "one|1|the second one"),
        (TIMES, 1, "7:30|7:30pm|the second one|at 7:30 p.m.|option 2|the second"),
        (TIMES, 2, "9|nine|the 9 pm one|9:00 pm"),
        (TIMES, None, "2|8 pm|9 am|9:30 pm|after 6 pm"),
        (["Second class", "First class"], 1, "first class|the second one"),
        (["Second class", "First class"], None, "first"),
        (["Yes, please", "No thanks"], 1, "nope|no thanks"),
        (["Luigi's Pizza", "Sakura Sushi"], 0, "luigis|Luigi|the pizza place"),
        (["東京", "大阪"], 1, "大阪|2"),
    ],
)
def test_a_reply_chooses_one_option_or_none(options, wanted, texts):
    option = None if wanted is None else options[wanted]
    found = {text: chosen(text, options) for text in texts.split("|")}
    assert {text: own for text, own in found.items() if own != option} == {}


def test_the_option_is_resolved_and_not_the_words_that_chose_it():
    types, days = {"x": {"type": "date"}}, ["3 May", "9 May"]
    assert [s.resolved for s in filled("the second one", types, options=days)] == ["2022-05-09"]
    assert filled("the fifth one", types, options=days) == []
    assert [s.resolved for s in filled("12 May", types, options=days)] == ["2022-05-12"]


def test_a_listed_value_that_is_ruled_out_does_not_fill_the_slot():
    types = {"x": {"values": {"red": [], "blue": [], "green": []}}}
    assert filled("not the red one", types, options=["red", "blue", "green"]) == []
