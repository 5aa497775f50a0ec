"""A router's `locale` and `timezone`, which stand in where a request has none."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Annotated, NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator

from hotroute.model.schema.fields import excerpt
from hotroute.model.schema.query import Query


@cache
def _zone_names() -> dict[str, str]:
    """By lower case. `localtime` is left out, since it differs between machines."""
    return {name.lower(): name for name in available_timezones() - {"localtime", "Factory"}}


def _zone_name(name: str) -> str:
    if (known := _zone_names().get(name.lower())) is None:
        raise ValueError(f'should be an IANA time zone, as "Europe/Berlin", not {excerpt(name)}')
    return known


ZoneName = Annotated[str, AfterValidator(_zone_name)]


class Defaults(NamedTuple):
    locale: str | None = None
    timezone: str | None = None

    def now(self, given: datetime | None) -> datetime | None:
        """A given `now` keeps its offset. If that is the zone's, other days get the zone's too."""
        if self.timezone is None:
            return given
        zone = ZoneInfo(self.timezone)
        if given is None:
            return datetime.now(zone)
        local = given.astimezone(zone)
        return local if local.utcoffset() == given.utcoffset() else given

    def applied_to(self, queries: Sequence[Query]) -> Sequence[Query]:
        if not (self.locale or self.timezone):
            return queries
        return [q.replaced(now=self.now(q.now), locale=q.locale or self.locale) for q in queries]
