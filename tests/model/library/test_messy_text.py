"""Slips, emoji and courtesy do not change an answer. The texts are model-written."""

from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotroute.model import Router
from hotroute.model.text import courtesy
from tests.model.library.examples import CANCEL, DENY

LETTERS = [
    "Hi there,\n\n{}\n\nThanks,\nJohn Smith",
    "Dear Sir or Madam, I hope you are well. {}. Kind regards, Priya",
    "hello team - {}. Thanks in advance!\n\nSent from my iPhone",
    "Good morning!\r\n{}?\r\nBest wishes\r\nDr. Maria Lopez\r\n+1 555 010 0199",
]
PIECES = [
    *("Hi, ", "\nThanks,\n", "John Smith", "flihgt ", "to Oslo ", "weathr", "\u00e9", "\u5929"),
    *("\U0001f44d", "\u2600\ufe0f", "\U0001d41a\U0001d41b", "1\ufe0f\u20e3", "\u200d", ". ", " "),
]


def cleaned(router, text):
    return router._state.model.features.clean(text)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("what is the waether like", "what is the weather like"),
        ("book me a fligt", "book me a flight"),
        ("set an allarm", "set an alarm"),
        ("Plsy some jazz", "Play some jazz"),
    ],
)
def test_each_kind_of_slip_is_repaired(demo, typed, meant):
    assert cleaned(demo, typed).text == meant
    assert demo.classify(typed).domain == demo.classify(meant).domain is not None


@pytest.mark.parametrize(
    "text",
    [
        "fly me to Tromso",
        "see fligt.example.com",
        "order fligt-22 is late",
        "wo ist meine Bestellung geblieben bitte",
        "an isthmus and a quagmire",
    ],
)
def test_names_codes_rare_words_and_other_languages_are_not_repaired(demo, text):
    assert cleaned(demo, text).text == text


def test_an_added_domain_gets_misspelt_requests_and_moves_no_score(demo):
    def scores():
        return {c.domain: c.score for c in demo.classify("cancle my ordr", top_k=50).candidates}

    before = scores()
    demo.add("cancel_order", CANCEL)
    assert demo.classify("cancle my ordr").domain == "cancel_order"
    assert {name: scores()[name] for name in before} == pytest.approx(before, abs=1e-6)


def test_emoji_are_told_apart(demo):
    demo.add("affirm", ["yes", "sure", "of course"])
    demo.add("deny", DENY)
    demo.feedback("\U0001f44d", "affirm", learn=True)
    assert demo.classify("\U0001f44d\U0001f3fd").domain == "affirm"
    assert demo.classify("\U0001f44e").domain == "deny"
    assert demo.classify("\U0001f621").domain != "affirm"


def test_an_emoji_that_touches_a_word_is_read_as_if_set_apart(demo):
    tight, apart = (demo.classify(f"weather{gap}\u2600\ufe0f in Oslo") for gap in ("", " "))
    assert tight == apart and tight.domain == "weather"


def test_styled_letters_are_read_as_plain_ones(demo):
    bold = "".join(chr(0x1D41A + ord(c) - ord("a")) if c != " " else c for c in "will it rain")
    assert demo.classify(bold).domain == "weather"


@pytest.mark.parametrize("letter", LETTERS)
def test_a_letter_is_read_as_its_request(demo, letter):
    for request, domain in (("is it going to snow", "weather"), ("put on a song", "music")):
        assert cleaned(demo, letter.format(request)).text.strip(" .?\r\n") == request
        assert demo.classify(letter.format(request)).domain == domain


@pytest.mark.parametrize(
    "text", ["text Ann saying hi, thanks for dinner", "no, thanks", "play Hello by Adele"]
)
def test_courtesy_that_is_the_point_is_kept(demo, text):
    assert cleaned(demo, text).text == text


def test_a_bots_own_greeting_and_thanks_still_work(demo):
    demo.add("greet", ["hi", "hello there", "good morning", "hey", "hello, anyone here"])
    demo.add("thanks", ["thanks", "thank you", "many thanks", "cheers", "thanks a lot"])
    asked = {
        "Good evening!": "greet",
        "hi team": "greet",
        "Thank you so much,\nJohn Smith": "thanks",
        "Hello, will it rain today? Thanks, John": "weather",
    }
    assert {text: demo.classify(text).domain for text in asked} == asked


@pytest.mark.parametrize(
    "form", [*LETTERS, "\u2708\ufe0f{}\U0001f64f", "\U0001d41a\U0001d41b \U0001f600 {}"]
)
def test_slots_keep_their_offsets_in_the_text_as_sent(travel, form):
    text = form.format("book a fligt to Lima")
    (slot,) = travel.classify(text).slots
    assert slot.value == text[slot.start : slot.end] == "Lima"


def test_an_emoji_fills_a_slot_where_examples_show_that(router):
    starts, faces = (
        ("react with ", "respond ", "reply with "),
        "\U0001f44d\U0001f389\u2764",
    )
    slots = {s: [{"name": "face", "start": len(s), "end": len(s) + 1}] for s in starts}
    router.add("react", [{"utterance": s + f, "slots": slots[s]} for s in starts for f in faces])
    assert [slot.value for slot in router.classify("react with \U0001f602").slots] == ["\U0001f602"]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=1).map("".join))
def test_any_cleaned_text_can_be_traced_to_the_text_as_sent(demo_router, text):
    found = cleaned(demo_router, text)
    assert found.text.strip() or not text.strip()
    replaced = {
        place
        for start, edit in zip(found.places, found.edits, strict=True)
        for place in range(start, start + len(edit.replacement))
    }
    for place, character in enumerate(found.text):
        start, end = found.sent_span(place, place + 1)
        assert 0 <= start <= end <= len(text)
        assert place in replaced or text[start:end] == character


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*PIECES, "hello ", "thanks", "?", ", ", "please "])).map("".join))
def test_the_short_cut_for_one_clause_does_not_change_what_is_dropped(text):
    with patch.object(courtesy, "is_one_plain_clause", return_value=False):
        expected = courtesy.courtesy_edits(text)
    assert courtesy.courtesy_edits(text) == expected


def test_the_paper_recipe_reads_text_as_it_was_sent():
    router = Router(recipe="paper").fit({"cancel": CANCEL, "deny": DENY})
    text = LETTERS[0].format("cancle my ordr\U0001f64f")
    assert cleaned(router, text).text == text
