"""The type `money`."""

import re
from collections.abc import Iterator
from fractions import Fraction

from hotroute.model.slots.values import digits
from hotroute.model.slots.values.currencies import Currency, code_of, currencies, nationalities
from hotroute.model.slots.values.measures import Measure, mentions
from hotroute.model.slots.values.mentions import Mention, Setting, Strength
from hotroute.model.slots.values.numbers import plain, with_letter_scale
from hotroute.model.slots.values.phrase import Phrase
from hotroute.model.slots.values.quantities import Notation, Quantity, added_fraction, before_noun
from hotroute.model.slots.values.terms import TermSequence
from hotroute.model.slots.values.vocabulary import PhraseTable

_PAYING = re.compile(
    r" (?:pay|paid|send|sent|transfer\w*|spen[dt]|charged?|withdr[ae]w|deposit\w*|costs?|owe|move)"
    r"(?: \w+)?$"
)
_NO_AMOUNT = re.compile(
    r" (?:at|number|no \.?|#|pin|code|id|order|room|(?:number|pin|code|id) is|ending(?: in)?)$"
)
_WEIGHING = re.compile(r" (?:weigh\w*|wiegt?|pesa\w*)(?: \w+){0,2}$")
_IN_THOUSANDTHS = ("BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND")
_ALSO_NOUNS = ("euro", "rupee")  # They may lead, as signs do.
_LONGEST_SIGN = 5  # In terms, as "U.S.$".


def amounts(phrase: Phrase, _: Setting) -> Iterator[Mention]:
    return mentions(phrase.terms, _Amounts(phrase.terms, phrase.quantities))


