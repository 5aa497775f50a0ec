"""What a mistyped word may have been meant as."""

import re
from collections.abc import Iterator
from functools import cache
from string import ascii_lowercase

import numpy as np

from hotroute.model.runtime.arrays import Array
from hotroute.model.text.languages import read_english_words

NEVER = 1 << 30

_ALPHABETS = (
    ascii_lowercase,
    "".join(map(chr, range(0x430, 0x450))) + "\u0454\u0456",  # Cyrillic
    "".join(map(chr, range(0x3B1, 0x3CA))),  # Greek
)
_ENDING = re.compile(r"(?:s|ed|ing|ly)$")

# The fewest letters that a value must have, after each kind of slip. Only English has a
# dictionary to tell a slip from a word. `python -m benchmarks.lists DATA` measures these.
_DOUBLED_OR_SWAPPED, _ADDED_OR_DROPPED, _REPLACED = range(3)
_FEWEST_IN_ENGLISH, _FEWEST_ELSEWHERE = (5, 6, 7), (7, 9, NEVER)
_FEWEST_AT_THE_END = 8


@cache
def english_words() -> Array:
    """The sorted hashes of about 80,000 words, rare ones too."""
    return np.unique(np.fromiter(map(hash, read_english_words()), np.int64))


def is_english_word(word: str) -> bool:
    known = english_words()
    keys = {hash(word), hash(_ENDING.sub("", word))}
    return any(known[known.searchsorted(key) % len(known)] == key for key in keys)


def one_slip_away(typed: str, *, in_english: bool) -> dict[str, int]:
    """Each spelling that one slip turns into `typed`, with the fewest letters a value needs for it.

    A slip in the first letter never counts, and outside English nor does one in the last two.
    Such a spelling is more often another word, or another form of the word.
    """
    alphabet = next((letters for letters in _ALPHABETS if typed[0] in letters), "")
    found: dict[str, int] = {}
    for meant, kind in _edits(typed, alphabet) if alphabet else ():
        if in_english:
            at_the_end = meant[-1] != typed[-1] and kind != _DOUBLED_OR_SWAPPED
            fewest = _FEWEST_AT_THE_END if at_the_end else _FEWEST_IN_ENGLISH[kind]
        else:
            is_long = len(meant) >= _FEWEST_ELSEWHERE[kind]
            fewest = 0 if is_long and meant[-2:] == typed[-2:] else NEVER
        found[meant] = min(found.get(meant, NEVER), fewest if meant[0] == typed[0] else NEVER)
    return found


def _edits(typed: str, alphabet: str) -> Iterator[tuple[str, int]]:
    """A doubled vowel counts as an added letter, since it often makes another word."""

    def kind(letter: str, neighbours: str) -> int:
        is_doubled = letter in neighbours and letter not in "aeiou"
        return _DOUBLED_OR_SWAPPED if is_doubled else _ADDED_OR_DROPPED

    for place in range(len(typed) + 1):
        head, own, tail = typed[:place], typed[place : place + 1], typed[place + 1 :]
        for letter in alphabet:
            yield head + letter + own + tail, kind(letter, own)
            if own and letter != own:
                yield head + letter + tail, _REPLACED
        if own:
            yield head + tail, kind(own, tail[:1])
        if tail and own != tail[0]:
            yield head + tail[0] + own + tail[1:], _DOUBLED_OR_SWAPPED
