"""Repairing slips of the finger: an unknown word becomes the likeliest known word one slip away.

A word is known if the examples, the encoder or an English dictionary have it. Without a dictionary
a rare word is hard to tell from a slip, so other languages have the warier `own_spelling`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse
from string import ascii_lowercase

from hotroute.model.runtime.arrays import Array
from hotroute.model.text.edits import TextEdit, ends_of
from hotroute.model.text.hashed_words import HashedWords
from hotroute.model.text.languages import listed

# A word that touches a digit, an apostrophe or the punctuation of an address or a code is skipped.
_WORD = re.compile(
    r"(?<![\w@#$/\\'\u2019=&\u0300-\u036f])(?<!\w[-.:])[A-Za-z]{2,24}"
    r"(?![\w@/\\=\u0300-\u036f]|[-.:'\u2019]\w)"
)
_LETTERS = re.compile("[a-z]{2,24}")
_SHORT_FORMS = frozenset(
    "dont doesnt didnt cant wont isnt arent wasnt werent hasnt havent hadnt couldnt wouldnt "  # noqa: SIM905
    "shouldnt im ive youre theyre whats thats wheres hows pls plz thx".split()
)
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEYS = {key: (y, x + y / 2) for y, row in enumerate(_KEYBOARD) for x, key in enumerate(row)}
_NEIGHBOURS = {
    key: {other for other, (v, u) in _KEYS.items() if abs(y - v) <= 1 and abs(x - u) <= 1.5}
    for key, (y, x) in _KEYS.items()
}

_MOST_WORDS = 50_000
_REMEMBERED = 1_024
_QUICKLY_READ = 256  # Characters.
_MOST_LOOKUPS = 12  # In one text.
# `python -m benchmarks.messy DATA --split dev` measures these.
# The chance of each slip, relative to a swap of two letters.
_DROP, _DOUBLE, _NEIGHBOUR, _STRAY_KEY, _VOWEL, _OTHER = 1.0, 1.0, 0.25, 0.1, 0.05, 0.004
_GENERAL_SHARE = 0.05  # Of a request's words, those that no example has.
_LEAST_CHANCE = 1e-7
_SURE_CHANCE = 1e-4  # Only a word of the examples gets this far.


def count_words(texts: Iterable[str], letters: re.Pattern[str] = _LETTERS) -> dict[str, int]:
    """How many of the texts have each word, for the commonest words."""
    counts = Counter(word for text in texts for word in set(letters.findall(text.lower())))
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:_MOST_WORDS])


class Speller:
    def __init__(
        self, examples: HashedWords, general: Mapping[str, int], dictionary: Array
    ) -> None:
        """`examples` gives the count of each word, and `general` its rank in the language."""
        self._examples, self._general, self._dictionary = examples, general, dictionary
        self._total = int(examples.numbers.sum()) + 1000
        # Not an `lru_cache` of a method, whose cycle would keep a dropped model in memory.
        self._found: dict[str, tuple[str, float]] = {}

    def edits(self, text: str, skip: Sequence[TextEdit] = ()) -> list[TextEdit]:
        """Words that the edits in `skip` remove are not looked at."""
        if self._knows_all(text):
            return []
        words = [word for start, end in ends_of(text) for word in _WORD.finditer(text, start, end)]
        if removed := [edit for edit in skip if edit.end - edit.start > 2]:
            words = [w for w in words if not any(e.start <= w.start() < e.end for e in removed)]
        unknown = [word for word in words if not self._knows(word[0].lower())]
        edits, doubtful = [], 0
        for word in unknown[:_MOST_LOOKUPS]:
            typed, (repair, chance) = word[0], self._best(word[0].lower())
            doubtful += chance < _SURE_CHANCE
            if chance >= (_SURE_CHANCE if _may_be_a_name(word) else _LEAST_CHANCE):
                edits.append(TextEdit(*word.span(), in_case_of(typed, repair)))
        # Many unknown words mean another language, or no language, and not many slips.
        return [] if doubtful >= 2 and 3 * len(unknown) > len(words) else edits

    def _knows_all(self, text: str) -> bool:
        """A quick test, true of most requests. It looks only at the tokens that are not common."""
        rare = " ".join(filterfalse(self._general.__contains__, text.split()))
        is_short = len(rare) < _QUICKLY_READ
        return is_short and all(map(self._knows, map(str.lower, _WORD.findall(rare))))

    def _best(self, typed: str) -> tuple[str, float]:
        if (found := self._found.get(typed)) is None:
            if len(self._found) >= _REMEMBERED:
                self._found = {}
            found = self._found[typed] = self._search(typed)
        return found

    def _knows(self, word: str) -> bool:
        if word in self._general or word in self._examples or word in _SHORT_FORMS:
            return True
        return bool(listed([word], self._dictionary))

    def _chance(self, word: str) -> float:
        rank = self._general.get(word)
        general = 0.0 if rank is None else _GENERAL_SHARE * 0.1 / (rank + 100)
        return self._examples.get(word, 0) / self._total + general

    def _search(self, typed: str) -> tuple[str, float]:
        """The likeliest repair, and its chance."""
        plural = len(typed) > 4 and typed[-2] != typed[-1] == "s"
        if plural and self._knows(typed[:-1]):
            return typed, 0.0
        chances: dict[str, float] = {}
        for word, slip in _one_slip_away(typed):
            if word in self._examples or word in self._general:
                chances[word] = chances.get(word, 0.0) + slip * self._chance(word)
        if not chances and len(typed) > 6:  # A long word has few neighbours, even in a dictionary.
            likely = (word for word, slip in _one_slip_away(typed) if slip >= _NEIGHBOUR)
            chances = dict.fromkeys(listed(list(likely), self._dictionary), _LEAST_CHANCE)
        best = max(chances, key=chances.__getitem__, default=typed)
        # Nearly every short string is one slip from some word.
        return best, chances.get(best, 0.0) * min(1.0, 10.0 ** (len(typed) - 5))


def _one_slip_away(typed: str) -> Iterator[tuple[str, float]]:
    """Each string that may have been meant, with the chance of the slip."""
    for place in range(len(typed) + 1):
        head, tail = typed[:place], typed[place:]
        rarity = 1.0 if place else 0.3  # First letters are seldom wrong.
        for letter in ascii_lowercase:
            yield head + letter + tail, _DROP * rarity
        if not tail:
            return
        key, rest, beside = tail[0], tail[1:], head[-1:] + tail[1:2]
        if rest:
            yield head + rest[0] + key + rest[1:], rarity
        stray = _OTHER if _NEIGHBOURS[key].isdisjoint(beside) else _STRAY_KEY
        yield head + rest, (_DOUBLE if key in beside else stray) * rarity
        for letter in ascii_lowercase:
            far = _VOWEL if key in "aeiou" and letter in "aeiou" else _OTHER
            yield head + letter + rest, (_NEIGHBOUR if letter in _NEIGHBOURS[key] else far) * rarity


def _may_be_a_name(word: re.Match[str]) -> bool:
    """It has a capital that the start of a sentence does not explain."""
    if word[0].islower():
        return False
    before = word.string[max(0, word.start() - 3) : word.start()].rstrip(" ")
    return not word[0].istitle() or before[-1:] not in ("", ".", "!", "?", "\n")


def in_case_of(typed: str, repair: str) -> str:
    if typed.isupper():
        return repair.upper()
    return repair.capitalize() if typed[0].isupper() else repair
