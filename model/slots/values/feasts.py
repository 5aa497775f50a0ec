"""Holidays by their English names. The `holidays` library knows each country's own days."""

import re
from datetime import date, timedelta
from functools import lru_cache

_S = "(?: ' s| '|s)?"
_FIXED = {
    r"(?:christmas|xmas) eve": (12, 24),
    r"(?:christmas|xmas)(?: day)?": (12, 25),
    r"boxing day": (12, 26),
    rf"new year{_S} eve": (12, 31),
    rf"new year{_S} day": (1, 1),
    rf"(?:(?:st|saint)(?: \.)? )?valentine{_S} day": (2, 14),
    rf"(?:st|saint)(?: \.)? patrick{_S} day": (3, 17),
    rf"april fool{_S}(?: ' )? day": (4, 1),
    r"halloween": (10, 31),
    rf"all saint{_S}(?: ')? day": (11, 1),
}
_FROM_EASTER = {
    "shrove tuesday|fat tuesday|mardi gras": -47,
    "ash wednesday": -46,
    "palm sunday": -7,
    "(?:maundy|holy) thursday": -3,
    "(?:good|holy) friday": -2,
    "holy saturday": -1,
    "easter monday": 1,
    "easter(?: sunday| day)?": 0,
    "ascension (?:day|thursday)": 39,
    "pentecost|whit sunday": 49,
    "whit monday": 50,
}
_FROM_THANKSGIVING = {"black friday": 1, "cyber monday": 4}
_BY_COUNTRY = {  # With how the library's name for it starts.
    "thanksgiving(?: day)?": "thanksgiving",
    "labou?r day": "labou?r day",
    "memorial day": "memorial day",
    "independence day": "independence day",
    rf"veteran{_S} day": "veterans day",
    rf"president{_S}(?: ')? day": "washington's birthday|presidents",
    r"(?:martin luther king(?: jr(?: \.)?)?|mlk) day": "(?:birthday of )?martin luther king",
    "columbus day": "columbus day",
    "juneteenth": "juneteenth",
    "canada day": "canada day",
    "australia day": "australia day",
    "anzac day": "anzac day",
    "may day": "may day",
    rf"mother{_S}(?: ')? day": "mother's day",
    rf"father{_S}(?: ')? day": "father's day",
    "diwali": "diwali",
    "(?:chinese|lunar) new year": "(?:chinese|lunar) new year",
}
_ORTHODOX = ("BG", "BY", "CY", "ET", "GE", "GR", "MD", "ME", "MK", "RO", "RS", "RU", "UA")

NAMES = "|".join((*_FIXED, *_FROM_EASTER, *_FROM_THANKSGIVING, *_BY_COUNTRY))


def day_of(name: str, year: int, region: str | None) -> date:
    """Raises unless the country has exactly one such day in that year."""
    for names, (month, day) in _FIXED.items():
        if re.fullmatch(names, name):
            return date(year, month, day)
    for names, days in _FROM_EASTER.items():
        if re.fullmatch(names, name):
            church = "GR" if region in _ORTHODOX else "GB"
            return _listed("good friday", year, church) + timedelta(days + 2)
    for names, days in _FROM_THANKSGIVING.items():
        if re.fullmatch(names, name):
            return _listed("thanksgiving", year, "US") + timedelta(days)
    listed = next(listed for names, listed in _BY_COUNTRY.items() if re.fullmatch(names, name))
    return _listed(listed, year, region)


def _listed(name: str, year: int, region: str | None) -> date:
    days = {day for day, each in _holidays(region, year) if re.match(name, each, re.IGNORECASE)}
    if len(days) != 1:
        raise ValueError(name)
    return days.pop()


@lru_cache(256)
def _holidays(region: str | None, year: int) -> list[tuple[date, str]]:
    import holidays

    try:
        kinds = holidays.country_holidays(region or "").supported_categories
        days = holidays.country_holidays(
            region or "", years=year, observed=False, language="en_US", categories=kinds
        )
    except NotImplementedError:
        return []
    return [(day, name) for day in days for name in days.get_list(day)]
