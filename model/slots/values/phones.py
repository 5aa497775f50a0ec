"""Phone numbers. The locale's region says which country a number without a + is in."""

import re
from collections.abc import Iterator

import phonenumbers

from hotroute.model.schema.locales import Locale
from hotroute.model.slots.values.mentions import Mention, Strength
from hotroute.model.text.edits import Span

_DIGITS = re.compile(r"(?<![\w+])(?:\(?\+|\()?\d(?:[ ./-]?[()]?[ -]?\d){6,16}(?!\d)")
_DATE = re.compile(r"\d{4}([./-])\d\d?\1\d\d?\b|\d\d?([./-])\d\d?\2\d{4}\b")
_POSSIBLE = phonenumbers.ValidationResult.IS_POSSIBLE


def phones(text: str, window: Span, locale: Locale) -> Iterator[Mention]:
    for match in _DIGITS.finditer(text, *window):
        if _DATE.match(match[0]):
            continue
        # A number that follows, as in "020 7946 0018 5 times", is not a part of it.
        spaces = (i for i in range(match.end() - 1, match.start(), -1) if text[i] == " ")
        ends = [match.end(), *spaces]
        numbers = [(end, _parsed(text[match.start() : end], locale)) for end in ends[:3]]
        end, number = next(
            ((end, n) for end, n in numbers if n and phonenumbers.is_valid_number(n)), numbers[0]
        )
        value = number and phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
        is_long = 10 <= sum(map(str.isdigit, match[0])) <= 15
        strength = Strength.SURE if value else Strength.LIKELY if is_long else Strength.ASKED
        yield Mention((match.start(), end), value, strength)


def _parsed(digits: str, locale: Locale) -> phonenumbers.PhoneNumber | None:
    try:
        number = phonenumbers.parse(digits, locale.region)
    except phonenumbers.NumberParseException:
        return None
    return number if phonenumbers.is_possible_number_with_reason(number) == _POSSIBLE else None
