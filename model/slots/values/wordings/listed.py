"""A wording for any other language, from the names that dateparser and Babel list for it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from importlib import import_module
from typing import Any

from babel import Locale, UnknownLocaleError
from dateparser.data.languages_info import language_locale_dict

from hotroute.model.slots.values.wordings.rules import (
    DAY_NUMBER,
    MONTH,
    MONTH_NUMBER,
    MONTHS,
    WEEKDAYS,
    Rule,
    Wording,
    day_and_month,
    folded,
)

_ALIASES = {"no": "nb", "iw": "he", "in": "id"}
_NAMED = {"0 day ago": "TODAY", "in 1 day": "TOMORROW", "1 day ago": "YESTERDAY"}
_NAMED |= {"in 2 day": "DAY AFTER TOMORROW", "2 day ago": "DAY BEFORE YESTERDAY"}
_NAMED |= {
    key.format(unit): f"{step} {unit}".upper()
    for key, step in (("0 {} ago", "this"), ("in 1 {}", "next"), ("1 {} ago", "last"))
    for unit in ("week", "month", "year")
}
_DAY_PARTS = {"morning": "IN THE MORNING", "afternoon": "IN THE AFTERNOON"}
_DAY_PARTS |= {"evening": "IN THE EVENING", "night": "AT NIGHT"}
_CHANGING = {
    "da": "ikke undtagen før efter hver sidste næste forrige halv kvart",
    "it": "non tranne prima dopo ogni scors[oa] passat[oa] ultim[oa] meno mezz[oa] quarto santo",
    "nb": "ikke unntatt før etter hver siste sist neste forrige halv kvart",
    "nl": "niet behalve na elke iedere afgelopen komende laatste half kwart goede",
    "pl": "nie oprocz przed po kazd\\w+ ostatni\\w* wielki",
    "pt": "nao exceto antes depois apos cada tod[oa]s? ultim[oa] que.vem menos meia santa",
    "ru": "не кроме до после перед кажд\\w+ последн\\w+ позапрошл\\w+ без",
    "sv": "inte utom fore efter varje sista forra nasta halv kvart",
}
"""Words that the libraries lack, such as "not", "before" and "every"."""


def listed_wording(language: str) -> Wording | None:
    language = _ALIASES.get(language, language)
    return _wording(language) if language in language_locale_dict else None


@lru_cache(len(language_locale_dict))
def _wording(language: str) -> Wording:
    data = import_module(f"dateparser.data.date_translation_data.{language}").info
    relative = data.get("relative-type", {})
    names = [(name, _NAMED[key]) for key in relative.keys() & _NAMED for name in relative[key]]
    names += [(n, day) for day in WEEKDAYS + MONTHS for n in data[day.lower()] if _is_distinct(n)]
    short = [(name, month) for month in MONTHS for name in data[month.lower()]]
    rules: list[Rule] = [
        ("(?:god|goede|goeie) morgen", "SO"),
        (r"(\d{4})년 ?(\d\d?)월 ?(\d\d?)일\w?", r"\1-\2-\3"),
        *_counted(data.get("relative-type-regex", {})),
        *_by_name(names),
        *((rf"(?:(?<=\d )|(?<=\d\. ))(?:{each})", month) for each, month in _by_name(short)),
        *_by_name(_day_parts(language)),
        *((rf"(?<=\d )(?:{each})", half) for each, half in _by_name(_halves(data))),
        *((each, "UNREAD") for each in (*_steps(data), *_CHANGING.get(language, "").split())),
        *_by_name((word, "OF") for word in data.get("pertain", ())),
        *_by_name((word, "THE") for word in data.get("skip", ()) if word.isalpha()),
        (rf"(?<=\d )THE(?= {MONTH})|THE(?= \d{{4}})", "OF"),
    ]
    if data.get("date_order") == "DMY":
        rules.append((rf"(?<![.,]){DAY_NUMBER}\.{MONTH_NUMBER}\.", day_and_month))
    home = {"DMY": "GB", "MDY": "US"}.get(data.get("date_order"), "CA")
    return Wording(rules, home, has_spaces="no_word_spacing" not in data, is_partial=True)


def _is_distinct(name: str) -> bool:
    """A short name is too often another word, as Italian "mar" is."""
    return len(name) > 3 or any(ord(letter) > 0x8FF for letter in name[1:])


def _by_name(names: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Longest first. A name with two meanings has no value: Hindi कल is yesterday and tomorrow."""
    meanings = defaultdict[str, set[str]](set)
    for name, english in names:
        meanings[folded(name)].add(english)
    return [
        (re.escape(name), meanings[name].pop() if len(meanings[name]) == 1 else "THAT DAY")
        for name in sorted(filter(None, meanings), key=lambda name: (-len(name), name))
    ]


def _counted(patterns: dict[str, list[str]]) -> Iterator[Rule]:
    """As in "tra 3 giorni". Their numbers may have a decimal mark, which no rule here reads."""
    for english, own in patterns.items():
        for pattern in own:
            before, number, after = re.split(r"(\(\\d[^)]*\))", pattern + "(\\d)", maxsplit=1)
            words = [re.escape(folded(part)) for part in (before, after.removesuffix("(\\d)"))]
            if number != "(\\d)":
                yield rf"{words[0]}(?<![.,])(\d+){words[1]}", english.upper()


def _steps(data: dict[str, Any]) -> list[str]:
    """The stems of "next" and "last", as "next week" and "last year" have them."""
    units = {folded(name)[:3] for unit in ("week", "month", "year") for name in data.get(unit, ())}
    words = {
        folded(word)
        for key, names in data.get("relative-type", {}).items()
        if _NAMED.get(key, "").startswith(("NEXT", "LAST"))
        for name in names
        for word in name.split()
        if " " in name and len(word) > 3
    }
    stems = {word[: max(4, len(word) - 2)] for word in words if word[:3] not in units}
    return [rf"{re.escape(stem)}\w{{0,3}}" for stem in sorted(stems)]


def _halves(data: dict[str, Any]) -> list[tuple[str, str]]:
    return [(name, half.upper()) for half in ("am", "pm") for name in data.get(half, ())]


def _day_parts(language: str) -> list[tuple[str, str]]:
    try:
        periods = Locale(language).day_periods
    except UnknownLocaleError:
        return []
    return [
        (name, _DAY_PARTS[key[:-1]])
        for context in ("format", "stand-alone")
        for width in ("abbreviated", "wide")
        for key, name in periods[context][width].items()
        if key[:-1] in _DAY_PARTS
    ]
