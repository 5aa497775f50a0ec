"""Cutting an utterance into the words that slots are made of.

Words are cut from the utterance as it was sent, and never from a tokenizer's normal form of it, so
their offsets cannot drift.
"""

import re
import unicodedata
from functools import lru_cache

from hotroute.model.text.edits import Span

# Thai and Lao, Tibetan and Myanmar, Khmer, then kana, Han and Hangul: scripts that put no space
# between words or before a particle. Each of their letters is a word.
_UNSPACED = re.compile(
    "[\u0e00-\u109f\u1100-\u115f\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f"
    "\U00020000-\U0003ffff]"
)
# Beside combining marks: Hangul vowels and finals, half-width voicing marks, skin tones, flag tags.
_JOINING = re.compile("[\u1160-\u11ff\uff9e\uff9f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")
_WORD = re.compile(r"a[am]*(?:z[am]+)*|d[dm]*|(?:ff|[fso])(?:m|zo)*")
_NUMBER = re.compile(r"\d[.,]\d")
# Accents; and spaces and joining marks, unless they stand between digits or are a number's sign.
IGNORED_MARKS = re.compile(
    r"[\u0300-\u036f'\u2019`\u02bc]|(?<=\D)[\s._\u2010-\u2015-]|[\s._\u2010-\u2015-](?!\d)"
)


@lru_cache(maxsize=8192)
def _kind(character: str) -> str:
    """One letter for `_WORD`: alphabetic, digit, single, mark, joiner, flag half, other, space."""
    category = unicodedata.category(character)
    if category[0] == "M" or _JOINING.match(character):
        return "m"
    if character in "\u200c\u200d\u00ad":
        return "z"
    if category[0] == "Z" or category in ("Cc", "Cf"):
        return " "
    if category[0] == "L":
        return "s" if _UNSPACED.match(character) else "a"
    if "\U0001f1e6" <= character <= "\U0001f1ff":
        return "f"
    return "d" if category == "Nd" else "o"


def split_words(text: str) -> list[Span]:
    """Runs of letters, runs of digits, and single signs, each with its combining marks."""
    return [match.span() for match in _WORD.finditer("".join(map(_kind, text)))]


def is_spaced_word(text: str) -> bool:
    """Whether it is all letters, digits and underscores, of scripts that space their words."""
    return all(character == "_" or _kind(character) in "adm" for character in text)


def cuts_a_word(text: str, at: int) -> bool:
    """`lamp_2`, `QP48213` and `49.99` are one word each."""
    if not 0 < at < len(text):
        return False
    pair = text[at - 1 : at + 1]
    return is_spaced_word(pair) or bool(_NUMBER.search(text, max(0, at - 2), at + 2))


def stands_alone(text: str, start: int, end: int) -> bool:
    return not (cuts_a_word(text, start) or cuts_a_word(text, end))


def overlap(first: Span, second: Span) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def loose_key(text: str) -> str:
    """The same for "Wi-Fi", "wi fi" and "wifi", and for "Zürich" and "zurich"."""
    folded = text.lower() if text.isascii() else unicodedata.normalize("NFKD", text).casefold()
    return folded if folded.isalnum() else IGNORED_MARKS.sub("", folded) or folded
