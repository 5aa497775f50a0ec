"""Hashed words and word pairs: sparse features that catch what the encoder blurs, like names."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise
from typing import Self

import numpy as np

from hotroute.model.runtime.arrays import Array, Bools, Floats, Ints, spans
from hotroute.model.text import scripts
from hotroute.model.text.edits import EditedText
from hotroute.model.text.emoji import PICTURES
from hotroute.model.text.stand_ins import PLACEHOLDER_OF

# Scripts without spaces count a character as a word. Stored rows depend on this pattern.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+")
_WORD_OR_EMOJI = re.compile(f"{_WORD.pattern}|[{PICTURES}]")
_ASCII_WORD = re.compile("[a-z0-9]+")
_MOST_CHARACTERS = 2048
_GRAM = 4
_LONGEST_SPLIT_WORD = 24

_CONTRACTION = re.compile(
    r"\b(?:(do|does|did|is|are|was|were|has|have|had|could|would|should|ca|wo)n'?t|(can)not)\b"
    r"|(?<=[a-z])'(m|re|ve|ll)\b"
)
_IN_FULL = {"ca": "can", "wo": "will", "m": "am", "re": "are", "ve": "have", "ll": "will"}


def _ends(text: str) -> str:
    if len(text) > _MOST_CHARACTERS:
        return f"{text[: _MOST_CHARACTERS // 2]} {text[-_MOST_CHARACTERS // 2 :]}"
    return text


def _word_ids(text: str) -> list[int]:
    words = [word.encode() for word in _WORD.findall(_ends(text).casefold())]
    return sorted(set(map(zlib.crc32, (*words, *map(b" ".join, pairwise(words))))))


def _subword_ids(text: EditedText, *, any_script: bool) -> list[int]:
    """A repaired word also counts as it was typed, in case that was right after all.

    A masked value counts only as its kind, such as `[email]`.
    """
    folded = _ends(text.text).casefold().replace("\u2019", "'")
    find = scripts.words_in if any_script else _WORD_OR_EMOJI.findall
    if "'" in folded or "nt" in folded or "nnot" in folded:  # Far quicker than the pattern.
        folded = _CONTRACTION.sub(_in_full, folded)
    words = _ASCII_WORD.findall(folded) if folded.isascii() and not any_script else find(folded)
    ids = {zlib.crc32(pair.encode()) & ~1 for pair in map(" ".join, pairwise(words))}
    if any_script and not folded.isascii():
        ids.update(zlib.crc32(gram.encode()) | 1 for gram in scripts.grams_of(words))
    for start, end, replacement in text.edits:
        if text.unmasked and (placeholder := PLACEHOLDER_OF.get(text.sent[start:end])):
            words.append(placeholder)
        elif replacement:
            words += find(_ends(text.sent[start:end]).casefold())
    ids.update(*[_ids_of_word(word[:64]) for word in words])
    return sorted(ids)


def pair_id(first: str, second: str) -> int:
    """The id that `with_subwords` gives two neighbouring words, in lower case."""
    return zlib.crc32(f"{first} {second}".encode()) & ~1


def _in_full(contraction: re.Match[str]) -> str:
    if verb := contraction[1] or contraction[2]:
        return f"{_IN_FULL.get(verb, verb)} not"
    return f" {_IN_FULL[contraction[3]]}"


@lru_cache(maxsize=4096)
def _ids_of_word(word: str) -> tuple[int, ...]:
    """Its own id, which is even, and those of its character n-grams, which are odd."""
    grams: list[str] = []
    if _GRAM <= len(word) <= _LONGEST_SPLIT_WORD and word.isalpha():
        grams = [f"<{word}>"[start : start + _GRAM] for start in range(len(word) + 3 - _GRAM)]
    return zlib.crc32(word.encode()) & ~1, *(zlib.crc32(gram.encode()) | 1 for gram in grams)


def sorting_order(ids: Array) -> Ints:
    """A stable `argsort` of 32-bit ids. Sorting each with its place is many times quicker."""
    keys = ids.astype(np.int64) << 31 | np.arange(len(ids))
    keys.sort()
    order: Ints = keys & (1 << 31) - 1
    return order


def is_subword(ids: Array) -> Bools:
    odd: Bools = (ids & 1).astype(np.bool_)
    return odd


@dataclass(frozen=True)
class WordFeatures:
    """The features of some texts, end to end. Each text's make a vector of length one."""

    ids: Array
    counts: Ints
    values: Array | None = None
    """One for each id. None where all of a text's features have the same value."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        return cls._from_lists([_word_ids(text) for text in texts])

    @classmethod
    def with_subwords(cls, texts: Sequence[EditedText], *, any_script: bool = False) -> Self:
        """Also character n-grams and emoji, and with contractions written in full."""
        return cls._from_lists([_subword_ids(text, any_script=any_script) for text in texts])

    @classmethod
    def _from_lists(cls, each: Sequence[Sequence[int]]) -> Self:
        ids = np.fromiter(chain.from_iterable(each), np.uint32)
        return cls(ids, np.array([len(words) for words in each], np.int64))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        ids, counts = zip(*((part.ids, part.counts) for part in parts), strict=True)
        values = [part.values for part in parts if part.values is not None]
        joined = np.concatenate(values) if values else None
        return cls(np.concatenate(ids), np.concatenate(counts), joined)

    def take(self, texts: Array) -> Self:
        starts = np.cumsum(self.counts) - self.counts
        places = spans(starts[texts], self.counts[texts])
        values = None if self.values is None else self.values[places]
        return type(self)(self.ids[places], self.counts[texts], values)

    def between(self, start: int, stop: int) -> Self:
        own = slice(self.counts[:start].sum(), self.counts[:stop].sum())
        values = None if self.values is None else self.values[own]
        return type(self)(self.ids[own], self.counts[start:stop], values)

    def owners(self) -> Ints:
        """The text that each id belongs to."""
        return np.arange(len(self.counts)).repeat(self.counts)

    def sizes(self) -> Floats:
        """The value of each id."""
        if self.values is None:
            return np.repeat(self.even_sizes(), self.counts)
        return self.values.astype(np.float32)

    def even_sizes(self) -> Floats:
        """For each text, the value of its features if all have the same."""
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
        order = sorting_order(joined)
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

    def matches(self, words: WordFeatures) -> tuple[Ints, Ints]:
        """How many places in this index hold each id of `words`, and all those places."""
        starts = self.ids.searchsorted(words.ids)
        lengths = self.ids.searchsorted(words.ids, "right") - starts
        return lengths, spans(starts, lengths)

    def products(self, words: WordFeatures, rows: int) -> Floats:
        """The dot product of each text with each row."""
        lengths, places = self.matches(words)
        cells, terms = self.rows.take(places), self.weights.take(places)
        if len(words.counts) > 1:
            cells = cells + (words.owners() * rows).repeat(lengths)
        if words.values is not None:
            terms *= words.sizes().repeat(lengths)
        sums = np.bincount(cells, terms, len(words.counts) * rows)
        products = sums.reshape(len(words.counts), rows).astype(np.float32)
        return products * words.even_sizes()[:, None] if words.values is None else products
