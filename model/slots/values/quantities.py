"""The numbers of a text, each found whole: "two and a half million", "3/4", "1万2千".

Words that belong to a number and cannot be read with it, as in "a few hundred" and "nineteen
ninety", make one quantity that has no value.
"""

import re
import unicodedata
from enum import Enum, auto
from fractions import Fraction
from math import gcd
from typing import NamedTuple

from hotroute.model.slots.values import cldr, digits
from hotroute.model.slots.values.terms import TermSequence
from hotroute.model.slots.values.vocabulary import listed

_HAN_FRACTION = listed("分之,分の")
_USUAL_DENOMINATORS = (2, 3, 4, 5, 6, 8, 10, 16, 32, 64, 100)
_VULGAR = re.compile("[¼-¾⅐-⅞]")
_GROUP = re.compile(r"\d{3}(?:[.,]\d+)?")


class Notation(Enum):
    DIGITS = auto()
    WORDS = auto()
    FRACTION = auto()
    MIXED = auto()
    """A whole number and a fraction."""
    ORDINAL = auto()
    ARTICLE = auto()
    WEAK = auto()
    """A numeral that is often something else, as "a couple"."""
    VAGUE = auto()


class Quantity(NamedTuple):
    start: int
    end: int
    """`start` and `end` are indexes of terms."""
    value: Fraction | None
    form: Notation
    scale: int = 1
    """That of its last scale word."""
    is_doubtful: bool = False

    def unread(self, end: int) -> "Quantity":
        return Quantity(self.start, end, None, Notation.WORDS)


def quantities(terms: TermSequence) -> list[Quantity]:
    found: list[Quantity] = []
    at = 0
    while at < len(terms):
        term = terms[at]
        if term.word.isalpha() and not (term.spelt or term.word in terms.words.first_words):
            at += 1
            continue
        skipped = terms.skip(terms.words.no_numbers, at)
        if terms[at].word == "零" and terms.is_joined(at) and _numeral(terms, at + 1):
            skipped = at + (not found or found[-1].end < at)  # The "and" of 三小时零五分.
        follows_number = bool(found) and found[-1].end == at
        each = _signed(terms, at, follows_number) if skipped == at else None
        if each is None:
            at = max(skipped, at + 1)
            continue
        if found and (joined := _joined(terms, found[-1], each)):
            found.pop()
            each = joined
        if each.form is not Notation.ARTICLE and (end := _vague_end(terms, each.end)) > each.end:
            each = each.unread(end)
        found.append(each)
        at = each.end
    return found


def before_noun(terms: TermSequence, quantity: Quantity) -> int:
    """The index of what it counts, past the small words of "3/4 of an hour" and "5-minute"."""
    words, at = terms.words, quantity.end
    if terms[at].word == "-":
        at += 1
    is_part = quantity.form in (Notation.FRACTION, Notation.MIXED)
    if is_part or quantity.form in (Notation.WEAK, Notation.VAGUE) or quantity.scale > 1:
        at = terms.skip(words.ofs, at)
    if quantity.form is Notation.FRACTION or (is_part and _takes_article(terms, quantity, at)):
        at = terms.skip(words.articles, at)
    return at + (terms[at].word == "-" and terms.is_joined(at))


def _takes_article(terms: TermSequence, mixed: Quantity, at: int) -> bool:
    """As in "2 and half a million", and not in "2 and a half a week", which is a rate."""
    return at > mixed.end or bool(terms.take(terms.words.scales, at + 1))


def added_fraction(terms: TermSequence, at: int) -> Quantity | None:
    """The "and a half" or the "1/2" that may follow a whole number or a unit."""
    start = at + (terms[at].word == "-" and terms.is_joined(at))
    after = terms.skip(terms.words.before_fraction, start)
    part = _fraction(terms, after + (after > start and terms[after].word == "-"))
    if part is None or (part.value or 0) >= 1:
        return None
    # With no "and", the half of "two half days" is not added, but that of "zweieinhalb" is.
    is_figure = not terms[after].word.isalpha() or terms.take(terms.words.fractions, after)
    is_suffix = terms[after].word in "半반"
    return part if after > start or is_figure or is_suffix else None