class _Amounts:
    """Each quantity of a text, from left to right, with the currency that it has."""

    def __init__(self, terms: TermSequence, quantities: list[Quantity]) -> None:
        self._terms, self._names = terms, currencies(terms.locale.language)
        self._quantities = {each.start: with_letter_scale(terms, each) for each in quantities}

    def __iter__(self) -> Iterator[Measure]:
        free = 0  # The first term that no amount has taken.
        for quantity in self._quantities.values():
            if quantity.start >= free and quantity.form is not Notation.ORDINAL:
                measure = self._amount(quantity, free)
                is_article = quantity.form is Notation.ARTICLE and not measure.has_unit  # "A$40"
                free = free if is_article else measure.end
                yield measure

    def _amount(self, quantity: Quantity, free: int) -> Measure:
        terms = self._terms
        start, leading = self._leading(quantity, free)
        end, trailing = self._trailing(quantity, has_leading=bool(leading))
        names = leading + trailing
        if not names or (quantity.form in (Notation.ARTICLE, Notation.VAGUE) and not trailing):
            return _bare(terms, quantity)
        value, strength = quantity.value, Strength.SURE
        size = names[0].size  # That of the pound in "£1.50p".
        if quantity.is_doubtful and quantity.form is not Notation.FRACTION:
            strength = Strength.LIKELY
        if self._is_weight(quantity, end, names):
            strength = Strength.ASKED
        elif terms[end - 1].word in ("块", "塊") and terms[end].word.isalpha():  # Also "pieces".
            strength = strength if end in self._quantities else Strength.LIKELY
        value, end, is_sure = self._with_coins(
            value and value * size, end, names[0], bool(trailing)
        )
        if quantity.scale > 100 and terms.take(terms.words.parts, end - 1):
            value = None  # "2 million dollars and a half"
        if leading and start > free and _is_minus(terms, start - 1):
            start, value = start - 1, value and -value
        has_prefix = leading and terms.is_joined(start)
        if has_prefix and re.fullmatch("[A-Z]+|[a-z]", terms.typed(start - 1, start)):
            start, value = start - 1, None  # The dollar of some other country, as in "Z$5".
        if (scale := terms.take(terms.words.scales, end)) and end not in (quantity.end, free):
            value, end = None, scale[1]  # "5$ million"
        if terms[end].word == "l" and "INR" in names[0].codes and value is not None:
            value, end = value * 10**5, end + 1  # Lakhs.
        try:
            code = code_of([name for name in names if name.size == size], terms.locale)
        except ValueError:
            code = value = None
        written = terms[quantity.end - 1].word
        if digits.may_be_thousands(written, terms.locale) and code not in _IN_THOUSANDTHS:
            is_sure = False
            value = value if terms.locale.region and not written.endswith("0") else None
        strength = strength if is_sure else min(strength, Strength.LIKELY)
        return Measure(start, end, _shown(value, code), strength, quantity, has_unit=True)

    def _name(
        self, at: int, table: PhraseTable[Currency] | None = None
    ) -> tuple[Currency, int] | None:
        terms = self._terms
        found = terms.take(table or self._names, at)
        if found is None:
            return None
        typed = terms.typed(at, found[1])
        if found[0].needs_capitals and not _is_meant(typed):
            return None
        if typed.lower() == "c" and not (typed == "c" and terms.is_joined(at)):
            return None
        is_initial = typed.lower() == "p" and "m" in (terms[at + 1].word, terms[at + 2].word)
        return None if is_initial else found  # As in "5 p.m."

    def _leading(self, quantity: Quantity, free: int) -> tuple[int, list[Currency]]:
        """Up to two names, as in "AUD $40"."""
        start, names = quantity.start, list[Currency]()
        while len(names) < 2:
            places = range(max(free, start - _LONGEST_SIGN), start)
            found = (
                (at, self._name(at) or (names and self._name(at, nationalities()))) for at in places
            )
            led = next(
                ((at, n[0]) for at, n in found if n and n[1] == start and n[0].may_lead), None
            )
            if led is None or (names and not set(led[1].codes) & set(names[0].codes)):
                break
            start = led[0]
            names.append(led[1])
        return start, names

    def _trailing(self, quantity: Quantity, *, has_leading: bool) -> tuple[int, list[Currency]]:
        """Up to two names, as in "40 dollars AUD"."""
        terms, end, names = self._terms, quantity.end, list[Currency]()
        at = before_noun(terms, quantity)
        if terms[end].word in (",", ".") and terms[end + 1].word == "-" and terms.is_joined(end):
            at = end + 2  # German "20,- €"
        while len(names) < 2 and (
            found := self._name(at) or self._bracketed(at, names or has_leading)
        ):
            if self._leads_next(quantity, at, found, is_named=has_leading or bool(names)):
                break
            if (names or has_leading) and found[0].size < 1 and terms[at].word != "p":
                break
            is_sign = found[0].may_lead and not terms[at].word.startswith(_ALSO_NOUNS)
            if is_sign and quantity.form in (Notation.ARTICLE, Notation.VAGUE):  # "A $5 fee"
                break
            names.append(found[0])
            at = end = found[1]
        found = self._name(end, nationalities()) if names or has_leading else None
        if found and terms.ends_phrase(found[1]):
            return found[1], [*names, found[0]]
        return end, names

    def _bracketed(self, at: int, is_named: object) -> tuple[Currency, int] | None:
        """As in "$5 (CAD)"."""
        found = self._name(at + 1) if is_named and self._terms[at].word == "(" else None
        return (found[0], found[1] + 1) if found and self._terms[found[1]].word == ")" else None

    def _leads_next(
        self, quantity: Quantity, at: int, name: tuple[Currency, int], *, is_named: bool
    ) -> bool:
        """Whether a sign between two numbers is that of the second, as in "three $ 200 cheques"."""
        terms, (currency, end) = self._terms, name
        following = self._quantities.get(end)
        if not (currency.may_lead and following and terms[end].word[0] in "0123456789."):
            return False
        if terms[at].word.startswith(_ALSO_NOUNS):
            return False
        if is_named or terms.is_joined(at):
            return is_named
        if terms.is_joined(end) or quantity.form is not Notation.DIGITS:
            return True
        return terms.locale.language == "en" and not self._name(before_noun(terms, following))

    def _with_coins(
        self, value: Fraction | None, end: int, currency: Currency, ends_in_name: bool
    ) -> tuple[Fraction | None, int, bool]:
        """Adds what follows the currency: "and twenty cents", "and a half", the 50 of "3 Euro 50".

        The last result is false if a number follows that may or may not belong to it.
        """
        terms, size = self._terms, currency.size
        half = added_fraction(terms, end)
        if half and not self._name(before_noun(terms, half)):
            return value and half.value and value + half.value * size, half.end, True
        at = terms.skip(terms.words.ands, end + (terms[end].word == ","))
        rest = self._quantities.get(at)
        if rest is None or rest.form is Notation.ORDINAL:
            return value, end, True
        coin = self._name(before_noun(terms, rest))
        if coin and coin[0].size < size:
            is_read = value is not None and rest.value is not None and value % size == 0
            is_read = is_read and bool(set(coin[0].codes) & set(currency.codes))
            total = (value or 0) + (rest.value or 0) * coin[0].size if is_read else None
            return self._with_coins(total, coin[1], coin[0], True)
        is_apart = terms[end].word == "," or rest.form in (Notation.ARTICLE, Notation.VAGUE)
        if rest.value is None and at == end and not (coin or is_apart):
            return value, end, False
        if coin or is_apart or value is None or value % size or rest.value is None:
            return value, end, True
        if rest.scale > 10 or rest.value not in range(1, 100):
            return value, end, True
        if terms.locale.language == "zh" and rest.value < 10:  # 三块五 is 3.50.
            if terms[rest.end].word.isalpha() and terms[rest.end].word not in "分钱錢的吧了":
                return value, end, False  # 十块三个 is three for ten.
            step = size / (100 if at > end else 10)
            return value + rest.value * step, rest.end + (terms[rest.end].word == "分"), True
        if not ends_in_name and rest.form is Notation.DIGITS:  # "$5 20"
            return value, end, True
        is_last = terms.ends_phrase(rest.end) or (
            terms.is_joined(at) and not terms[at - 1].word.isalpha()
        )
        if not is_last and terms.locale.language in ("ja", "ko", "zh"):  # 500円20個
            return value, end, False
        is_cents = size == 1 and (rest.value >= 10 or terms[at].word.startswith("0"))
        is_linked = at == end or terms[end].word == "con"
        if is_cents and is_linked and (is_last or terms.locale.language != "en"):
            return value + rest.value / 100, rest.end, is_last
        if is_last or (terms.locale.language != "en" and terms[end].word == "con"):
            return None, rest.end, True
        return value, end, at == end and not is_cents  # "And 5 fils" may be coins.

    def _is_weight(self, quantity: Quantity, end: int, names: list[Currency]) -> bool:
        """As in "5 pounds of flour"."""
        terms = self._terms
        if len(names) > 1 or not terms[end - 1].word.startswith(("pound", "pfund", "libra")):
            return False
        is_of = terms.take(terms.words.ofs, end) and terms[end + 1].word not in ("my", "the", "it")
        has_ounces = terms[end + 1].word in ("ounce", "ounces", "oz")
        return bool(is_of) or has_ounces or terms.follows_words(_WEIGHING, quantity.start)


