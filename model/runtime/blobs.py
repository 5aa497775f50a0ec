"""Blobs: bytes that are named by their hash. Nothing in one can run as code."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import safetensors.numpy

from hotroute.model.errors import ModelError
from hotroute.model.runtime.arrays import Array

FORMAT = 1
_JSON = "json"
_DAMAGE = (
    safetensors.SafetensorError,
    KeyError,
    ValueError,
    TypeError,
    AttributeError,
    RecursionError,
)

Fetch = Callable[[Iterable[str]], list[bytes]]
"""Gives the blobs of some hashes."""


@dataclass(frozen=True)
class Blob:
    """It is either in memory, or fetched each time that it is read."""

    hash: str
    source: bytes | Fetch = field(repr=False, compare=False)

    @classmethod
    def of(cls, content: bytes) -> Self:
        return cls(hashlib.sha256(content).hexdigest(), content)

    def read(self) -> bytes:
        return self.source if isinstance(self.source, bytes) else self.source([self.hash])[0]


def hashes(blobs: Mapping[str, Blob]) -> dict[str, str]:
    return {part: blob.hash for part, blob in blobs.items()}


def pack(fields: Mapping[str, Any]) -> bytes:
    """Arrays and a little JSON as safetensors."""
    arrays: dict[str, Array] = {
        name: np.ascontiguousarray(value)
        for name, value in fields.items()
        if isinstance(value, np.ndarray)
    }
    plain = {"format": FORMAT} | {name: fields[name] for name in fields if name not in arrays}
    text = json.dumps(plain, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return bytes(safetensors.numpy.save(arrays | {_JSON: np.frombuffer(text.encode(), np.uint8)}))


def unpack(blob: bytes) -> dict[str, Any]:
    try:
        arrays = safetensors.numpy.load(blob)
        plain: dict[str, Any] = json.loads(arrays.pop(_JSON).tobytes())
        version = plain.pop("format")
    except _DAMAGE as error:
        raise ModelError(
            "A part of the stored model cannot be read. Restore an older one."
        ) from error
    if version != FORMAT:
        raise ModelError(f"The stored model has format {version}. Upgrade hotroute to read it.")
    if not all(np.isfinite(array).all() for array in arrays.values() if array.dtype.kind == "f"):
        raise ModelError("The model holds NaN or infinite weights, so it cannot be served.")
    return plain | arrays
