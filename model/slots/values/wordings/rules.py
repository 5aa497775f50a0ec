"""A wording is the list of rules that puts one language's dates and times into English.

Its rules run in order, on text in lower case and without accents. They write English in capitals,
so no later rule takes it for its own language. Number words are digits by then, and "third" is
`3TH`. `UNREAD` stands for a word that belongs to a date or a time and has no rule: a mention that
it touches has no value. `SO` stands for a word that is no noun.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable

from hotroute.model.slots.values.calendar_words import MONTH_NAMES
from hotroute.model.slots.values.zones import ABBREVIATIONS

Replacement = str | Callable[[re.Match[str]], str]
Rule = tuple[str, Replacement]

MONTHS = MONTH_NAMES.upper().split("|")
WEEKDAYS = ["MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY", "SUNDAY"]
MONTH, WEEKDAY = f"(?:{'|'.join(MONTHS)})", f"(?:{'|'.join(WEEKDAYS)})"
UNIT = "(?:SECOND|MINUTE|HOUR|DAY|WEEKEND|WEEK|MONTH|QUARTER|YEAR)"
LENGTH = rf"(?:\d+(?:\.\d+)?|HALF AN) {UNIT}(?: (?:AND )?(?:\d+ {UNIT}|A HALF)){{0,2}}"
HOUR, MINUTE = r"(?<![:.,/])(2[0-4]|[01]?\d)", r"([0-5]?\d)"
DAY_NUMBER, MONTH_NUMBER = r"(3[01]|[12]\d|0?[1-9])", r"(1[0-2]|0?[1-9])"

_LETTER = r"[\w\u0900-\u0dff]"  # With the vowel signs of Indic scripts.
_IN_ANY_LANGUAGE: list[Rule] = [
    (r"\d{4}-\d\d-\d\dt\d\d:[\d:.]+(?:z|[+-]\d\d:?\d\d)?", lambda match: match[0].upper()),
    (rf"(?<![a-z])(?:{ABBREVIATIONS})(?![a-z])", lambda match: match[0].upper()),
    (r"(?<=\d )(?:([ap])\. ?m\b\.?|(p) ?m\b)", lambda match: f"{match[1] or match[2]}m".upper()),
]


class Wording:
    """`home` is the region of a locale that names none. With spaces, a rule matches whole words.

    `is_partial` says that words of a date or a time may have no rule, not even `UNREAD`.
    """

    def __init__(
        self,
        rules: Iterable[Rule],
        home: str,
        *,
        has_spaces: bool = True,
        nouns_have_capitals: bool = False,
        is_partial: bool = False,
    ) -> None:
        self.home, self.has_spaces = home, has_spaces
        self.nouns_have_capitals, self.is_partial = nouns_have_capitals, is_partial
        whole = rf"(?<!{_LETTER})(?:{{}})(?!{_LETTER})" if has_spaces else "{}"
        own = [(whole.format(pattern), replacement) for pattern, replacement in rules]
        if not has_spaces:  # A number that is left over counts something, as in 1万円.
            own.append((r"(?<![:\d])\d+(?=[^\x00-\x7f])", r"\g<0> X"))
        self.rules = [(re.compile(pattern), each) for pattern, each in (*_IN_ANY_LANGUAGE, *own)]


def small(letter: str) -> str:
    """Lower case, as exactly one character, so that offsets do not move."""
    if letter.isspace():
        return " "
    plain = letter if letter in "ºª" else unicodedata.normalize("NFKC", letter).lower()
    return {"\u2019": "'", "\u2013": "-", "\u301c": "~"}.get(plain, plain[0])


def unaccented(letter: str) -> str:
    base = unicodedata.normalize("NFD", letter)[0]
    return base if base.isascii() else letter


def folded(words: str) -> str:
    """In lower case and without accents, which is how the rules see a text."""
    return "".join(unaccented(small(letter)) for letter in words)


def each_as(patterns: str, english: Iterable[str]) -> list[Rule]:
    """Pairs expressions, which spaces divide, with English words in the same order."""
    return list(zip(patterns.split(), english, strict=True))


def clock(match: re.Match[str]) -> str:
    """For a rule whose groups are an hour and its minutes."""
    return f"{match[1]}:{int(match[2]):02}"


def day_and_month(match: re.Match[str]) -> str:
    """For a rule whose groups are a day and a month's number."""
    return f"{match[1]} {MONTHS[int(match[2]) - 1]}"


def month_and_day(match: re.Match[str]) -> str:
    return f"{MONTHS[int(match[1]) - 1]} {match[2]}TH"


def han_digits(match: re.Match[str]) -> str:
    """Chinese and Japanese numerals: 二十三 is 23, and 二〇二二 is 2022."""
    total = last = 0
    for sign in match[0].replace("零", "\u3007").replace("两", "二").replace("兩", "二"):
        if sign in "十百千":
            total, last = total + (last or 1) * 10 ** ("十百千".index(sign) + 1), 0
        else:
            last = last * 10 + "\u3007一二三四五六七八九".index(sign)
    return str(total + last)
