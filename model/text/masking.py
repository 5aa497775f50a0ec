"""Hiding emails, phone numbers and card numbers. Every pattern takes linear time."""

import re

_EMAIL = re.compile(r"(?<![\w.%+'-])[\w.%+'-]+[@\uff20][\w-]+(?:\.[\w-]+)*")
_GAP = r"[\s()./\u2010-\u2015-]"
_DIGITS = re.compile(rf"\+?\(?\d(?:{_GAP}{{0,3}}\d){{6,}}")
_DAY = r"(?:\d{4}[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./]\d{4})"
_DATE_OR_AMOUNT = re.compile(rf"{_DAY}(?: \d\d?| ?- ?{_DAY})?|\d{{5,6}}\.\d\d")


def mask(text: str) -> str:
    """Any seven or more digits in a row count as a number, unless they are a date or an amount."""
    return _DIGITS.sub(_number, _EMAIL.sub("[email]", text))


def _number(digits: re.Match[str]) -> str:
    return digits[0] if _DATE_OR_AMOUNT.fullmatch(digits[0]) else "[number]"
