"""The type `duration`, in any language."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from hotroute.model.slots.values import digits
from hotroute.model.slots.values.calendar_words import MONTH_NAMES
from hotroute.model.slots.values.durations import Length
from hotroute.model.slots.values.measures import Measure, mentions
from hotroute.model.slots.values.mentions import Mention, Setting, Strength
from hotroute.model.slots.values.numbers import with_letter_scale
from hotroute.model.slots.values.phrase import Phrase
from hotroute.model.slots.values.quantities import Notation, Quantity, added_fraction, before_noun
from hotroute.model.slots.values.terms import TermSequence
from hotroute.model.slots.values.vocabulary import UNITS, Sizes

_SPENDING = re.compile(r" (?:for|in|within|about|takes?)$")
_DAY_OF = re.compile(f"of|{MONTH_NAMES}")  # After "twenty second".
_NEXT_UNIT = {UNITS["hour"]: UNITS["minute"], UNITS["minute"]: UNITS["second"]}
_LONGEST = 10**9  # Of any one unit.


class _DurationPart(NamedTuple):
    times: Fraction | None
    sizes: Sizes | None
    end: int


def durations(phrase: Phrase, _: Setting) -> Iterator[Mention]:
    return mentions(phrase.terms, _Lengths(phrase.terms, phrase.quantities))


class _Lengths:
    """Each quantity of a text, from left to right, with its unit and the smaller ones after it."""

    def __init__(self, terms: TermSequence, quantities: list[Quantity]) -> None:
        self._terms = terms
        self._quantities = {each.start: each for each in quantities}

    def __iter__(self) -> Iterator[Measure]:
        at = 0
        while at < len(self._terms):
            quantity = self._quantities.get(at)
            measure = self._length(quantity) if quantity else self._after_bare_unit(at)
            if measure:
                yield measure
            at = measure.end if measure else at + 1

    def _length(self, quantity: Quantity) -> Measure:
        first = self._part(quantity)
        if first is None:
            return Measure(quantity.start, quantity.end, None, None, quantity)
        parts, is_sure = self._with_smaller(first)
        strength = self._strength(quantity, parts)
        if not (is_sure and self._terms.words.is_complete):
            strength = strength and min(strength, Strength.LIKELY)
        return Measure(quantity.start, parts[-1].end, _shown(parts), strength, quantity, True)

    def _after_bare_unit(self, at: int) -> Measure | None:
        """A unit with no number counts once, as in "hora y media" and "час двадцать минут"."""
        terms = self._terms
        found = terms.take(terms.words.units, at)
        if found is None or terms[at].word == "second" or len(terms[at].word) == 1:
            return None
        times = Fraction(1) if found[0].is_singular else None
        first = self._with_fraction(_DurationPart(times, found[0].sizes, found[1]))
        parts, _ = self._with_smaller(first)
        is_linked = terms.take(terms.words.before_fraction, found[1])
        if terms.locale.language != "ru" and not (is_linked and parts[-1].end > found[1]):
            return None
        strength = Strength.SURE if is_linked else Strength.LIKELY
        strength = strength if parts[-1].end > found[1] else Strength.ASKED
        once = Quantity(at, at, Fraction(1), Notation.ARTICLE)
        return Measure(at, parts[-1].end, _shown(parts), strength, once, True)

    def _part(self, quantity: Quantity) -> _DurationPart | None:
        terms, words = self._terms, self._terms.words
        if quantity.form is Notation.ORDINAL:
            return None
        if terms[quantity.end].word == "k":
            quantity = with_letter_scale(terms, quantity)
        at = before_noun(terms, quantity)
        found = terms.take(words.units, at) or terms.take(
            words.units, terms.skip(words.before_unit, at)
        )
        if found is None:
            return None
        is_initial = len(terms[at].word) == 1 and terms[at].word < "\u0530"
        if is_initial and quantity.form in (Notation.ARTICLE, Notation.VAGUE, Notation.WEAK):
            return None
        count = quantity.value if quantity.value is None or 0 <= quantity.value < _LONGEST else None
        written = terms[quantity.end - 1].word
        if digits.may_be_thousands(written, terms.locale) and written.endswith("0"):
            count = None
        return self._with_fraction(_DurationPart(count, found[0].sizes, found[1]))

    def _with_fraction(self, part: _DurationPart) -> _DurationPart:
        """As "an hour and a half". In "an hour and half a minute", the half has its own unit."""
        terms = self._terms
        half = added_fraction(terms, part.end)
        if half is None and (own := self._quantities.get(part.end)):  # "Une heure trois quarts"
            half = own if own.form is Notation.FRACTION and terms.locale.language == "fr" else None
        if half is None or terms.take(terms.words.units, before_noun(terms, half)):
            return part
        return _DurationPart(
            part.times and half.value and part.times + half.value, part.sizes, half.end
        )

    def _with_smaller(self, first: _DurationPart) -> tuple[list[_DurationPart], bool]:
        """The second result is false if a number follows that may or may not belong to it."""
        terms, words, parts = self._terms, self._terms.words, [first]
        while True:
            _, sizes, end = parts[-1]
            at = end + (terms[end].word in (",", "+"))
            at = terms.skip(words.ands, at) + (terms[at].word in ("と", "plus", "和"))
            following = self._quantities.get(at)
            less = terms.skip(words.minus, at) + (terms[at].word == "less")
            if less > at and (taken := following or self._quantities.get(less)):
                return [*parts, _DurationPart(None, None, (self._part(taken) or taken).end)], True
            if following is None or sizes is None:
                return parts, True
            part = self._part(following)
            if part is None:
                return self._with_bare(parts, following)
            if part.sizes and part.sizes >= sizes:  # "5 minutes and 10 minutes" is two lengths.
                return parts, True
            if following.form is Notation.ARTICLE and at == end:  # "2 weeks a day" is a rate.
                return parts, True
            is_month = sizes[0] and terms[part.end - 1].word == "m"  # "1 yr 6 m"
            parts.append(part._replace(times=None) if is_month else part)

    def _with_bare(
        self, parts: list[_DurationPart], number: Quantity
    ) -> tuple[list[_DurationPart], bool]:
        """A number with no unit, as in "1h30" and "an hour fifteen"."""
        terms, (count, sizes, end) = self._terms, parts[-1]
        is_part = number.form in (Notation.DIGITS, Notation.WORDS) and (number.value or 0) < 60
        if not is_part or sizes not in _NEXT_UNIT or terms[end].word == ",":
            return parts, True
        is_last = terms.ends_phrase(number.end)
        is_last |= terms.is_joined(number.start) and terms[end - 1].word.isascii()
        has_two_figures = (number.value or 0) >= 10 or terms[number.start].word.startswith("0")
        if is_last and number.start == end and has_two_figures and count and count % 1 == 0:
            return [*parts, _DurationPart(number.value, _NEXT_UNIT[sizes], number.end)], True
        if is_last or (number.start == end and terms.locale.language != "en"):
            return [*parts, _DurationPart(None, None, number.end)], True
        return parts, number.start > end or not has_two_figures

    def _strength(self, quantity: Quantity, parts: list[_DurationPart]) -> Strength | None:
        terms, words, start, first = self._terms, self._terms.words, quantity.start, parts[0]
        unit, after = terms[first.end - 1].word, parts[-1].end
        mark = terms.skip_back(words.clock_marks, start)
        if mark < start and any(each in self._quantities for each in range(mark - 3, mark)):
            return None  # The minutes of 7時30分, or the day of 3月5日.
        is_year = first.sizes == UNITS["year"] and (first.times or 0) >= 1900
        if (is_year and terms.locale.language != "en") or terms.follows(words.ordinal_marks, start):
            return None
        is_hours = first.sizes == UNITS["hour"] and quantity.form is not Notation.FRACTION
        if is_hours and terms.take(words.after_clock, after):
            return None
        if is_hours and terms.follows(words.before_clock, start):
            is_range = start - 2 in self._quantities  # French "2 à 3 heures"
            return Strength.SURE if is_range else None
        if quantity.form is Notation.VAGUE:  # "A few hours", and "a few hours and 5 minutes".
            return Strength.ASKED if len(parts) == 1 else Strength.SURE
        if terms.locale.language == "en":
            return self._english_strength(quantity, parts)
        if unit == "日" and len(parts) == 1:  # It may be a day of the month.
            return Strength.LIKELY
        is_short = len(parts) == 1 and after - quantity.end == 1 and unit in ("s", "\u0441")
        is_short |= terms.typed(start, after) == "十分"  # It also means "very" and "enough".
        is_doubtful = quantity.is_doubtful and quantity.form is not Notation.FRACTION
        is_article = quantity.form is Notation.ARTICLE and first.times == 1 and len(parts) == 1
        may_be_clock = is_hours and terms[quantity.end].word == "h" and 5 < (first.times or 0) <= 24
        is_likely = is_short or is_doubtful or may_be_clock or (is_article and not is_hours)
        return Strength.LIKELY if is_likely else Strength.SURE

    def _english_strength(self, quantity: Quantity, parts: list[_DurationPart]) -> Strength:
        terms, start, end = self._terms, quantity.start, parts[-1].end
        typed, after = terms.typed(start, end).lower(), terms[end].word
        is_spent = terms.follows_words(_SPENDING, start)
        is_rate = bool(re.fullmatch(r"an? \w+", typed)) and typed != "an hour"
        is_rate |= typed == "an hour" and bool(
            re.search(r"\d$|miles|dollars", terms[start - 1].word)
        )
        is_short = len(parts) == 1 and terms[end - 1].word in ("m", "s", "mo", "d", "w", "y")
        is_clock = after == "old" or (after in ("past", "to") and end + 1 in self._quantities)
        is_ordinal = terms[end - 1].word == "second" and bool(_DAY_OF.fullmatch(after))
        is_ordinal |= typed in ("twenty second", "twenty-second") and terms[start - 1].word == "the"
        if is_ordinal or ((is_rate or is_short) and not is_spent):
            return Strength.ASKED
        if is_clock and terms[start - 1].word != "from":
            following = self._quantities.get(end + 1)
            return Strength.SURE if following and self._part(following) else Strength.ASKED
        is_doubtful = quantity.is_doubtful and quantity.form is not Notation.FRACTION
        return Strength.LIKELY if is_doubtful else Strength.SURE


def _shown(parts: list[_DurationPart]) -> str | None:
    known = [(times, sizes) for times, sizes, _ in parts if times is not None and sizes]
    if len(known) < len(parts):
        return None
    try:
        length = Length.total(known)
    except ValueError:
        return None
    is_days = len(parts) == 1 and parts[0].sizes == UNITS["day"] and not length.seconds
    return f"P{length.days}D" if is_days else length.isoformat()
