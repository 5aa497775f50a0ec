import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotroute.model.experts.alignment import align
from hotroute.model.experts.features import encode_all_words
from hotroute.model.text.words import split_words


@pytest.mark.parametrize(
    "words",
    [
        ["at", " ", "630", "am", "!"],
        ["İstanbul", "'", "da"],
        ["cafe\u0301", " ", "हिन्दी"],
        ["👩‍👩‍👧", "👍🏽", "🇳🇴", "🇯🇵", "x"],
        ["東", "京", "て\u3099", "olly", "서", "울", "에"],
    ],
)
def test_no_word_is_cut_inside_what_a_reader_sees_as_one_sign(words):
    text = "".join(words)
    assert [text[a:b] for a, b in split_words(text)] == [w for w in words if w != " "]


@pytest.mark.parametrize(
    ("words", "pieces", "tokens"),
    [
        ("İzmir 630 am", "izmir 630 ##am", [(0, 0), (1, 1), (2, 2)]),
        ("Straße 😀 # x", "st ##raße [UNK] # x", [(0, 1), (2, 2), (3, 3), (4, 4)]),
        ("浴 室 の で", "[UNK] [UNK] の ##て", [(0, 0), (1, 1), (2, 2), (3, 3)]),
        ("ﬁne 浴 室 の", "▁fine ▁ 浴室 の", [(0, 0), (2, 2), (2, 2), (3, 3)]),
        ("a café go", "a ĠcafÃ© Ġgo", [(0, 0), (1, 1), (2, 2)]),
    ],
)
def test_words_get_their_own_tokens_under_each_kind_of_tokenizer(words, pieces, tokens):
    assert list(align(words.split(), pieces.split(), None).values()) == tokens


def test_a_truncated_text_is_read_at_both_ends_and_not_between(encoder):
    text = "first " + "and " * 1000 + "last"
    (reading,) = encode_all_words([text], encoder)
    assert len(reading.words) == encoder.tokenizer.limit - 2
    assert (reading.words[0], reading.words[-1]) == ((0, 5), (len(text) - 4, len(text)))
    assert reading.words[reading.gap][0] - reading.words[reading.gap - 1][1] > 2000


@settings(max_examples=150, deadline=None, derandomize=True)
@given(text=st.text(max_size=30), times=st.sampled_from([1, 1, 1, 60]))
def test_any_text_gives_ordered_words_inside_it(encoder, text, times):
    (reading,) = encode_all_words([text * times], encoder)
    edges = [0, *itertools.chain(*reading.words), len(text) * times]
    assert edges == sorted(edges)
    assert len(reading.features) == len(reading.words) > 0
