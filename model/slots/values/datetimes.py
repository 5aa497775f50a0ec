"""A date and a time of day together, in English."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta, tzinfo

from hotroute.model.slots.values.calendar_words import DAY_PART
from hotroute.model.slots.values.mentions import Mention, Setting, longest
from hotroute.model.slots.values.phrase import Phrase
from hotroute.model.slots.values.zones import zones_near
from hotroute.model.text.words import overlap

_JOINING = re.compile(
    rf"(?:[\s,@(-]|\b(?:at|on|by|for|around|about|the|in|of|{DAY_PART})\b){{0,12}}|t", re.IGNORECASE
)
_PART = re.compile(
    rf"(?:\s+(?:in the |at |around |after |before )?(?:early |late )?"
    rf"(?:{DAY_PART}|(?:lunch|dinner|breakfast|bed) ?(?:time)?|dawn|dusk|sunrise|sunset|eod"
    r"|(?:the )?same time|this time|[ap]\.?m|first thing|work|school"
    r"|\d\d?:\d\d\w*|(?<=at )\d+)\b)?",
    re.IGNORECASE,
)
_HOUR_BEFORE = re.compile(
    rf"(?:{DAY_PART}|(?:same|this) time|end|eod|later|earlier|early|late)(?: of| on| from)?"
    r"(?: the)? $",
    re.IGNORECASE,
)
_ON_A_DAY = re.compile(r" on (?!the dot)", re.IGNORECASE)  # "7 pm on my birthday"
_NIGHT = re.compile(r"(?<!fort)night|tonite", re.IGNORECASE)
_ISO = re.compile(
    r"\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(?:Z|[+-]\d\d:?\d\d)?", re.IGNORECASE
)


def datetimes(
    phrase: Phrase, days: Sequence[Mention], clocks: Sequence[Mention], setting: Setting
) -> Iterator[Mention]:
    """A time takes the date beside it, or else the only date of the text, or else the next day."""
    text = phrase.sent
    found = longest(each for each in (*clocks, *days) if each.strength)
    dated = [each for each in found if each in days and each not in clocks]
    timed = longest(c for c in clocks if not any(overlap(c.span, day.span) for day in dated))
    used = set()
    for clock in timed:
        beside = [day for day in dated if _are_joined(text, day, clock)]
        day = beside[0] if beside else dated[0] if len(dated) == 1 else None
        if isinstance(clock.value, datetime):  # "In an hour" cannot be on another day.
            yield clock._replace(value=None) if beside else clock
            used |= {each.span for each in beside}
            continue
        try:
            is_lost = (dated and not day) or any(each.value is None for each in beside)
            moments = [] if is_lost else _moments(phrase, day, clock, setting)
        except OverflowError:
            moments = []
        is_doubtful = clock.is_doubtful or bool(day and day.is_doubtful)
        is_doubtful |= not day and bool(_ON_A_DAY.match(text, clock.span[1]))
        is_doubtful |= len({each.value for each in beside}) > 1
        value, others = (moments[0], tuple(moments[1:])) if moments else (None, ())
        read = Mention(clock.span, value, clock.strength, others, is_doubtful)
        if beside and day and clock.strength:
            (start, _), (_, end) = sorted((day.span, clock.span))
            yield read._replace(span=(start, end), strength=max(clock.strength, day.strength))
        yield read
        used |= {day.span} if day and clock.strength else set()
    for day in days:
        if not any(overlap(day.span, span) for span in used) and day not in clocks:
            has_hour = any(_are_joined(text, day, clock) for clock in timed if not clock.strength)
            yield _day_alone(text, day._replace(is_doubtful=day.is_doubtful or has_hour), setting)


def written_in_full(text: str, window: tuple[int, int], setting: Setting) -> Iterator[Mention]:
    for match in _ISO.finditer(text, *window):
        try:
            moment = datetime.fromisoformat(match[0].upper())
        except ValueError:
            yield Mention(match.span(), None)
        else:
            yield Mention(match.span(), moment.replace(tzinfo=moment.tzinfo or setting.now.tzinfo))


def in_local_time(phrase: Phrase, clock: Mention, setting: Setting) -> Mention:
    """A `time` has no offset, so one in a zone other than that of `now` has no value."""
    now = setting.now
    zones = zones_near(phrase.sent, clock.span, now, phrase.locale.region)
    is_local = zones is None or any(zone.utcoffset(now) == now.utcoffset() for zone in zones)
    return clock if is_local else Mention(clock.span, None, clock.strength)


def _are_joined(text: str, day: Mention, clock: Mention) -> bool:
    (_, end), (start, _) = sorted((day.span, clock.span))
    return 0 <= start - end < 40 and bool(_JOINING.fullmatch(text, end, start))


def _moments(
    phrase: Phrase, day: Mention | None, clock: Mention, setting: Setting
) -> list[datetime]:
    """Every reading, likeliest first."""
    if clock.value is None or (day and day.value is None):
        return []
    text, now = phrase.sent, setting.now
    said = text[day.span[0] : _with_part(text, day)] + text[slice(*clock.span)] if day else ""
    moments = []
    for on in (day.value, *day.others) if day else (None,):
        for at in (clock.value, *clock.others):
            local = datetime.combine(on or now, at)
            zones = zones_near(text, clock.span, local, phrase.locale.region)
            for zone in [now.tzinfo] if zones is None else zones:
                # "Tonight at 1" and "Friday at midnight" are past the end of that day.
                is_after = at.hour < 5 and bool(_NIGHT.search(said))
                moment = local.replace(tzinfo=zone) + timedelta(is_after)
                moments.append(moment if on else _nearest(at, zone, setting))
                if is_after and _NIGHT.search(said.lower().replace("midnight", "")) is None:
                    moments.append(local.replace(tzinfo=zone))  # The midnight that starts it.
    if day and day.value == now.date() and not day.others and setting.prefer != "past":
        moments.sort(key=lambda moment: moment < now)  # At noon, "today at 7" is the evening.
    return moments


def _nearest(clock: time, zone: tzinfo | None, setting: Setting) -> datetime:
    now = setting.now.astimezone(zone)
    moment = datetime.combine(now, clock, zone)
    if setting.prefer == "past":
        return moment - timedelta(moment > now)
    return moment + timedelta(moment < now.replace(second=0, microsecond=0))


def _with_part(text: str, day: Mention) -> int:
    """Where the mention ends, with any part of the day that follows it."""
    part = _PART.match(text, day.span[1])
    return part.end() if part else day.span[1]


def _day_alone(text: str, day: Mention, setting: Setting) -> Mention:
    """It is the start of that day. "Tomorrow evening" names no hour, and has no value."""
    start, end = day.span[0], _with_part(text, day)
    is_vague = (
        end > day.span[1]
        or re.search(f"{DAY_PART}|tonite", text[start:end].lower().replace("fortnight", ""))
        or _HOUR_BEFORE.search(text, max(0, start - 24), start)
    )
    if is_vague or day.value is None:
        return Mention((start, end), None, day.strength)
    days: list[date] = [day.value, *day.others]
    value, *others = (datetime.combine(each, time(), setting.now.tzinfo) for each in days)
    return day._replace(value=value, others=tuple(others))
