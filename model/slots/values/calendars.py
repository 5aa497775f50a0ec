"""Which day is meant, where the text leaves out the week, the month or the year."""

import calendar
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date, timedelta

from hotroute.model.schema.slot_types import Prefer


def weekday_near(today: date, weekday: int, prefer: Prefer | None) -> date:
    """The nearest such weekday in the preferred direction. It is never today."""
    if prefer == "past":
        return today - timedelta((today.weekday() - weekday - 1) % 7 + 1)
    return today + timedelta((weekday - today.weekday() - 1) % 7 + 1)


def in_week_of(day: date, weekday: int) -> date:
    """A week starts on Monday."""
    return day + timedelta(weekday - day.weekday())


def month_after(day: date, months: int) -> date:
    """The first day of the month that is so many later."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, 1)


def end_of_month(day: date) -> date:
    return day.replace(day=calendar.monthrange(day.year, day.month)[1])


def day_of_month(today: date, day: int, prefer: Prefer | None, weekday: int | None = None) -> date:
    """With a weekday, only the months around this one are tried."""
    steps = range(3) if weekday is None else (0, 1, -1)
    sign = -1 if prefer == "past" else 1
    days = _existing(lambda step: month_after(today, sign * step).replace(day=day), steps)
    if weekday is None:
        return _first(each for each in days if sign * (each - today).days >= 0)
    return _first(each for each in days if each.weekday() == weekday)


def day_of_year(
    today: date, month: int, day: int, prefer: Prefer | None, weekday: int | None = None
) -> date:
    """With no preference it is the next one, but a day of the present month is this year's."""
    steps = range(9) if weekday is None else (0, 1, -1)
    sign = -1 if prefer == "past" else 1
    days = _existing(lambda step: date(today.year + sign * step, month, day), steps)
    if weekday is not None:
        return _first(each for each in days if each.weekday() == weekday)
    start = today if prefer else today.replace(day=1)
    return _first(each for each in days if sign * (each - start).days >= 0)


def _existing(make: Callable[[int], date], steps: Iterable[int]) -> Iterator[date]:
    for step in steps:
        with suppress(ValueError):
            yield make(step)


def _first(days: Iterator[date]) -> date:
    if (day := next(days, None)) is None:
        raise ValueError("There is no such day.")
    return day
