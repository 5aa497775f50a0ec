"""The time zone that a text names beside a time."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from hotroute.model.text.edits import Span

_PLACES = {
    "America/New_York": "et|eastern|new york|nyc?|toronto",
    "America/Chicago": "ct|central|chicago",
    "America/Denver": "mt|mountain|denver",
    "America/Los_Angeles": "pt|pacific|los angeles|california|seattle",
    "Europe/London": "uk|london|british",
    "Europe/Berlin": "berlin|german|paris|madrid|central european",
    "Asia/Kolkata": "india|indian",
    "Asia/Shanghai": "beijing|china|shanghai",
    "Asia/Singapore": "singapore",
    "Asia/Tokyo": "tokyo|japan",
    "Australia/Sydney": "sydney",
}
_OFFSETS = {"utc": 0, "gmt": 0, "edt": -4, "cdt": -5, "mdt": -6, "pdt": -7, "bst": 1, "cest": 2}
_OFFSETS |= {"mesz": 2, "jst": 9, "kst": 9, "hkt": 8, "sgt": 8, "msk": 3, "aedt": 11, "hst": -10}
_IN_WINTER = {  # People also write these in summer.
    "est": (-5, "America/New_York"),
    "cst": (-6, "America/Chicago"),
    "mst": (-7, "America/Denver"),
    "pst": (-8, "America/Los_Angeles"),
    "cet": (1, "Europe/Berlin"),
    "mez": (1, "Europe/Berlin"),
    "aest": (10, "Australia/Sydney"),
}
_AMERICAN = re.compile(r"cst|cdt|[ecmp]t|eastern|central|mountain|pacific")

ABBREVIATIONS = "|".join((*_OFFSETS, *_IN_WINTER))

_NO_PLACE = (
    r"the|an?|any|some|on|in|at|for|of|to|this|that|next|last|each|every|what|which|good|same|my"
    r"|our|local|start|end|pick ?up|arrival|departure|[ap]m|clock|more|first|have|is|and|\d+"
)
_ZONE = re.compile(
    rf"""(?<![^\W\d])(?:(?:utc|gmt)\ ?(?P<sign>[-+\u2212])\ ?(?P<hours>\d\d?)
            (?::?(?P<minutes>\d\d))?(?![.,]?\d)
         | (?P<short>{ABBREVIATIONS})\b
         | (?P<place>{"|".join(_PLACES.values()).replace(" ", "[ ]")})
           (?:\ (?P<season>standard|daylight|summer))?\ time\b
         | (?P<unknown>ist|(?-i:[A-Z]{{1,2}}[SD]T)|time\ ?zone|(?:standard|daylight)\ time)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_NEXT_TO_A_TIME = re.compile(
    rf"""[\s,(]{{0,3}}(?:(?P<place>[ecmp]t|eastern|central|mountain|pacific)\b
            (?!\ (?!time|on|at|to|and|or|please|tomorrow|today|next|this|\w+day)\w)
         | (?P<unknown>(?:in\ )?(?!(?:{_NO_PLACE.replace(" ", "[ ]")})\ )(?:\w+\ ){{1,2}}time\b
            |\+\ ?\d\d:?\d\d|(?-i:Z|[A-Z]{{2,3}}T)\b))""",
    re.IGNORECASE | re.VERBOSE,
)
_REACH = 40  # Characters on each side of the time.


def zones_near(text: str, clock: Span, moment: datetime, region: str | None) -> list[tzinfo] | None:
    """The zones that the text may mean for the time at `clock`, likeliest first.

    None if the text names no zone, and empty for one that cannot be read.
    """
    start, end = clock
    named = _ZONE.search(text, end, end + _REACH) or _NEXT_TO_A_TIME.match(text, end, end + _REACH)
    named = named or _ZONE.search(text, max(0, start - _REACH), start)
    if named is None:
        return None
    parts = {name: word.lower() for name, word in named.groupdict().items() if word}
    name = parts.get("short") or parts.get("place") or ""
    if "hours" in parts:
        offset = timedelta(hours=int(parts["hours"]), minutes=int(parts.get("minutes", 0)))
        sign = 1 if parts["sign"] == "+" else -1
        return [timezone(sign * offset)] if offset <= timedelta(hours=14) else []
    if parts.get("unknown") == "ist" and region == "IN":
        return [ZoneInfo("Asia/Kolkata")]
    if not name or (_AMERICAN.fullmatch(name) and region not in (None, "US", "CA")):
        return []
    if name in _OFFSETS:
        return [timezone(timedelta(hours=_OFFSETS[name])) if _OFFSETS[name] else UTC]
    if name in _IN_WINTER:
        hours, place = _IN_WINTER[name]
        return _as_written_and_meant(timedelta(hours=hours), ZoneInfo(place), moment)
    zone = ZoneInfo(next(key for key, names in _PLACES.items() if re.fullmatch(names, name)))
    if season := parts.get("season"):
        there = moment.replace(tzinfo=zone)
        winter = (there.utcoffset() or timedelta()) - (there.dst() or timedelta())
        return _as_written_and_meant(winter + timedelta(hours=season != "standard"), zone, moment)
    return [zone]


def _as_written_and_meant(offset: timedelta, zone: ZoneInfo, moment: datetime) -> list[tzinfo]:
    is_in_force = moment.replace(tzinfo=zone).utcoffset() == offset
    return [timezone(offset)] if is_in_force else [timezone(offset), zone]
