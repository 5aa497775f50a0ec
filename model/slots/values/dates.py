"""Dates, in English. docs/slots.md says how each form is read."""

import re
from datetime import date, timedelta

from hotroute.model.schema.slot_types import Prefer
from hotroute.model.slots.values import calendars, feasts
from hotroute.model.slots.values.calendar_words import (
    ANY_WEEKDAY,
    DAY_PART,
    MONTH_NAMES,
    SHORT_MONTHS,
    UP_TO,
    WEEKDAY_NAMES,
)
from hotroute.model.slots.values.durations import LENGTH, Length
from hotroute.model.slots.values.mentions import Mention, RuleSet, Setting, Strength
from hotroute.model.slots.values.phrase import Match
from hotroute.model.text.edits import Span

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
ALSO_WORDS = ("may", "march", "mar", "jan", "sat", "sun", "wed", "mon", "april", "june")
_STEPS = dict.fromkeys(("this", "the", "current"), 0)
_STEPS |= dict.fromkeys(("next", "coming", "upcoming", "nearest", "following"), 1)
_STEPS |= dict.fromkeys(("last", "previous", "past"), -1)
_NAMED_DAYS = {
    rf"todays?|tonight|tonite|this (?:{DAY_PART})": 0,
    r"tomm?orr?ows?|tmrw?|tmw": 1,
    r"yesterdays?|last (?:night|evening)": -1,
    r"day after tomm?orr?ow": 2,
    r"day before yesterday|night before last": -2,
}

MONTH = rf"(?P<month>{MONTH_NAMES}|(?:{SHORT_MONTHS})(?: \.(?= (?:\d|the )))?)"
_WEEKDAY = rf"(?P<weekday>{ANY_WEEKDAY})"
_ON_WEEKDAY = (
    rf"(?:(?:this |next |nearest |(?P<back>last ))?{_WEEKDAY}(?: \.)?(?: [,-])? (?:the )?)?"
)
_DAY = r"(?P<day>\d\d?(?: th)?|second)"
STEP = (
    r"(?P<step>this|next|nearest|last"
    r"|(?:this |the )?(?:coming|upcoming|past|previous|following|current))"
)
_FULL_YEAR = r"(?:1[89]|2[01])\d\d|(?:19|20) (?:\d\d|oh \d)|' \d\d"
_NO_CLOCK = r"(?! (?:am|pm|:|oclock|hrs|h) )"
YEAR = rf"(?:(?: ,| of| in| -| /)? (?:(?P<year>{_FULL_YEAR}){_NO_CLOCK}|{STEP} year))?"
UNIT = r"(?P<unit>week|month|quarter|year)"
_STARTS = r"from|since|starting(?: from| in)?|as of|between"
_ENDS = r"until|till?|through|up to|(?:from|between) \S+(?: \S+){0,3} (?:to|and)"
_STEP_BEFORE = re.compile(r"\b(?:last|next) $", re.IGNORECASE)
_BORN = r"(?:born|dob|birth)(?: (?:on|is|the|:))*"


def _month(match: Match) -> int:
    return _MONTHS.index(match.get("month")[:3]) + 1


def weekday_of(match: Match) -> int | None:
    return _WEEKDAYS.index(word[:3]) if (word := match.get("weekday")) else None


def _day(match: Match) -> int:
    return int(match.get("day").replace("second", "2").split()[0])


def step_of(match: Match) -> int:
    return _STEPS[(match.get("step") or "this").split()[-1]]


def year_of(match: Match, today: date) -> int | None:
    """A year of two digits is the one within 80 years before and 20 after."""
    if not (digits := re.sub(r"\D", "", match.get("year").replace("oh", "0"))):
        return today.year + step_of(match) if match.get("step") else None
    latest = today.year + (0 if match.follows(_BORN) else 20)
    return int(digits) if len(digits) > 2 else latest - (latest - int(digits)) % 100


