"""A number for each of some words, kept without the words.

A base outlives the examples that it was trained on, so it must not hold their words.
"""

import zlib
from collections.abc import Iterator, Mapping
from typing import Self

import numpy as np

from hotroute.model.runtime.arrays import Array


def _hash(word: str) -> int:
    """Stored format. With 32 bits, the speller would take some slips for known words."""
    spelt = word.encode()
    return zlib.crc32(spelt) << 31 ^ zlib.adler32(spelt)


class HashedWords(Mapping[str, int]):
    """A word can be looked up, but the words cannot be listed."""

    def __init__(self, hashes: Array, numbers: Array) -> None:
        self.hashes, self.numbers = hashes, numbers
        self._numbers: dict[int, int] = dict(zip(hashes.tolist(), numbers.tolist(), strict=True))

    @classmethod
    def of(cls, numbers: Mapping[str, int]) -> Self:
        hashes = np.array(list(map(_hash, numbers)), np.int64)
        return cls(hashes, np.array(list(numbers.values()), np.int32))

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and _hash(word) in self._numbers

    def __getitem__(self, word: str) -> int:
        return self._numbers[_hash(word)]

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[str]:
        raise TypeError("Only the hashes of these words are kept.")
