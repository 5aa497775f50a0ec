"""A request's `now` and `locale`, a router's `timezone`, and what a locale decides."""

import re
from datetime import datetime
from functools import cache
from typing import Annotated, Literal, NamedTuple, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field

from hotroute.model.schema.fields import excerpt
from hotroute.model.text.small_words import word_set

_LONGEST = 40
_TAG = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*")
_MONTH_FIRST = word_set("AS FM GU MH MP PH PR UM US VI")
_EITHER_ORDER = (None, "CA")


class Locale(NamedTuple):
    language: str = "en"
    region: str | None = None
    script: str | None = None

    @classmethod
    def of(cls, tag: str | None) -> Self:
        language, *rest = (tag or "en").replace("_", "-").split("-")
        regions = (part.upper() for part in rest[:2] if len(part) == 2 or part == "419")
        scripts = (part.title() for part in rest[:1] if len(part) == 4)
        return cls(language.lower(), next(regions, None), next(scripts, None))

    @property
    def date_order(self) -> Literal["day first", "month first"] | None:
        """For English. None where people write either."""
        if self.region in _EITHER_ORDER:
            return None
        return "month first" if self.region in _MONTH_FIRST else "day first"


def _moment(given: object) -> object:
    moment = given
    if isinstance(given, str):
        try:
            moment = datetime.fromisoformat(given) if len(given) <= _LONGEST else None
        except ValueError:
            moment = None
    if not isinstance(moment, datetime) or moment.utcoffset() is None:
        raise ValueError('should be ISO 8601 with an offset, such as "2022-03-15T09:00:00+01:00"')
    if not 1000 <= moment.year < 9000:
        raise ValueError("should be between the years 1000 and 9000")
    return moment


def _tag(tag: str) -> str:
    if not _TAG.fullmatch(tag):
        raise ValueError('should be a language tag, such as "en-GB" or "de"')
    return tag


@cache
def _zone_names() -> dict[str, str]:
    """By lower case. `localtime` is left out, since it differs between machines."""
    return {name.lower(): name for name in available_timezones() - {"localtime", "Factory"}}


def _zone_name(name: str) -> str:
    if (known := _zone_names().get(name.lower())) is None:
        raise ValueError(f'should be an IANA time zone, as "Europe/Berlin", not {excerpt(name)}')
    return known


ZoneName = Annotated[str, AfterValidator(_zone_name)]
Moment = Annotated[datetime, BeforeValidator(_moment)]
LocaleTag = Annotated[str, Field(max_length=_LONGEST), AfterValidator(_tag)]