def _vague_end(terms: TermSequence, at: int) -> int:
    start = at + (terms[at].word == "-")
    end = terms.skip(terms.words.vague_after, start)
    if terms.words.unread_after.fullmatch(terms[start].word) and not terms.take(
        terms.words.scales, start
    ):
        end = start + 1
    return end if end > start else at


def _signed(terms: TermSequence, at: int, follows_number: bool) -> Quantity | None:
    """The dash of "5-3" and the word in "5 minus 3" are no signs."""
    start = terms.skip(terms.words.minus, at)
    if terms[at].word == "-" and terms.is_joined(at + 1) and terms[at + 1].word[0] in "0123456789.":
        before = terms[at - 1].word if terms.is_joined(at) else " "
        if before in ("$", "€", "£"):  # "$-5", but not "3$-5$".
            before = terms[at - 2].word if terms.is_joined(at - 1) else " "
        start += not (before.isalnum() and before < "\u2e80") and before not in ("-", "%")
    if start > at and not follows_number:
        found = _number(terms, start)
        if found and found.form not in (Notation.ARTICLE, Notation.VAGUE, Notation.ORDINAL):
            return found._replace(start=at, value=found.value and -found.value)
    return _number(terms, at)


def _number(terms: TermSequence, at: int) -> Quantity | None:
    if end := (terms.take(terms.words.vague, at) or (None, 0))[1]:
        return Quantity(at, end, None, Notation.VAGUE)
    found = _scaled(terms, at)
    if found and terms[found.end].word == "又":
        part = _han_fraction(terms, _scaled(terms, found.end + 1))
        if part:
            value = found.value and part.value and found.value + part.value
            return Quantity(at, part.end, value, Notation.MIXED)
    return _han_fraction(terms, found) or found


def _han_fraction(terms: TermSequence, below: Quantity | None) -> Quantity | None:
    """三分之一 is a third. 百分之五 is 5 per cent, and has no value."""
    bar = below and terms.take(_HAN_FRACTION, below.end)
    above = _scaled(terms, bar[1]) if bar else None
    if not (below and above):
        return None
    value = (
        above.value / below.value if above.value and below.value and below.value != 100 else None
    )
    return Quantity(below.start, above.end, value, Notation.FRACTION)


def _scaled(terms: TermSequence, start: int) -> Quantity | None:
    """Counts and scale words, as in "two million three hundred thousand and five"."""
    words = terms.words
    groups: list[tuple[Fraction, int]] = []  # Each sum so far, and its scale, in falling order.
    read: Quantity | None = None
    at = start
    while True:
        if read and (half := _fraction_of_scale(terms, read)):
            return half
        begin = terms.skip(words.ands, at) if read else at
        has_comma = bool(read and read.scale >= 1000 and terms[at].word == ",")
        count = _count(terms, begin + has_comma)
        if count and (count.form is Notation.ORDINAL or (read and _is_article_alone(terms, count))):
            return read or count
        place = before_noun(terms, count) if count else at
        scale = None if terms.take(words.no_numbers, place) else terms.take(words.scales, place)
        if has_comma and not (
            count and (scale or (count.form is Notation.WORDS and (count.value or 0) >= 100))
        ):
            return read  # "One thousand, two hundred" is one number, but not "a thousand, twice".
        if scale is None:
            return _with_rest(terms, read, count) if read and count else read or count
        (size, is_singular), end = scale
        if count and count.value is None:
            return Quantity(start, end, None, Notation.WORDS)
        lower = [value for value, each in groups if each < size]
        if has_comma and lower:
            return read
        groups = groups[: len(groups) - len(lower)]
        times = sum(lower, count.value or Fraction(0) if count else Fraction(0))
        if not (count or lower):
            # Korean numerals are not read, and one may come before this syllable.
            if not is_singular or (terms.locale.language == "ko" and terms.is_joined(place)):
                return read or Quantity(start, end, None, Notation.VAGUE)
            times = Fraction(1)
        if groups and times * size >= groups[-1][1]:
            return read
        groups.append((times * size, size))
        is_doubtful = bool(read and read.is_doubtful) or bool(count and _is_rough(count))
        total = sum((value for value, _ in groups), Fraction(0))
        read, at = Quantity(start, end, total, Notation.WORDS, size, is_doubtful), end