def _prefer(match: Match, setting: Setting) -> Prefer | None:
    if match.follows(f"last|{_BORN}") or match.get("back"):
        return "past"
    return "future" if match.follows("next") else setting.prefer


def _dated(match: Match, setting: Setting, month: int, day: int) -> date:
    """Raises if it does not fall on the weekday that came with it."""
    today, weekday = setting.now.date(), weekday_of(match)
    if (year := year_of(match, today)) is None:
        return calendars.day_of_year(today, month, day, _prefer(match, setting), weekday)
    if weekday not in (None, date(year, month, day).weekday()):
        raise ValueError(match.typed)
    return date(year, month, day)


def _mention(match: Match, day: date | None, strength: Strength = Strength.SURE) -> Mention:
    """A weekday has no value in a phrase such as "the Friday after my birthday"."""
    is_moved = match.follows("the") and match.precedes("after|before") and match.get("weekday")
    is_named = match.get("day") or match.get("month") or match.get("feast")
    return Mention(
        with_step(match) if is_named else match.span, None if is_moved else day, strength
    )


def with_step(match: Match) -> Span:
    """Its span with the "last" or "next" before it, which says which year or month is meant."""
    start, end = match.span
    word = _STEP_BEFORE.search(match.phrase.sent, max(0, start - 6), start)
    return word.start() if word else start, end


def _day_and_month(match: Match, setting: Setting) -> Mention | None:
    if _day(match) > 31 or match.follows(r"\d\d? :|[$£€]"):
        return None
    is_month_first = re.fullmatch(r"[a-z]+ \d+", match.get("all"))
    if is_month_first and match.follows("in") and not match.ends_phrase():
        return None  # "In May 2 rooms are free"
    is_verb = match.get("all").endswith(" may") and match.precedes("be|have|not|i|need|we|also")
    day = _dated(match, setting, _month(match), _day(match))
    return _mention(match, day, Strength.ASKED if is_verb else Strength.SURE)


def _in_range(match: Match, setting: Setting) -> Mention | None:
    """A day takes its month from the range's other end: "3rd to 5th May", "May 3-5"."""
    day, other = _day(match), int(match.get("other"))
    is_first = match.found.start("day") < match.found.start("other")
    if not (1 <= day < other <= 31 if is_first else 1 <= other < day <= 31):
        return None
    if not is_first and (not match.ends_phrase() or match.precedes(f"(?:of )?{MONTH}|to|past")):
        return None
    if is_first and match.follows(rf"{MONTH}(?: the)?|\d+ [/:]"):
        return None
    anchor = _dated(match, setting, _month(match), other)
    end = match.span[1] if not is_first else match.span_of("day")[1]
    return Mention((match.span_of("day")[0], end), anchor.replace(day=day))


def _short_year(match: Match, setting: Setting) -> Mention | None:
    """As in "10 Jan 19". But in "10 Jan 10 to 12", an hour follows the date."""
    is_year = match.ends_phrase() and not match.precedes(
        "to|till?|until|-|and|in the|at night|sharp"
    )
    mention = _day_and_month(match, setting) if is_year else None
    may_be_hour = int(match.get("year")) <= 24 and match.typed[-3] == " "
    return mention and mention._replace(is_doubtful=may_be_hour)


def _in_digits(match: Match, setting: Setting) -> Mention | None:
    """Without a region, "3/4" has no value, but "23/4" and "4/23" have one."""
    first, second, order = int(match.get("a")), int(match.get("b")), match.phrase.locale.date_order
    if min(first, second) > 12 or max(first, second) > 31 or not first or not second:
        return None
    if match.follows(r"\d+ [/-]") or match.precedes(r"[/-] \d+") or match.get("all") == "24 / 7":
        return None
    strength = Strength.SURE
    if not match.get("year"):
        is_plain = "/" in match.typed and match.ends_phrase() and not match.precedes("a|an")
        is_led = "/" in match.typed and (match.follows("on") or match.get("weekday"))
        strength = Strength.SURE if is_led else Strength.LIKELY if is_plain else Strength.ASKED
    if max(first, second) <= 12 and first != second and order is None:
        return Mention(match.span, None, strength)
    month_first = second > 12 or (first <= 12 and order == "month first")
    month, day = (first, second) if month_first else (second, first)
    return _mention(match, _dated(match, setting, month, day), strength)


