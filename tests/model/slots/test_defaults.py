"""A router's locale and time zone stand in where a request has none."""

from datetime import UTC, datetime, timedelta

import pytest
from pydantic import ValidationError

from hotroute.model.schema.query import Defaults, Query
from hotroute.model.schema.slot_types import SlotType
from hotroute.model.slots.search import CompiledTypes, SlotSearch
from hotroute.service.routers.record import RouterSettings

BERLIN = Defaults("en-GB", "Europe/Berlin")


def resolved(text, kind="datetime", **request):
    (query,) = BERLIN.applied_to([Query(utterance=text, **request)])
    candidates = SlotSearch(CompiledTypes({"x": SlotType(type=kind)}), query).candidates
    return max(candidates, key=lambda each: len(each.slot.value)).slot.resolved


@pytest.mark.parametrize(
    ("text", "now", "wanted"),
    [
        ("3 April 2022 at 9am", None, "2022-04-03T09:00:00+02:00"),
        ("3 January 2022 at 9am", None, "2022-01-03T09:00:00+01:00"),
        ("3 April at 9am", "2022-03-15T09:00:00+01:00", "2022-04-03T09:00:00+02:00"),
        ("3 April at 9am", "2022-03-15T09:00:00-05:00", "2022-04-03T09:00:00-05:00"),
        ("in 3 hours", "2022-03-27T01:00:00+01:00", "2022-03-27T05:00:00+02:00"),
        ("in 20 minutes", "2022-10-30T02:10:00+01:00", "2022-10-30T02:30:00+01:00"),
    ],
)
def test_each_day_gets_its_own_offset(text, now, wanted):
    assert resolved(text, now=now) == wanted


def test_the_present_is_that_of_the_zone():
    now = Defaults(timezone="Asia/Tokyo").now(None)
    assert now.utcoffset() == timedelta(hours=9) and now <= datetime.now(UTC)


def test_a_requests_own_locale_wins():
    assert resolved("on 3/4/2022", "date") == "2022-04-03"
    assert resolved("on 3/4/2022", "date", locale="en-US") == "2022-03-04"


@pytest.mark.parametrize("name", ["Berlin", "Europe", "+01:00", "localtime", ""])
def test_a_bad_zone_is_named(name):
    with pytest.raises(ValidationError, match="should be an IANA time zone"):
        RouterSettings(timezone=name)