def _is_rough(count: Quantity) -> bool:
    """As in "a couple of hundred"."""
    return count.form is Notation.WEAK and count.value == 2 and count.end - count.start > 1


def _is_article_alone(terms: TermSequence, count: Quantity) -> bool:
    """As in "a thousand a week". In "mil y una noches" it is a numeral."""
    return count.form is Notation.ARTICLE and not terms.follows(terms.words.ands, count.start)


def _fraction_of_scale(terms: TermSequence, read: Quantity) -> Quantity | None:
    """The half of "a million and a half" is that of a million. After a thousand it is unclear."""
    part = added_fraction(terms, read.end)
    if part is None or terms.take(terms.words.scales, before_noun(terms, part)):
        return None
    size = 1 if read.scale in (10, 100) else read.scale
    is_unclear = size == 1000 or (size > 1 and (part.value or 0).denominator > 4)
    if read.value is None or part.value is None or is_unclear:
        return read.unread(part.end)
    return read._replace(end=part.end, value=read.value + part.value * size)


def _with_rest(terms: TermSequence, read: Quantity, rest: Quantity) -> Quantity:
    """What follows the last scale word."""
    is_direct = rest.start == read.end
    if rest.form is Notation.ARTICLE and not terms[rest.start].spelt:
        return read
    if read.value is None or rest.value is None or rest.value >= read.scale or read.scale == 12:
        return read
    if terms.locale.language == "zh" and is_direct and rest.value < 10:  # 一万五 is 15,000.
        return read._replace(end=rest.end, value=read.value + rest.value * read.scale / 10, scale=1)
    if is_direct and read.scale >= 10**6 and rest.value < 1000:  # "Two million five" is unclear.
        return read.unread(rest.end)
    is_doubtful = read.is_doubtful or (
        rest.form is Notation.DIGITS and not terms.is_joined(rest.start)
    )
    return Quantity(read.start, rest.end, read.value + rest.value, Notation.WORDS, 1, is_doubtful)


def _count(terms: TermSequence, at: int) -> Quantity | None:
    """A number with no scale word."""
    if shift := terms.take(terms.words.shifts, at):
        base = _numeral(terms, shift[1]) or Quantity(at, shift[1], Fraction(1), Notation.WORDS)
        return Quantity(at, base.end, base.value and base.value + shift[0], Notation.WORDS)
    if part := _fraction(terms, at):
        return part
    whole = _numeral(terms, at)
    if whole is None:
        return _decimals(terms, Quantity(at, at, Fraction(0), Notation.WORDS))
    if whole.form is Notation.ORDINAL or whole.value is None or whole.value % 1:
        return whole
    if decimal := _decimals(terms, whole):
        return decimal
    if (part := added_fraction(terms, whole.end)) and terms[at].word not in ("a", "an"):
        return Quantity(at, part.end, part.value and whole.value + part.value, Notation.MIXED)
    return whole


def _decimals(terms: TermSequence, whole: Quantity) -> Quantity | None:
    """What is dictated after "point"."""
    at = first = terms.skip(terms.words.points, whole.end)
    if first == whole.end or whole.value is None:
        return None
    figures = ""
    while len(figures) < digits.MOST_DIGITS and (figure := _figures(terms, at)):
        figures, at = figures + figure, at + 1
    is_alone = whole.start == whole.end
    if not figures or (is_alone and terms[whole.end].word != "point"):
        return None
    value = whole.value + Fraction(f"0.{figures}")
    is_clock = terms[whole.end].word in "点點" and terms[at].word in tuple("十分刻")
    if is_clock or (is_alone and terms[first].word.isdigit()):  # As in "point 3 of the list".
        return whole.unread(at + is_clock) if is_clock else None
    return Quantity(whole.start, at, value, Notation.WORDS, is_doubtful=is_alone)


