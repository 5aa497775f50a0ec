"""Times of day, in English. A value is a `time`, or a `datetime` if it was counted from now."""

import re
from datetime import datetime, timedelta

from hotroute.model.slots.values.calendar_words import ANY_MONTH, ANY_WEEKDAY, DAY_PART
from hotroute.model.slots.values.durations import LENGTH, Length
from hotroute.model.slots.values.mentions import Mention, RuleSet, Setting, Strength
from hotroute.model.slots.values.phrase import Match

_SUFFIX = (
    rf"(?P<ish>(?: -)? ish)?(?P<oclock> oclock| hrs| h|(?<=\d{{3}}) hours)?"
    rf"(?: (?P<half>[ap] ?m))?(?: oclock)?"
    rf"(?: (?:in the |at )?(?:early |late )?(?P<part>{DAY_PART}|noon|midnight))?"
)
_MILITARY = ("hrs", "hours")
_NAMED = r"noon|noonish|noontime|midday|mid - day|mid day|midnight"
_HOUR = rf"(?P<hour>\d\d?|{_NAMED})"
_BESIDE = (
    rf"(?: (?:at|on|the|of|for|from|by|around|about|,|@|this|next|tomorrow|today|yesterday|th"
    rf"|{ANY_WEEKDAY}|{ANY_MONTH}|\d+|to|and|between|-))"
)
_PART_BEFORE = re.compile(rf"(?<!good)(?<!\d) (tonight|tonite|{DAY_PART})s?{_BESIDE}{{0,7}} $")
_PART_AFTER = re.compile(
    rf"{_BESIDE}{{0,7}}(?: in the| every| last)? (tonight|tonite|{DAY_PART})s? "
)
_EARLY = re.compile(r"(?<!good) (?:wake|alarm|breakfast|mornings?|get up|sunrise) ")
_LATE = re.compile(r"(?<!good) (?:dinner|supper|drinks|party|tonight|afternoon|evening|night) ")
_IN_THE_DAY = re.compile(r" (?:lunch|brunch|coffee|tea|table|restaurant|dentist|doctor|school) ")
_LATER_HALF = re.compile(
    r" (?:-|to|and|or|until|till?) (\d\d?)(?:\.\d\d| :? ?\d\d| oclock)? ([ap]) ?m "
)
_AT = r"at|@|at (?:about|around|approximately|exactly|like)"
_BEFORE_A_TIME = (
    r"by|for|from|to|till?|until|before|after|around|about|between|since|than"
    r"|between \S+(?: \S+){0,4} and|tomorrow|today|tonight|\w+day"
)
_AFTER_A_TIME = rf"tomorrow|today|tonight|sharp|(?:this|last) (?:{DAY_PART})"
_REACH = 60  # Characters within which "tonight" or "breakfast" says which half is meant.


def _hours_of_day(hour: int, match: Match) -> list[int]:
    """Likeliest first. An hour up to 12 has two readings, unless something says which."""
    half, part = match.get("half")[:1], match.get("part")
    is_padded = match.typed.lower().startswith(("0", "oh ", "zero ")) or hour == 0
    if not (half or part) and hour <= 12:
        half, part = _implied_half(hour, match)
        if is_padded:  # "08:00 to 9 pm" starts in the morning. "Tonight at 08:00" may be a slip.
            return [hour, hour + 12] if part and part != "morning" and 0 < hour < 12 else [hour]
    if hour > 24 or (hour > 12 and (half == "a" or part == "morning")):
        raise ValueError(hour)
    if hour > 12 or (not (half or part) and (is_padded or match.get("oclock") in _MILITARY)):
        return [hour % 24]
    if not (half or part):
        return [12] if hour == 12 and match.get("minute") else _both_halves(hour, match)
    if not half and part in ("night", "tonight", "tonite", "midnight", "evening"):
        is_late = hour % 12 < (1 if part == "evening" else 6)
        return [hour % 12 + (0 if is_late else 12)]
    if not half and part == "noon" and 9 < hour < 12:
        return [hour]
    return [hour % 12 + (0 if (half or part) in ("a", "morning") else 12)]


def _both_halves(hour: int, match: Match) -> list[int]:
    """The hour as it is written comes first, unless a word such as "dinner" is near."""
    start, end = match.found.span("all")
    near = match.phrase.text[max(0, start - _REACH) : end + _REACH]
    is_late = bool(_LATE.search(near) or (hour < 7 and _IN_THE_DAY.search(near)))
    is_late = hour == 12 or (is_late and not _EARLY.search(near))
    return [hour % 12 + 12 * is_late, hour % 12 + 12 * (not is_late)]


def _implied_half(hour: int, match: Match) -> tuple[str, str]:
    """From the other end of a range, as in "7 to 9 pm", or from a part of the day beside it."""
    text, (start, end) = match.phrase.text, match.found.span("all")
    if (later := _LATER_HALF.match(text, end)) and int(later[1]) <= 12:
        same = hour % 12 <= int(later[1]) % 12
        return (later[2] if same else {"a": "p", "p": "a"}[later[2]]), ""
    if match.follows(r"pm (?:-|to|and|or|until|till?)") and hour < 12:
        earlier = re.findall(
            r" (\d\d?)(?:\.\d\d| :? ?\d\d| oclock)? pm ", text[max(0, start - 30) : start]
        )
        return ("p" if earlier and int(earlier[-1]) % 12 < hour else ""), ""
    before = _PART_BEFORE.search(text, max(0, start - _REACH), start)
    parts = {each[1] for each in (before, _PART_AFTER.match(text, end)) if each}
    return "", parts.pop() if len(parts) == 1 else ""