def _year_first(match: Match, setting: Setting) -> Mention:
    return _mention(match, _dated(match, setting, int(match.get("a")), int(match.get("b"))))


def _year_month_day(match: Match, setting: Setting) -> Mention | None:
    """As in "2020-oct-5". In "3 May 2020, June 6", the year is the first date's."""
    is_year = re.fullmatch(_FULL_YEAR, match.get("year")) and not match.precedes(r"(?:, )?\d{4}")
    is_taken = match.follows(rf"(?:{MONTH}|\d+|th)(?: ,)?")
    return _day_and_month(match, setting) if is_year and not is_taken else None


def _day_alone(match: Match, setting: Setting) -> Mention | None:
    """As in "the 16th", "Friday the 13th" and "the 25th of next month"."""
    today, weekday, number = setting.now.date(), weekday_of(match), _day(match)
    if not 1 <= number <= 31:
        return None
    if match.get("unit") and match.get("day").isdigit() and not match.ends_phrase():
        return None
    if match.get("unit"):
        return _mention(match, calendars.month_after(today, step_of(match)).replace(day=number))
    is_ordinal, is_led = not match.get("day").isdigit(), match.follows("the|on|by|until|from|last")
    if weekday is not None and not is_ordinal:
        return _weekday_and_number(match, setting, weekday)
    is_date = is_ordinal and (weekday is not None or (is_led and match.ends_phrase()))
    day = calendars.day_of_month(today, number, _prefer(match, setting), weekday)
    return _mention(match, day, Strength.SURE if is_date else Strength.ASKED)


def _weekday_and_number(match: Match, setting: Setting, weekday: int) -> Mention | None:
    """ "Thursday 24" is a date if the 24th is a Thursday. "Friday 7" may be an hour."""
    today, number = setting.now.date(), _day(match)
    if not match.ends_phrase() or match.precedes(r"in the|at night|sharp|-|to|\."):
        return None
    try:
        day = calendars.day_of_month(today, number, setting.prefer, weekday)
    except ValueError:
        return None
    others = (calendars.weekday_near(today, weekday, setting.prefer),) if number <= 23 else ()
    return Mention(match.span, day, Strength.SURE, others)


def _named_day(match: Match, setting: Setting) -> Mention:
    tokens = match.get("all")
    days = next(days for names, days in _NAMED_DAYS.items() if re.fullmatch(names, tokens))
    return _mention(match, setting.now.date() + timedelta(days))


def _feast(match: Match, setting: Setting) -> Mention:
    """With no year it is the next one, or the latest if the past is preferred."""
    name, region, today = match.get("feast"), match.phrase.locale.region, setting.now.date()
    is_date = match.ends_phrase() or re.search(WEEKDAY_NAMES, name)
    strength = Strength.SURE if is_date else Strength.ASKED
    year, sign = year_of(match, today), -1 if _prefer(match, setting) == "past" else 1
    try:
        day = feasts.day_of(name, year or today.year, region)
        if year is None and sign * (day - today).days < 0:
            day = feasts.day_of(name, today.year + sign, region)
    except ValueError:
        return Mention(match.span, None, strength)
    # "My Black Friday order" is rather the last one, and "Easter" is several days.
    is_doubtful = not match.ends_phrase() or name == "easter" or match.follows("an?")
    return _mention(match, day, strength)._replace(is_doubtful=is_doubtful)


