"""Hashed words and word pairs: sparse features that catch what the encoder blurs, like names."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from hotroute.model.arrays import Array, Floats, Ints, spans

# Scripts without spaces count a character as a word. Stored rows depend on this pattern.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+")
_MOST_CHARACTERS = 2048


def _word_ids(text: str) -> list[int]:
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[: _MOST_CHARACTERS // 2]} {text[-_MOST_CHARACTERS // 2 :]}"
    words = [word.encode() for word in _WORD.findall(text.casefold())]
    return sorted(set(map(zlib.crc32, (*words, *map(b" ".join, pairwise(words))))))


@dataclass(frozen=True)
class Words:
    """The features of some texts, end to end. Each text's make a vector of length one."""

    ids: Array
    counts: Ints

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        each = [_word_ids(text) for text in texts]
        ids = np.array([word for words in each for word in words], np.uint32)
        return cls(ids, np.array([len(words) for words in each], np.int64))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        ids, counts = zip(*((part.ids, part.counts) for part in parts), strict=True)
        return cls(np.concatenate(ids), np.concatenate(counts))

    def take(self, texts: Array) -> Self:
        starts = np.cumsum(self.counts) - self.counts
        return type(self)(self.ids[spans(starts[texts], self.counts[texts])], self.counts[texts])

    def owners(self) -> Ints:
        """The text that each id belongs to."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def sizes(self) -> Floats:
        """The value of each of a text's features."""
        sizes: Floats = np.maximum(self.counts, 1).astype(np.float32) ** -0.5
        return sizes


@dataclass(frozen=True)
class WordIndex:
    """Every row's word weights, sorted by word, so that a text touches only its own words."""

    ids: Array
    rows: Array
    weights: Floats

    @classmethod
    def of(cls, ids: Sequence[Array], weights: Sequence[Floats], numbers: Array) -> Self:
        joined = np.concatenate([np.empty(0, np.uint32), *ids])
        rows = np.repeat(numbers, [len(each) for each in ids])
        order = joined.argsort(kind="stable")
        return cls(
            joined[order], rows[order], np.concatenate([np.empty(0, np.float32), *weights])[order]
        )

    def moved(self, moves: Array) -> Self:
        """With each row at its new place, or gone where that is -1."""
        if np.array_equal(moves, np.arange(len(moves))):
            return self
        rows = moves[self.rows]
        stays = rows >= 0
        return type(self)(self.ids[stays], rows[stays], self.weights[stays])

    def merged(self, other: Self) -> Self:
        if not len(self.ids) or not len(other.ids):
            return self if len(self.ids) else other
        places = self.ids.searchsorted(other.ids, "right")
        return type(self)(
            np.insert(self.ids, places, other.ids),
            np.insert(self.rows, places, other.rows),
            np.insert(self.weights, places, other.weights),
        )

    def matches(self, words: Words) -> tuple[Ints, Ints]:
        """Each pair of a text and a place in this index that holds one of its words."""
        starts = self.ids.searchsorted(words.ids)
        lengths = self.ids.searchsorted(words.ids, "right") - starts
        return np.repeat(words.owners(), lengths), spans(starts, lengths)

    def products(self, words: Words, rows: int) -> Floats:
        """The dot product of each text with each row."""
        texts, places = self.matches(words)
        cells = texts * rows + self.rows[places]
        sums = np.bincount(cells, self.weights[places], len(words.counts) * rows)
        return sums.reshape(len(words.counts), rows).astype(np.float32) * words.sizes()[:, None]
