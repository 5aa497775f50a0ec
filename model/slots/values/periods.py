"""Ranges of days, in English. A value is the first day and the last."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from hotroute.model.slots.values import calendars, dates
from hotroute.model.slots.values.calendar_words import FOUR_DIGIT_YEAR
from hotroute.model.slots.values.dates import ALSO_WORDS, MONTH, STEP, UNIT, YEAR
from hotroute.model.slots.values.durations import LENGTH, Length
from hotroute.model.slots.values.linked_dates import ends_of_ranges
from hotroute.model.slots.values.mentions import Mention, RuleSet, Setting, Strength, longest
from hotroute.model.slots.values.phrase import Match, Phrase

_OPEN_END = re.compile(
    r"\b(?:(?P<since>since)|before|after|until|till?|by|from|starting|through|up to)"
    r"\s+(?:the\s+)?$",
    re.IGNORECASE,
)
_UP_TO_NOW = re.compile(r"\s+(?:to|until|till?|up to|and)\s+(?:now|date)\b", re.IGNORECASE)


class Period(NamedTuple):
    first: date
    last: date


def periods(
    phrase: Phrase, starts: Sequence[Mention], ends: Sequence[Mention], setting: Setting
) -> Iterator[Mention]:
    """`starts` and `ends` are the text's dates, with a month read as its first day or its last."""
    named = list(_RULES.find(phrase, setting._replace(edge=None)))
    plain = longest(each for each in starts if each.strength)
    lasts = {each.span: each for each in longest(each for each in ends if each.strength)}
    for first, last in ends_of_ranges(phrase, plain):
        yield _between(first, lasts.get(last.span, last))
    for each in named:
        yield _alone(phrase.sent, each, setting)
    for day in longest(starts):
        if any(m.span[0] <= day.span[0] and day.span[1] <= m.span[1] for m in named):
            continue
        value = day.value and Period(day.value, day.value)
        others = tuple(Period(each, each) for each in day.others)
        strength = min(day.strength, Strength.LIKELY)
        yield _alone(phrase.sent, Mention(day.span, value, strength, others), setting)


def _between(first: Mention, last: Mention) -> Mention:
    span = first.span[0], last.span[1]
    if first.value is None or last.value is None or last.value < first.value:
        return Mention(span, None)
    pairs = zip(first.others, last.others, strict=False)
    others = tuple(Period(*pair) for pair in pairs if pair[0] <= pair[1])
    is_doubtful = any(each.others or each.is_doubtful for each in (first, last))
    return Mention(span, Period(first.value, last.value), Strength.SURE, others, is_doubtful)


def _alone(text: str, mention: Mention, setting: Setting) -> Mention:
    """ "Since April" ends today. "Until April" has only one end, and no value."""
    (start, end), today = mention.span, setting.now.date()
    led, to_now = _OPEN_END.search(text, max(0, start - 20), start), _UP_TO_NOW.match(text, end)
    if not (led or to_now) or mention.value is None:
        return mention
    span = led.start() if led else start, to_now.end() if to_now else end
    if to_now or (led and led["since"]):
        begun = [each.first for each in (mention.value, *mention.others) if each.first <= today]
        value = Period(begun[0], today) if begun else None
        return Mention(span, value, Strength.SURE if mention.strength else Strength.ASKED)
    if led and led[0].lower().startswith("from") and mention.value.last <= today:
        return mention._replace(is_doubtful=True)  # "Payments from last month"
    return Mention(span, None, mention.strength)


def _named(match: Match, setting: Setting) -> Mention:
    """ "The last month" is also the 30 days or so up to today."""
    period, unit = Period(*dates.period_of(match, setting)), match.get("unit")
    is_word = match.get("all") in ALSO_WORDS or match.get("all").isdigit()
    is_led = match.follows("in|for|during|since|from|of|until|before|after|next|last|this")
    strength = Strength.ASKED if is_word and not (is_led and match.ends_phrase()) else Strength.SURE
    is_rolling = "past" in match.get("step") or match.follows("the") or "the " in match.get("step")
    if unit and unit != "quarter" and dates.step_of(match) and is_rolling:
        rolling = _counted_from(setting, Length.of(f"1 {unit}"), dates.step_of(match))[0]
        first, other = (rolling, period) if "past" in match.get("step") else (period, rolling)
        return Mention(match.span, first, strength, (other,))
    if match.get("month") and setting.prefer is None:
        earlier = Period(*dates.period_of(match, setting._replace(prefer="past")))
        if earlier != period:  # With no year, a month is the nearer of the two.
            today = setting.now.date()
            near, far = sorted((period, earlier), key=lambda each: abs(each.first - today))
            return Mention(match.span, near, strength, (far,))
    return Mention(dates.with_step(match) if match.get("month") else match.span, period, strength)


