"""Words in any script, and the pieces that stand for words where a script has no spaces."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from hotroute.model.text.emoji import PICTURES
from hotroute.model.text.normal import normal_form

# Stored rows depend on all that is in this file.
_HAN = "\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_KANA = "\u3041-\u3096\u30a1-\u30fa\u30fc"
_SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3"  # Thai, Lao, Myanmar and Khmer.
UNSPACED = _HAN + _KANA + _SOUTHEAST_ASIAN
MARKS = "\u0300-\u036f\u0900-\u0963\u0970-\u0dff\u0f71-\u0fbc"
"""With the letters of India's scripts. To `re`, a vowel sign is no part of a word."""

_WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[{MARKS}])+|[{PICTURES}]")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match
_IS_HAN = re.compile(f"[{_HAN}]").search
_IS_HANGUL = re.compile("[\uac00-\ud7af]").match
# Writers may leave out the vowel points of Hebrew and Arabic, joiners, and the dot of a folded İ.
_OPTIONAL = re.compile("[\u0307\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670\u200c\u200d]")
_SAME_LETTERS = str.maketrans("\u0451\u0622\u0623\u0625", "\u0435\u0627\u0627\u0627")
_LONGEST_WORD = 24


def words_in(folded: str) -> list[str]:
    """In a script without spaces, each character is a word."""
    if not folded.isascii():
        folded = _OPTIONAL.sub("", normal_form("NFKC", folded)).translate(_SAME_LETTERS)
    return _WORD.findall(folded)


def grams_of(words: Sequence[str]) -> Iterator[str]:
    """The pieces that words, pairs of words and 4-grams of plain letters would miss."""
    for unspaced, group in groupby(words, lambda word: bool(_IS_UNSPACED(word))):
        if unspaced:  # A word of Han is one or two characters, and others have more.
            run = "".join(group)
            yield from (gram for gram in _grams(run, 3) + _grams(run, 4) if not _IS_HAN(gram))
            continue
        for word in (word for word in group if len(word) <= _LONGEST_WORD):
            if _IS_HANGUL(word):  # Particles are written onto a word, and a letter is a syllable.
                yield from _grams(f"<{word}", 2)
            elif not (word.isalnum() or word.isascii()):
                yield from _grams(f"<{word}>", 4)


def _grams(text: str, size: int) -> list[str]:
    return [text[start : start + size] for start in range(len(text) + 1 - size)]
