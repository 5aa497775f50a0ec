"""What Unicode's locale data (CLDR, by way of Babel) says about numbers, currencies and units."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import babel
from babel.core import get_global, parse_locale
from babel.numbers import get_decimal_symbol

from hotroute.model.schema.locales import Locale

_LARGEST_SCALE = 10**12
_ALSO_WRITTEN = {"zh": "zh_Hant", "sr": "sr_Latn", "pt": "pt_PT", "no": "nb"}


@lru_cache(maxsize=256)
def _data(tag: str) -> babel.Locale | None:
    try:
        return babel.Locale.parse(tag)
    except (ValueError, babel.UnknownLocaleError):
        return None


def _variants(language: str) -> list[babel.Locale]:
    """One for each way to write the language, and none if CLDR lacks it."""
    tags = (language, _ALSO_WRITTEN.get(language, language))
    return [data for tag in dict.fromkeys(tags) if (data := _data(tag))]


def decimal_mark(locale: Locale) -> str:
    regional = _data(f"{locale.language}_{locale.region}") if locale.region else None
    if regional and regional.territory != locale.region:
        regional = None
    return get_decimal_symbol(regional or _data(locale.language) or "en")


def region_of(locale: Locale) -> str | None:
    """The likeliest region if the tag has none, as India for Hindi. English has no likeliest."""
    if locale.region or locale.language == "en":
        return locale.region
    likely = get_global("likely_subtags")
    tag = likely.get(f"{locale.language}_{locale.script}") or likely.get(locale.language)
    return parse_locale(tag)[1] if tag else None


def scale_words(language: str) -> Iterator[tuple[str, int, bool]]:
    """Each word such as "Mio.", its value, and whether it is a form that follows a 1."""
    for data in _variants(language):
        for forms in data.compact_decimal_formats.values():
            for count, patterns in forms.items():
                for size, pattern in patterns.items():
                    word = re.fullmatch(r"0\s?([^0;]+)", pattern.pattern.replace("'", ""))
                    if word and int(size) <= _LARGEST_SCALE:
                        yield word[1], int(size), count == "one" or "one" not in forms


def unit_words(language: str, unit: str) -> Iterator[tuple[str, bool]]:
    """Each name of a unit of time, and whether it is a form that follows a 1."""
    for data in _variants(language):
        # Babel has no public way to list these.
        lengths = data._data["unit_patterns"].get(f"duration-{unit}", {})
        for length in ("long", "short"):
            for count, pattern in lengths.get(length, {}).items():
                if isinstance(pattern, str) and pattern.startswith("{0}"):
                    yield pattern[3:].strip(), count == "one" and length == "long"


@cache
def currencies_by_region() -> dict[str, str]:
    """The currency that each region uses today."""
    history: Any = get_global("territory_currencies")
    return {
        region: code
        for region, used in history.items()
        for code, _, until, is_tender in reversed(used)
        if is_tender and until is None
    }


@cache
def currency_codes() -> frozenset[str]:
    history: Any = get_global("territory_currencies")
    return frozenset(
        code
        for used in history.values()
        for code, _, until, is_tender in used
        if is_tender and (until is None or until[0] >= 2020)
    )


def currency_names(language: str, code: str) -> set[str]:
    """In the singular and in each plural."""
    names: set[str] = set()
    for data in _variants(language):
        names.update(data._data["currency_names_plural"].get(code, {}).values())
        names.add(data.currencies.get(code, code))
    return names - {code}


def currency_symbols(language: str, code: str) -> set[str]:
    return {data.currency_symbols.get(code, code) for data in _variants(language)} - {code}
