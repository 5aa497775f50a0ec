"""Which day is meant, where the text leaves out the week, the month or the year."""

import calendar
from collections.abc import Callable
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
    return _first_day(lambda n: month_after(today, n).replace(day=day), today, prefer, weekday, 3)


def day_of_year(
    today: date, month: int, day: int, prefer: Prefer | None, weekday: int | None = None
) -> date:
    """With no preference it is the next one, but a day of the present month is this year's."""
    start = today if prefer else today.replace(day=1)
    return _first_day(lambda n: date(today.year + n, month, day), start, prefer, weekday, 9)


def _first_day(
    make: Callable[[int], date], start: date, prefer: Prefer | None, weekday: int | None, tries: int
) -> date:
    """`make(n)` is the day n months or years from now. With a weekday, n is only 0, 1 or -1."""
    sign = -1 if prefer == "past" else 1
    for step in range(tries) if weekday is None else (0, 1, -1):
        with suppress(ValueError):
            day = make(sign * step)
            if day.weekday() == weekday or (weekday is None and sign * (day - start).days >= 0):
                return day
    raise ValueError("There is no such day.")