def _figures(terms: TermSequence, at: int) -> str:
    term = terms[at]
    if term.word.isdecimal() or (term.spelt and not term.is_ordinal):
        return term.spelt or term.word
    found = terms.take(terms.words.numerals, at)
    return str(found[0]) if found and found[1] == at + 1 else ""


def _fraction(terms: TermSequence, at: int) -> Quantity | None:
    words, above = terms.words, _numeral(terms, at)
    if found := _figure_fraction(terms, at + (terms[at].word == "a" and above is not None)):
        return found._replace(start=at)  # With the article of "a 1/2 hour".
    if named := terms.take(words.fractions, at):
        return Quantity(at, named[1], named[0], Notation.FRACTION)
    if above and (above.form is Notation.ORDINAL or above.value is None):
        above = None
    place = above.end + (terms[above.end].word == "-") if above else at
    if above and (named := terms.take(words.fractions, place)):
        is_added = terms.is_joined(place) or terms[place].word.startswith("ein")  # "ein einhalb"
        is_added |= terms[named[1]].word == "stunden"  # "Ein dreiviertel Stunden" is 1.75.
        is_one = above.form is Notation.ARTICLE and not is_added
        return Quantity(at, named[1], named[0], Notation.FRACTION) if is_one else None
    plain = terms.take(words.parts, place)
    below = plain or (terms.take(words.ordinal_parts, place) if above else None)
    if below is None:
        return None
    (denominator, end), numerator = below, above.value or Fraction(0) if above else Fraction(1)
    if denominator == 2 and (numerator != 1 or terms[place].word in "半반") and above:
        return None
    is_of = bool(terms.take(words.ofs, end))
    is_usual = numerator < denominator and numerator % 1 == 0
    is_usual &= denominator % 10 == 0 or gcd(int(numerator), int(denominator)) == 1
    if not is_usual or not (plain or numerator == 1 or is_of or place > at + 1):
        # As "five quarters" and "2 third parties".
        return Quantity(at, end, None, Notation.FRACTION)
    is_counted = above and above.form is not Notation.ARTICLE and not terms[at].word.isdigit()
    is_doubtful = not (is_of or is_counted) or (terms[place].word.endswith("artos") and not is_of)
    return Quantity(at, end, numerator / denominator, Notation.FRACTION, is_doubtful=is_doubtful)


def _figure_fraction(terms: TermSequence, at: int) -> Quantity | None:
    """As ½ and 3/4. The latter may be a date."""
    above, bar, below = (terms[at + n].word for n in range(3))
    if _VULGAR.fullmatch(above):
        value = Fraction(unicodedata.numeric(above)).limit_denominator(10)
        return Quantity(at, at + 1, value, Notation.FRACTION)
    if bar != "/" or not all(re.fullmatch(r"[1-9]\d{0,2}", each) for each in (above, below)):
        return None
    if int(above) >= int(below) or int(below) not in _USUAL_DENOMINATORS:
        return None
    end = at + 3 + (terms.is_joined(at + 3) and terms[at + 3].word in ("rd", "rds", "th", "ths"))
    return Quantity(at, end, Fraction(int(above), int(below)), Notation.FRACTION, is_doubtful=True)


def _numeral(terms: TermSequence, at: int) -> Quantity | None:
    words, term = terms.words, terms[at]
    if term.word[:1].isdecimal() or term.word == ".":
        return _in_digits(terms, at)
    own = terms.take(words.numerals, at)
    if not own and (article := terms.take(words.articles, at)):
        return Quantity(at, article[1], Fraction(1), Notation.ARTICLE)
    if not (own or term.spelt):
        return None
    value, end = own or (Fraction(int(term.spelt)), at + 1)
    if term.is_ordinal:
        return Quantity(at, end, value, Notation.ORDINAL)
    if term.spelt.startswith("0") and len(term.spelt) > 1:  # "Zero five" is a code.
        return Quantity(at, end, None, Notation.WORDS)
    # As Russian "двести сорок два". Each word fills the zeros of the one before.
    while (own or value >= 100) and value >= 20 and (more := terms.take(words.numerals, end)):
        if not more[0] or value % (10 if more[0] < 10 else 100) or more[0] >= 100:
            break
        if terms.take(words.weak, end) and not own:
            break
        value, end = value + more[0], more[1]
    return Quantity(
        at, end, value, Notation.WEAK if terms.skip(words.weak, at) == end else Notation.WORDS
    )