def _weekend(match: Match, setting: Setting) -> Mention:
    """Saturday and Sunday. On a weekday, "next weekend" may also be the one that is coming."""
    today, step = setting.now.date(), dates.step_of(match) if match.get("step") else 0

    def weekend(weeks: int) -> Period:
        saturday = calendars.in_week_of(today + timedelta(7 * weeks), 5)
        return Period(saturday, saturday + timedelta(1))

    if not match.get("step"):
        return Mention(match.span, weekend(-(setting.prefer == "past")), Strength.LIKELY)
    if today.weekday() < 5 and "coming" in match.get("step"):
        return Mention(match.span, weekend(0))
    others = (weekend(0),) if step == 1 and today.weekday() < 5 else ()
    return Mention(match.span, weekend(step), Strength.SURE, others)


def _counted_from(setting: Setting, length: Length, sign: int) -> list[Period]:
    """With today as one of its days, and without."""
    if length.seconds or not (length.days or length.months):
        raise ValueError(length)
    today, day = setting.now.date(), timedelta(sign)
    far = length.after(setting.now, sign).date()
    return [Period(*sorted(ends)) for ends in ((today, far - day), (today + day, far))]


def _counted(match: Match, setting: Setting) -> Mention:
    """As in "the last 30 days"."""
    sign = dates.step_of(match) or 1
    first, other = _counted_from(setting, Length.of(match.get("length")), sign)
    return Mention(match.span, first, Strength.SURE, (other,))


def _quarter(match: Match, setting: Setting) -> Mention:
    """Of the calendar. A company's own year may start in another month."""
    year = dates.year_of(match, setting.now.date())
    months, number = 6 if match.get("half") else 3, int(match.get("n").replace("second", "2")[0])
    first = date(year or setting.now.year, months * (number - 1) + 1, 1)
    period = Period(first, calendars.month_after(first, months) - timedelta(1))
    strength = Strength.SURE if year or match.get("all")[0] == "q" else Strength.ASKED
    return Mention(match.span, period, strength, is_doubtful=year is None)


def _part(match: Match, setting: Setting) -> Mention:
    """As in "the rest of the month" and "year to date"."""
    (first, last), today = dates.period_of(match, setting), setting.now.date()
    return Mention(match.span, Period(today, last) if match.get("rest") else Period(first, today))


def _years(match: Match, _: Setting) -> Mention | None:
    first, last = int(match.get("a")), int(match.get("b"))
    period = Period(date(first, 1, 1), date(last, 12, 31))
    return Mention(match.span, period, Strength.LIKELY) if first < last else None


_RULES = RuleSet(
    (rf"{MONTH}{YEAR}", _named),
    (rf"{STEP} {UNIT}", _named),
    (rf"(?:year )?(?P<year>{FOUR_DIGIT_YEAR})", _named),
    (rf"(?:{STEP} )?weekend", _weekend),
    (rf"{STEP} (?P<length>{LENGTH})", _counted),
    (rf"q (?P<n>[1-4]){YEAR}", _quarter),
    (rf"(?P<n>[1-4] th|second) quarter{YEAR}", _quarter),
    (rf"(?P<n>[12] th|second) (?P<half>half){YEAR}", _quarter),
    (rf"(?P<rest>rest|remainder) of (?:the|this) {UNIT}", _part),
    (rf"(?:this )?{UNIT} (?:to date|so far)", _part),
    (rf"(?P<a>{FOUR_DIGIT_YEAR}) (?:-|to|through) (?P<b>{FOUR_DIGIT_YEAR})", _years),
)
