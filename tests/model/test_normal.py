import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotroute.model.schema.domain import Domain
from hotroute.model.schema.query import Query
from hotroute.model.text.normal import normal_form

# Letters that compose with what follows, marks, Hangul parts, a Bengali vowel, and half-width kana.
PARTS = "ae \u0301\u0323\u0315\u0316\u1100\u1161\u11a8\uac00\u09c7\u09be\uff76\uff9e\ufdfa\u0f73"
MARKS = "a" + "\u0315" * 16_000 + "\u0316" * 16_000


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.text(PARTS, min_size=1, max_size=15), st.sampled_from(["NFC", "NFKC"]))
def test_a_long_text_gets_the_standard_form(word, form):
    text = f"{word}\u00e9" * 400
    assert normal_form(form, text) == unicodedata.normalize(form, text)


@pytest.fixture
def longest_normalised(monkeypatch):
    lengths, normalize = [0], unicodedata.normalize

    def spy(form, text):
        lengths.append(len(text))
        return normalize(form, text)

    monkeypatch.setattr(unicodedata, "normalize", spy)
    return lambda: max(lengths)


def test_a_run_of_marks_is_never_sorted_whole(longest_normalised):
    assert len(normal_form("NFKC", MARKS)) == len(MARKS)
    assert 0 < longest_normalised() <= 256


def test_a_name_that_is_too_long_is_not_normalised(longest_normalised):
    assert Query(utterance="hi", enabled_domains=[MARKS]).enabled_domains == [MARKS]
    with pytest.raises(ValueError, match="the limit is 128"):
        Domain(name=MARKS, examples=["hi"])
    assert longest_normalised() == 0


def test_a_decomposed_name_is_measured_when_composed():
    name = unicodedata.normalize("NFD", "\u1f82" * 128)
    assert Domain(name=name, examples=["hi"]).name == "\u1f82" * 128


def test_only_the_first_of_many_unknown_keys_cost_an_error():
    with pytest.raises(ValueError) as refused:
        Query.model_validate({"utterance": "hi"} | dict.fromkeys(map(str, range(10_000))))
    assert refused.value.error_count() < 100 and refused.value.errors()[0]["loc"] == ("0",)
