"""Listed values that are typed as a plural, or with one slip.

The spellings that a text may have meant are looked up, so the work does not grow with a list.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hotroute.model.slots.lists import ValueList, WordRuns
from hotroute.model.slots.plurals import singulars
from hotroute.model.slots.slips import is_english_word, one_slip_away
from hotroute.model.text.edits import Span
from hotroute.model.text.small_words import FUNCTION_WORDS, word_set

PLURAL, SLIP = 0.8, 0.5
"""The confidence of each kind of match."""
MOST_LETTERS_MORE = 3
"""By which a plural is longer than its singular."""

_MOST_WORDS, _WORDS_JUDGED = 4, 40
_MOST_SLIPS = 6  # Unknown words that are tried, in one window.
_MANY_NAMES = 1_000  # In a list this long, an entry with a capital is taken for a name.
_SHORTEST, _LONGEST = 3, 32
_NUMBERS = word_set(
    """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand million billion dozen first second third fourth fifth sixth seventh eighth
    ninth tenth"""
)
_COUNTS = _NUMBERS | word_set(
    """some any many few several more both these those zwei drei vier funf dos tres cuatro cinco
    deux trois quatre cinq due tre quattro cinque dois duas quatro twee drie vijf"""
)
_ROMAN_NUMBER = re.compile("[ivxl]+")
_CODE_BEFORE, _CODE_AFTER = re.compile(r"(?:[@#\\=]|\w[./]|\d-)$"), re.compile(r"[@=\\]|\.\w|-\d")


class NearMatch(NamedTuple):
    span: Span
    value: str
    confidence: float


class _Guess(NamedTuple):
    first: int
    last: int
    confidence: float
    """0 for an unlikely slip, which gives no value but can be the rival of one."""


class NearSpellings:
    """What the words of one window may have been meant as. It serves all lists of a domain."""

    def __init__(self, words: WordRuns, lists: Sequence[ValueList], language: str) -> None:
        self._words, self._language, self._lists = words, language, lists
        self._longest = max(each.longest for each in lists)
        self._guesses = defaultdict[str, list[_Guess]](list)
        """By the `loose_key` that was meant, those that some list has."""
        plain = [place for place in range(len(words.keys)) if self._is_plain(place)]
        for place in plain:
            if forms := singulars(words.keys[place], language):
                self._add(place, dict.fromkeys(forms, 0), PLURAL)
        unknown = [place for place in plain if self._is_unknown(words.keys[place])]
        in_english = bool(unknown) and language == "en" and self._looks_english()
        for place in unknown[:_MOST_SLIPS]:
            slips = one_slip_away(words.keys[place], in_english=in_english)
            self._add(place, slips, SLIP)

    def find(self, values: ValueList) -> Iterator[NearMatch]:
        """Words that are equally near to two values give neither."""
        found = defaultdict[Span, dict[str, float]](dict)
        for key, listed, value in values.entries(self._guesses):
            for guess in self._guesses[key]:
                own = found[guess.first, guess.last]
                is_allowed = not values.is_code(key) and self._can_be(guess, listed, values)
                own[value] = max(own.get(value, 0.0), guess.confidence * is_allowed)
        for (first, last), near in sorted(found.items()):
            plurals = {value: each for value, each in near.items() if each == PLURAL}
            (value, confidence), *rivals = (plurals or near).items()
            if confidence and not rivals:
                span = self._words.spans[first][0], self._words.spans[last][1]
                yield NearMatch(span, value, confidence)

    def _is_plain(self, place: int) -> bool:
        """Whether it is a word, and no part of a code or an address."""
        words = self._words
        key, (start, end) = words.keys[place], words.spans[place]
        return (
            _SHORTEST <= len(key) <= min(_LONGEST, self._longest + MOST_LETTERS_MORE)
            and key.isalpha()
            and not _CODE_BEFORE.search(words.text, max(0, start - 2), start)
            and not _CODE_AFTER.match(words.text, end)
        )

    def _is_unknown(self, key: str) -> bool:
        if len(key) <= _SHORTEST or _ROMAN_NUMBER.fullmatch(key):
            return False
        return not (self._is_listed(key) or is_english_word(key))

    def _looks_english(self) -> bool:
        """A request with no locale may be in any language. One of its unknown words is the slip."""
        keys = [key for key in self._words.keys[:_WORDS_JUDGED] if key.isalpha() and len(key) > 1]
        others = sum(not (is_english_word(key) or self._is_listed(key)) for key in keys) - 1
        return 4 * others <= len(keys) - 1

    def _is_listed(self, key: str) -> bool:
        return any(key in each for each in self._lists)

    def _add(self, place: int, spellings: Mapping[str, int], confidence: float) -> None:
        """For each run of words around this one, unless a list has that run as it is typed.

        `spellings` gives the fewest letters that the run must have for each.
        """
        keys = self._words.keys
        for first in range(max(0, place - _MOST_WORDS + 1), place + 1):
            for last in range(place, min(first + _MOST_WORDS, len(keys))):
                before, after = "".join(keys[first:place]), "".join(keys[place + 1 : last + 1])
                typed = before + keys[place] + after
                if len(typed) > self._longest + MOST_LETTERS_MORE or not typed.isalpha():
                    break
                if self._is_listed(typed):
                    continue
                meant = {before + spelling + after: spelling for spelling in spellings}
                for key in {key for each in self._lists for key, _, _ in each.entries(meant)}:
                    is_likely = len(key) >= spellings[meant[key]] and meant[key] not in _NUMBERS
                    self._guesses[key].append(_Guess(first, last, confidence * is_likely))

    def _can_be(self, guess: _Guess, listed: str, values: ValueList) -> bool:
        words, (first, last, confidence) = self._words, guess
        if not words.can_be(first, last, listed) or listed.lower() in FUNCTION_WORDS:
            return False
        joins_words = first < last and listed.isalpha()  # As "cheese burgers" does.
        if joins_words and not (confidence == PLURAL and self._language == "en"):
            return False
        before = words.keys[first - 1] if first else ""
        if (
            confidence != PLURAL
            or not listed[0].isupper()
            or before.isdecimal()
            or before in _COUNTS
        ):
            return True
        # "Call Williams" is not about William, but "two Margheritas" is about Margherita.
        has_capital = first > 0 and words.text[words.spans[first][0]].isupper()
        return len(values) < _MANY_NAMES and not (has_capital and self._language != "de")
