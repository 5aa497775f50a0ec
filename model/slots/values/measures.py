"""What numbers, amounts and lengths share: a range or a negation leaves them without a value."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from hotroute.model.slots.values.mentions import Mention, Strength
from hotroute.model.slots.values.quantities import Notation, Quantity
from hotroute.model.slots.values.terms import TermSequence

_WIDEST_RANGE = 100  # The ratio of its ends. In "send $5 to 40012345", the second is an account.


class Measure(NamedTuple):
    """A quantity with the currency or the units that belong to it."""

    start: int
    end: int
    value: Any
    strength: Strength | None
    """None for a quantity that is not of the type, but may be one end of a range."""
    quantity: Quantity
    has_unit: bool = False


def mentions(terms: TermSequence, measures: Iterable[Measure]) -> Iterator[Mention]:
    kept: list[Measure] = []
    for each in measures:
        each = _with_neighbours(terms, each)
        if kept and _is_range(terms, kept[-1], each):
            kept += _range(terms, kept.pop(), each)
        else:
            kept.append(each)
    for each in kept:
        if each.strength is not None:
            span = terms.span(each.start, each.end)
            is_doubtful = each.has_unit and each.strength is Strength.LIKELY
            yield Mention(span, each.value, each.strength, is_doubtful=is_doubtful)


def _with_neighbours(terms: TermSequence, measure: Measure) -> Measure:
    """As "not $5", "5 euros y pico" and "between 3 and half a million", which is no 3.5."""
    words, end = terms.words, terms.skip(terms.words.vague_after, measure.end)
    is_cut = terms.follows(words.betweens, measure.start) and not terms.take(words.ands, end)
    within = (word for at in range(measure.start, end) for word in terms[at].word.split())
    is_cut = is_cut and any((word,) in words.ands.entries for word in within)
    if end > measure.end or is_cut or terms.follows(words.nots, measure.start):
        return measure._replace(end=end, value=None)
    return measure


def _is_range(terms: TermSequence, first: Measure, second: Measure) -> bool:
    words, low, high = terms.words, first.quantity.value, second.quantity.value
    if second.start <= first.end or Notation.ORDINAL in (first.quantity.form, second.quantity.form):
        return False
    if second.quantity.form in (Notation.ARTICLE, Notation.VAGUE) and not second.has_unit:
        return False
    if first.has_unit and not second.has_unit:  # "$5-10", but not "2 hours to 180 degrees".
        if not (terms.is_joined(first.end) or terms.ends_phrase(second.end)):
            return False
        is_far = low and high and not low < high <= low * _WIDEST_RANGE
        if is_far and not terms.take(words.ors, first.end):
            return False
    if terms.skip(words.ors, first.end) == second.start:
        return True
    if terms.skip(words.ands, first.end) == second.start:
        return terms.follows(words.betweens, first.start)
    if terms.skip(words.to, first.end) == second.start:
        return True
    is_next = low is not None and high == low + 1 and second.has_unit and not first.has_unit
    return is_next and terms.typed(first.end, second.start) in (",", "、")  # "Two, three days"


def _range(terms: TermSequence, first: Measure, second: Measure) -> list[Measure]:
    """Both of "from $5 to $10" and of "5 or 6" keep a doubtful value. "$5 to 10" has none."""
    words = terms.words
    is_named = terms.follows(words.froms, first.start) or terms.follows(words.betweens, first.start)
    is_named |= terms.skip(words.ors, first.end) == second.start
    is_falling = (first.quantity.value or 0) > (second.quantity.value or 0) > 0  # "Add 5 to 3"
    is_named |= is_falling and not terms.is_joined(first.end)
    is_alike = first.has_unit == second.has_unit
    if is_named and is_alike and (second.quantity.scale == 1 or first.quantity.scale > 1):
        return [
            each._replace(strength=each.strength and min(each.strength, Strength.LIKELY))
            for each in (first, second)
        ]
    strengths = [each.strength for each in (first, second) if each.strength is not None]
    strength, has_unit = max(strengths, default=None), first.has_unit or second.has_unit
    return [Measure(first.start, second.end, None, strength, second.quantity, has_unit)]
