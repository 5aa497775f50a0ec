"""The type `number`."""

import re
from collections.abc import Iterator
from fractions import Fraction

from hotroute.model.slots.values import digits
from hotroute.model.slots.values.measures import Measure, mentions
from hotroute.model.slots.values.mentions import Mention, Setting, Strength
from hotroute.model.slots.values.phrase import Phrase
from hotroute.model.slots.values.quantities import Notation, Quantity
from hotroute.model.slots.values.terms import TermSequence

_ONE_AS_PRONOUN = re.compile(
    r""" \ (?:the|this|that|which|no|any|some|every|each|an?|another|new|old|other|next|last
         |previous|same|current|different|right|wrong|good|first|second|third|\d+\ (?:st|nd|rd|th)
         |my|your|(?:the|an?|my|that|this)\ (?:(?:very|really|most|more|big|little)\ )?
          (?!(?:number|for|to|by|is|of)$)\w+|very\ \w+)$""",
    re.VERBOSE,
)
_HAN_COUNTERS = frozenset("个個位人名张張本件只杯瓶次份台辆条條岁歲歳つ枚回匹冊点度间間天年元块円")


def numbers(phrase: Phrase, _: Setting) -> Iterator[Mention]:
    terms = phrase.terms
    for mention in mentions(terms, (_number(terms, each) for each in phrase.quantities)):
        yield mention._replace(is_doubtful=mention.strength is Strength.LIKELY)
    if terms.locale.language == "en":  # "Second" is a unit too, so it is no `Quantity`.
        places = (at for at in range(len(terms)) if terms[at].word == "second")
        yield from (Mention(terms.span(at, at + 1), 2, Strength.ASKED) for at in places)


def with_letter_scale(terms: TermSequence, quantity: Quantity) -> Quantity:
    """With the k of "5k" or the m of "$5m", if one follows. The t of "$5 t-shirt" is none."""
    found = terms.take(terms.words.letter_scales, quantity.end)
    takes_scale = quantity.form in (Notation.DIGITS, Notation.WORDS, Notation.MIXED)
    if found is None or not takes_scale or quantity.scale > 100:
        return quantity
    size, end = found
    if terms.is_joined(end) and terms[end].word[0].isdecimal():  # "1k5"
        return quantity.unread(end + 1)
    is_linked = terms.is_joined(end) and terms[end].word in "-&'/" and terms[end + 1].word.isalpha()
    if is_linked and not terms.is_joined(quantity.end):
        return quantity
    if terms[quantity.end].word in ("к", "т") and not terms.is_joined(quantity.end):
        return quantity._replace(is_doubtful=True)
    return quantity._replace(end=end, value=quantity.value and quantity.value * size, scale=size)


def plain(value: Fraction | None) -> int | float | None:
    """None for what a JSON number cannot hold exactly."""
    if value is None or abs(value) >= 10**digits.MOST_DIGITS:
        return None
    return int(value) if value % 1 == 0 else float(value)


def _number(terms: TermSequence, read: Quantity) -> Measure:
    quantity = with_letter_scale(terms, read)
    start, end, value = quantity[:3]
    strength = _strength(terms, quantity)
    letter = terms.typed(read.end, end) if end > read.end else ""
    if letter.lower() in ("m", "mm", "b", "t", "w", "mn"):  # It may be a unit.
        strength = strength and Strength.LIKELY
        value = value if letter.isupper() and terms.is_joined(read.end) else None
    written = terms[end - 1].word
    if digits.may_be_thousands(written, terms.locale) and not terms.locale.region:
        value, strength = (None, strength) if written.endswith("0") else (value, Strength.LIKELY)
    if terms.typed(start, end).lower() == "one" and terms.follows_words(_ONE_AS_PRONOUN, start):
        value, strength = None, Strength.ASKED
    after = terms[end + (terms[end].word == "-")].word
    if terms[end - 1].spelt.endswith("0") and after == "second":  # "Thirty-second" may be 32nd.
        value, strength = None, Strength.ASKED
    return Measure(start, end, plain(value), strength, quantity)


def _strength(terms: TermSequence, quantity: Quantity) -> Strength | None:
    start, end, form = quantity.start, quantity.end, quantity.form
    first, after = terms[start].word, terms[end].word
    is_word = end - start == 1
    if form is Notation.ARTICLE and terms.locale.language == "en":
        return None
    if form in (Notation.ORDINAL, Notation.ARTICLE, Notation.WEAK, Notation.VAGUE):
        return Strength.ASKED
    if form is Notation.FRACTION and quantity.is_doubtful and terms[end - 1].word.isalpha():
        return Strength.ASKED if first in ("a", "un") or is_word else Strength.LIKELY
    if first == "one" and is_word and after in ("of", "more"):
        return Strength.ASKED
    if terms.follows(terms.words.ordinal_marks, start) or ":" in terms.typed(start, end):
        return Strength.ASKED
    if terms.take(terms.words.clock_marks, end) and not terms.take(terms.words.units, end):
        return Strength.ASKED
    if is_word and "\u2e80" < first < "\ua000":  # One Han numeral is often a part of a word.
        is_alone = not terms[start - 1].word.isalpha() and not after.isalpha()
        return Strength.SURE if is_alone or after in _HAN_COUNTERS else Strength.ASKED
    if is_word and terms.take(terms.words.scales, start) and first in ("grand", "lac", "अरब"):
        return None
    return Strength.LIKELY if quantity.is_doubtful else Strength.SURE