def _is_meant(typed: str) -> bool:
    """Whether a code or sign that is also a word names a currency, unlike "us" in "give us $5"."""
    if "$" in typed:
        letters = typed.strip("$ ")
        is_word = len(letters) == 1 or letters in ("us", "Us", "can", "Can", "ca")
        return " " not in typed or not is_word
    return typed.isupper() or (len(typed) != 3 and not typed.islower())


def _is_minus(terms: TermSequence, at: int) -> bool:
    """As in "-$5". In "rent - $5" and "$3-$5" it is a dash."""
    if terms[at].word == "-":
        return terms.is_joined(at + 1) and not terms.is_joined(at)
    return terms.skip(terms.words.minus, at) == at + 1 and not terms.follows(
        terms.words.no_numbers, at + 1
    )


def _shown(value: Fraction | None, code: str | None) -> dict[str, float | str | None] | None:
    amount = plain(value)
    return None if amount is None else {"amount": float(amount), "currency": code}


def _bare(terms: TermSequence, quantity: Quantity) -> Measure:
    """With no currency, a number is likely an amount if no noun follows it."""
    start, end, value = quantity[:3]
    typed = terms.typed(start, end).lower()
    no_amounts = (Notation.ARTICLE, Notation.VAGUE, Notation.WEAK, Notation.FRACTION)
    if quantity.form in no_amounts or typed == "grand":
        return Measure(start, end, None, None, quantity)
    is_price = bool(re.fullmatch(r"\d+[.,]\d\d", typed))
    is_paid = terms.follows_words(_PAYING, start) and typed != "one"
    is_plain = terms.ends_phrase(end) and not terms.follows_words(_NO_AMOUNT, start)
    is_large = value is not None and 10 <= value < 10**7
    is_scaled = bool(re.search(r"(?:\dk| k|grand|lakhs?|crores?)$", typed))
    is_likely = is_price or is_scaled or (is_plain and (is_paid or is_large or quantity.scale > 12))
    if digits.may_be_thousands(terms[end - 1].word, terms.locale):
        value = None
    if terms[end - 1].word in ("m", "mm", "t", "b") and not is_paid:
        is_likely = False
    strength = Strength.LIKELY if is_likely else Strength.ASKED
    return Measure(start, end, _shown(value, None), strength, quantity)