def _named_weekday(match: Match, setting: Setting) -> Mention:
    today, weekday, step = setting.now.date(), weekday_of(match) or 0, match.get("step")
    if match.get("unit") or step == "next":
        day = calendars.in_week_of(today + timedelta(7 * step_of(match)), weekday)
    elif step == "this" and weekday == today.weekday():
        day = today
    elif step_of(match):
        day = calendars.weekday_near(today, weekday, "past" if step_of(match) < 0 else "future")
    else:
        day = calendars.weekday_near(today, weekday, setting.prefer)
    is_word = match.get("all") in ALSO_WORDS and not match.follows("on|by|for|until|till?|from")
    mention = _mention(match, day, Strength.ASKED if is_word else Strength.SURE)
    mention = mention._replace(is_doubtful=step.endswith(("following", "previous")))
    if match.get("unit"):
        return mention
    # On a Tuesday, "next Friday" is in 10 days or in 3, and "this Monday" may be yesterday.
    others = {
        "next": calendars.weekday_near(today, weekday, "future"),
        "nearest": calendars.in_week_of(today + timedelta(7), weekday),
        "this": calendars.in_week_of(today, weekday),
        "last": calendars.in_week_of(today - timedelta(7), weekday),
    }
    other = others.get(step, day)
    return mention._replace(others=(other,) if other != day else ())


def _weekday_in_weeks(match: Match, setting: Setting) -> Mention:
    """As in "Thursday in two weeks", and "a week on Friday"."""
    weekday, today = weekday_of(match) or 0, setting.now.date()
    length = Length.of(match.get("length") or "1 week")
    days = -length.days if match.get("ago") else length.days
    if not days or days % 7:
        raise ValueError(match.typed)
    if match.get("on"):
        return _mention(match, calendars.weekday_near(today, weekday, None) + timedelta(days))
    return _mention(match, calendars.in_week_of(today + timedelta(days), weekday))


def _counted(match: Match, setting: Setting) -> Mention | None:
    """As in "in 3 days", "a month ago" and "two weeks from tomorrow"."""
    length, start = Length.of(match.get("length")), setting.now
    start += timedelta({"tomorrow": 1, "yesterday": -1}.get(match.get("base"), 0))
    day = length.after(start, -1 if match.get("ago") else 1).date()
    is_stay = match.follows("for") and match.get("base") and " from " in match.get("all")
    mention = _mention(match, day, Strength.ASKED if length.seconds else Strength.SURE)
    return mention._replace(is_doubtful=bool(is_stay) or "about" in match.get("all"))


def period_of(match: Match, setting: Setting) -> tuple[date, date]:
    """The first and the last day of a named month, of a year, or of "next week"."""
    today, unit, step = setting.now.date(), match.get("unit"), step_of(match)
    if match.get("month"):
        month, year = _month(match), year_of(match, today)
        if year is None and match.follows("last|next"):
            sign = -1 if match.follows("last") else 1
            year = today.year + sign * (sign * (month - today.month) <= 0)
        year = year or (today.year if match.follows("this") else None)
        past: Prefer | None = "past" if setting.prefer == "past" else None
        first = date(year, month, 1) if year else calendars.day_of_year(today, month, 1, past)
        return first, calendars.end_of_month(first)
    if unit == "week":
        monday = calendars.in_week_of(today + timedelta(7 * step), 0)
        return monday, monday + timedelta(6)
    months = {"month": 1, "quarter": 3}.get(unit, 12)
    first = calendars.month_after(today, months * step - (today.month - 1) % months)
    first = first if unit else date(int(match.get("year")), 1, 1)
    return first, calendars.month_after(first, months) - timedelta(1)


def _whole_period(match: Match, setting: Setting) -> Mention:
    """A period is a day only as one end of a range: "since April", "until next week"."""
    edge = "start" if match.follows(_STARTS) else "end" if match.follows(_ENDS) else None
    is_led = edge or match.follows("in|by|during|before|after|next|last|this")
    is_word = match.get("all") in ALSO_WORDS or match.get("all").isdigit()
    opens_range = match.precedes(rf"(?:{UP_TO}) (?:{MONTH_NAMES})")
    is_vague = is_word and not (is_led and match.ends_phrase()) and not opens_range
    first, last = period_of(match, setting)
    day = {"start": first, "end": last, None: None}[edge or setting.edge]
    return _mention(match, day, Strength.ASKED if is_vague else Strength.LIKELY)


