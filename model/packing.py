"""Arrays and a little JSON as one blob of safetensors. Nothing in a blob can run as code."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.numpy

from hotroute.model.arrays import Array
from hotroute.model.errors import ModelError

FORMAT = 1
_JSON = "json"


def pack(fields: Mapping[str, Any]) -> bytes:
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
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise ModelError(
            "A part of the stored model cannot be read. Restore an older one."
        ) from error
    if version != FORMAT:
        raise ModelError(f"The stored model has format {version}. Upgrade hotroute to read it.")
    if not all(np.isfinite(array).all() for array in arrays.values() if array.dtype.kind == "f"):
        raise ModelError("The model holds NaN or infinite weights, so it cannot be served.")
    return plain | arrays
