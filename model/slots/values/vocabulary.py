"""A language's words for numbers and units of time, as tables to look terms up in."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from hotroute.model.slots.values import cldr
from hotroute.model.slots.values.languages import LANGUAGES, LanguageWords

T = TypeVar("T")
Sizes = tuple[int, int, Fraction | int]
"""In months, days and seconds, which do not convert to each other."""

UNITS: dict[str, Sizes] = {
    "century": (1200, 0, 0),
    "decade": (120, 0, 0),
    "year": (12, 0, 0),
    "month": (1, 0, 0),
    "fortnight": (0, 14, 0),
    "week": (0, 7, 0),
    "day": (0, 1, 0),
    "hour": (0, 0, 3600),
    "quarter hour": (0, 0, 900),
    "minute": (0, 0, 60),
    "second": (0, 0, 1),
    "millisecond": (0, 0, Fraction(1, 1000)),
}
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f"
_MARKS = "\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0971-\u0dff"
TOKEN = re.compile(
    rf"""\d+(?:(?:[.,'\u2019\u066b\uff0e]|[\u00a0\u2009\u202f\u066c\uff0c](?=\d{{3}}(?!\d)))\d+)*
       | (?:(?![\d{_UNSPACED}¼-¾⅐-⅞²³¹⁰-⁹])(?:[^\W_]|[{_MARKS}]))+ | \S""",
    re.VERBOSE,
)
"""Digits with their separators, a word, or one character of a script that has no spaces."""
_ALIKE = str.maketrans(
    "\u2019\u2010\u2011\u2013\u2014\u2212\u301c\u2044\u0901\u066b\u066c", "'-----~/\u0902.'"
)
_ACCENTS = re.compile("[\u0300-\u036f\u093c]")
_BORROWED_SCALES = "thousand=1000; lakh,lakhs=1e5; million=1e6; crore,crores=1e7"
_LETTER_SCALES = {"k": 1000, "m": 10**6, "mn": 10**6, "bn": 10**9}


def folded(token: str) -> str:
    """In lower case, with no accents, and with one form of each dash and apostrophe."""
    if token.isascii():
        return token.lower()
    if unicodedata.category(token[0]) == "No":  # As ½ and ², which would turn into digits.
        return token
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", token).casefold())
    return unicodedata.normalize("NFC", plain).translate(_ALIKE) or token


def key_of(phrase: str) -> tuple[str, ...]:
    return tuple(map(folded, TOKEN.findall(phrase)))


class PhraseTable(Generic[T]):
    """Phrases and their values. Of two entries for one phrase, the later wins."""

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self.entries: dict[tuple[str, ...], T] = {}
        for phrase, value in entries:
            for key in {key_of(phrase), key_of(phrase.rstrip(".\u0970"))} - {()}:
                self.entries[key] = value
        self.longest: dict[str, int] = {}
        """For each first word, how many words its longest phrase has."""
        for key in self.entries:
            self.longest[key[0]] = max(len(key), self.longest.get(key[0], 0))


def listed(*phrases: str) -> PhraseTable[bool]:
    return PhraseTable((phrase, True) for phrase in ",".join(phrases).split(","))


def pairs(text: str) -> Iterator[tuple[str, str]]:
    """Each phrase of "half,halves=2; thirds=3" with its value."""
    for entry in filter(str.strip, text.split(";")):
        phrases, value = entry.split("=")
        yield from ((phrase.strip(), value) for phrase in phrases.split(","))


def _valued(text: str) -> PhraseTable[Fraction]:
    return PhraseTable((phrase, Fraction(value)) for phrase, value in pairs(text))


class Scale(NamedTuple):
    size: int
    is_singular: bool
    """Whether it means one of them when it stands alone, as "thousand" and not "millions"."""


class Unit(NamedTuple):
    sizes: Sizes | None
    is_singular: bool = False


class Lexicon:
    """The fields of `LanguageWords` say what each table holds."""

    def __init__(self, language: str) -> None:
        own = LANGUAGES.get(language, LanguageWords())
        self.is_complete = language in LANGUAGES
        """False where only CLDR's words are known, so that "and a half" would go unseen."""
        self.compound = re.compile(own.compound, re.IGNORECASE) if own.compound else None
        self.unread_after = re.compile(own.unread_after or "(?!)")
        self.numerals, self.fractions = _valued(own.numerals), _valued(own.fractions)
        self.parts, self.ordinal_parts = _valued(own.parts), _valued(own.ordinal_parts)
        self.shifts = _valued(own.shifts)
        self.articles, self.weak = listed(own.articles), listed(own.weak)
        self.ands, self.ofs, self.points = listed(own.ands), listed(own.ofs), listed(own.points)
        self.before_fraction = listed(own.ands, own.before_fraction)
        self.joins = listed(own.points, own.joins, "/,^,^+,^-")
        self.minus, self.nots = listed(own.minus), listed(own.nots)
        self.vague, self.vague_after = listed(own.vague), listed(own.vague_after, "²,³")
        self.to, self.ors = listed(own.to, "-,~,..,..."), listed(own.ors)
        self.froms, self.betweens = listed(own.froms), listed(own.betweens)
        self.no_numbers, self.before_unit = listed(own.no_numbers), listed(own.before_unit)
        self.before_clock, self.clock_marks = listed(own.before_clock), listed(own.clock_marks)
        self.after_clock, self.ordinal_marks = listed(own.after_clock), listed(own.ordinal_marks)
        scales = _scales(language, own)
        self.scales = PhraseTable(
            (word, each) for word, each in scales.items() if not _is_short(word)
        )
        letters = _LETTER_SCALES | {w.lower(): s.size for w, s in scales.items() if _is_short(w)}
        self.letter_scales = PhraseTable(letters.items())
        """Abbreviations that may be something else, as the m of "5m"."""
        starting = (
            *(self.numerals, self.articles, self.fractions, self.parts, self.shifts, self.scales),
            *(self.minus, self.vague, self.points, self.no_numbers),
        )
        self.first_words = frozenset(word for table in starting for word in table.longest)
        """Those with which a number may start, beside the ones that text2num reads."""
        self.units = PhraseTable(_units(language, own).items())


def _is_short(word: str) -> bool:
    return (word.isascii() and len(word.rstrip(".")) <= 2) or word in ("к", "т.")


def _scales(language: str, own: LanguageWords) -> dict[str, Scale]:
    scales: dict[str, Scale] = {}
    known = [
        *((word, int(Fraction(size)), False) for word, size in pairs(_BORROWED_SCALES)),
        *cldr.scale_words(language),
        *((word, int(Fraction(size)), True) for word, size in pairs(own.scales)),
        *((word, int(Fraction(size)), False) for word, size in pairs(own.plural_scales)),
    ]
    for word, size, is_singular in sorted(known, key=lambda each: each[2]):
        # Two scale words in a row, as in "mil millones", are read one by one.
        if len(key_of(word.rstrip(".\u0970"))) == 1 or not own.scales or word == "ダース":
            scales[word] = Scale(size, is_singular and bool(own.parts) and "." not in word)
    return scales


def _units(language: str, own: LanguageWords) -> dict[str, Unit]:
    units = {"h": Unit(UNITS["hour"]), "min": Unit(UNITS["minute"])}
    for name, sizes in UNITS.items():
        if name == "century" and language != "en":  # Elsewhere, "21 century" is the 21st.
            continue
        for word, is_singular in sorted(cldr.unit_words(language, name), key=lambda each: each[1]):
            is_initial = len(word.rstrip(".")) == 1 and word.upper() != word.lower()
            if not (is_initial and sizes[2] == 0):  # French "a" would be a year.
                units[word] = Unit(sizes, is_singular)
    units |= {word: Unit(UNITS[name]) for word, name in pairs(own.units)}
    return units | dict.fromkeys(own.unread_units.split(","), Unit(None))


vocabulary = lru_cache(maxsize=64)(Lexicon)
