"""An expert as bytes: safetensors in half precision, one tensor of which is a JSON header."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import safetensors.numpy

from hotroute.model.errors import ModelError
from hotroute.model.experts.labels import Labels
from hotroute.model.runtime.arrays import Array, Floats

FORMAT = 1

Weights = Mapping[str, Floats]


@dataclass(frozen=True)
class Header:
    domain: str
    encoder: str | None
    """The fingerprint of the encoder whose states it reads."""
    labels: Labels
    canonical: dict[str, dict[str, str]]
    """By slot name, from a normalised value to its canonical form."""
    sources: tuple[str, ...] = ()
    """The hashes of the plain experts that it attends to. A plain expert has none."""
    emoji_slots: bool = True
    """False if no example has an emoji in a slot. An emoji is then never part of one."""


def pack(header: Header, weights: Weights) -> bytes:
    tensors: dict[str, Array] = {name: value.astype(np.float16) for name, value in weights.items()}
    _check_finite(header, tensors)
    text = json.dumps({"format": FORMAT, **asdict(header)}, sort_keys=True)
    return safetensors.numpy.save(tensors | {"header": np.frombuffer(text.encode(), np.uint8)})


def unpack(blob: bytes) -> tuple[Header, Weights]:
    tensors = safetensors.numpy.load(blob)
    header = _header(tensors.pop("header"))
    weights = {name: value.astype(np.float32) for name, value in tensors.items()}
    _check_finite(header, weights)
    return header, weights


def unpack_header(blob: bytes) -> Header:
    return _header(safetensors.numpy.load(blob)["header"])


def with_header(blob: bytes, **fields: Any) -> bytes:
    """The same expert, with these fields of its header changed."""
    old = unpack_header(blob)
    return blob if (new := replace(old, **fields)) == old else pack(new, unpack(blob)[1])


def without_values(blob: bytes) -> bytes:
    """Drops the slot values, so that another domain's copy keeps none of a deleted example."""
    return with_header(blob, canonical={})


def _header(tensor: Array) -> Header:
    fields = json.loads(tensor.tobytes())
    if fields["format"] != FORMAT:
        raise ModelError(f"An expert is stored in format {fields['format']}. Upgrade hotroute.")
    labels = Labels(tuple(fields["labels"]["intents"]), tuple(fields["labels"]["slots"]))
    own = fields["domain"], fields["encoder"], labels, fields["canonical"], tuple(fields["sources"])
    return Header(*own, fields.get("emoji_slots", True))


def _check_finite(header: Header, weights: Mapping[str, Array]) -> None:
    if not all(np.isfinite(value).all() for value in weights.values()):
        raise ModelError(f"The expert of {header.domain!r} holds weights that are not numbers.")
