"""Dates that depend on other words: on a second date, on a count before them, or on the tense."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from itertools import pairwise

from hotroute.model.slots.values import calendars, dates
from hotroute.model.slots.values.calendar_words import (
    ANY_MONTH,
    ANY_WEEKDAY,
    FOUR_DIGIT_YEAR,
    UP_TO,
)
from hotroute.model.slots.values.durations import LENGTH, Length
from hotroute.model.slots.values.mentions import Mention, Setting, Strength, longest
from hotroute.model.slots.values.phrase import Match, Phrase, rule
from hotroute.model.slots.values.whole import leads_to

_WAY = r"(?:from|after|following|(?P<back>before|prior to|ahead of))(?: the)?"
_SHIFTS = [
    rule(rf"(?P<length>{LENGTH}) {_WAY}"),
    rule(rf"(?:the (?P<weekday>{ANY_WEEKDAY})|day) (?!from){_WAY}"),
]
_PAST_TENSE = rule(
    "was|were|did|didn't|paid|spent|went|born|happened|made|bought|sent|received|charged|since|ago"
)
_BOUND = rule(r"(?:before|after|prior to|(?:earlier|later) than)(?: the)?")
_JOINED = re.compile(rf"\s*(?:{UP_TO}|[\u2013]|(?P<and>and))\s*(?:the\s+)?", re.IGNORECASE)
_BETWEEN = re.compile(r"\bbetween\s+(?:the\s+)?$", re.IGNORECASE)
_HAS_YEAR = re.compile(
    rf" (?:{FOUR_DIGIT_YEAR}|year|' \d\d|(?:19|20) \d\d) |\d+( [/-] |\.)\d+\1\d+"
)
_HAS_MONTH = re.compile(rf" (?:{ANY_MONTH}|\d\d? [/-] \d\d?) ")


def linked_dates(phrase: Phrase, setting: Setting) -> list[Mention]:
    found = list(dates.DATES.find(phrase, setting))
    if found and setting.prefer is None and next(phrase.matches(_PAST_TENSE), None):
        earlier = dates.DATES.find(phrase, setting._replace(prefer="past"))
        past = {each.span: each.value for each in longest(e for e in earlier if e.strength)}
        found = [_or_else(each, past.get(each.span)) for each in found]
    plain = longest(each for each in found if each.strength)
    shifted = list(_shifted(phrase, plain))
    fitted = {}
    for first, last in ends_of_ranges(phrase, plain):
        with suppress(ValueError, OverflowError):
            has_year = _HAS_YEAR.search(phrase.tokens_of((first.span[0], last.span[1])))
            for old, new in zip((first, last), _fitted(phrase, first, last, setting), strict=True):
                # With no year, a `date` is read as it is alone, and the fitted day comes second.
                fitted[old.span] = new if has_year or setting.in_range else _or_else(old, new.value)
    return [*(fitted.get(e.span, e) if e in plain else e for e in found), *shifted]


def ends_of_ranges(phrase: Phrase, plain: Sequence[Mention]) -> Iterator[tuple[Mention, Mention]]:
    """Pairs such as "3 May to 6 June" and "between Monday and Friday"."""
    text = phrase.sent
    for first, last in pairwise(plain):
        joined, start = _JOINED.fullmatch(text, first.span[1], last.span[0]), first.span[0]
        if joined and (not joined["and"] or _BETWEEN.search(text, max(0, start - 20), start)):
            yield first, last


def as_bounds(phrase: Phrase, found: Sequence[Mention], setting: Setting) -> list[Mention]:
    """The day of "before Friday" is doubtful, unless the slot's name says that it is a bound."""
    ends = [] if setting.edge else [match.span[1] for match in phrase.matches(_BOUND)]
    return [
        each._replace(is_doubtful=True)
        if any(leads_to(phrase.sent, end, each.span[0]) for end in ends)
        else each
        for each in found
    ]


def _or_else(mention: Mention, other: date | None) -> Mention:
    is_new = mention.value and other and other != mention.value
    return mention._replace(others=(*mention.others, other)) if is_new else mention


def _shifted(phrase: Phrase, plain: Sequence[Mention]) -> Iterator[Mention]:
    """As in "3 weeks from April 2". But "for 3 nights from Friday" starts on Friday."""
    starts = [first for first, _ in ends_of_ranges(phrase, plain)]
    for match in (match for pattern in _SHIFTS for match in phrase.matches(pattern)):
        base = next((m for m in plain if leads_to(phrase.sent, match.span[1], m.span[0])), None)
        is_from = " from" in match.get("all")
        if base is None or (is_from and base in starts):
            continue
        if match.get("all").startswith("day ") and match.follows("x|so|few|several|some|any"):
            continue  # A translation has no plurals.
        span = match.span[0], base.span[1]
        is_stay = is_from and (match.follows("for") or "night" in match.get("length"))
        try:
            move = _move(match)
            value, *others = (day and move(day) for day in (base.value, *base.others))
        except (ValueError, OverflowError):
            yield Mention(span, None)
            continue
        if not is_stay:
            yield Mention(span, value, Strength.SURE, tuple(others), base.is_doubtful)


def _move(match: Match) -> Callable[[date], date]:
    is_back = bool(match.get("back"))
    if (weekday := dates.weekday_of(match)) is not None:
        return lambda day: calendars.weekday_near(day, weekday, "past" if is_back else "future")
    length = Length.of(match.get("length") or "1 day")
    if length.seconds:
        raise ValueError(match.typed)
    return lambda day: length.after(datetime.combine(day, time()), -1 if is_back else 1).date()


def _fitted(
    phrase: Phrase, first: Mention, last: Mention, setting: Setting
) -> tuple[Mention, Mention]:
    """One end takes what it lacks from the other, as the year in "3 May to 6 June 2020"."""
    if first.value is None or last.value is None:
        return first, last
    start, end = first.value, last.value
    one, two = (phrase.tokens_of(each.span) for each in (first, last))
    if _HAS_YEAR.search(two) and _HAS_MONTH.search(one) and not _HAS_YEAR.search(one):
        start = calendars.day_of_year(end, start.month, start.day, "past")
        return Mention(first.span, start, first.strength), last
    if _HAS_YEAR.search(two):
        return first, last
    if _HAS_MONTH.search(two) and (_HAS_MONTH.search(one) or end < start):
        if end < start and setting.prefer != "future" and not _HAS_YEAR.search(one):
            with suppress(ValueError):  # It is under way: "3 February to 20 March", on 15 March.
                begun = calendars.day_of_year(end, start.month, start.day, "past")
                if _HAS_MONTH.search(one):
                    return first._replace(value=begun, is_doubtful=True), last
            return first, last
        end = calendars.day_of_year(start, end.month, end.day, "future")
    elif re.fullmatch(rf" (?:{ANY_WEEKDAY}) ", two):
        end = calendars.weekday_near(start, end.weekday(), "future")
    elif re.fullmatch(r" \d\d? th ", two):
        end = calendars.day_of_month(start, end.day, "future")
    return first, last._replace(value=end)
