"""Repairing slips in any alphabet: an unknown word becomes a word of the examples one slip away.

There is no dictionary to say that a word is right. So short words are left alone, and so are the
words that the encoder knows whole.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from hotroute.model.runtime.arrays import Array
from hotroute.model.text.edits import TextEdit, ends_of
from hotroute.model.text.hashed_words import HashedWords
from hotroute.model.text.languages import listed
from hotroute.model.text.scripts import MARKS, UNSPACED
from hotroute.model.text.spelling import count_words, in_case_of

_LETTER = rf"(?:[^\W\d_{UNSPACED}\uac00-\ud7af]|[{MARKS}])"
_LETTERS = re.compile(f"{_LETTER}+")
# A word that touches a digit or the punctuation of an address or a code is skipped.
_WORD = re.compile(
    rf"(?<![\w@#$/\\=&{MARKS}])(?<!\w[-.:]){_LETTER}{{5,24}}(?![\w@/\\={MARKS}]|[-.:]\w)"
)
_MOST_LETTERS = 64
_REMEMBERED = 1_024
_MOST_LOOKUPS = 6  # In one text.
_LEAST_FOR_ANY_SLIP = 7  # Letters. Many shorter words differ from another in one letter.


def words_and_alphabet(texts: Iterable[str]) -> tuple[HashedWords, str]:
    """How many of the texts have each word, and the commonest letters, sorted."""
    counts = count_words(texts, _LETTERS)
    letters = Counter("".join(counts)).most_common(_MOST_LETTERS)
    return HashedWords.of(counts), "".join(sorted(letter for letter, _ in letters))


class OwnWordsSpeller:
    def __init__(
        self,
        examples: HashedWords,
        alphabet: str,
        english: Array,
        pieces: Callable[[str], list[int]],
    ) -> None:
        """`pieces` cuts a text as the encoder does."""
        self._examples, self._alphabet = examples, alphabet
        self._english, self._pieces = english, pieces
        self._found: dict[str, str] = {}

    def edits(self, text: str, skip: Sequence[TextEdit] = ()) -> list[TextEdit]:
        """Words that the edits in `skip` touch are not looked at."""
        words = (word for start, end in ends_of(text) for word in _WORD.finditer(text, start, end))
        unknown = [word for word in words if word[0].lower() not in self._examples]
        return [
            TextEdit(*word.span(), in_case_of(word[0], repair))
            for word in unknown[:_MOST_LOOKUPS]
            if not any(edit.start < word.end() and word.start() < edit.end for edit in skip)
            and (repair := self._best(word[0].lower()))
        ]

    def _best(self, typed: str) -> str:
        if (found := self._found.get(typed)) is None:
            if len(self._found) >= _REMEMBERED:
                self._found = {}
            found = self._found[typed] = "" if self._is_a_word(typed) else self._search(typed)
        return found

    def _is_a_word(self, typed: str) -> bool:
        whole = any(len(self._pieces(form)) == 1 for form in (typed, typed.capitalize()))
        return whole or bool(listed([typed], self._english))

    def _search(self, typed: str) -> str:
        known = filter(self._examples.__contains__, self._one_slip_away(typed))
        return max(known, key=self._examples.__getitem__, default="")

    def _one_slip_away(self, typed: str) -> Iterator[str]:
        """The first letter is taken to be right."""
        any_slip = len(typed) >= _LEAST_FOR_ANY_SLIP
        for place in range(1, len(typed) + 1):
            head, tail = typed[:place], typed[place:]
            yield from (head + letter + tail for letter in self._alphabet)
            if len(tail) > 1:
                yield head + tail[1] + tail[0] + tail[2:]
            if tail and (any_slip or tail[0] == head[-1]):
                yield head + tail[1:]
            if tail and any_slip:
                yield from (head + letter + tail[1:] for letter in self._alphabet)
