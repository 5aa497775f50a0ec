"""Names for the array types that the model passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def unit(vectors: Array) -> Floats:
    """Scale the last axis to length one. A zero vector stays zero."""
    length = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    scaled: Floats = (vectors / np.maximum(length, 1e-12)).astype(np.float32, copy=False)
    return scaled


def spans(starts: Array, lengths: Array) -> Ints:
    """The ranges `start .. start + length`, joined end to end."""
    offsets = (starts - lengths.cumsum() + lengths).repeat(lengths)
    joined: Ints = offsets + np.arange(len(offsets))
    return joined


def quantised(vectors: Floats) -> Array:
    """Each vector's direction in int8."""
    peaks = np.maximum(np.abs(vectors).max(1, keepdims=True), 1e-12)
    rounded: Array = np.round(vectors / peaks * 127).astype(np.int8)
    return rounded
