import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotroute.model.text.masking import mask


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("write to Jo.O'Neil+shop@mail.example.org, please", "write to [email], please"),
        ("zoë@exämple.de or sam@gmail", "[email] or [email]"),
        ("call +44 (0)20 7946 0958 now", "call [number] now"),
        ("(555) 010-4477 or 555.0104", "[number] or [number]"),
        ("my no9876543210.", "my no[number]."),
        ("card 4111 1111 1111 1111, or 4111-1111-1111-1111", "card [number], or [number]"),
        ("card 4111\u00a01111\n1111 \u2013 1111", "card [number]"),
        ("फ़ोन ९८७६५४३२१०", "फ़ोन [number]"),
        ("on 2022-03-16 9876543210", "on [number]"),
    ],
)
def test_contact_details_and_cards_are_masked(sent, kept):
    assert mask(sent) == kept


@pytest.mark.parametrize(
    "text",
    [
        "deliver to 560001 at 18:35",
        "from 2022-03-16 18:35 or 16/03/2022 - 18/03/2022",
        "pay 1,250,000 or 12500.50",
        "ask @support about order AB-12345",
    ],
)
def test_dates_amounts_and_short_numbers_stay(text):
    assert mask(text) == text


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.text("ab@. -/1+(", max_size=20), st.integers(10**8, 10**16), st.text("ab@. -/1", max_size=20)
)
def test_a_long_number_is_masked_whatever_surrounds_it(before, number, after):
    assert str(number) not in mask(f"{before}{number}{after}")
