"""Resolved values in the shapes of Duckling, from which Rasa's clients get theirs."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

Slot = Mapping[str, Any]

_DATE, _TIME = re.compile(r"\d{4}-\d\d-\d\d"), re.compile(r"\d\d:\d\d(:\d\d)?")
_DURATION = re.compile(
    r"P(?:(?P<year>\d+)Y)?(?:(?P<month>\d+)M)?(?:(?P<week>\d+)W)?(?:(?P<day>\d+)D)?"
    r"(?:T(?:(?P<hour>\d+)H)?(?:(?P<minute>\d+)M)?(?:(?P<second>[\d.]+)S)?)?"
)
_DAY = 86_400
_SECONDS = {"year": 365 * _DAY, "month": 30 * _DAY, "week": 7 * _DAY, "day": _DAY}
_SECONDS |= {"hour": 3600, "minute": 60, "second": 1}


def additional_info(resolved: Any, slots: Sequence[Slot], now: datetime) -> dict[str, Any]:
    """Its `value` is the entity's. No two types have values of the same shape."""
    return {"type": "value", **_fields(resolved, slots, now), "resolved": resolved}


def _fields(resolved: Any, slots: Sequence[Slot], now: datetime) -> dict[str, Any]:
    if isinstance(resolved, dict) and "from" in resolved:
        return _interval(
            date.fromisoformat(resolved["from"]), date.fromisoformat(resolved["to"]), now
        )
    if isinstance(resolved, dict):
        unit = {"unit": resolved["currency"]} if resolved["currency"] else {}
        return {"value": resolved["amount"], **unit}
    if not isinstance(resolved, str) or "@" in resolved:
        return {"value": resolved}
    if _DATE.fullmatch(resolved):
        return _moment(datetime.combine(date.fromisoformat(resolved), time(), now.tzinfo), "day")
    if _DATE.match(resolved):
        return _moment(datetime.fromisoformat(resolved), "minute")
    if _TIME.fullmatch(resolved):
        return _moment(_on_its_day(time.fromisoformat(resolved), slots, now), "minute")
    if duration := _DURATION.fullmatch(resolved):
        return _duration({unit: float(n) for unit, n in duration.groupdict().items() if n})
    return {"value": resolved}


def _moment(moment: datetime, grain: str) -> dict[str, Any]:
    return {"value": moment.isoformat(timespec="milliseconds"), "grain": grain}


def _interval(first: date, last: date, now: datetime) -> dict[str, Any]:
    """Duckling's interval ends at the start of the day after its last."""
    days = {"from": first, "to": last + timedelta(last < date.max)}
    ends = {
        key: _moment(datetime.combine(day, time(), now.tzinfo), "day") for key, day in days.items()
    }
    return {"type": "interval", "value": {key: end["value"] for key, end in ends.items()}, **ends}


def _on_its_day(clock: time, slots: Sequence[Slot], now: datetime) -> datetime:
    """Duckling has no time without a date: it is on the message's only date, or the next one."""
    days = [s["resolved"] for s in slots if _DATE.fullmatch(str(s.get("resolved")))]
    if len(days) == 1:
        return datetime.combine(date.fromisoformat(days[0]), clock, now.tzinfo)
    is_over = clock < now.time().replace(second=0, microsecond=0)
    return datetime.combine(now + timedelta(is_over), clock, now.tzinfo)


def _duration(counts: Mapping[str, float]) -> dict[str, Any]:
    """In its smallest unit."""
    unit = list(counts)[-1]
    seconds = sum(count * _SECONDS[each] for each, count in counts.items())
    value = seconds / _SECONDS[unit]
    if unit == "month":
        value = counts.get("year", 0) * 12 + counts[unit]
    value, seconds = (int(n) if n == int(n) else n for n in (value, seconds))
    normalized = {"value": seconds, "unit": "second"}
    return {"value": value, unit: value, "unit": unit, "normalized": normalized}
