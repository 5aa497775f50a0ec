"""A number in digits, with the separators of a locale."""

import re
from fractions import Fraction

from hotroute.model.schema.locales import Locale
from hotroute.model.slots.values import cldr

MOST_DIGITS = 15  # What a JSON number holds exactly.
_TWO_READINGS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")


def _form(group: str, point: str) -> re.Pattern[str]:
    """Groups of two are for lakhs."""
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}']\d{{3}})+|[1-9]\d?(?:,\d\d)+[{group}]\d{{3}}"
    return re.compile(rf"(\d+|{grouped})(?:[{point}](\d+))?")


_FORMS = {".": _form(",", "."), ",": _form(".", ",")}


def value_of(digits: str, locale: Locale) -> Fraction | None:
    """Another locale's marks are read where they can mean one thing only, as in "1.234,50".

    English "1,5" may be a list, and has no value.
    """
    if sum(map(str.isdigit, digits)) > MOST_DIGITS:
        return None
    if digits.isdigit():
        return Fraction(int(digits))
    mark = "," if cldr.decimal_mark(locale) == "," else "."
    found = _FORMS[mark].fullmatch(digits)
    marks = len(re.findall(r"\D", digits))
    if not found and (mark == "," or marks == 2 or (marks > 2 and "," in digits)):
        found = _FORMS["." if mark == "," else ","].fullmatch(digits)
    return Fraction(f"{re.sub('[^0-9]', '', found[1])}.{found[2] or 0}") if found else None


def may_be_thousands(digits: str, locale: Locale) -> bool:
    """Whether the locale reads three decimals where others read thousands, as in English 1.500."""
    found = _TWO_READINGS.fullmatch(digits)
    return bool(found and found[1] == cldr.decimal_mark(locale))
