"""Fitting token sequences into a few fixed shapes. Nothing here depends on the device."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from hotroute.model.encoders.tokens import micro_batches
from hotroute.model.runtime.arrays import Ints

PADDING = -1
MOST_ROWS = 512
MOST_TOKENS = 16_384
_SHORTEST = 16


class Shape(NamedTuple):
    rows: int
    length: int

    @property
    def cells(self) -> int:
        return self.rows * self.length


def shapes(limit: int) -> list[Shape]:
    """Every shape that `plan` can give for sequences of up to `limit` tokens, largest first."""
    lengths = {_length(tokens) for tokens in range(1, limit + 1)}
    found = [
        Shape(1 << power, min(length, limit))
        for length in lengths
        for power in range(min(MOST_ROWS, MOST_TOKENS // length).bit_length())
    ]
    return sorted(found, key=lambda shape: (shape.cells, shape.length), reverse=True)


def plan(sequences: Sequence[Sequence[int]], limit: int) -> Iterator[tuple[Shape, list[int]]]:
    """Shapes that hold up to `MOST_ROWS` sequences, each with the positions of its own."""
    lengths = [_length(len(ids)) for ids in sequences]
    for batch in micro_batches(lengths, MOST_TOKENS):
        yield Shape(_power_of_two(len(batch)), min(lengths[batch[-1]], limit)), batch


def fill(cells: Ints, sequences: Sequence[Sequence[int]]) -> None:
    """Write the sequences into the first rows of `cells`, and `PADDING` around them."""
    lengths = np.fromiter(map(len, sequences), np.int64)
    cells.fill(PADDING)
    cells[len(sequences) :, 0] = 0  # Attention over a row of nothing but padding gives NaN.
    real = np.arange(cells.shape[1]) < lengths[:, None]
    cells[: len(sequences)][real] = np.fromiter(chain.from_iterable(sequences), np.int64)


def _length(tokens: int) -> int:
    return max(_SHORTEST, _power_of_two(tokens))


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
