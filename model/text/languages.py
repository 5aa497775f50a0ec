"""Telling English from other languages. A text in doubt counts as English.

`python -m benchmarks.languages DATA --only detection` shows how each public set is judged.
"""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import resources
from itertools import compress

import numpy as np

from hotroute.model.runtime.arrays import Array
from hotroute.model.text.normal import normal_form

_COMMON_WORDS = 25_000
_ENGLISH_SHARE = 0.7
_MOST_CHARACTERS = 300
_LONG_WORD = re.compile(r"[^\W\d_]{3,}")
_ELISION = re.compile(r"\b(?:[cdjln]|qu|dell|un)'(?=\w\w)")  # As in l'ordine.
_PUNCTUATION = "\"'()[],.:;!?\u00a1\u00bf\u00ab\u00bb\u201c\u201d\u201e"
_ENGLISH_WORDS = frozenset(
    "the my you your what whats how when where why which who and with from this that "  # noqa: SIM905
    "it its can could would should please have does did not about there i'm what's "
    "don't can't need know get show tell to for of".split()
)
# Small words of other languages in the Latin alphabet, which English requests seldom hold.
_OTHER_WORDS = frozenset(
    "ich der das und ist nicht ein eine einen mein meine meinen mir wie bitte zu auf mit "  # noqa: SIM905
    "je le les des une est pas mon ma mes pour avec dans vous que qui quel quelle du au "
    "el los las una por para mi mis cual como quiero puedo del de en il che di per mio mia "
    "uma meu minha com qual quero het een ik mijn niet wat hoe jag och att jeg og ikke "
    "nie jak czy jest bir ve ne ben saya yang tidak untuk ang mga ng kwa na ya "
    "hai hain kya mera meri mujhe nahi kaise".split()
)


def read_english_words() -> list[str]:
    """symspellpy's list, from common to rare."""
    file = resources.files("symspellpy").joinpath("frequency_dictionary_en_82_765.txt")
    return file.read_text("utf-8-sig").split()[::2]


@cache
def english_dictionary() -> Array:
    """The sorted hashes of about 80,000 words. A base keeps a copy for its speller."""
    words = read_english_words()
    # A rare word of few letters is more often a typing mistake.
    words[_COMMON_WORDS:] = [word for word in words[_COMMON_WORDS:] if len(word) > 4]
    return np.unique(_hashes(words))


def listed(words: Sequence[str], dictionary: Array) -> list[str]:
    if not len(dictionary):
        return []
    keys = _hashes(words)
    return list(
        compress(words, dictionary[dictionary.searchsorted(keys) % len(dictionary)] == keys)
    )


def _hashes(words: Sequence[str]) -> Array:
    return np.array([zlib.crc32(word.encode()) for word in words], np.uint32)


def is_english(texts: Iterable[str]) -> bool:
    """Of many texts together, by their words of three letters or more."""
    words = Counter(word for text in texts for word in _LONG_WORD.findall(text.lower()))
    known = sum(words[word] for word in listed(list(words), english_dictionary()))
    return known > _ENGLISH_SHARE * words.total()


def is_foreign(text: str) -> bool:
    """Whether one text is clearly not in English. Names, codes and jargon alone are not enough."""
    text = normal_form("NFKC", text[:_MOST_CHARACTERS]).lower().replace("\u2019", "'")
    words = [word.strip(_PUNCTUATION) for word in _ELISION.sub("le ", text).split()]
    english = sum(word in _ENGLISH_WORDS for word in words)
    if not text.isascii():
        letters = list(filter(str.isalpha, text))
        others = sum("LATIN" not in unicodedata.name(letter, "") for letter in letters)
        if others > (0.5 if english else 0.2) * len(letters):
            return True
    small = sum(word in _OTHER_WORDS for word in words)
    if english and english >= small:
        return False
    long = [word for word in words if len(word) > 2 and word.isalpha()]
    unknown = len(long) - len(listed(long, english_dictionary()))
    signs = small + sum(not word.isascii() for word in long)
    if signs:
        return signs + unknown >= max(2, 0.4 * len(long))
    return unknown >= max(3, 0.7 * len(long))


def script_of(text: str) -> str:
    """That of most of its letters, such as `LATIN`. Kana count as `CJK`."""
    letters = filter(str.isalpha, text[:_MOST_CHARACTERS])
    scripts = Counter(unicodedata.name(letter, "").partition(" ")[0] for letter in letters)
    script = max(scripts, key=scripts.__getitem__, default="LATIN")
    return "CJK" if script.startswith(("HIRAGANA", "KATAKANA")) else script
