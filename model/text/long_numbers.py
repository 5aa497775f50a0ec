"""Telling phone, card and account numbers from dates, times, amounts and lists.

It reads a text whose digits and punctuation are in their ASCII forms. Every pattern takes linear
time.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from hotroute.model.text.edits import Span

LEAST_DIGITS = 7
_LEAST_IN_A_LIST = 10  # Where commas or the like part the digits.
_LEAST_IN_A_SUM = 13

_CURRENCY_SIGNS = "$\u00a2-\u00a5\u20a0-\u20cf\u0e3f"
# Japanese writes a dash between digits with its mark for a long vowel, which counts as a letter.
_GAP = rf"(?>(?:%2[0Dd]|[^\w{_CURRENCY_SIGNS}\0]|[_\u30fc\u3161\u0640]){{1,5}})"
_RUN = re.compile(rf"\+?\(?\d++(?:{_GAP}\d++)*")
_GROUP = re.compile(r"\d+")
_LIST_GAP = re.compile(r"(?<=\d)(?:\D*[,;:?!&|#\"*+=^<>\u00d7\u00f7]|\. |%(?!2))[^\d(+]*")
_OPERATOR = re.compile(r"\d\D*[*+=^<>%\u00d7\u00f7]")

_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_HOUR, _MINUTE = r"(?:[01]?\d|2[0-4])", r"[0-5]\d"
_PART = r"(?:[-/]|\.\ ?)"
_DAY_AND_MONTH = rf"(?:{_DAY}{_PART}{_MONTH}|{_MONTH}[-./]{_DAY})"
_DATE = rf"(?:{_YEAR}{_PART}{_MONTH}{_PART}{_DAY}|{_DAY_AND_MONTH}{_PART}{_YEAR})"
_CLOCK = rf"{_HOUR}:{_MINUTE}(?::{_MINUTE}(?:\.\d{{1,6}})?)?(?:[-+]\d\d:?[03]0)?"
# These are no part of a longer number, even with only a space between.
_NEVER_A_NUMBER = re.compile(
    rf"""(?<!\d)(?<!\d[-./:_])
         (?: {_DATE}(?:-{_DATE})? | {_CLOCK}(?:-{_CLOCK})?
           | {_HOUR}(?:\.{_MINUTE})?(?=\ ?[ap]\.?m\b) )
         (?![-./:_]?\d)
       | \b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{{0,6}}[.,]?\ ?
         (?:{_DAY}(?:\ ?-\ ?{_DAY}|st|nd|rd|th)?,?\ )?{_YEAR}(?![-./]?\d|\ \d{{3}})
       | \b(?-i:[A-Z]{{2,8}})-{_YEAR}-\d{{1,5}}(?![-./ ]?\d)
       | \b[\da-f]{{8}}(?:-[\da-f]{{4}}){{3}}-[\da-f]{{12}}\b""",
    re.VERBOSE | re.IGNORECASE,
)

_CENTS = r"[.,]\d\d?"
_SPACED = r"[1-9]\d{0,2}(?:[ .]\d{3}){1,3}"
_AMOUNT = rf"""[1-9]\d{{0,2}}(?:[,']\d{{3}}){{1,3}}(?:{_CENTS})?
    | [1-9]\d?(?:,\d\d){{1,3}},\d{{3}}(?:{_CENTS})?
    | (?:0|[1-9]\d{{0,8}})\.\d\d? | [1-9]\d{{2,8}},\d\d | {_SPACED},\d\d
    | [1-9]\d{{0,2}}(?:[ .]\d{{3}})?[ .]000 | [1-9](?:\.\d{{3}}){{2}} | -?1?[1-9]?\d\.\d{{3,8}}
    | [1-9]\d{{0,2}}0{{1,5}} | [1-9]\d{{0,2}}99"""
_TO = r"(?:\ ?[-~/]\ ?|,?\ |,)"


def _some(item: str, most: int) -> str:
    return rf"(?:{item})(?:{_TO}(?:{item})){{0,{most - 1}}}"


# These are harmless only where they are all of a run: 7900-1000 may also end a phone number.
_HARMLESS = re.compile(
    "|".join(
        (
            _some(_AMOUNT, 4),
            _some(rf"{_HOUR}\.{_MINUTE}", 4),
            _some(r"(?:[01]\d|2[0-4])(?:00|15|30|45)", 2),
            _some(rf"{_DAY_AND_MONTH}(?:[-./]\d\d|\.)?(?:\ {_HOUR}\.{_MINUTE})?", 2),
            _some(rf"(?:{_MONTH}[./])?{_YEAR}", 4),
            _some(rf"{_YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])", 2),
            rf"{_DAY}(?:\.?\ ?-\ ?|\ ){_DAY}[ ./]{_MONTH}[ ./]{_YEAR}|{_DAY}\ {_MONTH}\ {_YEAR}",
            rf"{_DAY_AND_MONTH}\.?\ ?-\ ?{_DATE}",
        )
    ),
    re.VERBOSE,
)
_LONGEST_HARMLESS = 64
_PRICES = re.compile(_some(rf"{_AMOUNT}|(?:{_SPACED}|[1-9]\d{{0,8}})(?:{_CENTS})?", 2), re.VERBOSE)
_RANGE = re.compile(r"([1-9]\d{0,5}) ?[-~] ?([1-9]\d{0,5})")
_CURRENCY = "usd|eur|gbp|inr|jpy|cny|aud|cad|chf|rs|kr"
_BEFORE_A_PRICE = re.compile(rf"(?:[{_CURRENCY_SIGNS}]|\b(?:{_CURRENCY})\.?) ?$", re.IGNORECASE)
_AFTER_A_PRICE = re.compile(
    rf" ?(?:[{_CURRENCY_SIGNS}円元원](?! ?\d)"
    rf"|(?:{_CURRENCY}|dollars?|euros?|pounds?|rupees?|pesos?|yen|km|miles|kg|bytes)\b(?!\.? ?\d))",
    re.IGNORECASE,
)
_BEFORE_A_RANGE = re.compile(r"\b(?:between|range|budget|pages|rows|lines)(?: of| is)?:? $", re.I)


def long_numbers(text: str) -> Iterator[Span]:
    """Runs of seven digits or more, whatever signs part them."""
    rest = _NEVER_A_NUMBER.sub(lambda found: "\0" * len(found[0]), text)
    for run in _RUN.finditer(rest):
        if not _is_number(rest, *run.span()):
            continue
        gaps = [gap.span() for gap in _LIST_GAP.finditer(rest, *run.span())]
        edges = [run.start(), *(edge for gap in gaps for edge in gap), run.end()]
        parts = list(zip(edges[::2], edges[1::2], strict=True))
        if numbers := [part for part in parts if _is_number(rest, *part)]:
            yield from numbers
        elif _is_dictated(run[0], [rest[slice(*part)] for part in parts]):
            yield run.span()


def digit_count(text: str) -> int:
    return sum(map(len, _GROUP.findall(text)))


def _is_number(text: str, start: int, end: int) -> bool:
    if digit_count(run := text[start:end].removeprefix("(")) < LEAST_DIGITS:
        return False
    if len(run) > _LONGEST_HARMLESS:
        return True
    before = text[max(0, start - 16) : start]
    if _BEFORE_A_PRICE.search(before) or _AFTER_A_PRICE.match(text, end):
        return not _PRICES.fullmatch(run)
    if (ends := _RANGE.fullmatch(run)) and _BEFORE_A_RANGE.search(before):
        return int(ends[1]) > int(ends[2])
    return not _HARMLESS.fullmatch(run)


def _is_dictated(run: str, parts: list[str]) -> bool:
    """Whether short parts make one number, as `4111, 1111, 1111, 1111` does and `8, 10, 12` not."""
    if digit_count(run) < (_LEAST_IN_A_SUM if _OPERATOR.search(run) else _LEAST_IN_A_LIST):
        return False
    if all(len(part) <= _LONGEST_HARMLESS and _HARMLESS.fullmatch(part) for part in parts):
        return False
    values = [int(group[:_LONGEST_HARMLESS]) for group in _GROUP.findall(run)]
    return not all(low < high <= 2 * low + 2 for low, high in pairwise(values))
