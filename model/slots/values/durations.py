"""A length of time, and the English wordings that the rules of dates and times read as one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import Self

from hotroute.model.slots.values.calendars import end_of_month, month_after
from hotroute.model.slots.values.vocabulary import UNITS, Sizes

_UNITS = {
    "years?|yrs?": UNITS["year"],
    "months?|mos?": UNITS["month"],
    "fortnights?": UNITS["fortnight"],
    "weeks?|wks?": UNITS["week"],
    "days?|nights?": UNITS["day"],
    "hours?|hrs?|h": UNITS["hour"],
    "minutes?|mins?|m": UNITS["minute"],
    "seconds?|secs?|s": UNITS["second"],
}
_NAMED = {
    "(?:a )?couple(?: of)?": Fraction(2),
    "(?:(?:a |1 )?half|(?:a )?(?:1 / 2|½))(?: (?:of )?an?| -)?": Fraction(1, 2),
    "(?:3 (?:- )?quarters?|3 / 4|¾)(?: (?:of )?an?)?": Fraction(3, 4),
    "(?:(?:a |1 )?quarter|(?:a )?(?:1 / 4|¼))(?: (?:of )?an?)?": Fraction(1, 4),
    "an?|another": Fraction(1),
}
_COUNT = rf"{'|'.join(_NAMED)}|\d{{1,3}}(?:,\d{{3}})+|\d{{1,9}}(?:\.\d{{1,6}})?"
_HALF, _UNIT = " (?:and a half|1 / 2|½)", "|".join(_UNITS)
_PART = rf"(?:{_COUNT})(?:{_HALF})?(?: -| more| extra)? (?:{_UNIT})(?:{_HALF}(?! (?:{_UNIT}) ))?"
_PARTS = re.compile(rf"({_COUNT})({_HALF})?(?: -| more| extra)? ({_UNIT})({_HALF})?(?: |$)")

LENGTH = rf"{_PART}(?: (?:, )?(?:and )?{_PART}){{0,4}}"
"""For the rules of dates and times, which read it with `Length.of`."""


@dataclass(frozen=True)
class Length:
    months: int = 0
    days: int = 0
    seconds: Fraction = Fraction(0)

    @classmethod
    def of(cls, tokens: str) -> Self:
        """Raises for half a month, and for "5 minutes and 10 minutes", which is two lengths."""
        parts = []
        for count, half, unit, later_half in _PARTS.findall(tokens):
            named = (value for names, value in _NAMED.items() if re.fullmatch(names, count))
            times = next(named, None) or Fraction(count.replace(",", ""))
            times += Fraction(1, 2) if half or later_half else 0
            sizes = next(sizes for names, sizes in _UNITS.items() if re.fullmatch(names, unit))
            parts.append((times, sizes))
        places = [sizes for _, sizes in parts]
        if places != sorted(set(places), reverse=True):
            raise ValueError(tokens)
        return cls.total(parts)

    @classmethod
    def total(cls, parts: Sequence[tuple[Fraction, Sizes]]) -> Self:
        """Adds up counts of units. Raises for half a month, which has no fixed length."""
        months, days, seconds = (sum((n * s[i] for n, s in parts), Fraction(0)) for i in range(3))
        if months % 1:
            raise ValueError("A part of a month has no fixed length.")
        return cls(int(months), int(days), seconds + days % 1 * 86_400)

    def after(self, moment: datetime, sign: int = 1) -> datetime:
        """A month after 31 January is the last day of February."""
        last = end_of_month(month_after(moment, sign * self.months))
        moved = moment.replace(last.year, last.month, min(moment.day, last.day))
        # Days follow the calendar, and hours pass in UTC: a day may have 23 or 25 of them.
        moved = (moved + timedelta(sign * self.days) if self.days else moved).astimezone(UTC)
        return (moved + timedelta(0, sign * float(self.seconds))).astimezone(moment.tzinfo)

    def isoformat(self) -> str:
        if self.days and not (self.days % 7 or self.months or self.seconds):
            return f"P{self.days // 7}W"
        (hours, rest), (years, months) = divmod(self.seconds, 3600), divmod(self.months, 12)
        days = _fields((years, months, self.days), "YMD")
        clock = _fields((hours, *divmod(rest, 60)), "HMS")
        return f"P{days}{'T' * bool(clock)}{clock}" if days or clock else "PT0S"


def _fields(counts: tuple[int | Fraction, ...], letters: str) -> str:
    shown = (f"{float(count):f}".rstrip("0").rstrip(".") for count in counts)
    return "".join(n + letter for n, letter in zip(shown, letters, strict=True) if n != "0")
