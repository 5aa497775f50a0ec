"""Finding the encoder's tokens that cover each word.

The tokenizer gives no offsets, so its pieces are looked for in the text. A wrong guess gives a
word a neighbour's state, and never a wrong offset.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from hotroute.model.text.edits import Span

_NOT_TEXT = re.compile(r"^(##(?=.)|Ġ|\[UNK]$|<unk>$)")


@lru_cache(maxsize=16_384)
def _fold_short(text: str) -> str:
    parts = unicodedata.normalize("NFKD", text).casefold()
    return "".join(c for c in parts if unicodedata.category(c)[0] in "LNPS" and c != "▁")


def _fold(text: str) -> str:
    """What is left of a text under any tokenizer's normalisation."""
    return _fold_short(text) if len(text) <= 32 else "".join(map(_fold_short, text))


def align(words: Sequence[str], pieces: Sequence[str], cut: int | None) -> dict[int, Span]:
    """For each word that the encoder read, its first and its last token.

    `cut` is the piece before which a long text's middle was dropped.
    """
    words = [_fold(word) for word in words]
    pieces = [_fold(_NOT_TEXT.sub("", piece)) for piece in pieces]
    if cut is None:
        return dict(enumerate(_align(words, pieces, whole=True)))
    head = _align(words, pieces[:cut], whole=False)
    tail = _align(_mirrored(words), _mirrored(pieces[cut:]), whole=False)
    word, piece = len(words) - 1, len(pieces) - 1
    ending = {word - i: (piece - last, piece - first) for i, (first, last) in enumerate(tail)}
    return dict(sorted((ending | dict(enumerate(head))).items()))


def _mirrored(texts: Sequence[str]) -> list[str]:
    return [text[::-1] for text in reversed(texts)]


def _align(words: Sequence[str], pieces: Sequence[str], whole: bool) -> list[Span]:
    starts, ends = _locate("".join(words), pieces, whole)
    found = []
    for word, end in zip(words, accumulate(map(len, words)), strict=True):
        if not whole and end - len(word) >= ends[-1]:
            break
        first = min(bisect_right(ends, end - len(word)), len(pieces) - 1)
        found.append((first, max(first, bisect_left(starts, end) - 1)))
    return found


def _locate(text: str, pieces: Sequence[str], whole: bool) -> tuple[list[int], list[int]]:
    """Where each piece starts and ends. Those that cannot be found share the gap they lie in."""
    starts: list[int] = []
    ends: list[int] = []
    cursor = lost = 0

    def share_gap(end: int) -> None:
        cuts = [cursor + (end - cursor) * i // max(lost, 1) for i in range(lost + 1)]
        starts.extend(cuts[:-1])
        ends.extend(cuts[1:])

    for piece in pieces:
        at = text.find(piece, cursor) if piece else -1
        if at < 0:
            lost += 1
            continue
        share_gap(at)
        starts.append(at)
        ends.append(at + len(piece))
        cursor, lost = ends[-1], 0
    share_gap(len(text) if whole else min(len(text), cursor + lost))
    return starts, ends