def _in_named_year(match: Match, setting: Setting) -> Mention | None:
    """As in "next year on 3 May"."""
    return (_day_and_month if match.get("day") else _whole_period)(match, setting)


def _end_of_period(match: Match, setting: Setting) -> Mention:
    """The end of a week may be its Friday or its Sunday, so it has no value."""
    first, last = period_of(match, setting)
    if match.get("end"):
        return _mention(match, None if match.get("unit") == "week" else last)
    is_over = match.get("step") in ("", "the") and match.get("unit") and first < setting.now.date()
    return _mention(match, last + timedelta(1) if is_over and setting.prefer != "past" else first)


def _weekday_of_month(match: Match, setting: Setting) -> Mention:
    """As in "the first Monday of May"."""
    (first, last), weekday = period_of(match, setting), weekday_of(match) or 0
    if not match.get("day"):
        return _mention(match, calendars.weekday_near(last + timedelta(1), weekday, "past"))
    day = calendars.weekday_near(first - timedelta(1), weekday, None) + timedelta(
        7 * _day(match) - 7
    )
    return _mention(match, day if first <= day <= last else None)


def _unreadable(match: Match, _: Setting) -> Mention:
    return Mention(match.span, None, Strength.LIKELY)


def _now(match: Match, setting: Setting) -> Mention:
    return Mention(match.span, setting.now.date(), Strength.ASKED)