def _at(match: Match, strength: Strength, minutes: int = 0, seconds: int = 0) -> Mention:
    """So many minutes after the match's hour."""
    named = match.get("hour")
    hours = _hours_of_day(int(named), match) if named.isdigit() else [12 * (named != "midnight")]
    moved = timedelta(minutes=minutes, seconds=seconds)
    value, *others = ((datetime(2000, 1, 2, hour) + moved).time() for hour in hours)
    return Mention(match.span, value, strength, tuple(others))


def _strength(match: Match, *, alone: Strength = Strength.ASKED) -> Strength:
    if any(map(match.get, ("half", "part"))) or " oclock" in match.get("all"):
        is_count = match.get("all").endswith(" night") and match.precedes("stay|trip|of")
        return Strength.ASKED if is_count else Strength.SURE
    if not match.get("hour").isdigit() or match.precedes(_AFTER_A_TIME):
        return Strength.SURE
    if match.ends_phrase() and match.follows(_AT):
        return Strength.SURE
    is_led = match.ends_phrase() and match.follows(_BEFORE_A_TIME) and not match.get("oclock")
    is_range = _LATER_HALF.match(match.phrase.text, match.found.end("all"))
    return max(alone, Strength.LIKELY if is_led or is_range or match.get("ish") else alone)


def _digits(match: Match, _: Setting) -> Mention | None:
    """As in "7", "7:30 pm", "7.30", "seven thirty", "0730" and "19h30"."""
    hour, minute, has_colon = match.get("hour"), int(match.get("minute") or 0), ":" in match.typed
    if re.match(r"\d+ - \d", match.get("all")) and (match.typed[0].isdigit() or minute < 13):
        return None  # "Seven-thirty" is a time, but "7-30" and "nine-eleven" may be ranges.
    if not (has_colon or match.get("half")) and hour.isdigit() and (int(hour) > 24 or minute > 59):
        return None
    is_plain = has_colon or re.fullmatch(r"\d\d?h\d\d", match.typed)
    strength = _strength(match, alone=Strength.SURE if is_plain else Strength.ASKED)
    if re.fullmatch(r"\d{3,4}", match.get("all")) and not match.follows(_AT):
        strength = Strength.ASKED
    if match.get("oclock") == "hours" and not match.follows(_AT):
        return None
    if max(minute, second := int(match.get("second") or 0)) > 59:
        raise ValueError(match.typed)
    return _at(match, strength, minute, second)


def _with_letter(match: Match, setting: Setting) -> Mention | None:
    """As in "9:00a" and "at 7p". But "50p" is money, and "seat 7a" a seat."""
    is_attached = bool(re.search(r"\d[ap]\b", match.typed, re.IGNORECASE))
    is_time = is_attached and (":" in match.typed or match.follows(_AT))
    return _digits(match, setting) if is_time else None


def _spoken(match: Match, _: Setting) -> Mention | None:
    """As in "quarter to 7" and "half past six". But "from 10 to 11" is a range."""
    count, is_before = match.get("count"), match.get("way") not in ("past", "after")
    minutes = int(count) if count.isdigit() else 30 if "half" in count else 15
    hour, strength = match.get("hour"), Strength.SURE
    if minutes > 59 or (hour.isdigit() and int(hour) > 24):
        return None
    may_be_range = count.isdigit() and not match.get("unit") and match.get("way") != "past"
    if may_be_range:
        if minutes % 5 and minutes < 25:
            return None
        if match.follows(r"\d\d?(?: :)?|[$£€]"):
            return None
        is_whole_range = not match.precedes("to|and|until|till?|on(?:wards)? $|onwards?")
        if minutes <= 24 and match.follows("from|between") and is_whole_range:
            return None
        strength = max(_strength(match), Strength.LIKELY if match.ends_phrase() else Strength.ASKED)
    mention = _at(match, strength, -minutes if is_before else minutes)
    return mention._replace(is_doubtful=may_be_range and minutes <= 12 and hour.isdigit())


def _half(match: Match, _: Setting) -> Mention | None:
    """British "half seven" is 07:30."""
    is_time = 1 <= int(match.get("hour")) <= 12 and match.ends_phrase()
    return _at(match, Strength.SURE, 30) if is_time else None


def _from_now(match: Match, setting: Setting) -> Mention | None:
    length = Length.of(match.get("length"))
    if not length.seconds:
        return None
    return Mention(match.span, length.after(setting.now, -1 if match.get("ago") else 1))


def _now(match: Match, setting: Setting) -> Mention:
    return Mention(match.span, setting.now, Strength.ASKED)


TIMES = RuleSet(
    (rf"{_HOUR}(?: : (?P<minute>\d\d)(?: : (?P<second>\d\d))?)?{_SUFFIX}", _digits),
    (
        r"(?P<hour>\d\d?)(?:\.| | [.-] | h | oh? (?=\d )|(?=\d\d ))"
        rf"(?P<minute>\d\d|(?<=oh )\d|(?<= o )\d){_SUFFIX}",
        _digits,
    ),
    (
        r"(?P<count>\d\d?|(?:a )?quarter|half)(?P<unit> minutes?| mins?)?(?: -)? "
        rf"(?P<way>past|after|to|till?|before|(?<=quarter )of)(?: -)? {_HOUR}{_SUFFIX}",
        _spoken,
    ),
    (r"(?P<hour>\d\d?)(?: : (?P<minute>\d\d))? (?P<half>[ap])", _with_letter),
    (rf"half (?P<hour>\d\d?){_SUFFIX}", _half),
    (rf"in (?:about |around )?(?P<length>{LENGTH})(?:(?: ' s| ')? time| from now)?", _from_now),
    (rf"(?P<length>{LENGTH}) (?:from now|(?P<ago>ago))", _from_now),
    (r"(?:right )?now|right away|immediately", _now),
)
