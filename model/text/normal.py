"""Unicode normalisation in linear time.

The standard library sorts a run of combining marks in quadratic time, and holds the interpreter's
lock throughout. So a long text is normalised in pieces.
"""

import unicodedata
from collections.abc import Iterator
from typing import Literal

_PIECE = 128
_LONGEST_RUN = 32  # Unicode's stream-safe format allows 30 marks, and no language needs more.


def normal_form(form: Literal["NFC", "NFKC"], text: str) -> str:
    """As `unicodedata.normalize`, except that a longer run of marks is sorted in parts."""
    if len(text) <= 2 * _PIECE or text.isascii():
        return unicodedata.normalize(form, text)
    return "".join(unicodedata.normalize(form, piece) for piece in _pieces(text))


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end, latest = start + _PIECE, min(len(text), start + _PIECE + _LONGEST_RUN)
        while end < latest and _joins_previous(text[end]):
            end += 1
        yield text[start:end]
        start = end


def _joins_previous(character: str) -> bool:
    first = unicodedata.normalize("NFKD", character)[0]
    return unicodedata.category(first)[0] == "M" or "\u1160" <= first <= "\u11ff"  # Hangul.


def normalise(text: str) -> str:
    """The form in which two texts count as the same example."""
    folded = normal_form("NFKC", text).casefold()
    return " ".join(folded.split()).rstrip(".?!。 ") or folded