_EDGE = r"(?:(?P<end>end|last day)|start|beginning|1 th day) of"
_NTH = rf"(?:(?P<day>[1-5] th|second)|last) {_WEEKDAY} (?:of|in)"
_TO = r"(?:-|~|to|till?|until|through|thru|and|or)(?: the)?"
_OTHER_DAY = r"(?P<other>\d\d?)(?: th)?"
DATES = RuleSet(
    (rf"{_ON_WEEKDAY}{_DAY}(?: day)?(?: of| -| /| \.)? {MONTH}{YEAR}", _day_and_month),
    (rf"{_DAY}(?: of)? {MONTH}{YEAR}(?: ,| on)? {_WEEKDAY}", _day_and_month),
    (rf"{MONTH}(?: the)? {_DAY}{YEAR}(?: ,| on)? {_WEEKDAY}", _day_and_month),
    (rf"{_ON_WEEKDAY}{_DAY}(?: of| [-/])? {MONTH}(?: [-/,])? (?P<year>\d\d)", _short_year),
    (rf"{_ON_WEEKDAY}{MONTH}(?: [-/])? {_DAY}(?: [/,])? (?P<year>\d\d)", _short_year),
    (rf"{MONTH} - {_DAY} - (?P<year>\d\d)", _short_year),
    (rf"(?P<year>\d{{4}})(?: [-/.,])? {MONTH}(?: [-/.])? {_DAY}{_NO_CLOCK}", _year_month_day),
    (rf"{_DAY}(?: , \d\d? th){{0,3}} {_TO} {_OTHER_DAY}(?: of)? {MONTH}{YEAR}", _in_range),
    (rf"{MONTH}(?: the)? {_OTHER_DAY} {_TO} {_DAY}{_NO_CLOCK}{YEAR}", _in_range),
    (rf"{_ON_WEEKDAY}{MONTH}(?: the| [-/])? {_DAY}{_NO_CLOCK}{YEAR}", _day_and_month),
    (r"(?P<year>\d{4})(?: [-/] |\.)(?P<a>\d\d?)(?: [-/] |\.)(?P<b>\d\d?)", _year_first),
    (
        rf"{_ON_WEEKDAY}(?P<a>\d\d?) [-/] (?P<b>\d\d?)(?: [-/] (?P<year>\d\d|\d{{4}}))?",
        _in_digits,
    ),
    (rf"{_ON_WEEKDAY}(?P<a>\d\d?)\.(?P<b>\d\d?)\.(?P<year>\d\d|\d{{4}})", _in_digits),
    (rf"{_ON_WEEKDAY}{_DAY}(?: (?:(?<=th )day )?(?:of )?{STEP} (?P<unit>month))?", _day_alone),
    (rf"(?:[1-5] th|second) {WEEKDAY_NAMES}", _unreadable),
    (rf"{STEP} (?P<unit>month)(?: ,)?(?: on)?(?: the)? {_DAY}", _day_alone),
    ("|".join(_NAMED_DAYS), _named_day),
    (rf"(?P<feast>{feasts.NAMES}){YEAR}", _feast),
    (rf"(?:{STEP} )?{_WEEKDAY}", _named_weekday),
    (rf"{_WEEKDAY}(?: (?:{DAY_PART}))?(?: ,| of)? {STEP} (?P<unit>week)", _named_weekday),
    (rf"{STEP} (?P<unit>week)(?: ,| ' s)?(?: on)? {_WEEKDAY}", _named_weekday),
    (rf"{_WEEKDAY} in (?P<length>{LENGTH})(?:(?: ' s| ')? time)?", _weekday_in_weeks),
    (rf"{_WEEKDAY}(?: ,)? (?P<length>{LENGTH}) (?:(?P<ago>ago)|from now)", _weekday_in_weeks),
    (rf"in (?P<length>{LENGTH})(?: ,)? on {_WEEKDAY}", _weekday_in_weeks),
    (rf"(?P<length>{LENGTH}) (?P<on>on) (?:this )?{_WEEKDAY}", _weekday_in_weeks),
    (rf"{_WEEKDAY} (?P<on>week|after next)", _weekday_in_weeks),
    (rf"in (?:about )?(?P<length>{LENGTH})(?:(?: ' s| ')? time| from now)?", _counted),
    (rf"(?P<length>{LENGTH}) (?P<ago>ago|back)(?: (?P<base>today|yesterday))?", _counted),
    (rf"(?P<length>{LENGTH}) (?:from|after) (?P<base>now|today|tomorrow)", _counted),
    (r"(?P<length>a week|a fortnight) (?P<base>today|tomorrow)", _counted),
    (rf"{STEP} year(?: ,)?(?: on| in)? (?:{_DAY} )?{MONTH}", _in_named_year),
    (rf"{STEP} year(?: ,)?(?: on)? {MONTH} {_DAY}", _day_and_month),
    (rf"{_EDGE} (?:the |{STEP} )?{UNIT}", _end_of_period),
    (rf"{_EDGE} {MONTH}{YEAR}", _end_of_period),
    (rf"{_EDGE} (?P<year>(?:19|20)\d\d)", _end_of_period),
    (rf"{_NTH} {MONTH}{YEAR}", _weekday_of_month),
    (rf"{_NTH} {STEP} (?P<unit>month)", _weekday_of_month),
    (rf"{MONTH}{YEAR}", _whole_period),
    (rf"{STEP} {UNIT}", _whole_period),
    (r"(?P<year>(?:19|20)\d\d)", _whole_period),
    (rf"{_NTH} (?:the|each|every) month|(?:{STEP}|the) weekend", _unreadable),
    (rf"(?:every|each) (?:other )?(?:day|weekday|week|month|{DAY_PART})", _unreadable),
    (rf"daily|everyday|weekdays|weekends|{WEEKDAY_NAMES}s", _unreadable),
    (r"(?:that|next|following|previous|same) day|the day (?:after|before)", _unreadable),
    (r"in (?:a few|several|some|\d+ (?:business|working)) (?:day|week|month)s?", _unreadable),
    (r"(?:right )?now|right away|immediately", _now),
)