def _in_digits(terms: TermSequence, at: int) -> Quantity | None:
    written, end = terms[at].word, at + 1
    if written == ".":
        is_point = terms.is_joined(end) and terms[end].word.isdecimal()
        if not is_point or (terms.is_joined(at) and terms[at - 1].word not in "$£€(-"):
            return None
        written, end = f"0.{terms[end].word}", end + 1
    elif terms.is_joined(end) and terms[end].word in ("st", "nd", "rd", "th", "rds", "ths"):
        return Quantity(at, end + 1, digits.value_of(written, terms.locale), Notation.ORDINAL)
    elif re.fullmatch(r"[1-9]\d{0,2}", written):
        while _GROUP.fullmatch(terms[end].word) and terms[end - 1].word.isdecimal():
            written, end = f"{written}'{terms[end].word}", end + 1
        # Where spaces do not group thousands, "5 100" may be two numbers.
        if end == at + 2 and "'0" not in written and cldr.decimal_mark(terms.locale) == ".":
            return Quantity(at, end, None, Notation.DIGITS)
    return Quantity(at, end, digits.value_of(written, terms.locale), Notation.DIGITS)


def _joined(terms: TermSequence, first: Quantity, second: Quantity) -> Quantity | None:
    """Two neighbours that belong together, though they could not be read as one number."""
    words, forms = terms.words, (first.form, second.form)
    gap = [terms[at].word for at in range(first.end, min(second.start, first.end + 4))]
    starts_with_scale = bool(terms.take(words.scales, second.start))
    is_next = not gap or (gap == ["-"] and terms.is_joined(first.end))
    is_counted = before_noun(terms, first) == second.start
    if Notation.ARTICLE in forms and not starts_with_scale:
        return None
    if starts_with_scale:
        # In a language that has only CLDR's words, the one between may be "and a half".
        is_unknown = not words.is_complete and len(gap) < 4 and all(map(str.isalpha, gap))
        is_one = is_next or is_counted or is_unknown
    elif Notation.VAGUE in forms:
        is_one = not gap and terms.is_joined(second.start) and terms[first.start].word != "上"
        is_repeat = not gap and terms[first.start].word in ("double", "triple")
        is_one |= is_repeat and second.end - second.start == 1 and bool(terms[second.start].spelt)
    elif gap in ([":"], ["e"], ["e", "-"], ["e", "+"], ["."]):
        is_one = all(map(terms.is_joined, (first.end, second.start)))
    elif terms.skip(words.joins, first.end) == second.start > first.end:
        is_one = gap != ["over"] or (first.value or 0) <= max(16, second.value or 0)
    elif second.form is Notation.ORDINAL:  # "A hundred and first"
        is_one = first.scale > 1 and terms.skip(words.ands, first.end) == second.start
        is_one |= not gap and terms[second.end - 1].word in ("rds", "ths")
    elif first.form is Notation.FRACTION:  # "Half of 10", and German "halb acht".
        is_one = is_counted
    elif Notation.ORDINAL in forms or terms.typed(second.start, second.end).startswith("a "):
        is_one = False
    elif Notation.DIGITS in forms:  # "Twenty 5", but not "two 5-minute breaks".
        is_tens = first.form is Notation.WORDS and first.value in range(20, 100, 10)
        is_one = not gap and (
            terms.is_joined(second.start) or (is_tens and (second.value or 0) < 10)
        )
    else:
        is_one = is_next or _is_tens_and_units(terms, first, second)
    return first.unread(second.end) if is_one else None


def _is_tens_and_units(terms: TermSequence, first: Quantity, second: Quantity) -> bool:
    """As "veinte y cinco"."""
    is_linked = terms.skip(terms.words.ands, first.end) == second.start
    is_round = first.value in range(10, 100, 10) and second.value in range(1, 10)
    return is_linked and is_round and not terms.follows(terms.words.betweens, first.start)
